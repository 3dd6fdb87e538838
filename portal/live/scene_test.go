package live_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/claimdesk/claimdesk/gitops/cluster/clustertest"
	"github.com/claimdesk/claimdesk/gitops/gittest"
	"github.com/claimdesk/claimdesk/portal/live"
	"github.com/claimdesk/claimdesk/portal/portaltest"
	"github.com/claimdesk/claimdesk/portal/server"
)

const (
	// asInGit is the spec of portaltest's Widgets, with the defaults that a cluster adds.
	asInGit = "size: small, replicas: 1, public: true"
	isReady = `conditions: [{type: Ready, status: "True", observedGeneration: 1}]`
	// password looks like a secret to the scan.
	password = "Xk29fjq0Zp1Lm"
)

// scene is a portal on portaltest's repository. Each of its roots is a cluster that has applied the head.
type scene struct {
	*testing.T
	portal   *portaltest.Portal
	clusters map[string]played
	main     played
}

// played is a cluster whose controllers the test plays.
type played struct{ *clustertest.Server }

func start(t *testing.T, changed map[string]string, forbidden ...string) scene {
	t.Parallel()
	files := portaltest.Files()
	files["claimdesk.yaml"] = strings.Replace(portaltest.Config, "review: none", "review: none, deletes: none", 1)
	maps.Copy(files, changed)
	repo := gittest.New(t, files)
	s := scene{T: t, clusters: map[string]played{}}
	var flags []string
	for path := range files {
		if root, found := strings.CutSuffix(path, "/apps.yaml"); found {
			c := played{clustertest.New(t)}
			c.Serve("test.example.org/v1", "Widget")
			c.Forbid(forbidden...)
			c.applied(repo.Head(gittest.Branch), "", "")
			s.clusters[root], flags = c, append(flags, root+"="+c.Kubeconfig)
		}
	}
	s.main, s.portal = s.clusters["clusters/main"], portaltest.Start(t, repo, func(settings *server.Settings) { settings.Clusters = flags })
	return s
}

func (s scene) head() string { return s.portal.Repo.Head(gittest.Branch) }

// applied sets the commit of the Kustomization apps, and more of its spec and status.
func (c played) applied(commit, spec, status string) {
	c.Put(`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps, namespace: flux-system},
  spec: {%s}, status: {lastAppliedRevision: "main@sha1:%s", %s}}`, spec, commit, status)
}

func notReady(reason, message string) string {
	return `conditions: [{type: Ready, status: "False", reason: ` + reason + `, message: "` + message + `"}]`
}

const widget = `{apiVersion: test.example.org/v1, kind: Widget, metadata: {name: %s, namespace: dev, uid: %[1]s, generation: %d}, spec: {%s}, status: {%s}}`

// widget stores one in the target dev.
func (c played) widget(name string, generation int, spec, status string) {
	c.Put(widget, name, generation, spec, status)
}

// answers waits until an answer of the API holds each text.
func (s scene) answers(user, path string, texts ...string) string {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		body := s.portal.As(user).Get(path).Want(http.StatusOK).Body
		if !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(body, text) }) {
			return body
		}
		if time.Now().After(deadline) {
			s.Fatalf("%s lacks one of %q: %s", path, texts, body)
		}
	}
}

// status waits as answers does for a Widget of the target dev, and returns what dev-a is told of the first cluster.
func (s scene) status(name string, texts ...string) live.Status {
	s.Helper()
	var resource struct{ Status []live.Status }
	if err := json.Unmarshal([]byte(s.answers("dev-a", "resources/dev/Widget/"+name, texts...)), &resource); err != nil {
		s.Fatal(err)
	}
	return resource.Status[0]
}
