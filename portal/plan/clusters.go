package plan

import (
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/claimdesk/claimdesk/gitops/flux"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas"
	"github.com/claimdesk/claimdesk/schemas/compose"
)

// given is an object of a schema source.
type given struct {
	from   *loadedPackage
	path   string
	object manifest.Object
}

// makeClusters makes a compose.Cluster of each root.
func (s *Snapshot) makeClusters() map[string]*compose.Cluster {
	all := map[string]*compose.Cluster{}
	roots := s.Graph.Roots()
	if len(roots) == 0 {
		roots = []string{""}
	}
	for _, root := range roots {
		var xrds []manifest.Object
		for _, xrd := range s.definitions.given[schema.GroupKind{Group: "apiextensions.crossplane.io", Kind: "CompositeResourceDefinition"}] {
			if installs(s.pins, root, xrd.from) {
				xrds = append(xrds, xrd.object)
			}
		}
		all[root] = compose.NewCluster(s.CatalogOf(root), xrds, (&clusterView{Snapshot: s, root: root}).lookup)
	}
	// A resource that Flux does not apply is previewed as in the first cluster.
	all[""] = all[roots[0]]
	return all
}

// clusterView is what one root gives its cluster.
type clusterView struct {
	*Snapshot
	root string
	// stored maps a kind to its []storedObject.
	stored sync.Map
}

type storedObject struct {
	object  manifest.Object
	applied func() []manifest.Object
}

func (v *clusterView) lookup(kind schema.GroupKind, keep func(manifest.Object) bool) []manifest.Object {
	var found []manifest.Object
	seen := map[manifest.Identity]bool{}
	add := func(object manifest.Object) {
		if id := manifest.Identify(object); !seen[id] && (keep == nil || keep(object)) {
			seen[id], found = true, append(found, object)
		}
	}
	for _, each := range v.storedOf(kind) {
		if keep == nil || keep(each.object) {
			for _, object := range each.applied() {
				add(object)
			}
		}
	}
	for _, each := range v.definitions.given[kind] {
		if each.from != nil && installs(v.pins, v.root, each.from) {
			add(each.object)
		}
	}
	// Compositions that Flux does not apply from here reach the cluster by another way, as their XRDs do.
	// Without any root, the schema sources are all that is known of the cluster.
	if len(found) == 0 && (kind.Kind == "Composition" || v.root == "") {
		for _, each := range v.definitions.given[kind] {
			if each.from == nil && len(v.Graph.Applications(each.path)) == 0 && !v.Graph.IsInput(each.path) {
				add(each.object)
			}
		}
	}
	return found
}

func (v *clusterView) storedOf(kind schema.GroupKind) []storedObject {
	if known, found := v.stored.Load(kind); found {
		return known.([]storedObject)
	}
	var all []storedObject
	for name, document := range v.kinds.find(".", kind) {
		all = append(all, storedObject{document.Object(), sync.OnceValue(func() []manifest.Object { return v.apply(name, document.Object()) })})
	}
	if len(all) > 0 {
		v.stored.Store(kind, all)
	}
	return all
}

func (v *clusterView) apply(file string, stored manifest.Object) []manifest.Object {
	effective, err := v.Graph.Effective(file, stored)
	if err != nil && slices.ContainsFunc(v.Graph.Applications(file), func(a flux.Application) bool { return a.Root == v.root }) {
		return []manifest.Object{stored} // The cluster has it, in a form that cannot be worked out.
	}
	var applied []manifest.Object
	for _, e := range effective {
		if e.Object != nil && e.Application.Root == v.root {
			applied = append(applied, e.Object)
		}
	}
	return applied
}

// Render previews a resource as the cluster of a root gets it. The root "" stands for the first.
// The result may hold secrets: Describe it before showing it.
func (s *Snapshot) Render(ctx context.Context, root string, object manifest.Object) compose.Result {
	return s.tools.Functions.Render(ctx, s.clusters()[root], object)
}

// Compositions lists those that a kind can have in any cluster, and the field that names one.
func (s *Snapshot) Compositions(kind *schemas.Kind) (field manifest.Path, names []string) {
	for _, cluster := range s.clusters() {
		var more []string
		field, more = cluster.Choices(kind)
		names = append(names, more...)
	}
	slices.Sort(names)
	return field, slices.Compact(names)
}
