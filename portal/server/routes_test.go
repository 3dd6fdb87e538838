package server_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/claimdesk/claimdesk/gitops/gittest"
	. "github.com/claimdesk/claimdesk/portal/portaltest"
)

const (
	everyone  = "nobody dev-b dev-a dev-a2 lead admin"
	team      = "dev-a dev-a2 lead admin"
	owners    = "dev-a dev-a2 admin"
	reviewers = "lead admin"
	public    = "anonymous " + everyone
)

// route says who may use it. Body is JSON for the API, where DIGEST is the request's, and a query for a page.
type route struct{ allowed, body string }

// routes is about the target prod, which holds a Widget and a request of dev-a.
func routes() map[string]route {
	change := Create("prod", "more", `{"size": "small"}`)
	return map[string]route{
		"GET /healthz": {public, ""}, "GET /readyz": {public, ""}, "GET /metrics": {public, ""},
		"GET /auth/signin": {public, ""}, "GET /api/v1/openapi.json": {public, ""},
		"GET /auth/callback": {"", ""}, "GET /static/*file": {"", ""},

		"GET /api/v1/kinds": {everyone, ""}, "GET /api/v1/targets": {everyone, ""}, "GET /api/v1/resources": {everyone, ""}, "GET /api/v1/requests": {everyone, ""},
		"GET /api/v1/resources/:target/:kind/:name": {team, ""},
		"POST /api/v1/validate":                     {owners, change},
		"POST /api/v1/preview":                      {owners, Patch("prod", "one", `{"replicas": 2}`)},
		"POST /api/v1/requests":                     {owners, Delete("prod", "one")},
		"GET /api/v1/requests/:id":                  {team, ""},
		"POST /api/v1/requests/:id/approve":         {reviewers, `{"digest": "DIGEST"}`},
		"POST /api/v1/requests/:id/reject":          {reviewers, `{"reason": "No"}`},
		"POST /api/v1/requests/:id/request-changes": {reviewers, `{"reason": "No"}`},
		"POST /api/v1/requests/:id/comments":        {team, `{"text": "Hm"}`},
		"POST /api/v1/requests/:id/amend":           {"dev-a", `{"spec": {"size": "large"}}`},
		"POST /api/v1/requests/:id/cancel":          {"dev-a admin", ""},
		"GET /api/v1/problems":                      {"admin", ""},
		"GET /api/v1/audit":                         {"admin", ""},

		// A Widget has no plan. Who may approve one is tested with the modules.
		"POST /api/v1/resources/:target/:kind/:name/approve-plan": {"", `{"digest": "DIGEST"}`},
		"POST /resources/:target/:kind/:name/approve-plan":        {"", "digest=DIGEST"},

		"GET /backstage/.backstage/actions/v1/actions":                        {everyone, ""},
		"POST /backstage/.backstage/actions/v1/actions/:id/invoke":            {owners, Patch("prod", "one", `{"replicas": 2}`)},
		"GET /backstage/catalog.yaml":                                         {"dev-b " + team, ""},
		"GET /backstage/resources.yaml":                                       {"dev-b " + team, ""},
		"GET /backstage/api/v1/repos/claimdesk/feeds/contents/catalog.yaml":   {"dev-b " + team, ""},
		"GET /backstage/api/v1/repos/claimdesk/feeds/contents/resources.yaml": {"dev-b " + team, ""},

		"GET /": {everyone, ""}, "GET /new": {everyone, ""}, "GET /resources": {everyone, ""}, "GET /requests": {everyone, ""},
		"POST /auth/signout":                         {"", ""},
		"GET /new/:kind":                             {"dev-b " + owners, ""},
		"POST /new/:kind":                            {owners, "op=review&target=prod&name=more&spec/size:choice=small"},
		"GET /resources/:target/:kind/:name":         {team, ""},
		"GET /resources/:target/:kind/:name/edit":    {owners, ""},
		"POST /resources/:target/:kind/:name/edit":   {owners, "op=check"},
		"GET /resources/:target/:kind/:name/delete":  {owners, ""},
		"POST /resources/:target/:kind/:name/delete": {owners, "op=submit&confirm=one&digest=DELETE"},
		"GET /resources/:target/:kind/:name/compare": {team, ""},
		"GET /resources/:target/:kind/:name/promote": {owners, "to=dev"},
		"POST /drafts/discard":                       {everyone, "draft=none"},
		"GET /brand/logo":                            {"", ""},
		"GET /brand/theme.css":                       {public, "accent=ff0000"},
		"GET /requests/:id":                          {team, ""},
		"POST /requests/:id":                         {reviewers, "op=approve&digest=DIGEST"},
		"GET /requests/:id/amend":                    {"dev-a", ""},
		"POST /requests/:id/amend":                   {"dev-a", "op=check"},
		"GET /admin/problems":                        {"admin", ""},
		"GET /admin/audit":                           {"admin", ""},
		"GET /admin/audit.csv":                       {"admin", ""},
	}
}

func TestEveryRouteAsEveryRole(t *testing.T) {
	const private = "prod-only-text"
	files := Files()
	files["apps/prod/one.yaml"] += "  note: " + private + "\n"
	p := Start(t, gittest.New(t, files))
	deletion := p.As("dev-a").Post("preview", "%s", Delete("prod", "one")).Digest
	known, serial := routes(), 0
	for _, served := range p.Server.Router().Routes() {
		name := served.Method + " " + served.Path
		r, listed := known[name]
		if !listed {
			t.Errorf("%s is not in the table: say who may use it", name)
			continue
		}
		for role := range strings.FieldsSeq(public) {
			var made Answer
			if serial++; strings.Contains(name, ":id") {
				made = p.As("dev-a").Submit(Create("prod", fmt.Sprint(private, serial), `{"size": "small"}`))
			}
			fill := strings.NewReplacer(":id/invoke", "claimdesk:preview/invoke", ":id", made.ID, ":target", "prod", ":kind", "Widget", ":name", "one", "DIGEST", made.Digest, "DELETE", deletion).Replace
			status, body := call(p, role, served.Method, fill(served.Path), fill(r.body))
			if allowed := slices.Contains(strings.Fields(r.allowed), role); allowed != (status < 400) || status >= 500 {
				t.Errorf("%s as %s gave %d: %.300s", name, role, status, body)
			}
			if !slices.Contains(strings.Fields(team), role) && (strings.Contains(body, private) || strings.Contains(body, "apps/prod")) {
				t.Errorf("%s showed %s what is prod's", name, role)
			}
		}
	}
	if token := p.As("dev-a").Token; strings.Contains(p.Log(), token[strings.LastIndex(token, "."):]) {
		t.Error("a bearer token is in the log")
	}
}

func call(p *Portal, role, method, path, body string) (int, string) {
	if strings.HasPrefix(path, "/api/") || strings.HasPrefix(path, "/backstage/") {
		client := p.As(role)
		if role == "anonymous" {
			client.Token = ""
		}
		answer, _ := client.Try(method, strings.TrimPrefix(path, "/api/v1/"), body)
		return answer.Status, answer.Body
	}
	browser := p.Anonymous()
	if role != "anonymous" {
		browser = p.SignIn(role)
	}
	if method == http.MethodGet {
		page := browser.Open(path + "?" + body)
		return page.Status, page.Body
	}
	values, _ := url.ParseQuery(body)
	values["csrf"] = browser.Open("/new").Values()["csrf"]
	page := browser.Post(path, values)
	return page.Status, page.Body
}
