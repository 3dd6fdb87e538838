package web

import (
	"slices"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/config"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/portal/refusal"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/schemas"
	"github.com/claimdesk/claimdesk/schemas/form"
)

func (w *Web) create(v *visit) error {
	if err := v.snapshot.Unavailable(v.Param("kind")); err != nil {
		return err
	}
	versions := v.snapshot.Catalog.Named(v.Param("kind"))
	i := slices.IndexFunc(versions, func(kind *schemas.Kind) bool {
		return (v.Query("apiVersion") == "" || v.Query("apiVersion") == kind.APIVersion) && len(v.snapshot.TargetsFor(v.user, kind)) > 0
	})
	if i < 0 {
		return refusal.New(refusal.NotFound, "None of your targets takes a kind named %.80q.", v.Param("kind"))
	}
	kind := versions[i]
	e := &editor{Web: w, visit: v, kind: kind, targets: v.snapshot.TargetsFor(v.user, kind), form: form.New(kind, nil)}
	e.change = plan.Change{Action: request.Create, Target: v.Query("target"), APIVersion: kind.APIVersion, Kind: kind.Kind}
	return e.run()
}

func (w *Web) update(v *visit) error {
	e, err := w.editorOf(v, request.Update, v.address())
	if err != nil {
		return err
	}
	return e.run()
}

func (w *Web) editorOf(v *visit, action request.Action, at plan.Address) (*editor, error) {
	detail, err := w.Portal.Resource(v.user, at)
	if err != nil {
		return nil, err
	}
	kind := v.kindOf(detail.Resource)
	switch {
	case kind == nil:
		return nil, refusal.New(refusal.Conflict, "%s %s is not a version that the platform serves, so this resource must be changed in Git.", detail.APIVersion, detail.Kind)
	case !v.snapshot.MayChange(v.user, detail.Target, kind):
		return nil, refusal.New(refusal.Forbidden, "You may see this resource, but not change it.")
	case detail.Encrypted && action == request.Update:
		return nil, refusal.New(refusal.Conflict, "This resource is encrypted with SOPS, so it is read-only here.")
	}
	e := &editor{Web: w, visit: v, kind: kind, existing: &detail, targets: []*config.Target{v.snapshot.Config.Target(detail.Target)}}
	e.change = plan.Change{
		Action: action, Target: detail.Target, APIVersion: detail.APIVersion, Kind: detail.Kind, Name: detail.Name, Path: detail.Path, Namespace: detail.Namespace,
	}
	if action == request.Update {
		e.change.Revision = detail.Revision
		e.fill(manifest.Object{"spec": detail.Spec, "metadata": manifest.Object{"labels": detail.Labels, "annotations": detail.Annotations}})
	}
	return e, nil
}

func (w *Web) amend(v *visit) error {
	r, _, err := w.Portal.Request(v.Request.Context(), v.user, v.Param("id"))
	switch {
	case err != nil:
		return err
	case r.Requester.ID != v.user.ID:
		return refusal.New(refusal.Forbidden, "Only the requester can amend a request.")
	case r.State.Final() && !v.posted():
		return refusal.New(refusal.Conflict, "The request is %s already.", r.State)
	}
	intent := r.Intent
	planned, err := v.snapshot.Plan(v.Request.Context(), v.user, intent)
	if err == nil && planned.Kind == nil {
		err = planned.Refusal()
	}
	if err != nil {
		return err
	}
	e := &editor{Web: w, visit: v, kind: planned.Kind, targets: []*config.Target{v.snapshot.Config.Target(intent.Target)}}
	e.change = plan.Change{}.Amending(intent)
	if intent.Action != request.Create {
		if e, err = w.editorOf(v, intent.Action, plan.Address{Target: intent.Target, Kind: intent.Kind, Name: intent.Name, Path: intent.Path}); err != nil {
			return err
		}
	}
	e.amending, e.change.Description = r.ID, intent.Description
	if intent.Action == request.Delete {
		return e.runDelete()
	}
	if planned.After == nil {
		return planned.Refusal()
	}
	e.fill(planned.After)
	if !v.posted() {
		e.findings = planned.Findings
	}
	return e.run()
}
