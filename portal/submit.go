package portal

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/portal/refusal"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/portal/store"
)

const maxKeyBytes = 255

// Preview works out a change on the latest commit. It writes nothing.
func (p *Portal) Preview(ctx context.Context, user auth.User, change plan.Change) (*plan.Plan, error) {
	s, err := p.Snapshot()
	if err != nil {
		return nil, err
	}
	return p.planWith(ctx, s, user, change, s.Plan)
}

// Validate is Preview for a caller who reads only the plan's findings.
func (p *Portal) Validate(ctx context.Context, user auth.User, change plan.Change) (*plan.Plan, error) {
	s, err := p.Snapshot()
	if err != nil {
		return nil, err
	}
	return p.planWith(ctx, s, user, change, s.Check)
}

type planner func(context.Context, auth.User, request.Intent) (*plan.Plan, error)

func (p *Portal) planWith(ctx context.Context, s *plan.Snapshot, user auth.User, change plan.Change, planner planner) (*plan.Plan, error) {
	intent, err := s.Intend(user, change, p.options.Repository)
	if err != nil {
		return nil, err
	}
	// Huge resources take turns, so that their memory does not add up and others need not wait.
	if !manifest.IsModest(intent.Wanted) {
		if err := p.hugeTurn.Acquire(ctx, 1); err != nil {
			return nil, err
		}
		defer p.hugeTurn.Release(1)
	}
	return planner(ctx, user, intent)
}

// accept returns the plan of a change that can be submitted.
func (p *Portal) accept(ctx context.Context, s *plan.Snapshot, user auth.User, change plan.Change) (*plan.Plan, error) {
	planned, err := p.planWith(ctx, s, user, change, s.Plan)
	if err == nil {
		err = planned.Refusal()
	}
	if err == nil && change.Digest != "" && change.Digest != planned.Digest() {
		err = refusal.New(refusal.Conflict, "The repository changed since the preview, so the result would differ. Look at it again.")
	}
	if err == nil {
		planned.RunPipelines(ctx)
	}
	return planned, err
}

// Submit stores a change as a request. Submitting the same change under the same key again returns the first request.
func (p *Portal) Submit(ctx context.Context, user auth.User, change plan.Change, key string) (*request.Request, error) {
	if len(key) > maxKeyBytes {
		return nil, refusal.New(refusal.Malformed, "The idempotency key is longer than the limit of %d bytes.", maxKeyBytes)
	}
	s, err := p.Snapshot()
	if err != nil {
		return nil, err
	}
	fingerprint := plan.Hash(change)
	// Looked up first, since a change that has landed no longer plans.
	if earlier, err := p.repeated(ctx, user, key, fingerprint); !errors.Is(err, store.ErrNotFound) {
		return earlier, err
	}
	planned, err := p.accept(ctx, s, user, change)
	if err != nil {
		return nil, err
	}
	return p.open(ctx, s, user, planned, key, fingerprint)
}

// open stores a plan that can be submitted as a new request.
func (p *Portal) open(ctx context.Context, s *plan.Snapshot, user auth.User, planned *plan.Plan, key, fingerprint string) (*request.Request, error) {
	r := &record{Request: &request.Request{
		ID: strings.ToLower(rand.Text()[:12]), Intent: planned.Intent, Requester: user, Created: time.Now().UTC(),
		IdempotencyKey: key, Fingerprint: fingerprint, State: request.Pending,
	}}
	r.adopt(planned)
	r.log(user, request.Submitted, planned.Intent.Description)
	r.settle(s)
	if err := p.save(ctx, r); errors.Is(err, store.ErrKeyUsed) {
		return p.repeated(ctx, user, key, fingerprint)
	} else if err != nil {
		return nil, err
	}
	p.kick()
	return r.Request, nil
}

func (p *Portal) repeated(ctx context.Context, user auth.User, key, fingerprint string) (*request.Request, error) {
	if key == "" {
		return nil, store.ErrNotFound
	}
	earlier, err := p.options.Store.RequestByKey(ctx, user.ID, key)
	if err == nil && earlier.Fingerprint != fingerprint {
		return nil, refusal.New(refusal.Conflict, "A different change was already submitted under this idempotency key, as request %s.", earlier.ID)
	}
	return earlier, err
}

// Amend replaces a request's change with another to the same resource.
func (p *Portal) Amend(ctx context.Context, user auth.User, id string, change plan.Change) (*request.Request, error) {
	return p.act(ctx, user, id, func(s *plan.Snapshot, r *record) error {
		if user.ID != r.Requester.ID {
			return refusal.New(refusal.Forbidden, "Only the requester can amend a request.")
		}
		if err := r.checkOpen(); err != nil {
			return err
		}
		old := r.Intent
		planned, err := p.accept(ctx, s, user, change.Amending(old))
		if err != nil {
			return err
		}
		if now := planned.Intent; now.Action != old.Action || now.Target != old.Target || now.Kind != old.Kind || old.Action != request.Create && now.Name != old.Name {
			return refusal.New(refusal.Invalid, "An amendment keeps the action, the target and the resource. Cancel this request and make a new one.")
		}
		r.Intent, r.Requester, r.State, r.Reason = planned.Intent, user, request.Pending, ""
		r.adopt(planned)
		r.log(user, request.Amended, "")
		r.settle(s)
		return nil
	})
}

// Cancel withdraws a request.
func (p *Portal) Cancel(ctx context.Context, user auth.User, id string) (*request.Request, error) {
	return p.act(ctx, user, id, func(s *plan.Snapshot, r *record) error {
		if user.ID != r.Requester.ID && !s.IsAdmin(user) {
			return refusal.New(refusal.Forbidden, "Only the requester or an admin can cancel a request.")
		}
		if err := r.checkOpen(); err != nil {
			return err
		}
		r.move(user, request.Cancelled, "")
		return nil
	})
}
