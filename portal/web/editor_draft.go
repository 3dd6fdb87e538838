package web

import (
	"context"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/templates"
)

// withheldMark is among a draft's values if a secret was taken out of it.
const withheldMark = "withheld"

// draftName is the same for every version of a kind, so that a draft follows a pin that moves.
func (e *editor) draftName() string {
	query := e.visit.Request.URL.Query()
	query.Set("apiVersion", e.kind.Group)
	return plan.Hash(e.visit.Request.URL.Path + "?" + query.Encode())
}

func (e *editor) restoreDraft() error {
	draft, found, err := e.Portal.Draft(e.visit.Request.Context(), e.visit.user, e.draftName())
	if !found {
		return err
	}
	e.draft = templates.DraftState{Restored: true, Saved: draft.Saved, Withheld: draft.Values.Has(withheldMark), Status: "Draft saved"}
	e.findings.List = nil
	return e.read(draft.Values)
}

// saveDraft keeps what the form holds. The form works without drafts, so a failure is only reported.
func (e *editor) saveDraft() {
	if e.untouched() {
		e.forgetDraft()
		return
	}
	values := e.safeValues()
	if values == nil {
		e.draft.Status = "Not saved: this may hold a secret"
		return
	}
	draft := request.Draft{Form: e.draftName(), Address: e.visit.Request.URL.RequestURI(), Title: e.title(), Saved: e.visit.arrived, Values: values}
	if name := values.Get("name"); e.existing == nil && name != "" {
		draft.Title += " " + name[:min(len(name), 80)]
	}
	// A browser that leaves the page does not wait for the answer, and that is when the draft matters.
	ctx := context.WithoutCancel(e.visit.Request.Context())
	e.draft.Status = "Draft saved"
	if err := e.Portal.SaveDraft(ctx, e.visit.user, draft); err != nil {
		e.Log.ErrorContext(ctx, "save a draft", "error", err)
		e.draft.Status = "The draft could not be saved"
	}
}

func (e *editor) forgetDraft() {
	ctx := context.WithoutCancel(e.visit.Request.Context())
	if err := e.Portal.DiscardDraft(ctx, e.visit.user, e.draftName()); err != nil {
		e.Log.ErrorContext(ctx, "discard a draft", "error", err)
	}
}

// discardDraft starts the form afresh.
func (e *editor) discardDraft() error {
	if err := e.Portal.DiscardDraft(e.visit.Request.Context(), e.visit.user, e.draftName()); err != nil {
		return err
	}
	return e.visit.goTo(e.visit.Request.URL.RequestURI())
}

// discardDraft serves the overview's list of drafts.
func (w *Web) discardDraft(v *visit) error {
	if err := w.Portal.DiscardDraft(v.Request.Context(), v.user, v.field("draft")); err != nil {
		return err
	}
	return v.goTo("/")
}

// untouched reports whether the form holds nothing but what a blank one, or the resource itself, would.
func (e *editor) untouched() bool {
	if e.planned == nil || e.change.Description != "" || !e.readable() {
		return false
	}
	if intent := e.planned.Intent; e.existing != nil {
		return manifest.Equal(manifest.Object(intent.Base), manifest.Object(intent.Wanted))
	}
	return e.change.Name == "" && len(e.form.State().Set) == 0 && e.planned.Intent.Wanted["metadata"] == nil
}
