package live

import (
	"fmt"
	"slices"

	"github.com/claimdesk/claimdesk/gitops/cluster"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/request"
)

// Progress is how far a merged request has got.
type Progress struct {
	// State is merged, applied or ready.
	State   request.State
	Message string
	Stuck   bool
	Advice  string
	// Ends reports that there is nothing more to wait for.
	Ends bool
	// Blind reports that a cluster is not being read, so that nothing is known beyond State.
	Blind bool
}

// compare puts first the cluster that holds a request up most.
func (p Progress) compare(other Progress) int {
	rank := func(p Progress) int {
		stage := slices.Index([]request.State{request.Merged, request.Applied, request.Ready}, p.State)
		return 4*stage + slices.Index([]bool{p.Stuck, p.Blind, !p.Ends, true}, true)
	}
	return rank(p) - rank(other)
}

// Progress follows a request on every connected cluster that applies it. The snapshot must contain its commit.
// Holds reports whether a commit contains the request's.
func (l *Look) Progress(r *request.Request, holds func(commit string) bool) Progress {
	resource, stands := l.snapshot.Stands(r)
	var all []Progress
	for _, application := range r.Summary.Applied {
		if !l.monitor.Connected(application.Root) {
			continue
		}
		sync := l.sync(application.Root, application.Kustomization)
		var p Progress
		switch applied := r.State != request.Merged || slices.ContainsFunc(sync.Commits, holds); {
		case !applied:
			p = l.awaitFlux(r, sync)
		case !stands:
			p = Progress{State: request.Applied}
		case r.Intent.Action == request.Delete:
			p = l.awaitRemoval(r, application, sync)
		default:
			p = l.awaitReady(r, application, l.expectations(resource))
		}
		if len(l.monitor.clusters) > 1 && p.Message != "" && p.State != request.Ready {
			p.Message = application.Root + ": " + p.Message
		}
		all = append(all, p)
	}
	if len(all) == 0 {
		return Progress{State: r.State, Blind: true}
	}
	slowest := slices.MinFunc(all, Progress.compare)
	if !stands {
		return Progress{State: slowest.State, Ends: true, Message: "A later commit replaced this change before it was ready."}
	}
	slowest.Ends = !slices.ContainsFunc(all, func(p Progress) bool { return !p.Ends })
	return slowest
}

// unseen is the progress where a kind is not being watched. A fault that will not pass is worth telling.
func unseen(state request.State, sight cluster.Sight, kind string) Progress {
	if !sight.Lasting() {
		return Progress{State: state, Blind: true}
	}
	return Progress{State: state, Stuck: true, Message: sight.Explain(kind), Advice: "An admin can find the cause with claimdesk doctor."}
}

func (l *Look) awaitFlux(r *request.Request, sync cluster.Sync) Progress {
	if sync.Sight.State != cluster.Current {
		return unseen(request.Merged, sync.Sight, "Kustomization")
	}
	if sync.State == cluster.SyncRunning {
		return Progress{State: request.Merged, Message: "Waiting for Flux's Kustomization " + sync.Name + " to apply the commit."}
	}
	sync.Message = l.fluxMessage(sync.Message, func(target string) bool { return target == r.Intent.Target })
	// Every new commit makes a Kustomization wait for its dependencies for a moment.
	return Progress{State: request.Merged, Stuck: sync.State != cluster.SyncWaiting, Message: sync.Holdup(), Advice: sync.Advice()}
}

func (l *Look) awaitReady(r *request.Request, application request.Application, expected []expectation) Progress {
	i := slices.IndexFunc(expected, func(x expectation) bool {
		return x.root == application.Root && x.kustomization == application.Kustomization && x.id.Name == application.Name && x.id.Namespace == application.Namespace
	})
	if i < 0 {
		return Progress{State: request.Applied, Ends: true, Message: "A later commit changed how Flux applies this resource."}
	}
	f := l.find(expected[i])
	switch {
	case f.sync.Remote:
		return Progress{State: request.Applied, Ends: true, Message: remote}
	case f.sight.State != cluster.Current:
		return unseen(request.Applied, f.sight, r.Intent.Kind)
	}
	// The news of the object may come after that of the Kustomization, and until then its Ready is the old one.
	var touched []manifest.Path
	for _, d := range manifest.Diff(r.Intent.Base, r.Intent.Wanted, nil) {
		touched = append(touched, d.Path)
	}
	for _, d := range f.differences {
		// A module's inputs stand elsewhere in its controller's object.
		if overlaps(d.Path, touched) || f.module != nil {
			return Progress{State: request.Applied, Message: fmt.Sprintf("The live resource does not have the requested %s yet.", d.Path)}
		}
	}
	if f.verdict.Health == cluster.Ready {
		return Progress{State: request.Ready, Ends: true}
	}
	return l.heldUp(f.verdict)
}

func (l *Look) heldUp(verdict cluster.Verdict) Progress {
	return Progress{State: request.Applied, Stuck: verdict.Health == cluster.Failing, Message: l.discreet("", verdict.Message), Advice: cluster.Advice(verdict.Message)}
}

func (l *Look) awaitRemoval(r *request.Request, application request.Application, sync cluster.Sync) Progress {
	c := l.monitor.clusters[application.Root]
	id := l.snapshot.StoredAs(r.Intent.APIVersion, r.Intent.Kind)
	id.Namespace, id.Name = application.Namespace, application.Name
	object, sight := c.Get(id)
	switch {
	case sync.Remote:
		return Progress{State: request.Applied, Ends: true, Message: remote}
	case sight.State != cluster.Current:
		return unseen(request.Applied, sight, r.Intent.Kind)
	case object == nil:
		return Progress{State: request.Ready, Ends: true, Message: "The resource is gone from the cluster."}
	case !object.Deleting && !application.Prunes:
		return Progress{State: request.Applied, Ends: true, Message: "Flux does not prune this resource, so it stays on the cluster."}
	case !object.Deleting:
		return Progress{State: request.Applied, Message: "The resource is still on the cluster."}
	}
	return l.heldUp(expectation{}.judge(c.Tree(object, l.now)))
}
