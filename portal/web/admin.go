package web

import (
	"strconv"

	"github.com/claimdesk/claimdesk/templates"
)

func (w *Web) problems(v *visit) error {
	problems, err := w.Portal.Problems(v.user)
	if err != nil {
		return err
	}
	view := templates.ProblemsView{Frame: v.frame("Problems", templates.Problems), Commit: v.snapshot.Commit.ID, Problems: problems, NotFollowed: v.snapshot.NotFollowed()}
	return v.show(templates.ProblemList(view))
}

// cursor reads a sequence number from the address. Anything else means the first page.
func (v *visit) cursor() int64 {
	before, _ := strconv.ParseInt(v.Query("cursor"), 10, 64)
	return before
}

func (w *Web) audit(v *visit) error {
	events, err := w.Portal.Audit(v.Request.Context(), v.user, v.Query("q"), v.cursor(), pageSize)
	if err != nil {
		return err
	}
	view := templates.AuditView{Frame: v.frame("Audit log", templates.Audit), Words: v.Query("q"), Events: events}
	if len(events) == pageSize {
		view.Next = v.nextPage(strconv.FormatInt(events[pageSize-1].Sequence, 10))
	}
	return v.show(templates.AuditLog(view))
}

func (w *Web) exportAudit(v *visit) error {
	v.Header("Content-Type", "text/csv; charset=utf-8")
	v.Header("Content-Disposition", `attachment; filename="claimdesk-audit.csv"`)
	err := w.Portal.ExportAudit(v.Request.Context(), v.user, v.Query("q"), v.Writer)
	if err != nil {
		v.Header("Content-Disposition", "")
	}
	return err
}
