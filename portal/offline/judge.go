package offline

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/claimdesk/claimdesk/gitops/flux"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/portal/policy"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/schemas"
	"github.com/claimdesk/claimdesk/schemas/compose"
)

type checker struct {
	head, base *plan.Snapshot
	// earlier holds the base's instances.
	earlier map[place]instance
}

func newChecker(head, base *plan.Snapshot) checker {
	c := checker{head: head, base: base, earlier: map[place]instance{}}
	if base != nil {
		for _, r := range resourcesOf(base, nil) {
			for _, each := range r.instances {
				c.earlier[each.place()] = each
			}
		}
	}
	return c
}

// old is what an instance replaces: nothing if it is new, and itself if there is no base to tell.
func (c checker) old(each instance) manifest.Object {
	if c.base == nil {
		return each.Object
	}
	return c.earlier[each.place()].Object
}

// deletions lists what goes with the instances that Flux will prune.
func (c checker) deletions(ctx context.Context, remaining []resource) []ComposedChange {
	gone := maps.Clone(c.earlier)
	for _, r := range remaining {
		for _, each := range r.instances {
			delete(gone, each.place())
		}
	}
	changes := []ComposedChange{}
	for at, was := range gone {
		unchecked := func(r resource) bool { return r.fault != nil && r.File == was.file }
		if !was.Prunes || slices.ContainsFunc(remaining, unchecked) {
			continue
		}
		if described, _ := c.head.Describe(renderer(ctx, c.base, was), nil); len(described.Resources) > 0 {
			changes = append(changes, ComposedChange{Subject{was.file, at.kind, at.name}, at.root, described.Resources})
		}
	}
	slices.SortFunc(changes, func(a, b ComposedChange) int { return strings.Compare(a.File+a.Name+a.Root, b.File+b.Name+b.Root) })
	return changes
}

func renderer(ctx context.Context, s *plan.Snapshot, each instance) func() compose.Result {
	return func() compose.Result { return s.Render(ctx, each.Application.Root, each.Object) }
}

// outcome is what was found about one resource.
type outcome struct {
	result      Result
	broken      bool
	defaults    []DefaultChange
	composed    []ComposedChange
	unavailable []string
}

func (c checker) check(ctx context.Context, r resource) outcome {
	var o outcome
	var findings schemas.Findings
	if refusal, refused := errors.AsType[*flux.Refusal](r.fault); refused && refusal.FailsBuild() {
		findings.Add(schemas.Errorf(refusal.Path, "%s.", refusal.Message))
	} else if r.fault != nil {
		findings.Add(schemas.Warningf(nil, "It was not checked: %v.", r.fault))
	}
	for _, each := range r.instances {
		now := judge(ctx, c.head, each, c.old(each))
		if len(c.head.Graph.Applications(r.File)) == 0 {
			finding := schemas.Warningf(nil, "No Flux Kustomization applies this file.")
			// One that was there before may have been switched off on purpose.
			if c.base != nil && c.base.Commit.Tree.File(r.File) == nil {
				finding.Severity = schemas.Error
			}
			now.Add(finding)
		}
		if now.preview.Status == compose.Unavailable {
			o.unavailable = append(o.unavailable, c.head.Notes(now.preview.Notes)...)
		}
		if was, existed := c.earlier[each.place()]; existed {
			c.compare(ctx, &o, r.Subject, each, &now, was)
		}
		findings.Join(now.Findings)
	}
	o.result = resultOf(Result{File: r.File, Line: r.line, Kind: r.Kind, Name: r.Name}, findings)
	return o
}

// judgement is the verdict on an instance. The preview is there only if the schema accepts it.
type judgement struct {
	schemas.Findings
	kind     *schemas.Kind
	by       plan.Judge
	accepted bool
	preview  compose.Result
}

// judge checks an instance against its schema, the traps and the policies. Old is nil for a new one.
func judge(ctx context.Context, s *plan.Snapshot, each instance, old manifest.Object) judgement {
	var j judgement
	var err error
	id, root := manifest.Identify(each.Object), each.Application.Root
	module, isModule := s.ModuleOf(root, each.file, each.stored)
	if isModule {
		j.kind, j.by = module.Kind, module
	} else if j.kind, err = s.CatalogOf(root).Find(id.APIVersion, id.Kind); err == nil {
		j.by = j.kind
	} else {
		j.Add(schemas.Errorf(manifest.Keys("kind"), "%v", err))
		return j
	}
	// The API server overlooks faults in fields that an update leaves alone, but a rebuilt cluster would not.
	submission := schemas.Submission{Object: each.Object, Unknown: each.Unresolved}
	verdict := j.by.Validate(ctx, submission)
	if j.Findings = verdict.Findings; isModule {
		typed := s.Graph.Typed(each.file, each.stored)
		if fields := module.Departures(typed, s.PlaceOf(each.file, typed)); fields != "" {
			j.Add(schemas.Warningf(nil, "It differs from what the platform fixes, in %s. Its next edit through Claimdesk changes that.", fields))
		}
	}
	input := policy.Input{Action: string(request.Create), Kind: j.kind.Kind, Object: verdict.Object}
	if old != nil {
		input.Action, input.OldObject = string(request.Update), verdict.Object
	}
	if old != nil && old["apiVersion"] == id.APIVersion && !manifest.Equal(old, each.Object) {
		submission.Old = old
		update := j.by.Validate(ctx, submission)
		j.Join(update.Findings)
		input.OldObject = update.Old
	}
	if j.accepted = j.Valid(); !j.accepted {
		return j
	}
	if j.preview = s.Render(ctx, each.Application.Root, each.Object); j.preview.Status != compose.Unavailable {
		for _, note := range s.Notes(j.preview.Notes) {
			j.Add(schemas.Warningf(nil, "%s", note))
		}
	}
	for _, trap := range j.preview.Traps {
		j.Add(schemas.Errorf(nil, "%s", trap))
	}
	target := s.Config.Target(s.Config.TargetOf(each.file))
	input.Target = policy.Target{Name: target.Name, Namespace: target.Namespace, Path: target.Path}
	input.Composed, input.ComposedKnown = plan.ForPolicies(j.preview)
	crossings := s.Crossings(root, j.kind, func() compose.Result { return j.preview })
	for _, result := range append(s.Config.Policies.Impersonal().Evaluate(input).Results, crossings...) {
		if result.Effect == policy.Review && !result.Failed && manifest.Equal(old, each.Object) {
			continue // There is nothing to review.
		}
		finding := schemas.Warningf(nil, "Policy %s (%s): %s", result.Name, result.Effect, result.Message)
		if result.Effect == policy.Deny {
			finding.Severity = schemas.Error
		}
		j.Add(finding)
	}
	return j
}

// compare records how an instance fares against what the base had in its place.
func (c checker) compare(ctx context.Context, o *outcome, subject Subject, each instance, now *judgement, was instance) {
	before := judge(ctx, c.base, was, was.Object)
	if before.accepted && before.preview.Rendered() && before.preview.Composition != "" && now.accepted {
		switch now.preview.Status {
		case compose.Failed:
			now.Add(schemas.Errorf(nil, "Its Composition worked before this change, and no longer does."))
		case compose.NoComposition:
			now.Add(schemas.Errorf(nil, "It had a Composition before this change, and now has none."))
		}
	}
	o.broken = o.broken || before.Valid() && !now.Valid()
	if before.kind == nil || now.kind == nil {
		return
	}
	if before.kind.Digest != now.kind.Digest && before.kind.APIVersion == now.kind.APIVersion {
		for _, d := range manifest.Diff(before.by.Default(ctx, each.Object), now.by.Default(ctx, each.Object), now.kind.KeyOrder) {
			change := DefaultChange{subject, request.FieldChange{Path: d.Path.String(), Before: slotText(d.Before), After: slotText(d.After)}}
			if _, written := d.Path.Lookup(each.Object); !written && !slices.Contains(o.defaults, change) {
				o.defaults = append(o.defaults, change)
			}
		}
	}
	same := func(a, b compose.Resource) bool { return a.Key == b.Key && manifest.Equal(a.Object, b.Object) }
	if !before.accepted || !now.accepted || !before.preview.Rendered() || !now.preview.Rendered() || slices.EqualFunc(before.preview.Resources, now.preview.Resources, same) {
		return
	}
	described, _ := c.head.Describe(renderer(ctx, c.base, was), renderer(ctx, c.head, each))
	changed := slices.DeleteFunc(described.Resources, func(r request.Composed) bool { return r.Effect == request.Unchanged })
	if len(changed) > 0 {
		o.composed = append(o.composed, ComposedChange{subject, each.Application.Root, changed})
	}
}

func slotText(slot manifest.Slot) string {
	if !slot.Set {
		return ""
	}
	return slot.String()
}
