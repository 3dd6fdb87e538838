// Package live sets what the repository says against what the connected clusters report: a resource's
// health and drift, and how far a merged request has got.
//
// It answers from memory, so no answer waits for a cluster. Callers check that the user may see the
// resource; this package sees to it that the answer says nothing of other targets' resources, and
// holds nothing that looks like a secret. A Monitor is safe for concurrent use.
package live

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/claimdesk/claimdesk/gitops/cluster"
	"github.com/claimdesk/claimdesk/portal/config"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/schemas"
	"github.com/claimdesk/claimdesk/schemas/modules"
)

const (
	tick            = 100 * time.Millisecond
	problemInterval = 2 * time.Second
)

// Monitor is the connected clusters. Each goes by the root that it applies.
type Monitor struct {
	clusters map[string]*cluster.Cluster
	index    atomic.Pointer[index]
	problems atomic.Pointer[[]plan.Problem]
}

// New makes a monitor of clusters by root. There may be none.
func New(clusters map[string]*cluster.Cluster) *Monitor { return &Monitor{clusters: clusters} }

// Roots lists the connected clusters.
func (m *Monitor) Roots() []string { return slices.Sorted(maps.Keys(m.clusters)) }

// Connected reports whether the cluster of a root is read.
func (m *Monitor) Connected(root string) bool { return m.clusters[root] != nil }

// Version changes whenever what is known of a cluster does.
func (m *Monitor) Version() (sum uint64) {
	for _, c := range m.clusters {
		sum += c.Version()
	}
	return sum
}

// Run watches what the latest snapshot needs, until ctx ends.
func (m *Monitor) Run(ctx context.Context, latest func() (*plan.Snapshot, error)) {
	var running sync.WaitGroup
	defer running.Wait()
	for _, c := range m.clusters {
		running.Go(func() { c.Run(ctx) })
	}
	var seen *plan.Snapshot
	var due time.Time
	var checker problemChecker
	for ticks := time.Tick(tick); len(m.clusters) > 0 && ctx.Err() == nil; <-ticks {
		s, err := latest()
		if err != nil {
			continue
		}
		if s != seen {
			for root, c := range m.clusters {
				c.Want(Kinds(s, root))
			}
		}
		if s != seen || time.Now().After(due) {
			m.problems.Store(new(checker.check(ctx, m.Look(s))))
			seen, due = s, time.Now().Add(problemInterval)
		}
	}
}

// Problems lists, for admins, what is wrong on the clusters or with reading them.
func (m *Monitor) Problems() []plan.Problem {
	if problems := m.problems.Load(); problems != nil {
		return *problems
	}
	return nil
}

func xrdKind() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: "apiextensions.crossplane.io", Kind: "CompositeResourceDefinition"}
}

func packageKind() schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: "pkg.crossplane.io", Kind: "Configuration"}
}

// Kinds lists what must be watched on the cluster of a root, apart from what is composed there.
func Kinds(s *plan.Snapshot, root string) []schema.GroupVersionKind {
	kinds := map[schema.GroupVersionKind]bool{cluster.EventKind(): true}
	for _, kind := range append(cluster.FluxKinds(s.Objects(root, cluster.GeneratorKind())), moduleKinds(s)...) {
		kinds[kind] = true
	}
	if len(s.Objects(root, packageKind().GroupKind())) > 0 {
		kinds[packageKind()] = true
	}
	for _, kind := range s.Catalog.Kinds() {
		if kind.FromXRD {
			kinds[xrdKind()] = true
		}
		if kind.Preferred && kind.Group != modules.Group && (kind.FromXRD || isTaken(s, kind)) {
			kinds[schema.FromAPIVersionAndKind(kind.APIVersion, kind.Kind)] = true
		}
	}
	// Drift is told in the version that a resource is written in.
	for _, r := range s.Inventory() {
		if r.Applied {
			kinds[r.StoredKind()] = true
		}
	}
	return slices.Collect(maps.Keys(kinds))
}

func isTaken(s *plan.Snapshot, kind *schemas.Kind) bool {
	return slices.ContainsFunc(s.Config.Targets, func(target *config.Target) bool { return target.Takes(kind) })
}

// Outage is a cluster that is not being read at present.
type Outage struct {
	Cluster string `json:"cluster"`
	Message string `json:"message"`
	// LastSeen is how old the knowledge of it is. It is zero if there is none.
	LastSeen time.Time `json:"lastSeen,omitzero"`
}

// Outages lists those of some roots' clusters that are not being read.
func (m *Monitor) Outages(roots []string) []Outage {
	var outages []Outage
	for _, root := range m.Roots() {
		if sight := m.clusters[root].Sight(); sight.State != cluster.Current && slices.Contains(roots, root) {
			outages = append(outages, Outage{root, sight.Explain("Kustomization"), sight.LastSeen})
		}
	}
	return outages
}
