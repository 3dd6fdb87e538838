package portal_test

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/claimdesk/claimdesk/internal/shareddata"
	. "github.com/claimdesk/claimdesk/portal/portaltest"
	"github.com/claimdesk/claimdesk/portal/server"
)

// inYAMLView presses a button of the YAML view, which holds a Network in dev with some more of its spec.
func inYAMLView(browser *Browser, op, more string) Page {
	values := browser.Open("/new/Network").Values()
	return browser.Post("/new/Network", url.Values{"csrf": values["csrf"], "op": {op}, "target": {"dev"}, "manifest": {
		"apiVersion: modules.claimdesk.io/v1\nkind: Network\nmetadata: {name: new}\nspec:\n  cidr: 10.0.0.0/16\n  " + more + "\n",
	}})
}

func TestNoDoorSetsWhatThePlatformFixes(t *testing.T) {
	p := startWithModules(t, nil)
	land(p, "dev-a", CreateModule("dev", "Network", "old", aRange))
	head := p.Repo.Head("main")
	for field, says := range map[string]string{
		`"region": "us-east-1"`: "set by the platform", `"force": true`: "set by the platform", `"approvePlan": "auto"`: "set by the platform",
		`"path": "../other"`: "set by the platform", `"sourceRef": {"name": "mine"}`: "set by the platform", `"serviceAccountName": "root"`: "set by the platform",
		`"runnerPodTemplate": {}`: "not an input", `"lifecycle": {"force": true}`: "force", `"lifecycle": {"approvePlan": "auto"}`: "approvePlan",
	} {
		for _, user := range []string{"dev-a", "admin"} {
			p.As(user).Post("requests", "%s", CreateModule("dev", "Network", "new", With(aRange, field))).Want(http.StatusUnprocessableEntity, says)
			p.As(user).Post("requests", "%s", PatchModule("dev", "Network", "old", "{"+field+"}")).Want(http.StatusUnprocessableEntity, says)
		}
		inYAMLView(p.SignIn("dev-a"), "review", field).Want(http.StatusUnprocessableEntity, says)
	}
	dev := p.As("dev-a")
	for kind, spec := range map[string]string{
		"Site": `{"domain": "a", "preview": false}`, "Cache": `{"nodes": 1, "enableAutoApproval": true}`, "Queue": `{"topic": "a", "providerRef": {"name": "root"}}`,
	} {
		dev.Post("requests", "%s", CreateModule("prod", kind, "new", spec)).Want(http.StatusUnprocessableEntity, "set by the platform")
	}
	dev.Post("requests", "%s", CreateModule("prod", "Site", "new", `{"domain": "a", "aws:region": "us-east-1"}`)).Want(http.StatusUnprocessableEntity, "set by the platform")
	p.As("admin").Post("requests", "%s", With(CreateModule("prod", "Cache", "new", `{"nodes": 1}`), `"annotations": {"terraform.appvia.io/apply": "true"}`)).
		Want(http.StatusUnprocessableEntity, "is reserved")

	browser := p.SignIn("dev-a")
	form := browser.Open("/new/Network")
	values := form.Values()
	for name := range values {
		if strings.Contains(name, "region") || strings.Contains(name, "state") {
			t.Errorf("the form has the control %s", name)
		}
	}
	for name, value := range map[string]string{"op": "review", "name": "new", "target": "dev", "spec/cidr:text": "10.0.0.0/16", "spec/region:text": "us-east-1", "spec/force:text": "true"} {
		values.Set(name, value)
	}
	if page := browser.Post(form.Path, values); page.Status == http.StatusOK && (strings.Contains(page.Body, "us-east-1") || strings.Contains(page.Body, "force")) {
		t.Error("a control that the form does not have was taken")
	}
	if p.Repo.Head("main") != head {
		t.Error("something was committed")
	}
}

func TestOnlyAdminsReachAnotherStateOrNamespace(t *testing.T) {
	p := startWithModules(t, nil)
	for _, options := range []string{`{"state": {"secretSuffix": "theirs"}}`, `{"state": {"workspace": "theirs"}}`, `{"dependsOn": [{"name": "a", "namespace": "other"}]}`} {
		change := CreateModule("dev", "Network", "new", With(aRange, `"lifecycle": `+options))
		p.As("dev-a").Post("validate", "%s", change).Want(http.StatusOK, `"valid":false`, "Only admins")
		p.As("admin").Post("validate", "%s", change).Want(http.StatusOK, `"valid":true`)
	}
}

func TestOnlyListedModulesCanBeRequested(t *testing.T) {
	crd, err := os.ReadFile(shareddata.Path(t, "crds/tofu-controller/definitions/infra.contrib.fluxcd.io_terraforms.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	p := startWithModules(t, map[string]string{
		"apis/terraform.yaml": string(crd), "claimdesk.yaml": strings.Replace(ModulesConfig, "owners: [team-b]", "owners: [team-b], kinds: [Terraform]", 1),
	})
	dev := p.As("dev-b")
	dev.Post("requests", "%s", CreateModule("other", "Site", "new", `{"domain": "a"}`)).Want(http.StatusForbidden, "does not take")
	dev.Post("requests", "%s", CreateModule("other", "Dns", "new", `{}`)).Want(http.StatusUnprocessableEntity, "Dns")
	dev.Post("requests", `{"action": "create", "target": "other", "apiVersion": "infra.contrib.fluxcd.io/v1alpha2", "kind": "Terraform", "name": "new",
		"spec": {"interval": "1m", "force": true, "sourceRef": {"kind": "GitRepository", "name": "mine"}}}`).Want(http.StatusForbidden, "does not take")
}

func TestASensitiveInputTakesOnlyAReference(t *testing.T) {
	// Neither the input's name nor this value means anything to the secret scan.
	const planted = "plain-words"
	p := startWithModules(t, nil)
	dev, browser := p.As("dev-a"), p.SignIn("dev-a")
	land(p, "dev-a", CreateModule("dev", "Network", "old", With(aRange, aReference)))
	shown := map[string]string{}
	for _, format := range []string{`%q`, `[%q]`, `{"value": %q}`, `{"secretKeyRef": %q}`, `{"secretKeyRef": {"name": "a", "key": "b", "value": %q}}`} {
		field := `"licence": ` + fmt.Sprintf(format, planted)
		for _, change := range []string{
			CreateModule("dev", "Network", "new", With(aRange, field)), PatchModule("dev", "Network", "old", "{"+field+"}"),
			CreateModule("dev", "Site", "new", `{"domain": "a", `+field+"}"), CreateModule("dev", "Cache", "new", `{"nodes": 1, `+field+"}"),
		} {
			shown["the API, for "+change] = dev.Post("requests", "%s", change).Want(http.StatusUnprocessableEntity, "is sensitive").Body + dev.Post("preview", "%s", change).Body
		}
		for _, op := range []string{"check", "form", "download", "review"} {
			page := inYAMLView(browser, op, field)
			shown[op+" of "+field], shown["the draft after "+op+" of "+field] = page.Body, browser.Open("/new/Network").Body
			if op == "review" {
				page.Want(http.StatusUnprocessableEntity, "is sensitive")
			}
		}
	}
	inYAMLView(browser, "check", "licence: "+planted+"\n  zones: [")
	shown["the draft of unfinished YAML"] = browser.Open("/new/Network").Body
	shown["the log"] = p.Log()
	stored, _ := filepath.Glob(filepath.Join(p.Settings.DataDir, server.DatabaseFile+"*"))
	for _, name := range stored {
		data, _ := os.ReadFile(name)
		shown["the database"] += string(data)
	}
	if !strings.Contains(shown["the database"], "10.0.0.0/16") {
		t.Error("the database was not read")
	}
	for where, text := range shown {
		if strings.Contains(text, planted) {
			t.Errorf("the value is in %s", where)
		}
	}

	p.SignIn("dev-a2").Open("/new/Network").Press("review", "name", "new", "target", "dev", "spec/cidr:text", "10.0.0.0/16",
		"spec/licence/secretKeyRef/name:text", "keys", "spec/licence/secretKeyRef/key:text", "main").Want(http.StatusOK, "varsFrom", "main:licence")
}
