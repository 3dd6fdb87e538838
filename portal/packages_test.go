package portal_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/claimdesk/claimdesk/gitops/gittest"
	. "github.com/claimdesk/claimdesk/portal/portaltest"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/portal/server"
	"github.com/claimdesk/claimdesk/schemas/schematest"
	"github.com/claimdesk/claimdesk/schemas/source/sourcetest"
)

// pinning is the Flux Kustomization that gives the Configuration in pins/ its version.
func pinning(version string) map[string]string {
	return map[string]string{"clusters/main/pins.yaml": `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: pins, namespace: flux-system}
spec: {interval: 1m, path: ./pins, sourceRef: {kind: GitRepository, name: flux-system}, postBuild: {substitute: {version: ` + version + `}}}
`}
}

// startPinned starts a portal on v1 of a package. Its v2 adds the field colour, and takes the size large away.
func startPinned(t *testing.T) (*Portal, *sourcetest.Registry) {
	t.Parallel()
	registry := sourcetest.Start(t)
	registry.Publish("apis:v1", sourcetest.Meta, schematest.WidgetXRD)
	registry.Publish("apis:v2", sourcetest.Meta, strings.Replace(schematest.WidgetXRD, "[small, large]}", "[small]}\n                colour: {type: string}", 1))
	configuration := "apiVersion: pkg.crossplane.io/v1\nkind: Configuration\nmetadata: {name: apis}\nspec:\n  package: " + registry.Host + "/apis:"
	contents := pinning("v1")
	contents["claimdesk.yaml"] = strings.Replace(Config, "path: apis", "pins: pins", 1)
	contents["pins/kustomization.yaml"] = "resources: [apis.yaml]\n"
	contents["pins/apis.yaml"], contents["pins/unlisted.yaml"] = configuration+"${version}\n", configuration+"v0\n"
	return Start(t, repository(t, contents)), registry
}

func TestMovingThePinChangesTheFormAndChecksOpenRequests(t *testing.T) {
	p, registry := startPinned(t)
	dev, browser := p.As("dev-a"), p.SignIn("dev-a")
	if page := browser.Open("/new/Widget").Want(http.StatusOK, registry.Host+"/apis:v1"); strings.Contains(page.Body, "spec/colour") {
		t.Error("the form has a field of the next version")
	}
	fits, breaks := dev.Submit(Create("prod", "fits", small)), dev.Submit(Create("prod", "breaks", `{"size": "large"}`))

	p.Repo.Commit(gittest.Branch, "Move the pin", pinning("v2"))
	Eventually(t, "the form follows", func() bool { return strings.Contains(browser.Open("/new/Widget").Body, "spec/colour") })
	browser.Open("/new/Widget").Want(http.StatusOK, registry.Host+"/apis:v2")
	dev.Await(breaks.ID, request.Failed, "small")
	if dev.Await(fits.ID, request.Pending, string(request.Replanned)).Digest == fits.Digest {
		t.Error("the digest is that of the old schema")
	}
}

func TestAPackageThatCannotBeHadTakesNoRequestsUntilItCan(t *testing.T) {
	p, registry := startPinned(t)
	dev := p.As("dev-a")
	open := dev.Submit(Create("prod", "two", small))
	registry.Down.Store(true)
	p.Push(pinning("v2"))

	for _, change := range []string{Create("dev", "three", small), Patch("dev", "one", `{"replicas": 3}`)} {
		dev.Post("requests", "%s", change).Want(http.StatusServiceUnavailable, "apis:v2 cannot be had")
	}
	browser := p.SignIn("dev-a")
	browser.Open("/new/Widget").Want(http.StatusServiceUnavailable, "apis:v2 cannot be had")
	browser.Open("/new").Want(http.StatusOK, "cannot be had")
	p.SignIn("admin").Open("/admin/problems").Want(http.StatusOK, "pins/apis.yaml", "503 Service Unavailable")
	dev.Await(open.ID, request.Pending, "cannot be had")

	registry.Down.Store(false)
	dev.Await(open.ID, request.Pending, string(request.Replanned))
	p.As("lead").Approve(open.ID)
	dev.Await(open.ID, request.Merged)

	p.Stop()
	registry.Down.Store(true)
	restarted := Start(t, p.Repo, func(s *server.Settings) { *s = p.Settings })
	restarted.As("dev-a").Submit(Create("dev", "three", `{"size": "small", "colour": "red"}`))
}

func TestAGitSource(t *testing.T) {
	apis := gittest.New(t, map[string]string{"apis/widget.yaml": schematest.WidgetXRD, "elsewhere/widget.yaml": strings.ReplaceAll(schematest.WidgetXRD, "small", "tiny")})
	apis.Git("tag", "v1", gittest.Branch)
	url := apis.ServePlain("")
	p := start(t, map[string]string{"claimdesk.yaml": strings.Replace(Config, "path: apis", "git: {url: '"+url+"', ref: v1, path: apis}", 1)})
	p.SignIn("dev-a").Open("/new/Widget").Want(http.StatusOK, url+"@v1")
	p.As("dev-a").Submit(Create("dev", "two", small))
}

func TestEachClusterIsJudgedByItsOwnPin(t *testing.T) {
	p, registry := startPinned(t)
	staging := func(version string) map[string]string {
		return map[string]string{"clusters/staging/pins.yaml": pinning(version)["clusters/main/pins.yaml"]}
	}
	contents := staging("v2")
	contents["apps/kustomization.yaml"] = "resources: [prod, other]\n"
	contents["clusters/staging/apps.yaml"] = strings.Replace(Files()["clusters/main/apps.yaml"], "./apps", "./apps/dev", 1)
	p.Push(contents)
	dev := p.As("dev-a")
	for spec, valid := range map[string]string{`{"size": "large"}`: "prod", `{"size": "small", "colour": "red"}`: "dev"} {
		for _, target := range []string{"dev", "prod"} {
			if answer := dev.Post("validate", "%s", Create(target, "two", spec)).Want(http.StatusOK); answer.Valid != (target == valid) {
				t.Errorf("%s in %s: %s", spec, target, answer.Body)
			}
		}
	}
	p.Push(staging("v3"))
	dev.Post("requests", "%s", Create("dev", "two", small)).Want(http.StatusServiceUnavailable)
	dev.Submit(Create("prod", "two", small))
	registry.Publish("apis:v3", sourcetest.Meta)
	p.Push(map[string]string{"README.md": "a"})
	dev.Post("requests", "%s", Create("dev", "two", small)).Want(http.StatusUnprocessableEntity, "that clusters/staging pins")
}
