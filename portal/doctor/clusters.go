package doctor

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/claimdesk/claimdesk/gitops/cluster"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/live"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/schemas/compose"
)

// previewsPerKind bounds the resources that are previewed to learn what a kind composes.
const previewsPerKind = 50

// checkClusters makes the very reads that the server would, which shows its rights without asking for a review of them.
func (e *examination) checkClusters(ctx context.Context, s *plan.Snapshot) {
	e.check = "cluster"
	monitor := live.New(e.Clusters)
	roots := monitor.Roots()
	if len(roots) == 0 {
		e.note(Skipped, "", "None is connected, so requests end at merged. --cluster connects one.")
		roots = s.Graph.Roots()
	}
	watching, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { monitor.Run(watching, func() (*plan.Snapshot, error) { return s, nil }) })
	defer running.Wait()
	defer stop()
	var needed []cluster.Watch
	for _, root := range roots {
		composed := composedKinds(ctx, s, root)
		for _, kind := range slices.Concat(live.Kinds(s, root), composed) {
			watch := cluster.Watch{Kind: kind}
			if defined, err := s.Catalog.Find(kind.GroupVersion().String(), kind.Kind); err == nil {
				watch.Resource = defined.Plural
			}
			needed = append(needed, watch)
		}
		if c := e.Clusters[root]; c != nil {
			watches := tryReads(ctx, c, composed)
			e.checkRights(root, c, watches)
			needed = append(needed, watches...)
		}
	}
	for _, problem := range monitor.Look(s).Mismatches(ctx) {
		e.note(Warned, "Check the root in --cluster, and bring the cluster into line with the repository: flux get kustomizations shows what is held up.", "%s: %s", problem.Path, problem.Message)
	}
	e.Role = cluster.Role(needed)
}

// tryReads waits until every watch has been tried, and then tries the composed kinds that none covers yet.
func tryReads(ctx context.Context, c *cluster.Cluster, composed []schema.GroupVersionKind) []cluster.Watch {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var watches []cluster.Watch
	for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		if watches = c.Watches(); len(watches) > 0 && !slices.ContainsFunc(watches, func(w cluster.Watch) bool { return w.State == cluster.Unread }) {
			break
		}
	}
	for _, kind := range composed {
		if c.Sight().State != cluster.Unreachable && !slices.ContainsFunc(watches, func(w cluster.Watch) bool { return w.Kind.GroupKind() == kind.GroupKind() }) {
			watches = append(watches, c.Try(ctx, kind.GroupKind()))
		}
	}
	return watches
}

func (e *examination) checkRights(root string, c *cluster.Cluster, watches []cluster.Watch) {
	byState := map[cluster.SightState][]string{}
	for _, watch := range watches {
		byState[watch.State] = append(byState[watch.State], watch.Kind.GroupKind().String())
	}
	list := func(states ...cluster.SightState) string {
		var kinds []string
		for _, state := range states {
			kinds = append(kinds, byState[state]...)
		}
		return strings.Join(slices.Compact(kinds), ", ")
	}
	switch sight, silent := c.Sight(), list(cluster.Unreachable, cluster.Unread); {
	case sight.State == cluster.Unreachable:
		e.note(Failed, "Check the server and the credentials that --cluster gives for this root.", "%s cannot be reached: %.300v", root, sight.Err)
	case sight.State == cluster.NotServed:
		e.note(Failed, "Check that --cluster names the right cluster, and that Flux is installed on it.", "%s has no Flux Kustomizations.", root)
	case len(byState[cluster.Forbidden]) > 0:
		e.note(Failed, "Apply the ClusterRole that doctor prints, and bind it to Claimdesk's account with a ClusterRoleBinding.", "%s: Claimdesk may not list and watch %s.", root, list(cluster.Forbidden))
	case silent != "":
		e.note(Failed, "Check the API server's health, and any conversion webhook of those kinds.", "%s gave no answer for %s.", root, silent)
	default:
		e.note(Passed, "", "%s lets Claimdesk list and watch %d kinds.", root, len(byState[cluster.Current]))
	}
}

// composedKinds lists what the previews of a root's resources compose, and those of a bare resource of each kind.
func composedKinds(ctx context.Context, s *plan.Snapshot, root string) []schema.GroupVersionKind {
	if !slices.Contains(s.Graph.Roots(), root) {
		return nil // a mistake in --cluster, which is among the mismatches
	}
	var objects []manifest.Object
	for _, kind := range s.Catalog.Kinds() {
		if kind.FromXRD && kind.Preferred && kind.Offered {
			objects = append(objects, manifest.Object{
				"apiVersion": kind.APIVersion, "kind": kind.Kind, "metadata": manifest.Object{"name": "example", "namespace": "default"}, "spec": manifest.Object{},
			})
		}
	}
	previewed := map[string]int{}
	for _, r := range s.Inventory() {
		if previewed[r.Kind] >= previewsPerKind {
			continue
		}
		for _, e := range s.Effective(r) {
			if e.Application.Root == root {
				objects = append(objects, e.Object)
				previewed[r.Kind]++
			}
		}
	}
	var kinds []schema.GroupVersionKind
	for _, object := range objects {
		for _, resource := range s.Render(ctx, root, object).Resources {
			if kind := compose.KindOf(resource.Object); kind != cluster.SecretKind() && !slices.Contains(kinds, kind.WithVersion("")) {
				kinds = append(kinds, kind.WithVersion(""))
			}
		}
	}
	return kinds
}
