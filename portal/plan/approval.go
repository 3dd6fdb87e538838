package plan

import (
	"slices"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/gitops/flux"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/refusal"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/schemas/modules"
)

// Content names all that a controller's plan for a resource was made from, as far as the repository says.
func (s *Snapshot) Content(r Resource) string {
	return contentOf(s.modules.running(r.document.Object()), s.Effective(r))
}

func contentOf(module *offeredModule, effective []flux.Effective) string {
	var all []any
	for _, e := range effective {
		if e.Object != nil && module != nil {
			all = append(all, e.Application.Root, module.in(e.Application.Root).Kind.Digest, e.Object)
		}
	}
	return Hash(all)
}

// IntendApproval returns the intent to approve a controller's plan for a resource as this snapshot has it.
func (s *Snapshot) IntendApproval(r Resource, id, digest string) request.Intent {
	typed := s.typed(r.Path, r.document.Object())
	return request.Intent{
		Action: request.Update, Target: r.Target, APIVersion: r.APIVersion, Kind: r.Kind, Name: r.Name, Path: r.Path,
		Namespace: manifest.Identify(typed).Namespace, Base: typed, Wanted: typed, Approves: &request.PlanApproval{ID: id, Content: s.Content(r), Digest: digest},
	}
}

// planApproval writes a plan's id and nothing else. The user's own consent is the first that it needs.
func (s *Snapshot) planApproval(user auth.User, intent request.Intent) (*Plan, error) {
	if !s.MayReview(user, intent.Target) || s.Config.Target(intent.Target) == nil {
		return nil, refusal.New(refusal.Forbidden, "You are not a reviewer of the target %s.", intent.Target)
	}
	if err := s.Unavailable(intent.Kind); err != nil {
		return nil, err
	}
	p := &Plan{Intent: intent, Path: intent.Path, snapshot: s, user: user, target: s.Config.Target(intent.Target)}
	p.Kind, _ = s.Catalog.Find(intent.APIVersion, intent.Kind) // it has no module then
	if p.module = s.modules.of(p.Kind); p.module == nil || !p.module.In(p.target.Name).ApprovedInGit() {
		p.conflict(nil, "The plans of %s are not approved here.", intent.Kind)
		return p, nil
	}
	if !p.load() {
		return p, nil
	}
	p.After, p.Conflicts, p.written = p.Before, nil, modules.Approve(p.old, intent.Approves.ID)
	if err := p.write(false); err != nil {
		return nil, err
	}
	if contentOf(p.module, p.before) != intent.Approves.Content {
		p.conflict(nil, "The resource has changed since this plan was made. Look at its new plan.")
	}
	if slices.ContainsFunc(p.after, func(e flux.Effective) bool {
		return e.Object != nil && modules.Approval(e.Object) != intent.Approves.ID
	}) {
		p.conflict(nil, "An overlay sets approvePlan, so an approval in this file would not arrive.")
	}
	p.findPlanReviews()
	return p, nil
}

func (p *Plan) findPlanReviews() {
	p.require(p.target, "A plan needs as many approvals as a change.")
	for _, e := range p.after {
		for _, target := range p.otherTargets(e.Application) {
			p.require(target, "Flux also applies this resource through the target "+target.Name+".")
		}
	}
	for i, review := range p.Reviews {
		if p.snapshot.MayReview(p.user, review.Target) {
			p.Reviews[i].Approvals--
		}
	}
	p.Reviews = slices.DeleteFunc(p.Reviews, func(review request.Review) bool { return review.Approvals == 0 })
}
