package plan

import (
	"cmp"
	"context"
	"slices"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/gitops/flux"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/config"
	"github.com/claimdesk/claimdesk/portal/policy"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/schemas"
)

func (p *Plan) policyInput(subject checked, target *config.Target) policy.Input {
	return policy.Input{
		Action: string(p.Intent.Action), Kind: p.Kind.Kind, Object: subject.object, OldObject: subject.old,
		User:   policy.User{Name: p.user.Name, Email: p.user.Email, Groups: p.user.Groups},
		Target: policy.Target{Name: target.Name, Namespace: target.Namespace, Path: target.Path},
	}
}

// applyPolicies judges the resource in each target that it reaches, as it is applied there.
func (p *Plan) applyPolicies(ctx context.Context) {
	wellFormed := p.Valid()
	for i, subject := range p.subjects {
		for _, target := range append([]*config.Target{p.target}, p.otherTargets(subject.application)...) {
			verdict := p.snapshot.Config.Policies.Evaluate(p.composedInput(ctx, i, target, wellFormed))
			if wellFormed && subject.object != nil {
				verdict.Results = append(verdict.Results, p.crossings(ctx, i)...)
			}
			p.Cost = cmp.Or(p.Cost, verdict.Cost)
			for _, result := range verdict.Results {
				// On a half-filled form, a policy fails for want of fields that validation asks for already.
				if wellFormed || !result.Failed {
					p.record(result, target)
				}
			}
		}
	}
}

func (p *Plan) record(result policy.Result, target *config.Target) {
	if !slices.Contains(p.Policies, result) {
		p.Policies = append(p.Policies, result)
	}
	text := "Policy " + result.Name
	if result.Message != "" {
		text += ": " + result.Message
	}
	switch result.Effect {
	case policy.Deny:
		p.Add(schemas.Errorf(nil, "%s", text))
	case policy.Warn:
		p.Add(schemas.Warningf(nil, "%s", text))
	default:
		p.Add(schemas.Warningf(nil, "%s (needs review)", text))
		p.require(target, text)
	}
}

// otherTargets lists the targets through whose folders an application takes the resource, other than its own.
func (p *Plan) otherTargets(application flux.Application) []*config.Target {
	var targets []*config.Target
	for _, folder := range application.Folders {
		// A folder above the file is only the way down to it.
		if name := p.snapshot.Config.TargetOf(folder); name != p.target.Name && name != config.Unassigned && !files.Within(p.Path, folder) {
			targets = append(targets, p.snapshot.Config.Target(name))
		}
	}
	return targets
}

// findReviews works out whose consent the change needs. Rights follow its effect, not only its file.
func (p *Plan) findReviews() {
	if reason := p.reasonToReview(p.target); reason != "" {
		p.require(p.target, reason)
	}
	namespaces := map[string]bool{}
	for _, e := range p.effective() {
		others := p.otherTargets(e.Application)
		for _, target := range others {
			if p.reasonToReview(target) != "" || !p.snapshot.MayRequest(p.user, target.Name) {
				p.require(target, "Flux also applies this resource through the target "+target.Name+".")
			}
		}
		if len(others) == 0 && e.Object != nil {
			namespaces[manifest.Identify(e.Object).Namespace] = true
		}
	}
	if len(namespaces) > 1 {
		p.require(p.snapshot.Config.Target(config.Unassigned), "Overlays outside every target apply this resource in several namespaces.")
	}
	for _, change := range p.Changes[min(1, len(p.Changes)):] {
		if name := p.snapshot.Config.TargetOf(change.Path); name != p.target.Name && name != config.Unassigned && p.After == nil {
			if target := p.snapshot.Config.Target(name); p.reasonToReview(target) != "" || !p.snapshot.MayRequest(p.user, name) {
				p.require(target, "The delete also changes a file of the target "+name+".")
			}
		}
	}
}

func (p *Plan) reasonToReview(target *config.Target) string {
	switch {
	case p.Intent.Action == request.Delete && target.Deletes == config.ReviewRequired:
		return "Deletes need review."
	case p.Intent.Action == request.Delete || target.Review == config.ReviewNone:
		return ""
	case target.Name == config.Unassigned:
		return "Changes outside every target need review."
	}
	return "Changes in " + target.Name + " need review."
}

func (p *Plan) require(target *config.Target, reason string) {
	i := slices.IndexFunc(p.Reviews, func(review request.Review) bool { return review.Target == target.Name })
	if i < 0 {
		i, p.Reviews = len(p.Reviews), append(p.Reviews, request.Review{Target: target.Name, Approvals: target.Approvals})
	}
	if !slices.Contains(p.Reviews[i].Reasons, reason) {
		p.Reviews[i].Reasons = append(p.Reviews[i].Reasons, reason)
	}
}
