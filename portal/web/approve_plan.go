package web

import "github.com/claimdesk/claimdesk/templates"

func (w *Web) approvePlan(v *visit) error {
	r, err := w.Portal.ApprovePlan(v.Request.Context(), v.user, v.address(), v.field("digest"))
	if err != nil {
		return err
	}
	return v.goTo(templates.RequestPath(r.ID))
}
