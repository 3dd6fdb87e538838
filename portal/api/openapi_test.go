package api_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/claimdesk/claimdesk/gitops/gittest"
	"github.com/claimdesk/claimdesk/portal/api"
	. "github.com/claimdesk/claimdesk/portal/portaltest"
	"github.com/claimdesk/claimdesk/schemas/compose/composetest"
)

func TestTheOpenAPIDocumentDescribesEveryRouteAndItsAnswers(t *testing.T) {
	files := Files()
	files["claimdesk.yaml"] += "policies: [{name: note, when: 'true', effect: warn}]\ncosts: {Widget: {monthly: '1'}}\nhints: {Widget: gone.yaml}\n"
	files["apis/plain.yaml"] = composetest.Composition("plain", "Widget", composetest.Resource("a", "v1 ConfigMap", "data: {a: r{{ $xr.spec.replicas }}}"))
	p := Start(t, gittest.New(t, files))
	document, err := openapi3.NewLoader().LoadFromData([]byte(p.As("nobody").Get("openapi.json").Body))
	if err == nil {
		err = document.Validate(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	change := Patch("prod", "one", `{"replicas": 2}`)
	bodies := map[string]string{"approve": `{"digest": "stale"}`, "reject": `{"reason": "x"}`, "request-changes": `{"reason": "x"}`, "comments": `{"text": "x"}`, "cancel": ""}
	for _, route := range p.Server.Router().Routes() {
		path, isAPI := strings.CutPrefix(route.Path, api.Prefix)
		if !isAPI || path == "/openapi.json" {
			continue
		}
		item := document.Paths.Value(regexp.MustCompile(`:(\w+)`).ReplaceAllString(path, "{$1}"))
		if item == nil || item.GetOperation(route.Method) == nil {
			t.Errorf("%s %s is not described", route.Method, path)
			continue
		}
		body, special := bodies[path[strings.LastIndex(path, "/")+1:]]
		if !special && route.Method == http.MethodPost {
			body = change
		}
		for _, user := range []string{"dev-a", "admin"} {
			id := p.As("dev-a").Submit(change).ID
			answer, err := p.As(user).Try(route.Method, strings.NewReplacer(":id", id, ":target", "prod", ":kind", "Widget", ":name", "one").Replace(path[1:]), body)
			if err != nil {
				t.Fatal(err)
			}
			responses := item.GetOperation(route.Method).Responses
			described := responses.Status(answer.Status)
			if described == nil {
				described = responses.Default()
			}
			var value any
			media := described.Value.Content.Get(answer.Header.Get("Content-Type"))
			if err := json.Unmarshal([]byte(answer.Body), &value); err != nil || media == nil {
				t.Errorf("%s %s answers %d as %s: %v", route.Method, path, answer.Status, answer.Header.Get("Content-Type"), err)
			} else if err := media.Schema.Value.VisitJSON(value); err != nil {
				t.Errorf("%s %s: %.500v", route.Method, path, err)
			}
		}
	}
}
