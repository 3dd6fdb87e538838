package flux

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/manifest"
)

// Graph is what Flux does with one commit.
type Graph struct {
	tree    *files.Dir
	options Options
	roots   []string
	units   []*unit
	// placed holds the scopes that apply each file.
	placed map[string][]*scope
	// listers holds the scopes that each kustomization file governs.
	listers map[string][]*scope
	// inputs are the files that builds read other than as resources.
	inputs map[string]bool
	// applied names a file that holds each live object.
	applied  map[liveObject]holder
	problems []Problem
	breaks   map[Problem]bool
	work     *workspace
}

// Index works out the graph of a tree. What it cannot follow or build is listed in Problems.
// The previous graph may be nil, and only saves work.
func Index(tree *files.Dir, options Options, previous *Graph) *Graph {
	options.Source = cmp.Or(options.Source, "flux-system")
	options.Variables = maps.Clone(options.Variables)
	options.Roots, options.Keep = cleanAll(options.Roots), cleanAll(options.Keep)
	options.ClusterScoped = slices.Clone(options.ClusterScoped)
	if previous == nil {
		previous = &Graph{work: &workspace{}}
		parseAhead(tree)
	}
	g := &Graph{
		tree:    tree,
		options: options,
		placed:  make(map[string][]*scope, len(previous.placed)),
		listers: make(map[string][]*scope, len(previous.listers)),
		inputs:  map[string]bool{},
		applied: make(map[liveObject]holder, len(previous.applied)),
		breaks:  map[Problem]bool{},
		work:    newWorkspace(tree, previous.work),
	}
	for _, c := range g.explore() {
		g.roots = append(g.roots, c.root)
		for _, u := range c.units {
			g.add(u)
		}
	}
	if len(g.roots) == 0 {
		g.problems = append(g.problems, Problem{clustersFolder, "no root is named and no folder is found here, so nothing is applied"})
	}
	slices.SortFunc(g.problems, compareProblems)
	g.problems = slices.Compact(g.problems)
	g.work.close()
	return g
}

func cleanAll(folders []string) []string {
	var cleaned []string
	for _, folder := range folders {
		if folder = cleanPath(folder); !slices.Contains(cleaned, folder) {
			cleaned = append(cleaned, folder)
		}
	}
	return cleaned
}

// cleanPath reads a path as Flux reads spec.path: from the top, which it cannot leave.
func cleanPath(name string) string { return cmp.Or(path.Clean("/" + name)[1:], ".") }

func compareProblems(a, b Problem) int {
	return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Message, b.Message))
}

const clustersFolder = "clusters"

// explore follows every root. A folder of clusters/ that another one applies is not a cluster of its own.
func (g *Graph) explore() []*cluster {
	var clusters []*cluster
	for _, root := range g.options.Roots {
		clusters = append(clusters, exploreCluster(g, root))
	}
	if len(clusters) > 0 {
		return clusters
	}
	for _, entry := range g.tree.Dir(clustersFolder).Entries() {
		root := path.Join(clustersFolder, entry.Name)
		if entry.Dir == nil || slices.ContainsFunc(clusters, func(c *cluster) bool { return c.builds(root) }) {
			continue
		}
		found := exploreCluster(g, root)
		clusters = append(slices.DeleteFunc(clusters, func(c *cluster) bool { return found.builds(c.root) }), found)
	}
	return clusters
}

func (g *Graph) add(u *unit) {
	g.units = append(g.units, u)
	for _, sc := range u.scopes {
		alone := []*scope{sc}
		if sc.file != "" {
			addScope(g.listers, sc.file, alone)
		}
		for _, m := range sc.members {
			if !m.generated {
				addScope(g.placed, m.path, alone)
			}
		}
	}
	for _, name := range u.inputs {
		g.inputs[name] = true
	}
	g.check(u)
	g.problems = append(append(g.problems, u.notes...), u.breaks...)
	for _, problem := range u.breaks {
		g.breaks[problem] = true
	}
}

// addScope lets the files of one scope share a slice, since most are applied only once.
func addScope(index map[string][]*scope, name string, alone []*scope) {
	if others := index[name]; others != nil {
		alone = append(others, alone...)
	}
	index[name] = alone
}

// Problems lists the builds that are broken and the references that were not followed, by path.
func (g *Graph) Problems() []Problem { return slices.Clone(g.problems) }

// Roots lists the roots in force.
func (g *Graph) Roots() []string { return slices.Clone(g.roots) }

// Applications lists the ways in which a file is applied: none if Flux does not reach it.
func (g *Graph) Applications(path string) []Application {
	var applications []Application
	for _, sc := range g.placed[path] {
		applications = append(applications, sc.application())
	}
	return applications
}

// IsInput reports whether builds read a file only as a patch, or as the input of a generator or transformer.
// Its documents may look like resources, but are not.
func (g *Graph) IsInput(path string) bool { return g.inputs[path] && g.placed[path] == nil }

// Identities lists the distinct identities under which a resource of a file is applied.
func (g *Graph) Identities(path string, stored manifest.Object) []manifest.Identity {
	var identities []manifest.Identity
	for _, sc := range g.placed[path] {
		id, applied := (&tracer{}).identify(sc, newDocument(stored))
		identity := manifest.Identity{APIVersion: id.ApiVersion(), Kind: id.Kind, Namespace: id.Namespace, Name: id.Name}
		if applied && !slices.Contains(identities, identity) {
			identities = append(identities, identity)
		}
	}
	return identities
}
