package web

import (
	"cmp"
	"fmt"
	"mime"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas"
	"github.com/claimdesk/claimdesk/schemas/form"
	"github.com/claimdesk/claimdesk/templates"
)

func (e *editor) section() templates.Section {
	if e.existing == nil {
		return templates.New
	}
	return templates.Resources
}

// back is the page that cancelling leads to.
func (e *editor) back() string {
	switch {
	case e.amending != "":
		return templates.RequestPath(e.amending)
	case e.existing != nil:
		return templates.ResourcePath(e.existing.Resource, "")
	}
	return "/new"
}

// place finds the control that a finding belongs beside. One about the whole resource has none.
func (e *editor) place(finding schemas.Finding) templates.PlacedFinding {
	placed, at := templates.PlacedFinding{Message: finding.Message, Severity: finding.Severity}, finding.Path
	if len(at) > 2 {
		placed.Path = fmt.Sprintf("%.200s", at[1:])
	}
	switch {
	case e.text != nil:
		placed.Control = "manifest"
	case slices.Equal(at, manifest.Keys("metadata", "name")) && e.existing == nil:
		placed.Control = "name"
	case len(at) == 3 && at[0].Key == "metadata":
		field := templates.MetadataField{Section: at[1].Key, Key: at[2].Key}
		if slices.ContainsFunc(e.metadata(), func(shown templates.MetadataField) bool { return shown.Name() == field.Name() }) {
			placed.Control = field.Name()
		}
	default:
		if control, scope := e.form.Locate(finding); strings.ContainsAny(control, "/:") {
			placed.Control, placed.Scope = control, scope
		}
	}
	placed.Scope = cmp.Or(placed.Scope, placed.Control)
	return placed
}

func (e *editor) placeAll(findings schemas.Findings) templates.PlacedFindings {
	placed := make(templates.PlacedFindings, len(findings.List))
	for i, finding := range findings.List {
		placed[i] = e.place(finding)
	}
	return placed
}

func (e *editor) pane(findings schemas.Findings, touched bool) templates.PaneView {
	pane := templates.PaneView{Findings: e.placeAll(findings), Touched: touched}
	if e.planned != nil {
		pane.Path, pane.Manifest, pane.Cost, pane.Withheld = e.planned.Path, e.planned.Manifest(), e.planned.Cost, e.holdsSecret()
		pane.Compositions = e.planned.Compositions
	}
	return pane
}

// check answers the page's script with the findings and the manifest.
func (e *editor) check(findings schemas.Findings) error {
	pane := e.pane(findings, true)
	var html strings.Builder
	if err := templates.Pane(pane).Render(e.visit.Request.Context(), &html); err != nil {
		return err
	}
	e.visit.JSON(http.StatusOK, struct {
		form.State
		Findings templates.PlacedFindings `json:"findings"`
		Pane     string                   `json:"pane"`
		Pickers  map[string][]string      `json:"pickers"`
		Draft    string                   `json:"draft"`
	}{e.form.State(), pane.Findings, html.String(), e.pickers(), e.draft.Status})
	return nil
}

// find answers the page's script with the fields that match the search box.
func (e *editor) find() error {
	e.followHints()
	return e.visit.show(templates.Matches(e.visit.field("find"), e.form.Search(e.visit.field("find"), e.options())))
}

// pickers lists, for each kind that the hints pick from, the names in the chosen target.
func (e *editor) pickers() map[string][]string {
	v, names := e.visit, map[string][]string{}
	for _, kind := range v.snapshot.Hints(e.kind.Kind).Pickers() {
		names[kind] = v.snapshot.Names(v.user, e.change.Target, kind)
	}
	return names
}

func (e *editor) download() error {
	name := path.Base(cmp.Or(e.planned.Path, strings.ToLower(e.kind.Kind)+".yaml"))
	e.visit.Header("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	e.visit.Data(http.StatusOK, "application/yaml", []byte(e.planned.Manifest()))
	return nil
}

func (e *editor) title() string {
	if e.existing != nil {
		return "Edit " + e.existing.Name
	}
	return "New " + e.kind.Kind
}

func (e *editor) options() form.Options {
	v := e.visit
	options := form.Options{Findings: e.findings.List, Admin: v.snapshot.IsAdmin(v.user), Original: e.original()}
	if field, names := v.snapshot.Compositions(e.kind); len(names) > 1 {
		options.Choices = map[string][]string{field[1:].String(): names}
	}
	return options
}

// show renders the page. The verdict goes beside the manifest, and only e.findings go beside the fields.
func (e *editor) show(status int, verdict schemas.Findings, focus string) error {
	touched := !e.untouched()
	if e.holdsSecret() {
		e.erase(e.planned.Secrets)
	}
	v := e.visit
	view := templates.EditorView{
		Frame: v.frame(e.title(), e.section()), Action: v.Request.URL.RequestURI(), Back: e.back(), Kind: e.kind, Targets: e.targets,
		Change: e.change, Pane: e.pane(verdict, touched), Findings: e.placeAll(e.findings), Omitted: e.findings.Omitted,
		Package: v.snapshot.PackageOf(e.kind), Origin: e.origin, Draft: e.draft, Fresh: !v.posted(), OnlySet: v.field("only-set") != "",
	}
	if e.existing == nil && e.amending == "" {
		view.Versions = slices.DeleteFunc(slices.Clone(v.snapshot.Catalog.Named(e.kind.Kind)), func(k *schemas.Kind) bool { return k.Group != e.kind.Group })
		view.Presets = v.snapshot.Presets(e.kind)
	}
	if e.text != nil {
		view.YAML = &e.text.yaml
		return render(v.Context, status, templates.Editor(view))
	}
	e.followHints()
	options := e.options()
	options.Focus = focus
	view.Form, view.Metadata, view.Pickers = e.form.View(options), e.metadata(), e.pickers()
	if v.field("op") == "enter" {
		view.Find, view.Matches = v.field("find"), e.form.Search(v.field("find"), options)
	}
	return render(v.Context, status, templates.Editor(view))
}
