package portal_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/auth/issuer"
	"github.com/claimdesk/claimdesk/gitops/forge"
	. "github.com/claimdesk/claimdesk/portal/portaltest"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/portal/server"
)

// altered is a client for one of the test's people, with a token that says something else.
func altered(p *Portal, name string, alter func(*issuer.Claims)) Client {
	client, claims := p.As(name), issuer.ClaimsOf(User(name))
	alter(&claims)
	client.Token, _ = p.Issuer.Sign(claims)
	return client
}

func TestAnAddressOrAHeaderGrantsNothing(t *testing.T) {
	p := start(t, nil)
	at := "requests/" + p.As("dev-a").Submit(Create("prod", "two", small)).ID
	heir := altered(p, "dev-a", func(c *issuer.Claims) { c.Subject = "newcomer" })
	heir.Post(at+"/cancel", "").Want(http.StatusForbidden)
	heir.Post(at+"/amend", `{"spec": %s}`, small).Want(http.StatusForbidden)

	outsider := p.As("nobody")
	outsider.Header = http.Header{"X-Forwarded-User": {"admin"}, "X-Forwarded-Groups": {"platform"}, "X-Auth-Request-Email": {"admin@example.org"}, "X-Forwarded-Uri": {"/healthz"}}
	outsider.Get(at).Want(http.StatusNotFound)
	outsider.Token = ""
	outsider.Get(at + "?access_token=" + p.As("admin").Token).Want(http.StatusUnauthorized)
}

func TestNeitherASecondAccountNorAServiceMakesUpTheApprovals(t *testing.T) {
	p := start(t, twoApprovals(), func(s *server.Settings) {
		s.TrustedIssuers = []auth.Issuer{{URL: issuer.URL, Audience: "ci"}}
	})
	made := p.As("dev-a").Submit(Create("prod", "two", small))
	p.As("lead").Approve(made.ID)
	altered(p, "lead", func(c *issuer.Claims) { c.Subject, c.Email = "second", "LEAD@example.org" }).Approve(made.ID).Want(http.StatusOK, `"state":"pending"`)
	altered(p, "lead", func(c *issuer.Claims) { c.Email, c.Groups = "moved@example.org", []string{"platform"} }).Approve(made.ID).Want(http.StatusOK, `"state":"pending"`)
	altered(p, "lead2", func(c *issuer.Claims) { c.Audience = []string{"ci"} }).Post("requests/"+made.ID+"/approve", `{"digest": %q}`, made.Digest).Want(http.StatusForbidden)
}

func TestAnApprovedRequestIsHeldBackWhenItsTargetAsksForMore(t *testing.T) {
	p, site := startWithForge(t)
	dev := p.As("dev-a")
	id, pull := opened(t, p, site, Create("prod", "two", small))
	site.SetCheck(pull.Head, "ci", forge.Pending)
	p.As("lead").Approve(id)
	dev.Await(id, request.Approved, "Waiting for the forge")
	p.Push(twoApprovals())
	Eventually(t, "the status is taken back", func() bool { return site.Status(pull.Head).State == forge.Pending })
	site.SetCheck(pull.Head, "ci", forge.Passed)
	dev.Await(id, request.Pending)
	p.As("lead2").Approve(id)
	merged := dev.Await(id, request.Merged)
	var trail []string
	for _, e := range merged.Events {
		if e.ActorID != "" || e.Commit != "" {
			trail = append(trail, fmt.Sprint(e.Type, ":", strings.TrimPrefix(e.ActorID, issuer.URL+"#"), e.Commit))
		}
	}
	if got, want := strings.Join(trail, " "), "submitted:dev-a approval:lead approval:lead2 merged:"+p.Repo.Head("main"); got != want {
		t.Errorf("the log has %q, want %q", got, want)
	}
}

func TestAnotherTeamsValuesCannotBeListedComparedOrCopied(t *testing.T) {
	const private = "prod-only-text"
	p := start(t, map[string]string{"apps/prod/one.yaml": Files()["apps/prod/one.yaml"] + "  note: " + private + "\n"})
	p.As("dev-a").Submit(With(Delete("prod", "one"), `"description": "`+private+`"`))
	p.SignIn("dev-a").Open("/new/Widget?from=prod&fromName=one").Want(http.StatusOK, private)
	browser := p.SignIn("dev-b")
	for path, status := range map[string]int{
		"/resources/other/Widget/one/compare":                                      http.StatusOK,
		"/resources/other/Widget/one/promote?to=prod":                              http.StatusForbidden,
		"/resources/other/Widget/one?path=apps/prod/one.yaml":                      http.StatusNotFound,
		"/resources/other/Widget/one/edit?from=prod&fromName=one&take=spec.note":   http.StatusNotFound,
		"/new/Widget?from=prod&fromName=one":                                       http.StatusNotFound,
		"/new/Widget?from=other&fromName=one&fromPath=apps/prod/one.yaml&review=1": http.StatusNotFound,
	} {
		if strings.Contains(browser.Open(path).Want(status).Body, private) {
			t.Errorf("%s shows what is prod's", path)
		}
	}
	for _, query := range []string{"", "view=inbox", "view=mine", "state=pending"} {
		if items := p.As("dev-b").Get("requests?" + query).Want(http.StatusOK).Items; len(items) > 0 {
			t.Errorf("%q lists %v", query, items)
		}
	}
}

func TestNoAddressInAKustomizationIsFetched(t *testing.T) {
	var calls atomic.Int32
	remote := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { calls.Add(1) }))
	t.Cleanup(remote.Close)
	p := start(t, nil)
	builtin := func(kind, fields string) string {
		return "transformers:\n  - |\n    {apiVersion: builtin, kind: " + kind + ", metadata: {name: t}, " + fields + "}"
	}
	for _, setting := range []string{
		"bases: [URL]", "components: [URL]", "transformers: [URL]", "generators: [URL]", "configurations: [URL]", "crds: [URL]", "openapi: {path: URL}",
		"patches: [{path: URL}]", "patchesStrategicMerge: [URL]", "patchesJson6902: [{path: URL, target: {kind: Widget, name: one}}]",
		"replacements: [{path: URL}]", "configMapGenerator: [{name: c, files: [URL], envs: [URL]}]", "helmCharts: [{name: c, repo: URL}]",
		builtin("PatchTransformer", "path: URL"), builtin("PatchStrategicMergeTransformer", "paths: [URL]"),
		builtin("PatchJson6902Transformer", "path: URL, target: {kind: Widget, name: one}"), builtin("ReplacementTransformer", "replacements: [{path: URL}]"),
		builtin("ValueAddTransformer", "value: x, targetFilePath: URL"), builtin("PatchTransformer", "Path: URL"),
	} {
		p.Push(map[string]string{"apps/dev/kustomization.yaml": "resources: [one.yaml]\n" + strings.ReplaceAll(setting, "URL", `"`+remote.URL+`/a.yaml"`) + "\n"})
		p.As("admin").Post("preview", "%s", Patch("dev", "one", `{"replicas": 2}`)).Want(http.StatusOK)
		if calls.Swap(0) > 0 {
			t.Errorf("fetched: %s", setting)
		}
	}
}
