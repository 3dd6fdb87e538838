package web

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/claimdesk/claimdesk/portal"
	"github.com/claimdesk/claimdesk/portal/refusal"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/templates"
)

func (w *Web) requests(v *visit) error {
	query := portal.RequestQuery{View: portal.View(v.Query("view")), State: request.State(v.Query("state")), Before: v.cursor(), Limit: pageSize}
	found, next, err := w.Portal.Requests(v.Request.Context(), v.user, query)
	if err != nil {
		return err
	}
	return v.show(templates.RequestList(templates.RequestsView{
		Frame: v.frame("Requests", templates.Requests), View: string(query.View), State: query.State, Requests: found, Next: v.nextPage(strconv.FormatInt(next, 10)),
	}))
}

func (v *visit) text(name string) string { return unixLines(v.field(name)) }

// unixLines undoes a browser's change of a text area's line ends.
func unixLines(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func (w *Web) request(v *visit) error {
	status, view := http.StatusOK, templates.RequestView{}
	if v.posted() {
		if v.field("op") != "" {
			err := w.decide(v)
			if err == nil {
				return v.goTo(templates.RequestPath(v.Param("id")))
			}
			var refused *refusal.Error
			refused, status = refusal.Explain(v.Request.Context(), w.Log, err)
			view.Error = refused.Message
		}
		if len(v.snapshot.ScanText(v.field("text"))) == 0 {
			view.Text = v.text("text")
		}
	}
	r, events, err := w.Portal.Request(v.Request.Context(), v.user, v.Param("id"))
	if err != nil {
		return err
	}
	view.Frame, view.Request, view.Events = v.frame(r.Intent.Title(), templates.Requests), r, events
	view.Outages = w.Portal.Outages(r)
	view.Own = r.Requester.ID == v.user.ID
	view.MayDecide, view.MayApprove = v.snapshot.MayDecide(v.user, r), v.snapshot.WaitsFor(v.user, r)
	for _, review := range r.Summary.Reviews {
		view.Reviews = append(view.Reviews, templates.ReviewProgress{Review: review, Approvers: v.snapshot.Approvers(r, review.Target)})
	}
	return render(v.Context, status, templates.Request(view))
}

func (w *Web) decide(v *visit) error {
	ctx, id, text := v.Request.Context(), v.Param("id"), v.text("text")
	var err error
	switch op := v.field("op"); op {
	case "approve", "cancel":
		if strings.TrimSpace(text) != "" {
			if _, err = w.Portal.Comment(ctx, v.user, id, text); err != nil {
				return err
			}
			v.Request.PostForm.Del("text")
		}
		if op == "cancel" {
			_, err = w.Portal.Cancel(ctx, v.user, id)
		} else {
			_, err = w.Portal.Approve(ctx, v.user, id, v.field("digest"))
		}
	case "reject":
		_, err = w.Portal.Reject(ctx, v.user, id, text)
	case "request-changes":
		_, err = w.Portal.RequestChanges(ctx, v.user, id, text)
	case "comment":
		_, err = w.Portal.Comment(ctx, v.user, id, text)
	default:
		err = refusal.New(refusal.Malformed, "The form has no such button.")
	}
	return err
}
