package web

import (
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/templates"
)

func (w *Web) delete(v *visit) error {
	e, err := w.editorOf(v, request.Delete, v.address())
	if err != nil {
		return err
	}
	return e.runDelete()
}

// runDelete shows what a delete does and, once the resource's name is typed, submits it.
func (e *editor) runDelete() error {
	v, notice := e.visit, ""
	if v.posted() {
		e.change.Description, notice = v.text("description"), "Type the resource's name to confirm."
	}
	if v.field("op") == "submit" && v.field("confirm") == e.change.Name {
		id, refused := e.submit()
		if refused == nil {
			return v.goTo(templates.RequestPath(id))
		}
		notice = refused.Message
	}
	description := e.change.Description
	e.change.Description = ""
	var err error
	if e.planned, err = e.Portal.Preview(v.Request.Context(), v.user, e.change); err != nil {
		return err
	}
	e.planned.RunPipelines(v.Request.Context())
	if e.findings = e.planned.Findings; len(v.snapshot.ScanText(description)) == 0 {
		e.planned.Intent.Description = description
	}
	return e.confirm(nil, notice)
}
