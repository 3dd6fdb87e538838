//go:build e2e

package cluster_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/claimdesk/claimdesk/portal/portaltest"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/portal/server"
	"github.com/claimdesk/claimdesk/schemas/schematest"
)

const (
	small       = `{"size": "small"}`
	explanation = "#request [data-explanation]"
	state       = "#request [data-state]"
)

// The steps share one cluster, and each starts from what the last left.
func TestFollowingRequestsOnACluster(t *testing.T) {
	s := newScene(t, portaltest.Files())
	for _, step := range []struct {
		name string
		run  func(scene)
	}{
		{"through every hold-up in Flux to ready", throughFlux},
		{"an edit waits for its own generation", editOfReadyResource},
		{"a claim from a generated artifact, stuck deep in its tree", claimFromArtifact},
		{"drift", drift},
		{"a delete is done when the object is gone", deletion},
		{"a replaced change is let go", superseded},
		{"the API server stops and starts", restart},
		{"a thousand resources cost no call", thousandResources},
		{"the audit log shows only reads", onlyReads},
	} {
		if !t.Run(step.name, func(t *testing.T) { step.run(s.in(t)) }) {
			return
		}
	}
}

func throughFlux(s scene) {
	// A second replica watches too, and must not double any event.
	portaltest.Start(s, s.portal.Repo, func(settings *server.Settings) {
		*settings = s.portal.Settings
		settings.Database, settings.DataDir = settings.DataDir+"/"+server.DatabaseFile, s.TempDir()
	})
	apps, before := kustomization("apps"), s.head()
	s.cluster.fetch(before)
	s.cluster.applied("apps", "main@sha1:"+before)
	made := s.merge(portaltest.Create("dev", "web", small))
	s.shows(explanation, "Waiting for Flux's Kustomization flux-system/apps")

	s.cluster.report(gitRepository(), "Ready False GitOperationFailed authentication required")
	s.shows(explanation, "GitRepository flux-system/flux-system failed: authentication required")
	s.cluster.patch(apps, "spec: {suspend: true}")
	s.shows(explanation, "Kustomization flux-system/apps is suspended", "resumes it")
	s.cluster.fetch(made.Commit)
	s.cluster.report(apps, "Ready False DependencyNotReady dependency 'flux-system/apis' is not ready")
	s.cluster.patch(apps, "spec: {suspend: false}")
	s.shows(explanation, "waits for a dependency: dependency 'flux-system/apis' is not ready")
	s.cluster.report(apps, `Ready False ReconciliationFailed Widget/dev/web dry-run failed: no matches for kind "Widget" in version "test.example.org/v1"`)
	s.shows(explanation, `no matches for kind "Widget"`, "must install its XRD")
	s.cluster.report(apps, "Ready False ReconciliationFailed Widget/web namespace not specified: <b>the server</b> could not find the requested resource")
	s.shows(explanation, "namespace not specified: <b>the server</b>", "targetNamespace")
	s.cluster.report(apps, "Ready False ReconciliationFailed Widget/other/one dry-run failed: team-b's business")
	s.shows(explanation, "it is about another target")
	s.answers("admin", "problems", "", "team-b's business")
	if body := s.answers("dev-a", "resources/dev/Widget/web", "ResourceDetail", `"health":"missing"`, "withheld") + s.answers("dev-a", "requests/"+made.ID, "Request", `"stuck":true`); strings.Contains(body, "business") {
		s.Errorf("dev-a was told of team-b's resource: %s", body)
	}
	s.shows(state, "Merged")

	// What Flux applies is a later commit, which contains the request's.
	s.portal.Push(map[string]string{"README.md": "Later\n"})
	s.deliver("apps/dev/widget-web.yaml")
	s.shows(state, "Applied")
	web := widget("dev", "web")
	s.cluster.report(web, "Ready False Creating Unready resources: bucket")
	s.shows(explanation, "Unready resources: bucket")
	s.cluster.warn(web, "ComposeResources", "cannot compose resources: Timeout: failed waiting for *unstructured.Unstructured Informer to sync")
	s.shows(explanation, "Informer to sync", "aggregate-to-crossplane")
	s.inspect("a stuck request")
	s.cluster.ready(web)
	s.shows(state, "Ready")
	s.shows(explanation)
	s.timeline(made.ID, "stuck stuck stuck stuck stuck applied stuck ready")
}

func editOfReadyResource(s scene) {
	made := s.merge(portaltest.Patch("dev", "web", `{"size": "large"}`))
	s.cluster.fetch(made.Commit)
	s.cluster.applied("apps", "main@sha1:"+made.Commit)
	s.shows(explanation, "does not have the requested spec.size yet")
	s.deliver("apps/dev/widget-web.yaml")
	s.shows(explanation, "has not yet reported on the latest change")
	s.shows(state, "Applied")
	s.cluster.ready(widget("dev", "web"))
	s.shows(state, "Ready")
	s.timeline(made.ID, "applied ready")
}

func claimFromArtifact(s scene) {
	earlier := s.cluster.generate(s.head())
	s.cluster.applied("prod", earlier)
	made := s.merge(`{"action": "create", "target": "prod", "apiVersion": "test.example.org/v1", "kind": "Database", "name": "orders", "spec": {"size": "small"}}`)
	// The source has the commit, and the Kustomization the latest artifact, but that is not made of the commit yet.
	s.cluster.fetch(made.Commit)
	s.cluster.report(generator(), "Ready False BuildFailed prod build failed")
	s.shows(explanation, "ArtifactGenerator flux-system/split failed: prod build failed")
	s.shows(state, "Merged")
	s.cluster.report(generator(), "Ready True Succeeded")
	revision := s.cluster.generate(made.Commit)
	claim := s.cluster.apply(s.portal.File("apps/prod/database-orders.yaml"))
	// With wait: true, Flux records no revision as applied while a resource is not ready.
	s.cluster.status(kustomization("prod"), "lastAttemptedRevision: %q", revision)
	s.cluster.report(kustomization("prod"), "Ready False HealthCheckFailed timeout waiting for: [Database/prod/orders status: 'InProgress']")
	s.shows(state, "Applied")

	s.open("/resources/prod/Database/orders")
	composite := s.cluster.apply(`{apiVersion: test.example.org/v1, kind: XDatabase, metadata: {name: orders-x7}, spec: {size: small,
  claimRef: {apiVersion: test.example.org/v1, kind: Database, namespace: prod, name: orders},
  resourceRefs: [{apiVersion: cloud.example.org/v1, kind: Gateway, name: orders-x7}, {apiVersion: v1, kind: Secret, name: orders-x7},
    {apiVersion: cloud.example.org/v1, kind: Instance, name: orders-x7}, {apiVersion: cloud.example.org/v1, kind: Instance, name: foreign}]}}`)
	const composed = `{apiVersion: cloud.example.org/v1, kind: %s, metadata: {name: %s, labels: {crossplane.io/composite: x},
  ownerReferences: [{apiVersion: test.example.org/v1, kind: XDatabase, name: orders-x7, uid: %q}]}}`
	instance := s.cluster.apply(fmt.Sprintf(composed, "Instance", "orders-x7", composite.GetUID()))
	s.cluster.ready(s.cluster.apply(fmt.Sprintf(composed, "Gateway", "orders-x7", composite.GetUID())))
	s.cluster.report(s.cluster.apply(fmt.Sprintf(composed, "Instance", "foreign", "another")), "Synced False ReconcileError team-b's business")
	s.cluster.patch(claim, "{metadata: {finalizers: [finalizer.apiextensions.crossplane.io]}, spec: {resourceRef: {apiVersion: test.example.org/v1, kind: XDatabase, name: orders-x7}}}")
	s.cluster.report(claim, "Synced True ReconcileSuccess", "Ready False Waiting Claim is waiting for composite resource to become Ready")
	s.cluster.report(composite, "Synced True ReconcileSuccess", "Ready False Creating Unready resources: instance")
	s.cluster.report(instance, "Synced False ReconcileError create failed: the quota of instances is used up", "Ready False Creating")
	s.cluster.warn(instance, "CannotCreateExternalResource", "quota exceeded in eu-west-3")
	s.shows("#status", "Instance orders-x7: create failed: the quota", "Secrets are never read", "It belongs to another resource", "quota exceeded in eu-west-3", "Available")
	s.shows(".tree ul ul li", "Instance orders-x7", "Failing")
	s.inspect("a failing resource")
	s.answers("dev-a", "requests/"+made.ID, "Request", `"stuck":true`, "Instance orders-x7: create failed")
	if body := s.answers("dev-a", "resources/prod/Database/orders", "ResourceDetail", `"health":"failing"`); strings.Contains(body, "business") {
		s.Errorf("the tree shows what another composite owns: %s", body)
	}
	s.portal.As("dev-b").Get("resources/prod/Database/orders").Want(http.StatusNotFound)
	s.answers("dev-a", "resources?health=failing", "", `"total":1`, "orders")
	s.answers("dev-b", "resources?health=failing", "", `"total":0`)

	s.cluster.ready(instance)
	s.cluster.ready(composite)
	s.cluster.status(claim, `endpoint: "orders.db.example.org:5432", url: "postgres://app:Xk29fjq0Zp1Lm@orders.db.example.org/app"`)
	s.cluster.ready(claim)
	s.shows(".outputs", "Where clients connect.", "orders.db.example.org:5432", "withheld: it may hold a secret")
	s.inspect("a resource with outputs")
	s.shows("#status [data-health]", "Ready")
	s.dev.Await(made.ID, request.Ready)
	s.timeline(made.ID, "stuck applied stuck ready")
}

func drift(s scene) {
	s.deliver("apps/dev/widget-web.yaml")
	s.open("/resources?health=drifted")
	s.shows("#total", "0 resources")
	s.cluster.patch(widget("dev", "web"), "spec: {size: small, note: by hand, crossplane: {compositionRef: {name: chosen}}}")
	s.cluster.ready(widget("dev", "web"))
	s.shows("#inventory tbody", "web", "Ready", "Drifted")
	s.inspect("the resources with their health")
	s.answers("dev-a", "resources/dev/Widget/web", "ResourceDetail", `"differences":[{"path":"spec.note","git":"","live":"by hand"},{"path":"spec.size","git":"large","live":"small"}]`)

	// This one is as in Git, apart from the defaults that the cluster gives it.
	s.cluster.apply(strings.Split(testdata(s.T, "database.yaml"), "---")[0])
	configuration := named("pkg.crossplane.io/v1", "Configuration", "", "platform")
	s.cluster.status(configuration, `currentIdentifier: "registry.example.org/platform:v1"`)
	s.cluster.apply(strings.Replace(schematest.WidgetXRD, "[small, large]", "[small]", 1))
	s.answers("admin", "problems", "", "pins the package registry.example.org/platform:v2, but the cluster runs", "platform:v1", "XRD widgets.test.example.org defines")
	s.cluster.status(configuration, `currentIdentifier: "registry.example.org/platform:v2"`)
	s.cluster.apply(schematest.WidgetXRD)
	s.answers("admin", "problems", "", `"items":[]`)
}

func deletion(s scene) {
	web := widget("dev", "web")
	s.cluster.patch(web, "metadata: {finalizers: [composite.apiextensions.crossplane.io]}")
	made := s.merge(portaltest.Delete("dev", "web"))
	must(s, s.cluster.client.Delete(s.Context(), web))
	s.deliver("apps/dev/one.yaml")
	s.shows(explanation, "It is being deleted")
	s.cluster.patch(web, "metadata: {finalizers: null}")
	s.shows(explanation, "gone from the cluster")
	s.timeline(made.ID, "applied ready")
}

func superseded(s scene) {
	first := s.merge(portaltest.Patch("dev", "one", `{"replicas": 7}`))
	kept := s.merge(portaltest.Patch("dev", "one", `{"note": "stays"}`))
	last := s.merge(portaltest.Patch("dev", "one", `{"replicas": 3}`))
	s.answers("dev-a", "requests/"+first.ID, "Request", `"following":false`, "A later commit replaced this change")
	s.deliver("apps/dev/one.yaml")
	s.cluster.ready(widget("dev", "one"))
	s.dev.Await(kept.ID, request.Ready)
	s.dev.Await(last.ID, request.Ready)
	s.timeline(first.ID, "unfollowed")
}

func restart(s scene) {
	waiting := s.merge(portaltest.Create("dev", "before", small))
	s.deliver("apps/dev/widget-before.yaml")
	s.shows(state, "Applied")
	must(s, s.kubernetes.ControlPlane.APIServer.Stop())
	s.shows("[data-outage]", "cannot be reached", "as it was at")
	s.inspect("a request during an outage")
	meanwhile := s.merge(portaltest.Create("dev", "meanwhile", small))
	s.answers("dev-a", "requests/"+meanwhile.ID, "Request", `"lastSeen"`)
	s.answers("dev-a", "resources/dev/Widget/one", "ResourceDetail", `"health":"ready"`, `"lastSeen"`)
	admin := s.portal.SignIn("admin")
	for _, path := range []string{"/", "/resources", "/resources?health=ready", "/resources/prod/Database/orders", "/requests/" + waiting.ID} {
		admin.Open(path).Want(http.StatusOK, "as it was at")
	}
	s.answers("admin", "problems", "", "The cluster cannot be reached")

	must(s, s.kubernetes.ControlPlane.APIServer.Start())
	s.deliver("apps/dev/widget-meanwhile.yaml")
	s.cluster.ready(widget("dev", "before"))
	s.cluster.ready(widget("dev", "meanwhile"))
	s.shows(state, "Ready")
	s.shows("[data-outage]")
	s.dev.Await(waiting.ID, request.Ready)
	s.timeline(waiting.ID, "applied ready")
	s.timeline(meanwhile.ID, "applied ready")
}

func thousandResources(s scene) {
	const count = 1000
	portaltest.Eventually(s, "every watch is back", func() bool { return !strings.Contains(s.portal.As("admin").Get("problems").Body, "cannot be") })
	s.answers("dev-a", "resources/prod/Database/orders", "", `"health":"ready"`)
	var file strings.Builder
	for i := range count {
		fmt.Fprintf(&file, "---\n{apiVersion: test.example.org/v1, kind: Widget, metadata: {name: many-%d, namespace: dev}, spec: {size: small}}\n", i)
	}
	before := len(s.kubernetes.calls())
	s.portal.Push(map[string]string{"apps/dev/many.yaml": file.String(), "apps/dev/kustomization.yaml": "resources: [many.yaml]\n"})
	s.answers("dev-a", "resources?q=many&health=missing", "", `"total":1000`)
	var creating errgroup.Group
	creating.SetLimit(8)
	for i := range count {
		creating.Go(func() error {
			many := widget("dev", fmt.Sprint("many-", i))
			many.Object["spec"] = map[string]any{"size": "small"}
			return s.cluster.client.Create(s.Context(), many)
		})
	}
	must(s, creating.Wait())
	body := s.answers("dev-a", "resources?q=many&health=progressing&limit=1000", "", `"total":1000`)
	s.portal.SignIn("dev-a").Open("/resources?q=many").Want(http.StatusOK, "1000 resources", "Progressing")
	s.dev.Get("resources/dev/Widget/many-999").Want(http.StatusOK, `"tree"`)
	calls := s.kubernetes.calls()[before:]
	// A watch that was still down after the restart may come back meanwhile.
	if s.Logf("calls meanwhile: %v", calls); strings.Count(body, `"health":"progressing"`) != count || len(calls) > 20 {
		s.Errorf("%d resources were shown with %d calls", strings.Count(body, `"health"`), len(calls))
	}
}

func onlyReads(s scene) {
	verbs := map[string]int{}
	for _, c := range s.kubernetes.calls() {
		if verbs[c.Verb]++; !slices.Contains([]string{"get", "list", "watch"}, c.Verb) || strings.Contains(c.RequestURI, "secrets") {
			s.Errorf("Claimdesk called %s %s", c.Verb, c.RequestURI)
		}
	}
	if s.Logf("verbs: %v", verbs); verbs["list"] == 0 || verbs["watch"] == 0 {
		s.Errorf("the audit log has only %v", verbs)
	}
}
