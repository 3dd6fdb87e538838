package live_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/gitops/gittest"
	"github.com/claimdesk/claimdesk/portal/live"
	"github.com/claimdesk/claimdesk/portal/portaltest"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/schemas/schematest"
)

func TestWithoutAClusterARequestEndsAtMerged(t *testing.T) {
	dev := portaltest.Start(t, gittest.New(t, portaltest.Files())).As("dev-a")
	merged := dev.Await(dev.Submit(portaltest.Create("dev", "web", `{"size": "small"}`)).ID, request.Merged)
	if body := merged.Body + dev.Get("resources/dev/Widget/one").Body; strings.Contains(body, `"rollout"`) || strings.Contains(body, `"health"`) {
		t.Errorf("it speaks of a cluster: %s", body)
	}
	dev.Get("resources?health=ready").Want(http.StatusBadRequest, "No cluster is connected")
}

func TestWhatCountsAsDrift(t *testing.T) {
	tests := map[string]struct {
		git, live string
		want      []live.Difference
	}{
		"defaults":  {git: "scaling: {}", live: "scaling: {min: 1, max: 10}"},
		"wiring":    {live: "crossplane: {compositionRef: {name: chosen}}"},
		"dropped":   {git: "owner: null"},
		"number":    {git: "ratio: 0.0", live: "ratio: 0"},
		"variable":  {git: `note: "${from_a_secret}"`, live: "note: its value"},
		"changed":   {git: "note: a", live: "note: b", want: []live.Difference{{Path: "spec.note", Git: "a", Live: "b"}}},
		"added":     {live: "note: b", want: []live.Difference{{Path: "spec.note", Live: "b"}}},
		"removed":   {git: "note: a", want: []live.Difference{{Path: "spec.note", Git: "a"}}},
		"lengthier": {git: "args: [a]", live: "args: [a, b]", want: []live.Difference{{Path: "spec.args[1]", Live: "b"}}},
	}
	var file strings.Builder
	for name, test := range tests {
		fmt.Fprintf(&file, "---\n{apiVersion: test.example.org/v1, kind: Widget, metadata: {name: %s, namespace: dev}, spec: {size: small, replicas: 1, %s}}\n", name, test.git)
	}
	s := start(t, map[string]string{
		"apps/dev/one.yaml":       file.String(),
		"clusters/main/apps.yaml": strings.Replace(portaltest.Files()["clusters/main/apps.yaml"], "prune: true", "prune: true, postBuild: {substituteFrom: [{kind: Secret, name: values}]}", 1),
	})
	for name, test := range tests {
		s.main.widget(name, 1, asInGit+", "+test.live, isReady)
		got := s.status(name, `"tree"`, s.head())
		if diff := cmp.Diff(test.want, got.Differences); diff != "" || got.Drifted != (test.want != nil) {
			t.Errorf("%s: drifted is %t: %s", name, got.Drifted, diff)
		}
	}
	s.answers("dev-a", "resources?health=drifted", `"total":4`)
}

func TestACommitOnItsWayIsNotDrift(t *testing.T) {
	s := start(t, nil)
	before := s.head()
	s.main.widget("one", 1, asInGit, isReady)
	s.portal.Push(map[string]string{"apps/dev/one.yaml": strings.Replace(portaltest.Files()["apps/dev/one.yaml"], "small", "large", 1)})
	for _, test := range []struct {
		commit, spec, status, state string
		drifted                     bool
	}{
		{before, "", "", "running", false},
		{before, "", notReady("DependencyNotReady", "soon"), "waiting", false},
		{before, "suspend: true", "", "suspended", true},
		{s.head(), "", "", "running", true},
	} {
		s.main.applied(test.commit, test.spec, test.status)
		got := s.status("one", `"tree"`, `"state":"`+test.state, `"commits":["`+test.commit)
		if got.Drifted != test.drifted || (got.Health == "progressing") == test.drifted {
			t.Errorf("with Flux %s: it is %s, and drifted is %t", test.state, got.Health, got.Drifted)
		}
	}
}

func TestUsersLearnNothingOfOtherTargets(t *testing.T) {
	s := start(t, nil)
	s.main.widget("one", 1, asInGit, notReady("Unavailable", "down"))
	s.answers("dev-a", "resources?health=failing", `"total":1`)
	s.answers("dev-b", "resources?health=failing", `"total":0`)
	s.portal.As("dev-b").Get("resources/dev/Widget/one").Want(http.StatusNotFound)
	s.portal.As("dev-a").Get("problems").Want(http.StatusForbidden)
	for message, shown := range map[string]bool{
		"Widget/dev/one dry-run failed":                             true,
		"Widget/other/one dry-run failed":                           false,
		"Widget/dev/one and Widget/other/one are invalid.":          false,
		"ConfigMap/other/settings is invalid":                       false,
		"accumulating /tmp/kustomization-1/apps/other/one.yaml: no": false,
		"accumulating /tmp/kustomization-1/apps/dev/one.yaml: no":   true,
	} {
		s.main.applied(s.head(), "", notReady("BuildFailed", message))
		s.answers("admin", "resources/dev/Widget/one", message)
		if got := s.status("one").Flux.Message; (got == message) != shown || !shown && !strings.Contains(got, "another target") {
			t.Errorf("of %q, dev-a was told %q", message, got)
		}
	}
}

func TestOnlyDeclaredOutputsAndNoSecretsAreShown(t *testing.T) {
	const address = "postgres://app:" + password + "@db.example.org/app"
	s := start(t, map[string]string{"apis/widget.yaml": schematest.WidgetXRD + `            status:
              type: object
              properties:
                endpoint: {type: string, description: Where clients connect.}
                url: {type: string}
`})
	s.main.applied(s.head(), "", notReady("BuildFailed", "cannot use "+address))
	s.main.widget("one", 1, asInGit+`, note: "`+address+`"`, `endpoint: db.example.org, undeclared: x, url: "`+address+`", `+notReady("Unavailable", "cannot reach "+address))
	s.main.Put(`{apiVersion: v1, kind: Event, metadata: {name: one}, involvedObject: {uid: one}, message: "tried %s", lastTimestamp: "2100-01-01T00:00:00Z"}`, address)
	want := []live.Output{{Name: "endpoint", Description: "Where clients connect.", Value: "db.example.org"}, {Name: "url", Value: "(withheld: it may hold a secret)"}}
	if diff := cmp.Diff(want, s.status("one", `"events"`, `"state":"failed"`, "spec.note").Outputs); diff != "" {
		t.Error(diff)
	}
	page := s.portal.SignIn("admin").Open("/resources/dev/Widget/one").Want(http.StatusOK, "db.example.org", "withheld")
	if all := page.Body + s.answers("admin", "resources/dev/Widget/one") + s.answers("admin", "problems", "failed"); strings.Contains(all, password) {
		t.Errorf("the password is shown: %s", all)
	}
}

func TestAdminsAreToldWhereTheClusterDisagrees(t *testing.T) {
	const configuration = `{apiVersion: pkg.crossplane.io/v1, kind: Configuration, metadata: {name: platform}, spec: {package: "registry.example.org/platform:v2"}%s}`
	s := start(t, map[string]string{"clusters/main/package.yaml": fmt.Sprintf(configuration, "")})
	s.answers("admin", "problems", "does not serve the kind Configuration")
	s.main.Put(configuration, `, status: {currentIdentifier: "registry.example.org/platform:v1"}`)
	s.main.Put("%s", strings.Replace(schematest.WidgetXRD, "[small, large]", "[small]", 1))
	s.answers("admin", "problems", "pins the package registry.example.org/platform:v2", "platform:v1", "XRD widgets.test.example.org defines")
	s.main.Put(configuration, `, status: {currentIdentifier: "registry.example.org/platform:v2"}`)
	s.main.Put("%s", schematest.WidgetXRD)
	s.answers("admin", "problems", `"items":[]`)
}
