package backstage_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/claimdesk/claimdesk/gitops/gittest"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/plan"
	. "github.com/claimdesk/claimdesk/portal/portaltest"
)

func TestEveryListedActionAnswersAsItsSchemaSays(t *testing.T) {
	p := Start(t, gittest.New(t, Files()))
	user := p.As("dev-a")
	var list struct {
		Actions []struct {
			ID, Name, PluginID, Title, Description string
			Attributes                             struct{ ReadOnly, Destructive bool }
			Schema                                 struct{ Input, Output json.RawMessage }
		}
	}
	must(0, json.Unmarshal([]byte(user.Get(actionsPath).Want(http.StatusOK).Body), &list))
	inputs := map[string]string{
		"validate": small("prod", "x"), "preview": Delete("prod", "one"), "request": small("prod", "x"),
		"get-resource": `{"target": "prod", "kind": "Widget", "name": "one"}`, "get-request": fmt.Sprintf(`{"id": %q}`, user.Submit(small("prod", "y")).ID),
	}
	if len(list.Actions) != len(inputs) {
		t.Fatalf("there are %d actions", len(list.Actions))
	}
	for _, action := range list.Actions {
		before := len(user.Get("requests").Items)
		var answer struct{ Output any }
		must(0, json.Unmarshal([]byte(invoke(user, action.Name, inputs[action.Name]).Want(http.StatusOK).Body), &answer))
		if err := jsonschema.MustCompileString("output.json", string(action.Schema.Output)).Validate(answer.Output); err != nil {
			t.Errorf("%s: %v", action.ID, err)
		}
		wrote, runsDry := len(user.Get("requests").Items) > before, action.Attributes.ReadOnly && !action.Attributes.Destructive
		if wrote == runsDry || action.ID != action.PluginID+":"+action.Name || action.Title == "" || action.Description == "" {
			t.Errorf("%s is not listed as it behaves", action.ID)
		}
		if invoke(p.As("dev-b"), action.Name, inputs[action.Name]).Status < http.StatusForbidden {
			t.Errorf("%s answered another team", action.ID)
		}
		input := jsonschema.MustCompileString("input.json", string(action.Schema.Input))
		for field := range reflect.TypeFor[plan.Change]().Fields() {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); input.Properties["action"] != nil && input.Properties[key] == nil {
				t.Errorf("%s does not take a change's %s", action.ID, key)
			}
		}
	}
}

func TestActionsAnswerAsTheAPIDoes(t *testing.T) {
	user := Start(t, gittest.New(t, Files())).As("dev-a")
	for _, change := range []string{Create("prod", "x", `{"size": "small", "offset": 9007199254740993}`), Create("prod", "x", `{"size": "huge"}`)} {
		for _, action := range []string{"validate", "preview"} {
			var want, got manifest.Content
			must(0, json.Unmarshal([]byte(user.Post(action, "%s", change).Body), &want))
			must(0, json.Unmarshal([]byte(invoke(user, action, change).Body), &got))
			if diff := cmp.Diff(manifest.Object(want), manifest.Patch(manifest.Mapping(got, "output"), manifest.Object{"report": nil})); diff != "" {
				t.Errorf("%s: %s", action, diff)
			}
		}
	}
}

func TestATaskThatRunsAgainGetsItsFirstRequest(t *testing.T) {
	p := Start(t, gittest.New(t, Files()))
	ask := func(name, task string) Answer {
		return invoke(p.As("dev-a"), "request", With(Create("dev", name, `{"size": "small", "offset": 9007199254740993}`), `"wait": true, "taskId": "`+task+`"`))
	}
	first := outputOf(ask("x", "1"))
	if first.State != "merged" || !strings.HasSuffix(p.File("apps/dev/widget-x.yaml"), "offset: 9007199254740993") {
		t.Errorf("the request is %s:\n%s", first.State, p.File("apps/dev/widget-x.yaml"))
	}
	if again, other := outputOf(ask("x", "1")), outputOf(ask("y", "1")); again.ID != first.ID || other.ID == first.ID {
		t.Errorf("the requests are %s, %s and %s", first.ID, again.ID, other.ID)
	}
	ask("x", "2").Want(http.StatusConflict, "ConflictError")
}

func TestRefusalsAreExplainedOnlyOnRequest(t *testing.T) {
	user := Start(t, gittest.New(t, Files())).As("dev-a")
	form := func(values string) string {
		return `{"action": "update", "target": "prod", "apiVersion": "test.example.org/v1", "kind": "Widget", "name": "one", "form": {"spec": ` + values + `}}`
	}
	for _, test := range []struct {
		change, report string
		status         int
	}{
		{Patch("prod", "one", `{"scaling": {"min": 11}}`), "error: spec.scaling: ", http.StatusUnprocessableEntity},
		{Patch("other", "one", `{"replicas": 2}`), "not an owner", http.StatusForbidden},
		{Delete("prod", "gone"), "There is no Widget", http.StatusNotFound},
		{form(`{"args": []}`), "Nothing would change", http.StatusUnprocessableEntity},
		{form(`{"values": "a: ["}`), "error: spec.values: ", http.StatusUnprocessableEntity},
		{form(`{"ratio": 1e30}`), "64 bits", http.StatusBadRequest},
		{With(form(`{}`), `"patch": {}`), "not beside", http.StatusBadRequest},
	} {
		invoke(user, "preview", With(test.change, `"explain": true`)).Want(http.StatusOK, `"valid":false`, `"report":"Claimdesk refuses`, test.report)
		invoke(user, "request", test.change).Want(test.status, `"error":{"name"`, `"findings":[{`)
	}
}

func TestBadInput(t *testing.T) {
	user := Start(t, gittest.New(t, Files())).As("dev-a")
	for input, want := range map[string]string{
		``: "empty", `[]`: "expected object", `{}`: "missing properties", small("dev", "x") + `{}`: "more follows",
		With(small("dev", "x"), `"labels": {"a": 1}`):                                 "labels/a",
		Create("dev", "x", strings.Repeat(`{"a":`, 100)+"1"+strings.Repeat("}", 100)): "64",
	} {
		invoke(user, "validate", input).Want(http.StatusBadRequest, want)
	}
	invoke(user, "approve", `{}`).Want(http.StatusNotFound)
	invoke(user, "validate", strings.Repeat(" ", 1<<20+1)).Want(http.StatusRequestEntityTooLarge, "InputError")
}
