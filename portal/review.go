package portal

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/portal/refusal"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/portal/store"
)

// act changes a request that the user may see, starting again whenever someone else saved it first.
func (p *Portal) act(ctx context.Context, user auth.User, id string, change func(*plan.Snapshot, *record) error) (*request.Request, error) {
	for {
		s, found, err := p.visible(ctx, user, id)
		if err != nil {
			return nil, err
		}
		r := newRecord(found)
		if err := change(s, r); err != nil {
			return nil, err
		}
		if err := p.save(ctx, r); err == nil {
			p.kick()
			return r.Request, nil
		} else if !errors.Is(err, store.ErrStale) {
			return nil, err
		}
	}
}

func (r *record) checkOpen() error {
	switch {
	case r.State.Final():
		return refusal.New(refusal.Conflict, "The request is %s already.", r.State)
	case r.Delivering:
		return refusal.New(refusal.Conflict, "The request is being merged. If that does not go through, try again in a moment.")
	}
	return nil
}

func checkReviewer(s *plan.Snapshot, user auth.User, r *record) error {
	switch {
	case r.IsOwn(user):
		return refusal.New(refusal.Forbidden, "Nobody reviews their own request.")
	case !s.MayDecide(user, r.Request):
		return refusal.New(refusal.Forbidden, "You are not a reviewer of this request's target.")
	}
	return r.checkOpen()
}

// checkText refuses free text that is missing, too long or holds a secret.
func checkText(s *plan.Snapshot, what, text string) error {
	if strings.TrimSpace(text) == "" {
		return refusal.New(refusal.Invalid, "The %s is empty.", what)
	}
	if err := plan.CheckLength(what, text); err != nil {
		return err
	}
	if found := s.ScanText(text); len(found) > 0 {
		return refusal.New(refusal.Invalid, "The %s looks like it holds %s, so it was not kept. Leave the secret out.", what, found[0].What)
	}
	return nil
}

// Approve consents to a request's content, which digest names.
func (p *Portal) Approve(ctx context.Context, user auth.User, id, digest string) (*request.Request, error) {
	return p.act(ctx, user, id, func(s *plan.Snapshot, r *record) error {
		if err := checkReviewer(s, user, r); err != nil {
			return err
		}
		if !r.State.Underway() {
			return refusal.New(refusal.Conflict, "The request is in the state %s, so its requester must amend it first.", r.State)
		}
		if planned, err := s.Plan(ctx, r.Requester, r.Intent); err != nil || digest != r.Digest || digest != planned.Digest() {
			return refusal.New(refusal.Conflict, "The digest is not the request's current one: its content has changed. Look at it again.")
		}
		if err := p.checkSamePlan(s, r.Request); err != nil {
			return err
		}
		if slices.ContainsFunc(r.Approvals, func(a request.Approval) bool { return a.By.ID == user.ID && slices.Equal(a.By.Groups, user.Groups) }) {
			return nil
		}
		r.Approvals = append(r.Approvals, request.Approval{By: user, Digest: digest, At: time.Now().UTC()})
		r.log(user, request.Consented, "")
		r.settle(s)
		return nil
	})
}

// Reject ends a request.
func (p *Portal) Reject(ctx context.Context, user auth.User, id, reason string) (*request.Request, error) {
	return p.turnDown(ctx, user, id, request.Rejected, reason)
}

// RequestChanges hands a request back to its requester, and voids its approvals.
func (p *Portal) RequestChanges(ctx context.Context, user auth.User, id, reason string) (*request.Request, error) {
	return p.turnDown(ctx, user, id, request.ChangesRequested, reason)
}

func (p *Portal) turnDown(ctx context.Context, user auth.User, id string, state request.State, reason string) (*request.Request, error) {
	return p.act(ctx, user, id, func(s *plan.Snapshot, r *record) error {
		if err := checkReviewer(s, user, r); err != nil {
			return err
		}
		if err := checkText(s, "reason", reason); err != nil {
			return err
		}
		if r.State == state {
			r.log(user, request.Commented, reason)
		}
		r.move(user, state, reason)
		return nil
	})
}

// Comment adds to a request's timeline. Anyone who may see the request can.
func (p *Portal) Comment(ctx context.Context, user auth.User, id, text string) (*request.Request, error) {
	s, r, err := p.visible(ctx, user, id)
	if err == nil {
		err = checkText(s, "comment", text)
	}
	if err != nil {
		return nil, err
	}
	// The request itself is not saved, so that a comment never gets in the way of its delivery.
	commented := record{Request: r}
	commented.log(user, request.Commented, text)
	return r, p.options.Store.Append(ctx, commented.events[0])
}
