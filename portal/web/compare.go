package web

import (
	"slices"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/config"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/portal/refusal"
	"github.com/claimdesk/claimdesk/templates"
)

// compare shows one resource beside its namesakes in other targets.
func (w *Web) compare(v *visit) error {
	source, err := w.readableResource(v, v.address())
	if err != nil {
		return err
	}
	view := templates.CompareView{Frame: v.frame("Compare "+source.Name, templates.Resources), Source: source.Resource}
	kind, specs := v.kindOf(source.Resource), []manifest.Object{source.Spec}
	namesakes := v.snapshot.Namesakes(v.user, source.Resource)
	for _, r := range namesakes {
		if other := v.snapshot.Detail(r); !other.Encrypted && (r.Path != source.Path || r.Namespace != source.Namespace) {
			specs = append(specs, other.Spec)
			view.Others = append(view.Others, templates.Namesake{Resource: r, MayChange: v.snapshot.MayChange(v.user, r.Target, v.kindOf(r))})
		}
	}
	if kind != nil {
		view.Lacking = slices.DeleteFunc(v.snapshot.TargetsFor(v.user, kind), func(t *config.Target) bool {
			return slices.ContainsFunc(namesakes, func(r plan.Resource) bool { return r.Target == t.Name })
		})
	}
	view.Rows = v.differences(source, specs...)
	return v.show(templates.Compare(view))
}

// promote shows what would change in another target. Its form leads to an ordinary create or update.
func (w *Web) promote(v *visit) error {
	source, err := w.readableResource(v, v.address())
	if err != nil {
		return err
	}
	to := v.Query("to")
	if !v.snapshot.MayChange(v.user, to, v.kindOf(source.Resource)) || v.snapshot.Config.Target(to) == nil {
		return refusal.New(refusal.Forbidden, "You may not request a %s in a target named %.80q.", source.Kind, to)
	}
	view := templates.PromoteView{Frame: v.frame("Promote "+source.Name+" to "+to, templates.Resources), Source: source.Resource, To: to}
	there, err := w.readableResource(v, plan.Address{Target: to, Kind: source.Kind, Name: source.Name, Path: v.Query("toPath"), Namespace: v.Query("toNamespace")})
	if err == nil {
		view.Existing = &there.Resource
	} else if !refusal.Is(err, refusal.NotFound) {
		return err
	}
	view.Rows = v.differences(source, there.Spec, source.Spec)
	return v.show(templates.Promote(view))
}

func (v *visit) differences(of plan.Detail, specs ...manifest.Object) []templates.Difference {
	var order manifest.KeyOrder
	if kind := v.kindOf(of.Resource); kind != nil {
		order = kind.KeyOrder
	}
	var rows []templates.Difference
	for _, path := range plan.Differing(specs, order) {
		row := templates.Difference{Path: path.String(), Values: make([]string, len(specs))}
		for i, spec := range specs {
			if value, set := path[1:].Lookup(spec); set {
				row.Values[i] = manifest.Slot{Value: value, Set: true}.String()
			}
		}
		rows = append(rows, row)
	}
	return rows
}
