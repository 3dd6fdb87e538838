package live

import (
	"sync"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"

	"github.com/claimdesk/claimdesk/gitops/cluster"
	"github.com/claimdesk/claimdesk/gitops/flux"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/schemas"
	"github.com/claimdesk/claimdesk/schemas/modules"
)

// index remembers what one snapshot expects of the clusters, as far as it has been asked.
type index struct {
	snapshot *plan.Snapshot
	// expected maps a resourceKey to its []expectation.
	expected sync.Map
	// targets maps the names that Flux's messages give resources to their targets.
	targets func() map[string]string
}

type resourceKey struct{ path, kind, namespace, name string }

// expectation is a resource as one connected cluster should have it.
type expectation struct {
	root, kustomization string
	id                  manifest.Identity
	// kind is nil for a version that the repository's schemas no longer serve.
	kind       *schemas.Kind
	spec       manifest.Object
	unresolved []manifest.Path
	// module is set where id and spec are those of a module's controller.
	module *modules.Bound
}

// Look is one view of the clusters and a snapshot, for one goroutine and a short while.
type Look struct {
	monitor *Monitor
	*index
	now   time.Time
	syncs map[[2]string]cluster.Sync
}

// Look starts a view.
func (m *Monitor) Look(s *plan.Snapshot) *Look {
	known := m.index.Load()
	if known == nil || known.snapshot != s {
		known = &index{snapshot: s, targets: sync.OnceValue(func() map[string]string { return targetsByName(s) })}
		m.index.Store(known)
	}
	return &Look{monitor: m, index: known, now: time.Now(), syncs: map[[2]string]cluster.Sync{}}
}

func (l *Look) expectations(r plan.Resource) []expectation {
	if len(l.monitor.clusters) == 0 {
		return nil
	}
	key := resourceKey{r.Path, r.Kind, r.Namespace, r.Name}
	if known, found := l.expected.Load(key); found {
		return known.([]expectation)
	}
	var all []expectation
	for _, e := range l.snapshot.Effective(r) {
		if l.monitor.Connected(e.Application.Root) {
			all = append(all, l.expect(r, e))
		}
	}
	l.expected.Store(key, all)
	return all
}

// Roots lists the connected clusters that apply a resource.
func (l *Look) Roots(r plan.Resource) []string {
	var roots []string
	for _, x := range l.expectations(r) {
		roots = append(roots, x.root)
	}
	return roots
}

func (l *Look) expect(r plan.Resource, e flux.Effective) expectation {
	x := expectation{
		root: e.Application.Root, kustomization: e.Application.Name, id: manifest.Identify(e.Object),
		spec: manifest.Mapping(e.Object, "spec"), unresolved: e.Unresolved,
	}
	if module, found := l.snapshot.ModuleAt(x.root, r); found {
		x.module = &module
		return x
	}
	x.kind, _ = l.snapshot.Catalog.Find(x.id.APIVersion, x.id.Kind)
	if x.kind != nil && x.spec != nil {
		x.spec = manifest.Clone(x.spec)
		defaulting.Default(x.spec, x.kind.Spec.Schema)
	}
	return x
}

func (l *Look) sync(root, kustomization string) cluster.Sync {
	// The repository does not declare the Kustomization of this root. Flux's bootstrap names it after the source.
	if kustomization == root {
		kustomization = "flux-system/" + l.snapshot.Config.OwnSource()
	}
	key := [2]string{root, kustomization}
	if _, known := l.syncs[key]; !known {
		l.syncs[key] = l.monitor.clusters[root].Sync(kustomization)
	}
	return l.syncs[key]
}
