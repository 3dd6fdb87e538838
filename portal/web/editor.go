package web

import (
	"cmp"
	"crypto/rand"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/config"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/portal/refusal"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/schemas"
	"github.com/claimdesk/claimdesk/schemas/form"
	"github.com/claimdesk/claimdesk/templates"
)

// editor is one visit to the form of a create, update or amendment. All that it knows is in the posted form,
// or in the draft that was made of one.
type editor struct {
	*Web
	visit   *visit
	kind    *schemas.Kind
	targets []*config.Target
	// existing is the resource being changed, and amending the request being amended. Either may be unset.
	existing *plan.Detail
	amending string

	change plan.Change
	form   *form.Form
	// text is what the YAML view holds, or nil while the form is in view.
	text *text
	// origin says where the values came from, if not from the user or the resource itself.
	origin   string
	draft    templates.DraftState
	findings schemas.Findings
	// planned is nil where the change was refused outright.
	planned *plan.Plan
}

// run answers the button that was pressed.
func (e *editor) run() error {
	v, op := e.visit, e.visit.field("op")
	if op == "discard" {
		return e.discardDraft()
	}
	if err := e.load(); err != nil {
		return err
	}
	// Enter searches from the search box, and reviews from anywhere else.
	if op == "enter" && v.field("find") == "" || !v.posted() && !e.draft.Restored && v.Query("review") != "" {
		op = "review"
	}
	if op == "find" {
		return e.find()
	}
	focus := ""
	if strings.Contains(op, ":") {
		var err error
		if focus, err = e.form.Apply(op); err != nil {
			return refusal.New(refusal.Malformed, "The form cannot be read: %v.", err)
		}
	}
	findings := e.preview()
	if v.posted() {
		e.saveDraft()
	}
	switch {
	case op == "check":
		return e.check(findings)
	case op == "review" || op == "submit":
		return e.review(findings, op == "submit")
	case op == "download" && e.readable() && e.planned != nil && !e.holdsSecret():
		return e.download()
	case op == "download" || e.holdsSecret() || (op == "yaml" || op == "form") && !e.readable():
		e.findings = findings
	case op == "yaml":
		e.showText()
	case op == "form":
		e.showForm(findings)
	}
	return e.show(http.StatusOK, findings, focus)
}

// load reads what was posted, or else the user's draft of this form.
func (e *editor) load() error {
	v := e.visit
	var err error
	if v.posted() {
		err = e.read(v.Request.PostForm)
	} else {
		err = e.restoreDraft()
	}
	if !slices.ContainsFunc(e.targets, func(t *config.Target) bool { return t.Name == e.change.Target }) && v.field("target") == "" {
		e.change.Target = e.targets[0].Name
	}
	return err
}

func (e *editor) read(values url.Values) error {
	e.change.Description = unixLines(values.Get("description"))
	if e.existing != nil {
		e.change.Revision = values.Get("revision")
	} else {
		e.change.Name, e.change.Target = values.Get("name"), cmp.Or(values.Get("target"), e.change.Target)
	}
	if values.Has("manifest") {
		e.readText(unixLines(values.Get("manifest")))
		return nil
	}
	var err error
	if e.form, err = form.Parse(e.kind, values); err != nil {
		return refusal.New(refusal.Malformed, "The form cannot be read: %v.", err)
	}
	e.readMetadata(values)
	return nil
}

// values is what read would take the editor's state from again.
func (e *editor) values() url.Values {
	values := url.Values{"revision": {e.change.Revision}, "target": {e.change.Target}, "description": {e.change.Description}}
	if e.text != nil {
		values.Set("manifest", e.text.yaml)
		return values
	}
	values.Set("name", e.change.Name)
	maps.Copy(values, e.form.Values())
	for _, field := range e.metadata() {
		values.Set(field.Name(), field.Value)
	}
	return values
}

// original is the spec that is being edited, or nil.
func (e *editor) original() manifest.Object {
	if e.existing == nil {
		return nil
	}
	return e.existing.Spec
}

func (e *editor) followHints() []schemas.Finding {
	return e.form.Follow(e.visit.snapshot.Hints(e.kind.Kind), e.original())
}

// readable reports whether all that was typed has become values, right or wrong.
func (e *editor) readable() bool {
	_, findings := e.form.Spec()
	return findings.Valid() && (e.text == nil || e.text.findings.Valid())
}

func (e *editor) holdsSecret() bool { return e.planned != nil && len(e.planned.Secrets) > 0 }

// preview plans what the form holds, and returns all that is wrong with it.
func (e *editor) preview() schemas.Findings {
	warnings := e.followHints()
	spec, findings := e.form.Spec()
	if e.text != nil {
		if findings.Join(e.text.findings); !findings.Valid() {
			return findings
		}
	}
	findings.Add(warnings...)
	e.change.Spec = spec
	planned, err := e.Portal.Preview(e.visit.Request.Context(), e.visit.user, e.change)
	if err != nil {
		refused, _ := refusal.Explain(e.visit.Request.Context(), e.Log, err)
		findings.Add(schemas.Errorf(nil, "%s", refused.Message))
		return findings
	}
	e.planned = planned
	planned.RunPipelines(e.visit.Request.Context())
	findings.Join(planned.Findings)
	return findings
}

// review shows what will be written or, once that is confirmed, submits it.
func (e *editor) review(findings schemas.Findings, confirmed bool) error {
	v := e.visit
	var notice string
	// A second click on a change that has landed no longer plans, so the idempotency key gets the first word.
	if confirmed && e.readable() {
		id, refused := e.submit()
		if refused == nil {
			e.forgetDraft()
			return v.goTo(templates.RequestPath(id))
		}
		notice = refused.Message
	}
	if findings.Valid() {
		if err := e.planned.Refusal(); err != nil {
			findings.Add(schemas.Errorf(nil, "%s", err))
		}
	}
	if e.findings = findings; !findings.Valid() {
		if e.planned != nil && len(e.planned.Conflicts) > 0 && !e.holdsSecret() {
			// Both values are now shown, so the next attempt may replace the other person's.
			e.change.Revision = e.existing.Revision
			e.fill(e.planned.After)
			e.text = nil
		}
		return e.show(http.StatusUnprocessableEntity, findings, "")
	}
	values := e.values()
	values.Del("description")
	return e.confirm(values, notice)
}

func (e *editor) confirm(values url.Values, notice string) error {
	status := http.StatusOK
	if notice != "" {
		status = http.StatusConflict
	}
	return render(e.visit.Context, status, templates.Confirm(templates.ConfirmView{
		Frame: e.visit.frame(e.planned.Intent.Title(), e.section()), Action: e.visit.Request.URL.RequestURI(), Intent: e.planned.Intent,
		Summary: e.planned.Summary(), Findings: e.findings, Digest: e.planned.Digest(), Key: rand.Text(), Values: values, Notice: notice, Back: e.back(), Origin: e.origin,
	}))
}

func (e *editor) submit() (string, *refusal.Error) {
	ctx, change := e.visit.Request.Context(), e.change
	change.Digest = cmp.Or(e.visit.field("digest"), "none")
	var r *request.Request
	var err error
	if e.amending != "" {
		r, err = e.Portal.Amend(ctx, e.visit.user, e.amending, change)
	} else {
		r, err = e.Portal.Submit(ctx, e.visit.user, change, e.visit.field("key"))
	}
	if err != nil {
		refused, _ := refusal.Explain(ctx, e.Log, err)
		return "", refused
	}
	return r.ID, nil
}
