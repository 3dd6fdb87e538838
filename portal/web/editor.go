package web

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"net/url"
	"slices"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/config"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/portal/refusal"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/schemas"
	"github.com/claimdesk/claimdesk/schemas/form"
	"github.com/claimdesk/claimdesk/templates"
)

// editor is one visit to the form of a create, update or amendment. All that it knows is in the posted form.
type editor struct {
	*Web
	visit   *visit
	kind    *schemas.Kind
	targets []*config.Target
	// existing is the resource being changed, and amending the request being amended. Either may be unset.
	existing *plan.Detail
	amending string

	change   plan.Change
	form     *form.Form
	findings schemas.Findings
	// planned is nil where the change was refused outright.
	planned *plan.Plan
}

// run answers the button that was pressed.
func (e *editor) run() error {
	op := e.visit.field("op")
	if e.visit.posted() {
		if err := e.read(); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(e.targets, func(t *config.Target) bool { return t.Name == e.change.Target }) && e.visit.field("target") == "" {
		e.change.Target = e.targets[0].Name
	}
	focus := ""
	if !slices.Contains([]string{"", "check", "review", "submit"}, op) {
		var err error
		if focus, err = e.form.Apply(op); err != nil {
			return refusal.New(refusal.Malformed, "The form cannot be read: %v.", err)
		}
	}
	findings := e.preview()
	switch {
	case op == "check":
		return e.check(findings)
	case op == "review" || op == "submit":
		return e.review(findings, op == "submit")
	case e.planned != nil && len(e.planned.Secrets) > 0:
		e.findings = findings
	}
	return e.show(http.StatusOK, focus)
}

// fill puts a resource's values into the form.
func (e *editor) fill(object manifest.Object) {
	e.form = form.New(e.kind, manifest.Mapping(object, "spec"))
	e.eachMetadataKey(func(section, key string, values map[string]*string) {
		if value, isText := manifest.Get(object, "metadata", section, key).(string); isText {
			values[key] = &value
		}
	})
}

// eachMetadataKey empties the change's labels and annotations, and visits each key that the form offers.
func (e *editor) eachMetadataKey(visit func(section, key string, values map[string]*string)) {
	e.change.Labels, e.change.Annotations = map[string]*string{}, map[string]*string{}
	for _, key := range e.metadataKeys() {
		visit("labels", key, e.change.Labels)
		visit("annotations", key, e.change.Annotations)
	}
}

func (e *editor) metadataKeys() []string {
	var keys []string
	for _, target := range e.targets {
		keys = append(keys, target.Metadata...)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (e *editor) read() error {
	v := e.visit
	var err error
	if e.form, err = form.Parse(e.kind, v.Request.PostForm); err != nil {
		return refusal.New(refusal.Malformed, "The form cannot be read: %v.", err)
	}
	e.change.Description = v.text("description")
	if e.existing != nil {
		e.change.Revision = v.field("revision")
	} else {
		e.change.Name, e.change.Target = v.field("name"), cmp.Or(v.field("target"), e.change.Target)
	}
	e.eachMetadataKey(func(section, key string, values map[string]*string) {
		// Only what was edited is sent: a box cannot show every value, such as an empty one.
		name := templates.MetadataName(section, key)
		if value := v.text(name); value != v.text(name+":was") {
			if values[key] = nil; value != "" {
				values[key] = &value
			}
		}
	})
	return nil
}

// preview plans what the form holds, and returns all that is wrong with it.
func (e *editor) preview() schemas.Findings {
	spec, findings := e.form.Spec()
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
	if _, unreadable := e.form.Spec(); confirmed && unreadable.Valid() {
		id, refused := e.submit()
		if refused == nil {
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
		if e.planned != nil && len(e.planned.Conflicts) > 0 && len(e.planned.Secrets) == 0 {
			// Both values are now shown, so the next attempt may replace the other person's.
			e.change.Revision = e.existing.Revision
			e.fill(e.planned.After)
		}
		return e.show(http.StatusUnprocessableEntity, "")
	}
	values := url.Values{}
	for name, posted := range v.Request.PostForm {
		if !slices.Contains([]string{"csrf", "op", "digest", "key", "description"}, name) && posted[0] != "" {
			values[name] = posted
		}
	}
	return e.confirm(values, notice)
}

func (e *editor) confirm(values url.Values, notice string) error {
	status := http.StatusOK
	if notice != "" {
		status = http.StatusConflict
	}
	return render(e.visit.Context, status, templates.Confirm(templates.ConfirmView{
		Frame: e.visit.frame(e.planned.Intent.Title(), e.section()), Action: e.visit.Request.URL.RequestURI(), Intent: e.planned.Intent,
		Summary: e.planned.Summary(), Findings: e.findings, Digest: e.planned.Digest(), Key: rand.Text(), Values: values, Notice: notice, Back: e.back(),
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
