package plan

import (
	"context"
	"reflect"
	"slices"

	"github.com/claimdesk/claimdesk/gitops/flux"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/config"
	"github.com/claimdesk/claimdesk/portal/policy"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/schemas"
	"github.com/claimdesk/claimdesk/schemas/compose"
)

// composing is the part of a plan that is about composed resources.
type composing struct {
	// Compositions describes the change, and Composed lists the resources after it. RunPipelines sets both, with secrets masked.
	Compositions []request.Composition
	Composed     []manifest.Object

	subjects []checked
	// rendered holds the previews after the change, by subject, so that reviewers see what policies saw.
	rendered map[int]compose.Result
	// unseen is set where the boundary needed a preview, and a function was away.
	unseen bool
}

func (p *Plan) render(ctx context.Context, subject int) compose.Result {
	if p.rendered == nil {
		p.rendered = map[int]compose.Result{}
	}
	if _, done := p.rendered[subject]; !done {
		p.rendered[subject] = p.snapshot.Render(ctx, p.subjects[subject].application.Root, p.subjects[subject].object)
	}
	return p.rendered[subject]
}

// composedInput is the policies' input for one subject. It runs the pipeline only if one of them needs the result.
func (p *Plan) composedInput(ctx context.Context, subject int, target *config.Target, wellFormed bool) policy.Input {
	input := p.policyInput(p.subjects[subject], target)
	if wellFormed && input.Object != nil && p.snapshot.Config.Policies.NeedsComposed(p.Kind.Kind, target.Name) {
		input.Composed, input.ComposedKnown = ForPolicies(p.render(ctx, subject))
	}
	return input
}

// ForPolicies returns a preview's objects, and whether a verdict may rest on them.
func ForPolicies(result compose.Result) ([]manifest.Object, bool) {
	objects := make([]manifest.Object, len(result.Resources))
	for i, resource := range result.Resources {
		objects[i] = resource.Object
	}
	return objects, result.Status == compose.Exact
}

// RunPipelines previews what a valid plan composes. It changes neither the verdict nor the digest.
func (p *Plan) RunPipelines(ctx context.Context) {
	if !p.Valid() || !p.Kind.FromXRD {
		return
	}
	var places []string
	for i, subject := range p.subjects {
		var before, after func() compose.Result
		if subject.old != nil {
			before = func() compose.Result { return p.snapshot.Render(ctx, subject.application.Root, subject.old) }
		}
		if subject.object != nil {
			after = func() compose.Result { return p.render(ctx, i) }
		} else if !slices.ContainsFunc(p.before, func(e flux.Effective) bool { return e.Prunes && e.Application.Name == subject.application.Name }) {
			continue // The live resource stays, and so does all that it composes.
		}
		described, objects := p.snapshot.Describe(before, after)
		if described.Name == "" && len(described.Notes) == 0 || slices.ContainsFunc(p.Compositions, func(c request.Composition) bool { return reflect.DeepEqual(c, described) }) {
			continue
		}
		p.Compositions, p.Composed = append(p.Compositions, described), append(p.Composed, objects...)
		places = append(places, subject.application.Name+" ("+subject.application.Root+")")
	}
	if len(places) > 1 {
		for i, place := range places {
			p.Compositions[i].Where = place
		}
	}
}

// fingerprints stand in the digest for the composed resources, and for any cluster's own version of the schema.
func (p *Plan) fingerprints() []string {
	all := p.compositionPrints()
	for _, subject := range p.subjects {
		kind := p.kindIn(subject.application.Root)
		if p.module != nil {
			kind = p.module.in(subject.application.Root).Kind
		}
		if kind.Digest != p.Kind.Digest {
			all = append(all, kind.Digest)
		}
	}
	return all
}

func (p *Plan) compositionPrints() []string {
	var all []string
	for _, subject := range p.subjects {
		for _, object := range []manifest.Object{subject.old, subject.object} {
			if text := p.snapshot.clusters()[subject.application.Root].Fingerprint(object); text != "" {
				all = append(all, text)
			}
		}
	}
	return all
}

// HasComposition reports whether the repository has a Composition for the plan's resource.
func (p *Plan) HasComposition() bool { return len(p.compositionPrints()) > 0 }

// Remarks lists the previews' notes and traps as warnings.
func (p *Plan) Remarks() []schemas.Finding {
	var findings []schemas.Finding
	for _, composition := range p.Compositions {
		for _, note := range composition.Notes {
			findings = append(findings, schemas.Warningf(nil, "%s", note))
		}
		for _, trap := range composition.Traps {
			findings = append(findings, schemas.Warningf(nil, "%s", compose.Trap(trap)))
		}
	}
	return findings
}
