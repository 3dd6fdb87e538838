//go:build e2e

// Package cluster_test follows requests on a real API server with Flux's CRDs. The controllers are played.
package cluster_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/getkin/kin-openapi/openapi3"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/claimdesk/claimdesk/e2e/components"
	"github.com/claimdesk/claimdesk/gitops/gittest"
	"github.com/claimdesk/claimdesk/portal/doctor"
	"github.com/claimdesk/claimdesk/portal/portaltest"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/portal/server"
	"github.com/claimdesk/claimdesk/schemas/schematest"
)

// scene is a portal that reads a cluster under the ClusterRole that doctor printed, and dev-a's browser.
type scene struct {
	*testing.T
	kubernetes *kubernetes
	cluster    controllers
	portal     *portaltest.Portal
	dev        portaltest.Client
	tab        context.Context
	// announced holds the types of the events that the webhook got, by request.
	announced *sync.Map
}

func testdata(t *testing.T, name string) string {
	data, err := os.ReadFile("testdata/" + name)
	must(t, err)
	return string(data)
}

// newScene starts from some of portaltest's files. The cluster also gets the CRDs in some folders.
func newScene(t *testing.T, files map[string]string, crds ...string) scene {
	files["apis/database.yaml"], files["clusters/main/apps.yaml"] = testdata(t, "database.yaml"), testdata(t, "flux.yaml")
	files["apps/kustomization.yaml"] = "resources: [dev, other]\n"
	files["claimdesk.yaml"] = strings.Replace(files["claimdesk.yaml"], "review: none, metadata", "review: none, deletes: none, metadata", 1)
	repo := gittest.New(t, files)
	database := objects(t, files["apis/database.yaml"])[0]
	s := scene{T: t, announced: &sync.Map{}, kubernetes: startKubernetes(t, crds, objects(t, schematest.WidgetXRD)[0], database)}
	config := rest.CopyConfig(s.kubernetes.Config)
	config.QPS, config.WarningHandlerWithContext = -1, rest.NoWarnings{}
	admin, err := client.New(config, client.Options{})
	must(t, err)
	s.cluster = controllers{t, admin}
	for _, namespace := range []string{"flux-system", "dev", "prod", "other"} {
		s.cluster.apply("{apiVersion: v1, kind: Namespace, metadata: {name: " + namespace + "}}")
	}
	s.cluster.apply(files["clusters/main/apps.yaml"])
	clusters := []string{"clusters/main=" + s.kubernetes.kubeconfig}
	s.grant(server.Settings{RepoURL: repo.Dir, Branch: gittest.Branch, DataDir: t.TempDir(), Clusters: clusters})
	webhook := httptest.NewServer(http.HandlerFunc(s.receive))
	t.Cleanup(webhook.Close)
	s.portal = portaltest.Start(t, repo, func(settings *server.Settings) {
		settings.Clusters, settings.WebhookURL, settings.WebhookSecret = clusters, webhook.URL, "secret"
	})
	s.tab = components.StartChromium(t)
	address, err := url.Parse(s.portal.URL)
	must(t, err)
	for _, cookie := range s.portal.SignIn("dev-a").Client.Jar.Cookies(address) {
		_, err := chromedp.Call(s.tab, network.SetCookie, network.SetCookieParams{Name: cookie.Name, Value: cookie.Value, URL: s.portal.URL})
		must(t, err)
	}
	return s.in(t)
}

// in returns the scene for a subtest.
func (s scene) in(t *testing.T) scene {
	s.T, s.cluster.t, s.dev = t, t, s.portal.As("dev-a")
	s.dev.TB = t
	return s
}

// grant gives Claimdesk's account the role that doctor prints, and sees doctor's verdict change.
func (s scene) grant(settings server.Settings) {
	examine := func() (doctor.Finding, string) {
		report, err := server.Doctor(s.Context(), settings)
		must(s, err)
		return report.Findings[slices.IndexFunc(report.Findings, func(f doctor.Finding) bool { return f.Check == "cluster" })], report.Role
	}
	before, role := examine()
	if before.Outcome != doctor.Failed || !strings.Contains(before.Message, "Widget") {
		s.Fatalf("without rights, doctor said %+v", before)
	}
	s.Logf("doctor printed:\n%s", role)
	s.cluster.apply(role)
	s.cluster.apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: claimdesk},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: claimdesk}, subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: ` + account + `}]}`)
	components.Eventually(s, func() error {
		if after, _ := examine(); after.Outcome != doctor.Passed {
			return fmt.Errorf("under its own role, doctor said %+v", after)
		}
		return nil
	})
}

func (s scene) receive(_ http.ResponseWriter, r *http.Request) {
	var message struct{ Event request.Event }
	if body, err := io.ReadAll(r.Body); err == nil && json.Unmarshal(body, &message) == nil {
		s.announced.Store(message.Event.RequestID+" "+string(message.Event.Type), true)
	}
}

func (s scene) head() string { return s.portal.Repo.Git("rev-parse", gittest.Branch) }

// merge submits a change, has it approved if it needs that, and opens its page.
func (s scene) merge(change string) portaltest.Answer {
	s.Helper()
	made := s.dev.Submit(change)
	if len(made.Reviews) > 0 {
		s.portal.As("lead").Approve(made.ID)
	}
	s.open("/requests/" + made.ID)
	return s.dev.Await(made.ID, request.Merged)
}

// deliver is Flux applying a file of the branch's head through the Kustomization apps.
func (s scene) deliver(path string) {
	s.Helper()
	s.cluster.fetch(s.head())
	s.cluster.apply(s.portal.File(path))
	s.cluster.applied("apps", "main@sha1:"+s.head())
}

// open loads a page and marks it, so that shows can tell that it was not loaded again.
func (s scene) open(path string) {
	s.Helper()
	must(s, chromedp.Do(s.tab, chromedp.Navigate(s.portal.URL+path)))
	_, err := chromedp.Run(s.tab, chromedp.Evaluate[bool](`window.loadedOnce = true`))
	must(s, err)
}

// shows waits until the first element that a selector finds holds each text. With no text, it waits until there is none.
func (s scene) shows(selector string, texts ...string) {
	s.Helper()
	components.Eventually(s, func() error {
		shown, err := chromedp.Run(s.tab, chromedp.Evaluate[string](fmt.Sprintf(`window.loadedOnce ? document.querySelector(%q)?.textContent ?? "" : "(reloaded)"`, selector)))
		if err == nil && (len(texts) == 0 && shown != "" || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(shown, text) })) {
			return fmt.Errorf("%s shows %q, not %q", selector, shown, texts)
		}
		return err
	})
}

func (s scene) inspect(what string) {
	s.Helper()
	components.Tab{TB: s.T, Browser: s.tab}.Inspect(what)
}

// answers waits until an answer of the API holds each text, and checks it against the schema that openapi.json gives it.
func (s scene) answers(user, path, schema string, texts ...string) string {
	s.Helper()
	var body string
	components.Eventually(s, func() error {
		if body = s.portal.As(user).Get(path).Body; slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(body, text) }) {
			return fmt.Errorf("%s lacks one of %q: %.3000s", path, texts, body)
		}
		return nil
	})
	if schema != "" {
		document, err := openapi3.NewLoader().LoadFromData([]byte(s.dev.Get("openapi.json").Body))
		must(s, err)
		var value any
		must(s, json.Unmarshal([]byte(body), &value))
		must(s, document.Components.Schemas[schema].Value.VisitJSON(value))
	}
	return body
}

// timeline checks the types of a request's events from its merge on, and that the webhook got each.
func (s scene) timeline(id, want string) {
	s.Helper()
	var types []string
	for _, event := range s.dev.Get("requests/" + id).Events {
		types = append(types, string(event.Type))
		portaltest.Eventually(s, "the webhook has "+string(event.Type), func() bool {
			_, got := s.announced.Load(id + " " + string(event.Type))
			return got
		})
	}
	if _, got, _ := strings.Cut(strings.Join(types, " "), "merged "); got != want {
		s.Errorf("after the merge came %q, want %q", got, want)
	}
}
