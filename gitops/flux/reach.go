package flux

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/claimdesk/claimdesk/gitops/files"
)

// sampleName stands for any new file of a folder.
const sampleName = "claimdesk-sample.yaml"

// placement is how a new file would come to be applied.
type placement struct {
	scopes []*scope
	// lister is the kustomization file that must list the entry, if one must.
	lister, entry string
	// fix is set instead when nothing would apply the file.
	fix string
}

// Reach reports whether a new file in a folder, which need not exist yet, would be applied.
// If not, fix is a sentence that says what to change.
func (g *Graph) Reach(folder string) (reached bool, fix string) {
	at := g.place(path.Join(cleanPath(folder), sampleName))
	if at.fix == "" && allBlocked(at.scopes) {
		at.fix = fmt.Sprintf("Repair %s, which stops Flux from building this folder.", at.scopes[0].unit.blocker)
	}
	return at.fix == "", at.fix
}

func allBlocked(scopes []*scope) bool {
	return !slices.ContainsFunc(scopes, func(sc *scope) bool { return sc.unit.blocker == "" })
}

// Namespace returns the namespace that transformers give new resources in a folder.
// It is "" if they give none, or not always the same one.
func (g *Graph) Namespace(folder string) string {
	sample := document{id: resid.ResId{Gvk: resid.Gvk{Group: "claimdesk.invalid", Version: "v1", Kind: "Sample"}, Name: "sample"}}
	sample.object = map[string]any{"apiVersion": sample.id.ApiVersion(), "kind": sample.id.Kind, "metadata": map[string]any{"name": sample.id.Name}}
	namespace := ""
	for i, sc := range g.place(path.Join(cleanPath(folder), sampleName)).scopes {
		id, _ := (&tracer{}).identify(sc, sample)
		if i > 0 && id.Namespace != namespace || holdsDollar(id.Namespace) {
			return ""
		}
		namespace = id.Namespace
	}
	return namespace
}

func (g *Graph) place(name string) placement {
	for above := path.Dir(name); above != "."; above = path.Dir(above) {
		if g.tree.File(above) != nil {
			return placement{fix: fmt.Sprintf("Make %s a folder: it is a file, symlink or submodule.", above)}
		}
	}
	at := placement{scopes: g.scanners(name)}
	if len(at.scopes) == 0 {
		at.lister = g.nearestLister(name)
		at.scopes, at.entry = g.listers[at.lister], relative(path.Dir(at.lister), name)
	}
	if len(at.scopes) == 0 {
		return placement{fix: g.wiringFix(path.Dir(name), at.lister)}
	}
	// A folder without a kustomization just passes over a file that is left out, but a list that names one fails.
	ignored := func(sc *scope) bool { return sc.unit.source.ignore.excludes(name) }
	if i := slices.IndexFunc(at.scopes, ignored); i >= 0 {
		fix := at.scopes[i].unit.source.ignore.fix(name)
		if at.lister != "" {
			return placement{fix: fix}
		}
		if at.scopes = slices.DeleteFunc(at.scopes, ignored); len(at.scopes) == 0 {
			return placement{fix: fix}
		}
	}
	for _, sc := range at.scopes {
		if src := sc.unit.source; at.lister != "" && !slices.Contains(src.pathsOf(name), path.Join(sc.dir, at.entry)) {
			return placement{fix: fmt.Sprintf("Make the ArtifactGenerator in %s copy `%s/**` to `@artifact/%s/`.",
				src.generator, path.Dir(name), path.Join(sc.dir, path.Dir(at.entry)))}
		}
	}
	return at
}

// scanners finds the builds that would take a new file without its being listed.
func (g *Graph) scanners(name string) []*scope {
	var found []*scope
	for _, u := range g.units {
		if len(u.scopes) == 0 || u.scopes[0].file != "" || !isScanned(name) {
			continue
		}
		top := u.scopes[0]
		for _, inArtifact := range u.source.pathsOf(name) {
			governs := func(sc *scope) bool { return sc.parent == top && files.Within(inArtifact, sc.dir) }
			if files.Within(inArtifact, top.dir) && !slices.ContainsFunc(u.scopes, governs) {
				found = append(found, top)
			}
		}
	}
	return found
}

// nearestLister picks the kustomization file for a new file: its folder's own, else the one that lists
// the files beside it, else the nearest above. That may be one that Flux does not reach.
func (g *Graph) nearestLister(name string) string {
	folder := path.Dir(name)
	if own := g.kustomizationIn(folder); own != "" {
		return own
	}
	for _, entry := range g.tree.Dir(folder).Entries() {
		scopes := g.placed[path.Join(folder, entry.Name)]
		if len(scopes) > 0 && !slices.ContainsFunc(scopes, func(sc *scope) bool { return sc.file != scopes[0].file }) {
			return scopes[0].file
		}
	}
	for folder != "." {
		folder = path.Dir(folder)
		if above := g.kustomizationIn(folder); above != "" {
			return above
		}
	}
	return ""
}

func (g *Graph) kustomizationIn(folder string) string {
	for _, name := range kustomizationNames() {
		if name = path.Join(folder, name); g.tree.File(name) != nil {
			return name
		}
	}
	return ""
}

func relative(folder, name string) string {
	// Rel cannot fail on two clean paths that start at the same top.
	found, _ := filepath.Rel(filepath.FromSlash(folder), filepath.FromSlash(name))
	return filepath.ToSlash(found)
}

// wiringFix says how to make Flux reach a folder, whose own or nearest kustomization file is lister, if it has one.
func (g *Graph) wiringFix(folder, lister string) string {
	if len(g.roots) == 0 {
		return "Name the folder that the cluster applies first under `roots` in claimdesk.yaml."
	}
	sample := path.Join(folder, sampleName)
	if lister != "" {
		folder, sample = path.Dir(lister), lister
	}
	fix := fmt.Sprintf("Add a Flux Kustomization with the line `path: ./%s` to %s.", folder, g.roots[0])
	if host, entry := g.host(folder, sample); host != nil && lister != "" {
		fix = fmt.Sprintf("Add the line `- %s` under resources in %s.", entry, host.file)
	} else if host != nil {
		fix = fmt.Sprintf("Add the line `- %s` under resources in %s, and create %s/kustomization.yaml with the line `resources: []`.", entry, host.file, folder)
	}
	if rules := g.units[0].source.ignore; rules.excludes(sample) {
		fix += " " + rules.fix(sample)
	}
	return fix
}

// host finds the kustomization that lists most of the folder's nearest neighbours, and the entry by which it would list the folder.
func (g *Graph) host(folder, sample string) (host *scope, entry string) {
	for around := path.Dir(folder); host == nil && around != "."; around = path.Dir(around) {
		votes := map[*scope]int{}
		for _, u := range g.units {
			for _, sc := range u.scopes {
				candidate := sc.parent
				if sc.folder == around {
					candidate = sc
				} else if path.Dir(sc.folder) != around {
					continue
				}
				if candidate == nil || candidate.file == "" || files.Within(candidate.folder, folder) {
					continue
				}
				votes[candidate]++
				if paths := u.source.pathsOf(sample); len(paths) > 0 && votes[candidate] > votes[host] {
					host, entry = candidate, relative(candidate.dir, path.Dir(paths[0]))
				}
			}
		}
	}
	if host != nil {
		entry = kustomizationOf(g.tree.File(host.file)).listing().spell(entry)
	}
	return host, entry
}
