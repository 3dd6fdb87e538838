package portal

import (
	"context"
	"errors"
	"slices"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/portal/live"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/portal/refusal"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/portal/store"
)

// PlanReview tells a reviewer of a plan that waits: the digest that approves it, or else why it cannot be approved.
type PlanReview struct {
	Digest   string `json:"digest,omitempty"`
	Obstacle string `json:"obstacle,omitempty"`
}

// forReviewers adds what only those who may approve a resource's plans get, and takes it from the others.
func (r *LiveResource) forReviewers(look *live.Look, mayReview bool) {
	for _, status := range r.Status {
		if status.Run != nil && !mayReview {
			status.Run.Command = ""
		}
	}
	if !mayReview {
		return
	}
	if _, digest, err := look.PlanToApprove(r.Resource); err == nil {
		r.PlanReview = &PlanReview{Digest: digest}
	} else if !errors.Is(err, live.ErrNoPlan) {
		r.PlanReview = &PlanReview{Obstacle: cannotApprove(err).Error()}
	}
}

func cannotApprove(cause error) error {
	return refusal.New(refusal.Conflict, "The plan cannot be approved: %v.", cause)
}

// ApprovePlan consents to the plan that tofu-controller has made for a resource, which digest names.
// The consent is a request like any other, whose commit holds the plan's id. Further reviewers join that request.
func (p *Portal) ApprovePlan(ctx context.Context, user auth.User, at plan.Address, digest string) (*request.Request, error) {
	s, err := p.Snapshot()
	if err != nil {
		return nil, err
	}
	resource, err := s.Find(user, at)
	if err != nil {
		return nil, err
	}
	if !s.MayReview(user, resource.Target) {
		return nil, refusal.New(refusal.Forbidden, "You are not a reviewer of this resource's target.")
	}
	id, err := p.pendingPlan(s, resource, digest)
	if err != nil {
		return nil, err
	}
	open, err := p.options.Store.Requests(ctx, store.Filter{Path: resource.Path, State: request.Pending, Limit: historyLength})
	if err != nil {
		return nil, err
	}
	for _, r := range open {
		if r.Intent.Approves != nil && r.Intent.Approves.Digest == digest {
			return p.Approve(ctx, user, r.ID, r.Digest)
		}
	}
	intent := s.IntendApproval(resource, id, digest)
	if intent.Approves.Authors, err = p.authorsOfPlan(ctx, s, resource); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(intent.Approves.Authors, user.MayBe) {
		return nil, refusal.New(refusal.Forbidden, "Nobody approves the plan of their own request.")
	}
	planned, err := s.Plan(ctx, user, intent)
	if err == nil {
		err = planned.Refusal()
	}
	if err != nil {
		return nil, err
	}
	return p.open(ctx, s, user, planned, "", "")
}

// pendingPlan returns the id of a resource's plan, if that is still the one that digest names.
func (p *Portal) pendingPlan(s *plan.Snapshot, resource plan.Resource, digest string) (string, error) {
	id, current, err := p.live.Look(s).PlanToApprove(resource)
	switch {
	case err != nil:
		return "", cannotApprove(err)
	case digest != current:
		return "", refusal.New(refusal.Conflict, "The digest is not the pending plan's: the plan or the resource has changed. Look at it again.")
	}
	return id, nil
}

// checkSamePlan refuses to add to the approvals of a plan whose text has changed, which its id does not show.
func (p *Portal) checkSamePlan(s *plan.Snapshot, r *request.Request) error {
	if r.Intent.Approves == nil {
		return nil
	}
	resource, _ := s.Stands(r) // the approval itself is not in the file yet
	_, err := p.pendingPlan(s, resource, r.Intent.Approves.Digest)
	return err
}

// authorsOfPlan lists who asked for the changes to a resource since a plan of it was last approved.
func (p *Portal) authorsOfPlan(ctx context.Context, s *plan.Snapshot, resource plan.Resource) ([]auth.User, error) {
	history, err := p.options.Repository.History(ctx, s.Commit, resource.Path, historyLength)
	var authors []auth.User
	for _, commit := range history {
		r, err := p.options.Store.Request(ctx, commit.RequestID)
		switch {
		case errors.Is(err, store.ErrNotFound):
		case err != nil:
			return nil, err
		case r.Intent.Kind != resource.Kind || r.Intent.Name != resource.Name:
		case r.Intent.Approves != nil || r.Intent.Action == request.Delete:
			return authors, nil
		default:
			authors = append(authors, r.Requester)
		}
	}
	return authors, err
}
