package web

import (
	"net/http"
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

// locate names the control that a finding belongs beside, or gives "" for one about the whole resource.
func (e *editor) locate(path manifest.Path) string {
	switch {
	case slices.Equal(path, manifest.Keys("metadata", "name")) && e.existing == nil:
		return "name"
	case len(path) == 3 && path[0].Key == "metadata" && slices.Contains(e.metadataKeys(), path[2].Key):
		return templates.MetadataName(path[1].Key, path[2].Key)
	case len(path) > 1:
		if name := e.form.Locate(path); strings.Contains(name, "/") {
			return name
		}
	}
	return ""
}

func (e *editor) placed(findings schemas.Findings) []templates.PlacedFinding {
	placed := make([]templates.PlacedFinding, len(findings.List))
	for i, finding := range findings.List {
		placed[i] = templates.PlacedFinding{Control: e.locate(finding.Path), Message: finding.Message, Severity: finding.Severity}
	}
	return placed
}

func (e *editor) pane(findings schemas.Findings, touched bool) templates.PaneView {
	pane := templates.PaneView{Findings: e.placed(findings), Touched: touched}
	if e.planned != nil {
		pane.Path, pane.Manifest, pane.Cost, pane.Withheld = e.planned.Path, e.planned.Manifest(), e.planned.Cost, len(e.planned.Secrets) > 0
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
		Findings []templates.PlacedFinding `json:"findings"`
		Pane     string                    `json:"pane"`
	}{pane.Findings, html.String()})
	return nil
}

// forgetSecrets keeps a detected secret from being shown again.
func (e *editor) forgetSecrets() {
	if e.planned == nil {
		return
	}
	for _, path := range e.planned.Secrets {
		switch {
		case len(path) == 0:
			e.change.Description, e.planned.Intent.Description = "", ""
		case len(path) == 3 && path[0].Key == "metadata":
			delete(e.change.Labels, path[2].Key)
			delete(e.change.Annotations, path[2].Key)
		case path[0].Key == "metadata":
			e.change.Name = ""
		default:
			e.form.Erase(path)
		}
	}
}

func (e *editor) show(status int, focus string) error {
	e.forgetSecrets()
	v := e.visit
	options := form.Options{Hints: v.snapshot.Hints(e.kind.Kind), Findings: e.findings.List, Admin: v.snapshot.IsAdmin(v.user), Focus: focus}
	if field, names := v.snapshot.Compositions(e.kind); len(names) > 1 {
		options.Choices = map[string][]string{field[1:].String(): names}
	}
	view := templates.EditorView{
		Frame: v.frame("New "+e.kind.Kind, e.section()), Action: v.Request.URL.RequestURI(), Back: e.back(), Kind: e.kind, Targets: e.targets,
		Change: e.change, Pane: e.pane(e.findings, false), Omitted: e.findings.Omitted, Package: v.snapshot.PackageOf(e.kind),
	}
	stored := manifest.Object{}
	if e.existing != nil {
		view.Title, options.Original = "Edit "+e.existing.Name, e.existing.Spec
		stored = manifest.Object{"labels": e.existing.Labels, "annotations": e.existing.Annotations}
	} else if e.amending == "" {
		view.Versions = slices.DeleteFunc(slices.Clone(v.snapshot.Catalog.Named(e.kind.Kind)), func(k *schemas.Kind) bool { return k.Group != e.kind.Group })
	}
	for _, key := range e.metadataKeys() {
		for i, section := range []string{"labels", "annotations"} {
			field := templates.MetadataField{Section: section, Key: key, Was: manifest.Text(stored, section, key)}
			if name := templates.MetadataName(section, key); v.posted() && e.change.Revision == v.field("revision") {
				field.Was = v.text(name + ":was")
			}
			field.Value = field.Was
			if value, edited := []map[string]*string{e.change.Labels, e.change.Annotations}[i][key]; edited {
				if field.Value = ""; value != nil {
					field.Value = *value
				}
			}
			view.Metadata = append(view.Metadata, field)
		}
	}
	view.Form = e.form.View(options)
	return render(v.Context, status, templates.Editor(view))
}
