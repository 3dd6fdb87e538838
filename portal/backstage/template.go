package backstage

import (
	"cmp"
	"slices"
	"strings"

	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/schemas"
	"github.com/claimdesk/claimdesk/schemas/form"
	"github.com/claimdesk/claimdesk/schemas/modules"
)

type templateSpec struct {
	Type       string             `json:"type"`
	Owner      string             `json:"owner"`
	Parameters []*form.JSONSchema `json:"parameters"`
	Steps      []step             `json:"steps"`
	Output     templateOutput     `json:"output"`
}

type step struct {
	ID     string    `json:"id"`
	Name   string    `json:"name"`
	Action string    `json:"action"`
	Input  stepInput `json:"input"`
}

// stepInput has the inputs of all our steps. Its texts may be expressions.
type stepInput struct {
	Action      request.Action    `json:"action,omitempty"`
	APIVersion  string            `json:"apiVersion,omitempty"`
	Kind        string            `json:"kind,omitempty"`
	Target      string            `json:"target,omitempty"`
	Name        string            `json:"name,omitempty"`
	Path        string            `json:"path,omitempty"`
	Namespace   string            `json:"namespace,omitempty"`
	Description string            `json:"description,omitempty"`
	Labels      string            `json:"labels,omitempty"`
	Annotations string            `json:"annotations,omitempty"`
	Form        map[string]string `json:"form,omitempty"`
	Explain     bool              `json:"explain,omitempty"`
	TaskID      string            `json:"taskId,omitempty"`
	Wait        bool              `json:"wait,omitempty"`
	Message     string            `json:"message,omitempty"`
}

type templateOutput struct {
	Links []link       `json:"links"`
	Text  []outputText `json:"text"`
}

type outputText struct {
	Title   string `json:"title"`
	Content string `json:"content"`
}

func expression(code string) string { return "${{ " + code + " }}" }

func verbOf(action request.Action) string {
	return map[request.Action]string{request.Create: "Create", request.Update: "Change", request.Delete: "Delete"}[action]
}

func (o offer) template(kind *schemas.Kind, action request.Action) entity[templateSpec] {
	description := map[request.Action]string{
		request.Create: cmp.Or(kind.Description, "Ask for a new "+kind.Kind+"."),
		request.Update: "Fill in only what should change. Every other value stays as it is.",
		request.Delete: "Remove it from the repository. Where Flux prunes, that deletes the live resource and its data.",
	}[action]
	if action == request.Delete && kind.Group == modules.Group {
		description = "Remove it from the repository. The request says whether its infrastructure is destroyed or left behind."
	}
	about := metadata{
		Name: o.Names[action], Title: verbOf(action) + " " + o.Title,
		Description: strings.TrimSpace(kind.Deprecation + " " + description), Tags: []string{"claimdesk", string(action)},
	}
	pages := []*form.JSONSchema{o.addressPage(kind, action)}
	if action != request.Delete {
		pages = append(pages, o.valuesPage(kind, action))
	}
	output := templateOutput{
		Links: []link{
			{Title: "Open the request", URL: expression("steps.request.output.url")},
			{If: expression("true if steps.request.output.pullRequest else false"), Title: "Open the pull request", URL: expression("steps.request.output.pullRequest.url")},
		},
		Text: []outputText{{"Request", "The request is **" + expression("steps.request.output.state") + "**."}},
	}
	spec := templateSpec{"resource", o.Owner, pages, steps(kind, action), output}
	return entity[templateSpec]{"scaffolder.backstage.io/v1beta3", "Template", about, spec}
}

// steps checks and logs before it requests, because Backstage shows only the status of a step that fails.
func steps(kind *schemas.Kind, action request.Action) []step {
	parameter := func(name string) string { return expression("parameters." + name) }
	change := stepInput{
		Action: action, APIVersion: kind.APIVersion, Kind: kind.Kind,
		Target: parameter("target"), Name: parameter("name"), Description: parameter("description"),
	}
	if action != request.Create {
		change.Path, change.Namespace = parameter("path"), parameter("namespace")
	}
	if action != request.Delete {
		change.Labels, change.Annotations = parameter("labels"), parameter("annotations")
		change.Form = map[string]string{"spec": parameter("spec")}
	}
	check, submit := change, change
	check.Explain = true
	submit.TaskID, submit.Wait = expression("context.task.id"), true
	return []step{
		{"check", "Check", "claimdesk:preview", check},
		{"report", "Result of the check", "debug:log", stepInput{Message: expression("steps.check.output.report")}},
		{"request", "Request", "claimdesk:request", submit},
	}
}

func (o offer) addressPage(kind *schemas.Kind, action request.Action) *form.JSONSchema {
	page := form.NewJSONSchema("object", kind.Kind, "")
	target := form.NewJSONSchema("string", "Target", "")
	var notes []string
	for _, t := range o.Targets {
		if target.Enum = append(target.Enum, t.Name); t.Description != "" {
			notes = append(notes, t.Name+": "+t.Description)
		}
	}
	target.Description = strings.Join(notes, "; ")
	page.Add("target", target)
	page.Add("name", form.NewJSONSchema("string", "Name", "Lower-case letters, digits and hyphens."))
	page.Required = []string{"target", "name"}
	reason := form.NewJSONSchema("string", "Reason", "For the reviewers.")
	reason.Widget = "textarea"
	page.Add("description", reason)
	if action != request.Create {
		page.Add("path", form.NewJSONSchema("string", "File", "Needed only where several have this name."))
		page.Add("namespace", form.NewJSONSchema("string", "Namespace", "Needed only where several in one file have this name."))
	}
	return page
}

func (o offer) valuesPage(kind *schemas.Kind, action request.Action) *form.JSONSchema {
	page := form.NewJSONSchema("object", "Settings", "")
	spec := form.JSONForm(kind, o.Hints, action == request.Update)
	spec.Title = kind.Kind
	if page.Add("spec", spec); len(spec.Required) > 0 {
		page.Required = []string{"spec"}
	}
	var keys []string
	for _, target := range o.Targets {
		keys = append(keys, target.Metadata...)
	}
	if slices.Sort(keys); len(keys) == 0 {
		return page
	}
	for _, title := range []string{"Labels", "Annotations"} {
		section := form.NewJSONSchema("object", title, "")
		for _, key := range slices.Compact(slices.Clone(keys)) {
			section.Add(key, form.NewJSONSchema("string", key, ""))
		}
		page.Add(strings.ToLower(title), section)
	}
	return page
}
