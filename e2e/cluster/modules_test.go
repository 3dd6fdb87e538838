//go:build e2e

package cluster_test

import (
	"fmt"
	"net/http"
	"path"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/claimdesk/claimdesk/e2e/components"
	"github.com/claimdesk/claimdesk/internal/shareddata"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/portaltest"
	"github.com/claimdesk/claimdesk/portal/request"
)

func TestModulesOnACluster(t *testing.T) {
	files, _ := portaltest.ModuleFiles(t)
	// Terranetes' licence keeps its CRDs out of this project.
	files["claimdesk.yaml"] = strings.NewReplacer(
		"  - {name: Cache", "#", "  - {name: Queue", "#", ", Cache: {mode: auto, destroy: false}", "", ", Cache: {}", "", ", Queue: {}", "").Replace(files["claimdesk.yaml"])
	s := newScene(t, files, shareddata.Path(t, "crds/tofu-controller/definitions"), shareddata.Path(t, "crds/pulumi-operator/definitions"))
	// The target prod is applied with the others here.
	s.portal.Push(map[string]string{"apps/kustomization.yaml": portaltest.Files()["apps/kustomization.yaml"], "clusters/main/apps.yaml": portaltest.Files()["clusters/main/apps.yaml"]})
	t.Run("the real CRDs accept what is written", func(t *testing.T) { acceptedByCRDs(s.in(t)) })
	t.Run("from the form to an approved plan and drift", func(t *testing.T) { manualApproval(s.in(t)) })
	t.Run("the audit log shows only reads", func(t *testing.T) { onlyReads(s.in(t)) })
}

func acceptedByCRDs(s scene) {
	const (
		secret  = `"licence": {"secretKeyRef": {"name": "licences", "key": "main"}}`
		network = `{"cidr": "10.0.0.0/16", "zones": 3, "logs": {"bucket": "b", "days": 1.5}, ` + secret + `, "lifecycle": {"outputs": {"secretName": "out", "keys": ["id"]},
			"dependsOn": [{"name": "base"}, {"name": "core", "namespace": "other"}], "targets": ["terraform_data.network"], "state": {"secretSuffix": "old", "workspace": "blue"}}}`
		site = `{"domain": "example.org", "replicas": 3, "aliases": ["www"], ` + secret + `,
			"lifecycle": {"dependsOn": [{"name": "base", "requirement": {"succeededWithinDuration": "1h"}}], "targets": ["urn:pulumi:a::b::c::d"]}}`
	)
	admin := s.portal.As("admin")
	for i, test := range []struct{ target, kind, spec string }{
		{"dev", "Network", network}, {"prod", "Network", network}, {"other", "Network", network}, {"dev", "Network", `{"cidr": "10.0.0.0/8", "logs": null}`},
		{"dev", "Site", site}, {"prod", "Site", site}, {"dev", "Site", `{"domain": "example.org"}`},
	} {
		name := fmt.Sprint("shape-", i)
		made := admin.Submit(portaltest.CreateModule(test.target, test.kind, name, test.spec))
		if len(made.Reviews) > 0 {
			s.portal.As("lead").Approve(made.ID)
		}
		admin.Await(made.ID, request.Merged)
		text := s.portal.File(made.Files[0].Path)
		written, live := objects(s.T, text)[0], s.cluster.apply(text)
		for _, d := range manifest.Diff(manifest.Mapping(written, "spec"), manifest.Mapping(live.Object, "spec"), nil) {
			if d.Before.Set && d.Before.Value != nil {
				s.Errorf("%s in %s: the cluster has %s for %s, not %s", test.kind, test.target, d.After, d.Path, d.Before)
			}
		}
		// The defaults of the CRD are no drift.
		s.cluster.applied("apps", "main@sha1:"+s.head())
		s.answers("admin", "resources/"+test.target+"/"+test.kind+"/"+name, "ResourceDetail", `"tree"`, `"commits":["`+s.head(), `"drifted":false`)

		misspelt := &unstructured.Unstructured{Object: manifest.Patch(written, manifest.Object{"spec": manifest.Object{"aprovePlan": "auto"}})}
		if err := s.cluster.client.Apply(s.Context(), client.ApplyConfigurationFromUnstructured(misspelt), client.FieldOwner("test")); err == nil {
			s.Errorf("the CRD of %s takes any field, so it proves nothing", written["kind"])
		}
	}
}

func manualApproval(s scene) {
	const file, page = "apps/prod/network-shop.yaml", "/resources/prod/Network/shop"
	controller, tab, lead := playTofuController(s, "prod", "shop"), components.Tab{TB: s, Browser: s.tab}, s.portal.SignIn("lead")
	s.open("/new/Network?target=prod")
	tab.Fill("name", "shop", "spec/cidr", "10.20.0.0")
	tab.Await("main", "Give a range such as 10.0.0.0/16.")
	tab.Fill("spec/cidr", "/16")
	created := path.Base(tab.Submit())
	s.portal.As("lead").Approve(created)
	s.dev.Await(created, request.Merged)

	awaitPlan := func(id string, texts ...string) portaltest.Page {
		s.Helper()
		if s.deliver(file); controller.reconcile() {
			s.Fatal("a plan was applied that nobody had approved")
		}
		s.dev.Await(id, request.Applied, "waits for a reviewer's approval")
		s.answers("lead", page[1:], "ResourceDetail", append(texts, `"planReview":{"digest"`)...)
		return lead.Open(page).Want(http.StatusOK, planID)
	}
	approve := func(id string, shown portaltest.Page) {
		s.Helper()
		before := s.head()
		s.dev.Await(path.Base(lead.Post(page+"/approve-plan", shown.Values()).Want(http.StatusOK).Path), request.Merged)
		if got := s.portal.Repo.Git("diff", "--numstat", before, s.head()); got != "1\t0\t"+file || !strings.Contains(s.portal.File(file), "approvePlan: "+planID) {
			s.Fatalf("the approval changed %q, and left:\n%s", got, s.portal.File(file))
		}
		if s.deliver(file); !controller.reconcile() {
			s.Fatal("the approved plan was not applied")
		}
		s.dev.Await(id, request.Ready)
	}

	first := awaitPlan(created, "terraform_data.network will be created", "10.20.0.0/16", "prod-shop")
	s.open(page)
	s.shows("[data-plan]", planID, "1 to add")
	s.shows("#approve-plan")
	approve(created, first)

	edit := s.merge(portaltest.PatchModule("prod", "Network", "shop", `{"zones": 3}`))
	second := awaitPlan(edit.ID, "will be updated in-place", "1 to change")
	lead.Post(page+"/approve-plan", first.Values()).Want(http.StatusConflict, "Look at it again")
	approve(edit.ID, second)

	s.open("/resources?health=drifted")
	s.shows("#total", "0 resources")
	s.cluster.report(controller.object, "Ready False DriftDetected terraform_data.network has been deleted")
	s.shows("#inventory tbody", "shop", "Network", "Drifted")
}
