package server_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/claimdesk/claimdesk/gitops/gittest"
	. "github.com/claimdesk/claimdesk/portal/portaltest"
)

func TestNoPageActsOnAGetOrWithoutTheSessionsToken(t *testing.T) {
	p := Start(t, gittest.New(t, Files()))
	made := p.As("dev-a").Submit(Create("prod", "two", `{"size": "small"}`))
	deletion := p.As("dev-a").Post("preview", "%s", Delete("prod", "one")).Digest
	fill := strings.NewReplacer(":id", made.ID, ":target", "prod", ":kind", "Widget", ":name", "one", "DIGEST", made.Digest, "DELETE", deletion).Replace
	browser := p.SignIn("admin")
	own, others := browser.Open("/new").Values().Get("csrf"), p.SignIn("lead").Open("/new").Values().Get("csrf")
	for name, r := range routes() {
		path, posted := strings.CutPrefix(fill(name), "POST ")
		if !posted || strings.HasPrefix(path, "/api/") || strings.HasPrefix(path, "/backstage/") {
			continue
		}
		values, _ := url.ParseQuery(fill(r.body))
		for _, token := range []string{"", others} {
			values.Set("csrf", token)
			browser.Post(path, values).Want(http.StatusForbidden, "earlier session")
		}
		values.Set("csrf", own)
		browser.Open(path + "?" + values.Encode())
	}
	browser.Open("/api/v1/requests").Want(http.StatusUnauthorized)
	if events := p.As("admin").Get("audit").Items; len(events) != 1 {
		t.Errorf("the audit log has %d events", len(events))
	}
}

func TestASchemasTextStaysText(t *testing.T) {
	const markup = "<img src=x> [a](javascript:b)"
	files := Files()
	files["apis/widget.yaml"] = strings.NewReplacer(
		"A kind with one field of every sort.", "'"+markup+"'", "size: {type: string,", "size: {description: '"+markup+"', type: string,",
	).Replace(files["apis/widget.yaml"])
	browser := Start(t, gittest.New(t, files)).SignIn("dev-a")
	for _, path := range []string{"/new", "/new/Widget"} {
		if page := browser.Open(path).Want(http.StatusOK, markup); strings.Contains(page.Body, "<img src=x") || strings.Contains(page.Body, `"javascript:`) {
			t.Errorf("%s has it as markup", path)
		}
	}
}
