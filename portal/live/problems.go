package live

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/claimdesk/claimdesk/gitops/cluster"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/schemas"
)

// problemChecker finds what admins should know of the clusters.
type problemChecker struct {
	// defined holds the kinds of each live XRD, which take a while to work out.
	defined, earlier map[*cluster.Object][]*schemas.Kind
	problems         []plan.Problem
}

// Mismatches lists where the clusters are not as the repository says.
func (l *Look) Mismatches(ctx context.Context) []plan.Problem {
	var p problemChecker
	p.findMismatches(ctx, l)
	return p.problems
}

// check lists what keeps the clusters from being read, and then the mismatches.
func (p *problemChecker) check(ctx context.Context, l *Look) []plan.Problem {
	p.problems = nil
	for _, root := range l.monitor.Roots() {
		p.checkWatches(l.monitor.clusters[root], root)
	}
	p.findMismatches(ctx, l)
	return p.problems
}

func (p *problemChecker) findMismatches(ctx context.Context, l *Look) {
	p.earlier, p.defined = p.defined, map[*cluster.Object][]*schemas.Kind{}
	for _, root := range l.monitor.Roots() {
		if !slices.Contains(l.snapshot.Graph.Roots(), root) {
			p.add(root, "--cluster names this root, but the repository's roots are %q.", l.snapshot.Graph.Roots())
		} else if l.monitor.clusters[root].Sight().State != cluster.Unreachable {
			p.checkServed(l, root)
			p.checkFlux(l, root)
			p.checkPackages(l, root)
			p.checkXRDs(ctx, l, root)
		}
	}
}

func (p *problemChecker) add(root, format string, args ...any) {
	p.problems = append(p.problems, plan.Problem{Path: root, Message: fmt.Sprintf(format, args...)})
}

func (p *problemChecker) checkWatches(c *cluster.Cluster, root string) {
	if sight := c.Sight(); sight.State == cluster.Unreachable {
		p.add(root, "The cluster cannot be reached: %.500v", sight.Err)
		return
	}
	for _, watch := range c.Watches() {
		switch watch.State {
		case cluster.Forbidden:
			p.add(root, "Claimdesk may not list and watch %s. claimdesk doctor prints the ClusterRole that it needs.", watch.Kind.GroupKind())
		case cluster.Unreachable:
			p.add(root, "%s cannot be watched: %.500v", watch.Kind.GroupKind(), watch.Err)
		}
	}
}

func (p *problemChecker) checkServed(l *Look, root string) {
	for _, watch := range l.monitor.clusters[root].Watches() {
		if watch.State == cluster.NotServed && l.expects(root, watch.Kind) {
			p.add(root, "The cluster does not serve the kind %s of %s, which the repository relies on.", watch.Kind.Kind, strings.TrimSuffix(watch.Kind.GroupVersion().String(), "/"))
		}
	}
}

// expects reports whether a cluster should serve a watched kind. The repository's kinds need not be on every cluster.
func (l *Look) expects(root string, kind schema.GroupVersionKind) bool {
	if !l.snapshot.Catalog.Knows(manifest.Identity{APIVersion: kind.Group + "/" + kind.Version, Kind: kind.Kind}) && !slices.Contains(moduleKinds(l.snapshot), kind) {
		return true
	}
	return slices.ContainsFunc(l.snapshot.Inventory(), func(r plan.Resource) bool {
		return r.StoredKind() == kind && slices.ContainsFunc(l.expectations(r), func(x expectation) bool { return x.root == root })
	})
}

func (p *problemChecker) checkFlux(l *Look, root string) {
	var reported []string
	for _, name := range l.monitor.clusters[root].Kustomizations() {
		if sync := l.sync(root, name); sync.State == cluster.SyncFailed && !slices.Contains(reported, sync.Blocker) {
			reported = append(reported, sync.Blocker)
			p.add(root, "Flux's %s failed: %s", sync.Blocker, l.discreet("", sync.Message))
		}
	}
}

func (p *problemChecker) checkPackages(l *Look, root string) {
	for _, pinned := range l.snapshot.Objects(root, packageKind().GroupKind()) {
		id, want := manifest.Identify(pinned), manifest.Text(pinned, "spec", "package")
		installed, sight := l.monitor.clusters[root].Get(id)
		switch {
		case sight.State != cluster.Current || strings.Contains(want, "${"):
		case installed == nil:
			p.add(root, "The repository pins the package %s, but the cluster has no Configuration %s.", want, id.Name)
		case manifest.Text(installed.Status, "currentIdentifier") != want:
			p.add(root, "The repository pins the package %s, but the cluster runs %.300q. Requests are checked against the pinned one.", want, manifest.Text(installed.Status, "currentIdentifier"))
		}
	}
}

func (p *problemChecker) checkXRDs(ctx context.Context, l *Look, root string) {
	for _, xrd := range l.monitor.clusters[root].List(xrdKind()) {
		id := manifest.Identity{APIVersion: manifest.Text(xrd.Spec, "group") + "/", Kind: manifest.Text(xrd.Spec, "names", "kind")}
		if !l.snapshot.Catalog.Knows(id) {
			continue
		}
		served, known := p.earlier[xrd]
		if !known {
			// It came as JSON, so it has that form.
			data, _ := json.Marshal(manifest.Object{"apiVersion": xrd.APIVersion, "kind": xrd.Kind, "metadata": manifest.Object{"name": xrd.Name}, "spec": xrd.Spec})
			served = schemas.Define(ctx, root, data).Kinds
		}
		p.defined[xrd] = served
		for _, ours := range l.snapshot.Catalog.Named(id.Kind) {
			if ours.Group == id.Group() && !slices.ContainsFunc(served, ours.Alike) {
				p.add(root, "The cluster's XRD %s defines %s %s differently from %s, so the cluster may refuse what passes here.", xrd.Name, ours.APIVersion, ours.Kind, ours.Source)
			}
		}
	}
}
