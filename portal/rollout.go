package portal

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/claimdesk/claimdesk/gitops"
	"github.com/claimdesk/claimdesk/portal/live"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/portal/store"
)

const (
	rolloutTick = 250 * time.Millisecond
	// rolloutRecheck is for what changes with time alone.
	rolloutRecheck = 5 * time.Second
	rolloutLimit   = 7 * 24 * time.Hour
	// maxStuckEvents bounds the timeline of a request whose fault is worded anew on every retry.
	maxStuckEvents = 10
)

// beginRollout starts following a request that has just landed, if a connected cluster applies it.
func (p *Portal) beginRollout(r *record) {
	landed := slices.ContainsFunc(r.events, func(e request.Event) bool { return e.Type == request.EventType(request.Merged) })
	if landed && slices.ContainsFunc(r.Summary.Applied, func(a request.Application) bool { return p.live.Connected(a.Root) }) {
		r.Rollout = &request.Rollout{Until: time.Now().UTC().Add(rolloutLimit)}
	}
}

// rollouts takes merged requests on to applied and ready. It is a loop of its own, so that no cluster can
// hold up delivery. Every replica runs it: a save of a version that another has moved on from is refused.
type rollouts struct {
	*Portal
	records map[string]*record
	// snapshot and clusters are what the last round saw.
	snapshot *plan.Snapshot
	clusters uint64
	due      time.Time
	// contains remembers, for one snapshot, whether a commit has another in its history.
	contains map[[2]string]bool
}

func (p *Portal) followRollouts(ctx context.Context) {
	f := &rollouts{Portal: p}
	for len(p.options.Clusters) > 0 && pause(ctx, rolloutTick, nil) {
		if err := f.round(ctx); err != nil {
			p.logFailure(ctx, "follow merged requests", err)
			pause(ctx, rolloutRecheck, nil)
		}
	}
}

func (f *rollouts) round(ctx context.Context) error {
	s, clusters := f.Portal.snapshot.Load(), f.live.Version()
	if s.Commit.ID == "" {
		return nil
	}
	stamps, err := f.options.Store.RollingOut(ctx)
	if err != nil {
		return err
	}
	news := s != f.snapshot || clusters != f.clusters || time.Now().After(f.due)
	if s != f.snapshot {
		f.contains = map[[2]string]bool{}
	}
	if f.snapshot, f.clusters = s, clusters; news {
		f.due = time.Now().Add(rolloutRecheck)
	}
	earlier, look := f.records, f.live.Look(s)
	f.records = make(map[string]*record, len(stamps))
	for _, stamp := range stamps {
		r := earlier[stamp.ID]
		unseen := r == nil
		if unseen || r.Version != stamp.Version {
			loaded, err := f.options.Store.Request(ctx, stamp.ID)
			if err != nil {
				return err
			}
			r = newRecord(loaded)
		}
		// Another replica's save is no news, or two that disagree for a moment would answer each other.
		if (news || unseen) && r.RollingOut() && f.step(ctx, look, r) {
			if err := f.save(ctx, r); errors.Is(err, store.ErrStale) {
				continue
			} else if err != nil {
				return err
			}
		}
		f.records[stamp.ID] = r
	}
	return nil
}

// step reports whether it changed the request.
func (f *rollouts) step(ctx context.Context, look *live.Look, r *record) bool {
	holds := func(commit string) bool { return f.holds(ctx, commit, r.Commit) }
	progress := live.Progress{State: r.State, Blind: true}
	// A replica that has not read the merge yet would take the change for undone.
	if holds(f.snapshot.Commit.ID) {
		progress = look.Progress(r.Request, holds)
	}
	if !progress.Ends && time.Now().After(r.Rollout.Until) {
		progress = live.Progress{State: progress.State, Ends: true, Message: "It was not ready within seven days. The resource's page still shows its health."}
	}
	return r.advance(progress)
}

func (f *rollouts) holds(ctx context.Context, commit, ancestor string) bool {
	key := [2]string{commit, ancestor}
	if held, known := f.contains[key]; known {
		return held
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	held, err := f.options.Repository.Contains(ctx, commit, ancestor)
	// A commit that the mirror lacks is another repository's, or comes with the next snapshot. Other faults may pass.
	if err != nil && !errors.Is(err, gitops.ErrNotFound) {
		f.logFailure(ctx, "look up the commit that Flux applied", err)
		return false
	}
	f.contains[key] = held
	return held
}

// advance records a request's progress, and reports whether any of it was new.
func (r *record) advance(p live.Progress) bool {
	before, logged := *r.Rollout, len(r.events)
	// Reason is left alone: it may hold the warning of a merge without approval.
	if r.State == request.Merged && p.State != request.Merged {
		r.State, r.Rollout.Message, r.Rollout.Stuck, r.Rollout.Advice = request.Applied, "", false, ""
		r.log(claimdesk(), request.EventType(request.Applied), "")
	}
	if !p.Blind {
		r.Rollout.Message, r.Rollout.Stuck, r.Rollout.Advice, r.Rollout.Ended = p.Message, p.Stuck, p.Advice, p.Ends
	}
	switch fault := plan.Hash(p.Message)[:16]; {
	case p.State == request.Ready:
		r.State = request.Ready
		r.log(claimdesk(), request.EventType(request.Ready), p.Message)
	case r.Rollout.Ended:
		r.log(claimdesk(), request.Unfollowed, p.Message)
	case p.Stuck && len(r.Rollout.Reported) < maxStuckEvents && !slices.Contains(r.Rollout.Reported, fault):
		r.Rollout.Reported = append(r.Rollout.Reported, fault)
		r.log(claimdesk(), request.Stuck, strings.TrimSpace(p.Message+"\n"+p.Advice))
	}
	return len(r.events) > logged || r.Rollout.Message != before.Message || r.Rollout.Stuck != before.Stuck
}
