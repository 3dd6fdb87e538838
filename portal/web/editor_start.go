package web

import (
	"fmt"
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
	kind := v.requestedKind()
	if kind == nil {
		return refusal.New(refusal.NotFound, "None of your targets takes a kind named %.80q.", v.Param("kind"))
	}
	e := &editor{Web: w, visit: v, kind: kind, targets: v.snapshot.TargetsFor(v.user, kind), form: form.New(kind, nil)}
	e.change = plan.Change{Action: request.Create, Target: v.Query("target"), APIVersion: kind.APIVersion, Kind: kind.Kind, Name: v.Query("name")}
	return e.start()
}

// requestedKind is the version that the address names. If that is no longer served, it is another of its group,
// so that a draft outlives it.
func (v *visit) requestedKind() *schemas.Kind {
	asked := manifest.Identity{APIVersion: v.Query("apiVersion")}
	var found *schemas.Kind
	for _, kind := range v.snapshot.Catalog.Named(v.Param("kind")) {
		fits := kind.APIVersion == asked.APIVersion || found == nil && (asked.APIVersion == "" || kind.Group == asked.Group())
		if fits && len(v.snapshot.TargetsFor(v.user, kind)) > 0 {
			found = kind
		}
	}
	return found
}

// start runs a form that may open with values from elsewhere: a preset, another resource or an earlier version.
func (e *editor) start() error {
	var err error
	switch v := e.visit; {
	case v.posted():
	case v.Query("preset") != "" && e.existing == nil:
		err = e.fromPreset(v.Query("preset"))
	case v.Query("from") != "":
		err = e.fromResource(plan.Address{Target: v.Query("from"), Kind: e.kind.Kind, Name: v.Query("fromName"), Path: v.Query("fromPath"), Namespace: v.Query("fromNamespace")})
	case v.Query("restore") != "" && e.existing != nil:
		err = e.fromHistory(v.Query("restore"))
	}
	if err != nil {
		return err
	}
	return e.run()
}

func (e *editor) fromPreset(name string) error {
	presets := e.visit.snapshot.Presets(e.kind)
	i := slices.IndexFunc(presets, func(preset plan.Preset) bool { return preset.Name == name })
	if i < 0 {
		return refusal.New(refusal.NotFound, "%s has no preset named %.80q.", e.kind.Kind, name)
	}
	e.borrow(presets[i].Object)
	e.origin = "Started from the preset “" + name + "”."
	return nil
}

// fromResource copies a resource into a new one, or the chosen fields of it into an existing one.
func (e *editor) fromResource(at plan.Address) error {
	source, err := e.readableResource(e.visit, at)
	if err != nil {
		return err
	}
	if e.origin = "The values come from " + source.Name + " in " + source.Target + "."; e.existing == nil {
		e.borrow(contentOf(&source))
	} else {
		e.form = form.New(e.kind, plan.Carry(source.Spec, e.existing.Spec, e.visit.QueryArray("take")))
	}
	return nil
}

func (e *editor) fromHistory(commit string) error {
	earlier, err := e.Portal.Earlier(e.visit.Request.Context(), e.visit.user, e.visit.address(), commit)
	if err != nil {
		return err
	}
	e.borrow(earlier)
	e.origin = fmt.Sprintf("The values are those of commit %.8s.", commit)
	return nil
}

func (w *Web) readableResource(v *visit, at plan.Address) (plan.Detail, error) {
	detail, err := w.Portal.Resource(v.user, at)
	if err == nil && detail.Encrypted {
		err = refusal.New(refusal.Conflict, "%s is encrypted with SOPS, so its values cannot be copied.", detail.Name)
	}
	return detail, err
}

// contentOf is the part of a resource that a form can change. The resource may be nil.
func contentOf(r *plan.Detail) manifest.Object {
	if r == nil {
		return nil
	}
	return manifest.Object{"spec": r.Spec, "metadata": manifest.Object{"labels": r.Labels, "annotations": r.Annotations}}
}

func (w *Web) update(v *visit) error {
	e, err := w.editorOf(v, request.Update, v.address())
	if err != nil {
		return err
	}
	return e.start()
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
		e.fill(contentOf(&detail))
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
