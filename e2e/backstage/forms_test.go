//go:build e2e

package backstage_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/claimdesk/claimdesk/e2e/components"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas"
	"github.com/claimdesk/claimdesk/schemas/form"
)

type formJob struct {
	Pages  []json.RawMessage `json:"pages"`
	Unfold bool              `json:"unfold"`

	kind   *schemas.Kind
	action string
}

type formResult struct {
	Values manifest.Content
	Errors []string
}

func fill(t *testing.T, jobs map[string]formJob) (results map[string]formResult) {
	command := exec.CommandContext(t.Context(), components.Program(t, "node"), "backend/fill.cjs")
	var stderr bytes.Buffer
	command.Env = append(os.Environ(), "NODE_PATH="+components.NodeModules(t))
	command.Stdin, command.Stderr = bytes.NewReader(must(json.Marshal(jobs))), &stderr
	out, err := command.Output()
	if err == nil {
		err = json.Unmarshal(out, &results)
	}
	if err != nil || len(results) != len(jobs) {
		t.Fatalf("%d results of %d: %v\n%.4000s", len(results), len(jobs), err, &stderr)
	}
	return results
}

// testForms takes each template's pages from the scaffolder, as Backstage's frontend does.
func (s scene) testForms(t *testing.T) {
	user, catalog := s.signIn(t, "operator"), must(s.portal.Server.Portal.Snapshot()).Catalog
	jobs := map[string]formJob{}
	for _, entity := range s.fed(t) {
		id := manifest.Identify(entity)
		if id.Kind != "Template" {
			continue
		}
		input := manifest.Mapping(manifest.List(entity, "spec", "steps")[0].(manifest.Object), "input")
		job := formJob{kind: must(catalog.Find(manifest.Text(input, "apiVersion"), manifest.Text(input, "kind"))), action: manifest.Text(input, "action")}
		path := "/api/scaffolder/v2/templates/default/template/" + id.Name + "/parameter-schema"
		for _, step := range get[struct {
			Steps []struct{ Schema json.RawMessage }
		}](user, path).Steps {
			job.Pages = append(job.Pages, step.Schema)
		}
		if jobs[id.Name] = job; job.action == "create" {
			job.Unfold = true
			jobs[id.Name+" unfolded"] = job
		}
	}
	results := fill(t, jobs)
	for name, job := range jobs {
		spec, findings := form.ReadJSON(job.kind, manifest.Mapping(results[name].Values, "spec"), job.action != "create")
		switch {
		case len(results[name].Errors) > 0 || !findings.Valid():
			t.Errorf("%s: %q %v", name, results[name].Errors, findings.List)
		case job.action == "create":
			checkMinimal(t, name+": spec", job.kind.Spec, spec)
		case len(spec) > 0:
			t.Errorf("%s: the untouched form changes %v", name, spec)
		}
	}

	// What the App form gives goes on through the scaffolder, and into Git.
	values := results[createApp+" unfolded"].Values
	if manifest.Get(values, "spec", "(more)") != true {
		t.Errorf("the form was not unfolded: %v", values)
	}
	s.portal.As("admin").Get("requests/"+run(t, user, createApp, string(must(json.Marshal(values)))).want("completed").requestID()).Want(http.StatusOK, `"state":"merged"`)
	if text := s.portal.File("apps/demo/app-typed.yaml"); !strings.HasSuffix(text, "\nspec:\n  image:\n    repository: typed") {
		t.Errorf("the manifest is not minimal:\n%s", text)
	}
}

// checkMinimal wants exactly the fields that the schema requires and gives no default.
func checkMinimal(t *testing.T, path string, field *schemas.Field, value any) {
	switch typed := value.(type) {
	case []any:
		least := int64(0)
		if v := field.Schema.ValueValidation; v != nil && v.MinItems != nil {
			least = *v.MinItems
		}
		if int64(len(typed)) != least {
			t.Errorf("%s has %d items, and needs %d", path, len(typed), least)
		}
		for _, item := range typed {
			checkMinimal(t, path+"[]", field.Element, item)
		}
	case manifest.Object:
		needed := 0
		for _, property := range field.Fields {
			if property.Required && property.Schema.Default.Object == nil {
				needed++
				if nested, set := typed[property.Name]; set {
					checkMinimal(t, path+"."+property.Name, property, nested)
				} else {
					t.Errorf("%s lacks %s", path, property.Name)
				}
			}
		}
		if len(typed) > needed {
			t.Errorf("%s has more than it needs: %v", path, typed)
		}
	}
}
