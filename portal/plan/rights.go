package plan

import (
	"slices"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/portal/config"
	"github.com/claimdesk/claimdesk/portal/refusal"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/schemas"
)

// IsAdmin reports whether a user sees, changes and reviews everything.
func (s *Snapshot) IsAdmin(user auth.User) bool { return user.InAny(s.Config.Admins) }

// MayRequest reports whether a user may ask for changes in a target.
func (s *Snapshot) MayRequest(user auth.User, target string) bool {
	t := s.Config.Target(target)
	return t != nil && (s.IsAdmin(user) || user.InAny(t.Owners))
}

// MayReview reports whether a user's approval counts for a target.
func (s *Snapshot) MayReview(user auth.User, target string) bool {
	t := s.Config.Target(target)
	return !user.Service && (s.IsAdmin(user) || t != nil && user.InAny(t.Reviewers))
}

// MaySee reports whether a user may see a target's resources and requests.
func (s *Snapshot) MaySee(user auth.User, target string) bool {
	t := s.Config.Target(target)
	return s.IsAdmin(user) || t != nil && (user.InAny(t.Owners) || user.InAny(t.Reviewers))
}

// MayChange reports whether a user may ask to update or delete resources of a kind in a target.
func (s *Snapshot) MayChange(user auth.User, target string, kind *schemas.Kind) bool {
	return s.IsAdmin(user) || s.MayRequest(user, target) && kind != nil && s.Config.Target(target).Takes(kind)
}

// Targets lists the configured targets that a user may see.
func (s *Snapshot) Targets(user auth.User) []*config.Target {
	return slices.DeleteFunc(slices.Clone(s.Config.Targets), func(t *config.Target) bool { return !s.MaySee(user, t.Name) })
}

// Offer is a kind, with the targets in which a user may request it.
type Offer struct {
	Kind    *schemas.Kind
	Targets []*config.Target
}

// Offers lists what a user may ask for, in the catalog's order. Admins also see kinds that no target takes.
func (s *Snapshot) Offers(user auth.User) []Offer {
	var offers []Offer
	for _, kind := range s.Catalog.Kinds() {
		if targets := s.TargetsFor(user, kind); len(targets) > 0 || kind.Offered && s.IsAdmin(user) {
			offers = append(offers, Offer{kind, targets})
		}
	}
	return offers
}

// TargetsFor lists the targets in which a user may create a kind.
func (s *Snapshot) TargetsFor(user auth.User, kind *schemas.Kind) []*config.Target {
	return slices.DeleteFunc(slices.Clone(s.Config.Targets), func(t *config.Target) bool { return !t.Takes(kind) || !s.MayRequest(user, t.Name) })
}

func (s *Snapshot) authorise(user auth.User, target string) error {
	switch {
	case s.MayRequest(user, target):
		return nil
	case s.IsAdmin(user):
		return refusal.New(refusal.NotFound, "There is no target named %.80q.", target)
	}
	return refusal.New(refusal.Forbidden, "You are not an owner of a target named %.80q.", target)
}

// MayDecide reports whether a user may approve, reject or ask for changes to a request.
func (s *Snapshot) MayDecide(user auth.User, r *request.Request) bool {
	return !r.IsOwn(user) && slices.ContainsFunc(r.Targets(), func(target string) bool { return s.MayReview(user, target) })
}

// Approvers lists the people whose approval of a request counts for a target now.
func (s *Snapshot) Approvers(r *request.Request, target string) []auth.User {
	var approvers []auth.User
	for _, approval := range r.Approvals {
		if approval.Digest == r.Digest && !r.IsOwn(approval.By) && s.MayReview(approval.By, target) && !slices.ContainsFunc(approvers, approval.By.MayBe) {
			approvers = append(approvers, approval.By)
		}
	}
	return approvers
}

// Approved reports whether a request has every approval that it needs.
func (s *Snapshot) Approved(r *request.Request) bool {
	return !slices.ContainsFunc(r.Summary.Reviews, func(review request.Review) bool {
		return len(s.Approvers(r, review.Target)) < review.Approvals
	})
}

// WaitsFor reports whether a user's approval would bring a request nearer to its merge.
func (s *Snapshot) WaitsFor(user auth.User, r *request.Request) bool {
	return r.State == request.Pending && s.MayDecide(user, r) && slices.ContainsFunc(r.Summary.Reviews, func(review request.Review) bool {
		approvers := s.Approvers(r, review.Target)
		return s.MayReview(user, review.Target) && len(approvers) < review.Approvals && !slices.ContainsFunc(approvers, user.MayBe)
	})
}
