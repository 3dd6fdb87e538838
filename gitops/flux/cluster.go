package flux

import (
	"cmp"
	"slices"
	"strings"

	"github.com/claimdesk/claimdesk/manifest"
)

// maxPasses bounds how often a cluster is explored again because it changed its own bootstrap.
const maxPasses = 4

// bootstrap is what a cluster declares about how its own root is fetched and applied.
type bootstrap struct {
	// self is the Kustomization that applies the root, if one does.
	self *declaration
	// ignore is the GitRepository's spec.ignore.
	ignore ignoreFile
}

// cluster is all that one root applies.
type cluster struct {
	graph *Graph
	root  string
	// assumed is the bootstrap that this pass works from, and found the one that it comes across.
	assumed, found bootstrap
	sawRepository  bool
	repository     *source
	units          []*unit
	declared       map[address]*unit
	// artifacts holds what ArtifactGenerators make. One that takes nothing from this repository has no mounts.
	artifacts  map[address]*source
	configMaps map[address]located
	// waiting units lack their source; unread ones have Flux objects that are yet to be looked at.
	waiting, unread []*unit
	wiring          map[*unit][]located
	resolved        map[*unit]bool
}

// located is a resource in the scope that applies it.
type located struct {
	document
	file  string
	scope *scope
}

func exploreCluster(g *Graph, root string) *cluster {
	var assumed bootstrap
	for pass := 1; ; pass++ {
		c := &cluster{
			graph: g, root: root, assumed: assumed, found: assumed,
			repository: &source{tree: g.tree, ignore: g.work.ignoreRules(assumed.ignore), mounts: []mount{{from: ".", to: "."}}},
			declared:   map[address]*unit{}, artifacts: map[address]*source{}, configMaps: map[address]located{},
			wiring: map[*unit][]located{}, resolved: map[*unit]bool{},
		}
		if c.explore(pass == maxPasses) {
			return c
		}
		assumed = c.found
	}
}

// explore follows Kustomizations until none is left. Unless this is the last pass, it gives up if the bootstrap is not as assumed.
func (c *cluster) explore(last bool) (finished bool) {
	first := newRoot(c.root)
	if c.assumed.self != nil {
		first = newUnit(*c.assumed.self)
		c.declared[first.self] = first
	}
	c.units, first.source = []*unit{first}, c.repository
	c.walk(first)
	for len(c.unread) > 0 {
		// A unit's variables may come from a ConfigMap that a unit not yet found applies, so it waits while others can go.
		i := max(0, slices.IndexFunc(c.unread, c.hasConfigMaps))
		u := c.unread[i]
		c.unread = slices.Delete(c.unread, i, i+1)
		c.read(u)
		if !last && (c.found.self != c.assumed.self || c.found.ignore.text != c.assumed.ignore.text) {
			return false
		}
		c.waiting = slices.DeleteFunc(c.waiting, c.start)
	}
	for _, u := range c.waiting {
		u.note(u.file, "%s builds from the %s %s, which is not this repository and is not followed",
			u.name, manifest.Text(u.spec, "sourceRef", "kind"), manifest.Text(u.spec, "sourceRef", "name"))
	}
	clear(c.resolved)
	for _, u := range c.units {
		c.resolveVariables(u)
	}
	return true
}

// builds reports whether the cluster uses a folder as a Kustomization's path, a base or a component.
func (c *cluster) builds(folder string) bool {
	return slices.ContainsFunc(c.units, func(u *unit) bool {
		return slices.ContainsFunc(u.scopes, func(sc *scope) bool { return sc.folder == folder })
	})
}

func (c *cluster) isRepository(reference manifest.Object) bool {
	return reference["kind"] == "GitRepository" && reference["name"] == c.graph.options.Source
}

// start walks a unit if its source is known.
func (c *cluster) start(u *unit) bool {
	reference := manifest.Mapping(u.spec, "sourceRef")
	switch {
	case c.isRepository(reference):
		u.source = c.repository
	case reference["kind"] == "ExternalArtifact":
		u.source = c.artifacts[address{u.self.cluster, cmp.Or(manifest.Text(reference, "namespace"), u.self.namespace), manifest.Text(reference, "name")}]
	}
	if u.source == nil || len(u.source.mounts) == 0 {
		return false
	}
	if u.isUnresolved("path") || u.isUnresolved("components") {
		u.note(u.file, "%s is not followed: its path or components hold a variable whose value is unknown", u.name)
	} else {
		c.walk(u)
	}
	return true
}

func (c *cluster) walk(u *unit) {
	u.walk()
	u.variables = c.inlineVariables(u)
	t := &tracer{work: c.graph.work}
	for _, sc := range u.scopes {
		for file, doc := range sc.documents {
			switch {
			case doc.role == noRole || doc.hashed:
			case doc.role != configMap:
				c.wiring[u] = append(c.wiring[u], located{doc, file, sc})
			default:
				if id, applied := t.identify(sc, doc); applied {
					c.configMaps[address{u.cluster, id.EffectiveNamespace(), id.Name}] = located{doc, file, sc}
				}
			}
		}
	}
	if len(c.wiring[u]) > 0 {
		c.unread = append(c.unread, u)
	}
}

// read takes in the Flux objects that a unit applies, as it applies them.
func (c *cluster) read(u *unit) {
	c.resolveVariables(u)
	for _, found := range c.wiring[u] {
		rendered, err := found.scope.render(found.document, c.graph.work)
		if err != nil {
			u.fail(found.file, "%v", err)
		}
		if err != nil || rendered.object == nil {
			continue
		}
		d := declaration{rendered.object, rendered.unresolved, found.file, u}
		switch found.role {
		case fluxKustomization:
			c.declare(d)
		case artifactGenerator:
			c.addArtifacts(d)
		default:
			if d.address().name == c.graph.options.Source && !c.sawRepository {
				c.sawRepository = true
				c.found.ignore = ignoreFile{name: d.file, text: manifest.Text(d.object, "spec", "ignore")}
			}
		}
	}
}

func (c *cluster) declare(d declaration) {
	u, first := newUnit(d), c.units[0]
	appliesRoot := u.path == c.root && u.cluster == "" && c.isRepository(manifest.Mapping(u.spec, "sourceRef"))
	switch earlier := c.declared[u.self]; {
	case appliesRoot && (first.spec == nil && c.found.self == nil || earlier == first && !manifest.Equal(first.spec, u.spec)):
		d.parent = newRoot(c.root)
		c.found.self = &d
	case earlier == nil:
		c.declared[u.self] = u
		c.units, c.waiting = append(c.units, u), append(c.waiting, u)
	case earlier.file != u.file:
		d.parent.note(u.file, "%s is also declared in %s, so this one is not followed", u.name, earlier.file)
	}
}

func (c *cluster) addArtifacts(d declaration) {
	ours := map[string]bool{}
	for _, reference := range manifest.Mappings(d.object, "spec", "sources") {
		ours["@"+manifest.Text(reference, "alias")] = c.isRepository(reference)
	}
	for _, artifact := range manifest.Mappings(d.object, "spec", "artifacts") {
		made := &source{tree: c.graph.tree, ignore: c.repository.ignore, generator: d.file}
		at := d.address()
		at.name = manifest.Text(artifact, "name")
		c.artifacts[at] = made
		for _, operation := range manifest.Mappings(artifact, "copy") {
			from := manifest.Text(operation, "from")
			switch alias, pattern, _ := strings.Cut(from, "/"); {
			case !ours[alias] || operation["strategy"] == "Extract":
				made.partial = true
				d.parent.note(d.file, "the copy of %s into %s is not followed", from, at.name)
			case !made.addCopy(pattern, operation):
				d.parent.breaks = append(d.parent.breaks, Problem{d.file, "the artifact " + at.name + " does not build: nothing matches " + from})
			}
		}
	}
}
