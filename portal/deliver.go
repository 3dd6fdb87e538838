package portal

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/claimdesk/claimdesk/gitops"
	"github.com/claimdesk/claimdesk/gitops/forge"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/portal/refusal"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/portal/store"
)

const (
	deliveryTick = 250 * time.Millisecond
	// stepTimeout bounds the work on one request, or on one batch of direct commits.
	stepTimeout = 2 * time.Minute
)

// delivery is a reconcile loop over the stored requests. It keeps nothing that a restart would miss.
//
// A request lands once because every commit carries its id, which is looked for in the branch's
// history before each attempt, and because every push and merge names the commit it expects.
type delivery struct {
	*Portal
	watched map[string]watch
	// batchSize shrinks while pushes lose races, so that a busy branch cannot starve delivery.
	batchSize int
	// forgeResumes is when the forge's rate limit ends.
	forgeResumes time.Time
	forgeNudge   []byte
	turns        turns
}

// watch says when a request needs another look: when it, or the branch, has changed, or at due.
type watch struct {
	version int64
	commit  string
	due     time.Time
	retries int
}

func (p *Portal) deliver(ctx context.Context) {
	d := &delivery{Portal: p, watched: map[string]watch{}, turns: turns{}, batchSize: maxBatch}
	lease := p.options.Store.NewLease()
	defer lease.Release()
	var leading atomic.Bool
	var announcing sync.WaitGroup
	defer announcing.Wait()
	if p.options.Webhook != nil {
		announcing.Go(func() { p.announce(ctx, &leading) })
	}
	for pause(ctx, deliveryTick, p.wake) {
		held, err := lease.Hold(ctx)
		if leading.Store(held); held {
			err = d.round(ctx)
		}
		if err != nil {
			p.logFailure(ctx, "deliver requests", err)
			pause(ctx, min(p.options.Poll, 5*time.Second), nil)
		}
	}
}

func (d *delivery) round(ctx context.Context) error {
	due, err := d.due(ctx)
	if err != nil || len(due) == 0 {
		return err
	}
	var direct, others []*record
	for _, r := range due {
		if r.State == request.Approved && !d.needsPull(r) {
			direct = append(direct, r)
		} else {
			others = append(others, r)
		}
	}
	if len(direct) > 0 {
		direct = direct[:min(len(direct), d.batchSize)]
		d.attempt(ctx, direct, func(ctx context.Context, s *plan.Snapshot) error { return d.commitDirectly(ctx, s, direct) })
		d.kick() // there may be more than one batch
	}
	// Merges go first, since each can make the other pull requests out of date.
	slices.SortStableFunc(others, func(a, b *record) int { return a.mergeRank() - b.mergeRank() })
	for _, r := range others {
		if d.turns.holdsBack(r.Request) {
			continue
		}
		d.attempt(ctx, []*record{r}, func(ctx context.Context, s *plan.Snapshot) error {
			if d.needsPull(r) {
				return d.reconcilePull(ctx, s, r)
			}
			_, err := d.assess(ctx, s, r)
			return err
		})
	}
	return nil
}

func (r *record) mergeRank() int {
	if r.State == request.Approved {
		return 0
	}
	return 1
}

func (d *delivery) needsPull(r *record) bool {
	return d.options.Forge != nil && (len(r.Summary.Reviews) > 0 || r.Protected || r.Pull != nil)
}

// due loads the requests that need a look, oldest first.
func (d *delivery) due(ctx context.Context) ([]*record, error) {
	s := d.snapshot.Load()
	if s.Commit.ID == "" {
		return nil, nil
	}
	stamps, err := d.options.Store.Active(ctx)
	if err != nil {
		return nil, err
	}
	nudged := d.options.Forge != nil && d.nudged(ctx, forgeNudge, &d.forgeNudge)
	watched := make(map[string]watch, len(stamps))
	var due []*record
	for _, stamp := range stamps {
		w := d.watched[stamp.ID]
		if nudged || w.version != stamp.Version {
			w.due = time.Time{}
		}
		if watched[stamp.ID] = w; w.commit == s.Commit.ID && time.Now().Before(w.due) {
			continue
		}
		r, err := d.options.Store.Request(ctx, stamp.ID)
		if err != nil {
			return nil, err
		}
		due = append(due, newRecord(r))
	}
	d.watched = watched
	return due, nil
}

// errSoon ends a step that is not finished, and should be taken again shortly.
var errSoon = errors.New("not yet")

// attempt takes one step for some requests, saves them, and decides when to look at them again.
func (d *delivery) attempt(ctx context.Context, records []*record, step func(context.Context, *plan.Snapshot) error) {
	stepCtx, cancel := context.WithTimeout(ctx, stepTimeout)
	defer cancel()
	s, err := d.snapshot.Load(), error(nil)
	commit := s.Commit.ID
	// Rights and policies are checked again on the very latest commit before anything lands.
	if records[0].State == request.Approved {
		s, err = d.refresh(stepCtx, nil)
	}
	if err == nil {
		commit, err = s.Commit.ID, step(stepCtx, s)
	}
	if errors.Is(err, store.ErrStale) {
		d.kick()
		return
	}
	if limit, limited := errors.AsType[*forge.RateLimitError](err); limited {
		d.forgeResumes = limit.Until
	}
	if err != nil && !errors.Is(err, errSoon) {
		d.logFailure(ctx, "deliver a request", err, "request", records[0].ID)
		if s != nil && d.needsPull(records[0]) {
			d.vitals.forgeErrors.Add(1)
		} else if s != nil {
			d.vitals.gitErrors.Add(1)
		}
		for _, r := range records {
			r.waitFor(fmt.Sprintf("Delivery will be tried again. The last attempt ended with: %.300v", err))
		}
	}
	if err := d.save(ctx, records...); err != nil {
		if !errors.Is(err, store.ErrStale) {
			d.logFailure(ctx, "save delivered requests", err)
		}
		return
	}
	for _, r := range records {
		d.schedule(r, commit, err != nil)
	}
}

func (d *delivery) schedule(r *record, commit string, unfinished bool) {
	w := d.watched[r.ID]
	// With many pull requests open, each is polled less often, to stay within the forge's limits.
	wait := d.options.Poll * time.Duration(1+len(d.watched)/20)
	switch {
	case unfinished:
		wait = min(d.options.Poll, deliveryTick<<min(w.retries, 10))
		w.retries++
	case r.State == request.Approved || r.State.Underway() && d.needsPull(r) && r.Pull == nil:
		wait, w.retries = 0, 0
	default:
		w.retries = 0
	}
	d.watched[r.ID] = watch{version: r.Version, commit: commit, due: time.Now().Add(wait), retries: w.retries}
}

func (r *record) waitFor(reason string) {
	if r.State.Underway() {
		r.Reason = reason
	}
}

// assess finds out whether a request without a pull request has landed, and otherwise plans it again.
// The plan is nil unless the request is still under way.
func (d *delivery) assess(ctx context.Context, s *plan.Snapshot, r *record) (*plan.Plan, error) {
	landed, err := d.options.Repository.Landed(ctx, s.Commit, r.ID)
	if err != nil {
		return nil, err
	}
	if r.Delivering = false; landed != "" {
		r.land(landed, r.State == request.Approved, "")
		return nil, nil
	}
	if r.Pull != nil {
		r.Pull.Done = true // the server no longer has a forge
	}
	planned, err := r.plan(ctx, s)
	return r.follow(s, planned, err)
}

// plan returns the request's plan on a snapshot, and the refusal that submitting it there would meet.
func (r *record) plan(ctx context.Context, s *plan.Snapshot) (*plan.Plan, error) {
	if !r.State.Underway() {
		return nil, nil
	}
	planned, err := s.Plan(ctx, r.Requester, r.Intent)
	switch {
	case err != nil:
		return nil, err
	case ctx.Err() != nil:
		return nil, ctx.Err() // rules that were cut short are not a verdict
	case planned.Kind == nil && len(s.Catalog.Problems()) > 0:
		return nil, refusal.New(refusal.Unavailable, "The schema of %s cannot be read at present.", r.Intent.Kind)
	case planned.Valid() && len(s.Lacking()) > 0 && len(r.Summary.Compositions) > 0 && !planned.HasComposition():
		return nil, refusal.New(refusal.Unavailable, "The package with the Composition of %s cannot be had at present.", r.Intent.Kind)
	case r.State != request.Approved || planned.Digest() != r.Digest:
		planned.RunPipelines(ctx)
	}
	return planned, planned.Refusal()
}

// follow brings a request into line with the outcome of its plan, and returns the plan if it can go on.
func (r *record) follow(s *plan.Snapshot, planned *plan.Plan, err error) (*plan.Plan, error) {
	refused, isRefusal := errors.AsType[*refusal.Error](err)
	switch {
	case !r.State.Underway():
		return nil, nil
	case isRefusal && refused.Reason == refusal.Unavailable:
		r.waitFor(refused.Message)
		return nil, errSoon
	case isRefusal && refused.Reason == refusal.Conflict:
		r.move(claimdesk(), request.Conflict, refused.Message)
		return nil, nil
	case isRefusal:
		r.move(claimdesk(), request.Failed, refused.Message)
		return nil, nil
	case err != nil:
		return nil, err
	}
	previous := r.Digest
	if r.adopt(planned); r.Digest != previous && len(r.Summary.Reviews) > 0 {
		r.log(claimdesk(), request.Replanned, "A new commit changed what this request does, so it needs approving afresh.")
	}
	if r.settle(s); r.State == request.Pending {
		r.Reason = ""
	}
	return planned, nil
}

func (r *record) land(commit string, approved bool, by string) {
	if r.State.Landed() {
		return
	}
	r.Commit, r.Delivering = commit, false
	r.move(claimdesk(), request.Merged, "")
	if !approved {
		if r.Reason = "Merged outside Claimdesk, without the approval that this content needed."; by != "" {
			r.Reason = "Merged on the forge by " + by + ", without the approval that this content needed."
		}
		r.log(claimdesk(), request.Unapproved, r.Reason)
	}
}

func (d *delivery) draft(r *record, planned *plan.Plan) gitops.Draft {
	author := gitops.Person{Name: r.Requester.Name, Email: r.Requester.Email}
	if author.Email == "" {
		author.Email = "unknown@claimdesk.invalid"
	}
	body := "Requested at " + d.RequestURL(r.ID)
	if r.Intent.Description != "" {
		body = r.Intent.Description + "\n\n" + body
	}
	return gitops.Draft{Changes: planned.Changes, Subject: r.Intent.Title(), Body: body, Author: author, RequestID: r.ID}
}
