package portal_test

import (
	"net/http"
	"strings"
	"testing"

	. "github.com/claimdesk/claimdesk/portal/portaltest"
	"github.com/claimdesk/claimdesk/schemas/compose/composetest"
)

func TestTheBoundary(t *testing.T) {
	config := strings.Replace(ModulesConfig, "sourceRef: {name: modules}, path: network", "path: modules/network", 1)
	p := startWithModules(t, map[string]string{
		"claimdesk.yaml":                config,
		"modules/network/main.tf":       NetworkModule + `module "agent" { source = "./agent" }`,
		"modules/network/agent/main.tf": `resource "helm_release" "agent" {}`,
		"apis/plain.yaml": composetest.Composition("plain", "Widget", composetest.Resource("store", "s3.aws.m.upbound.io/v1beta1 Bucket", ""),
			`{{ if eq $xr.spec.size "large" }}`+composetest.Resource("network", "ec2.aws.m.upbound.io/v1beta1 VPC", "")+"{{ end }}"),
	})
	modest, withNetwork, withHelm := Create("dev", "new", small), Create("dev", "new", `{"size": "large"}`), CreateModule("dev", "Network", "new", aRange)
	for _, test := range []struct{ boundary, change, want, says string }{
		{"{}", modest, "passes", ""},
		{"{}", withNetwork, "reviewed", "It composes VPC.ec2.aws.m.upbound.io."},
		{"{}", withHelm, "reviewed", "uses the provider helm"},
		{"{}", CreateModule("dev", "Cache", "new", `{"nodes": 1}`), "passes", ""},
		{"{foundations: {effect: deny}}", withNetwork, "refused", "boundary-foundations"},
		{"{foundations: {effect: deny}}", modest, "passes", ""},
		{"{foundations: {effect: warn}}", withNetwork, "passes", "boundary-foundations"},
		{"{foundations: {effect: none}}", withNetwork, "passes", ""},
		{"{foundations: {kinds: ['Bucket.s3.*']}}", modest, "reviewed", "It composes Bucket.s3"},
		{"{workloads: {effect: deny}}", withHelm, "refused", "boundary-workloads"},
		{"{workloads: {effect: none}}", withHelm, "passes", ""},
		{"{workloads: {providers: [terraform]}}", withHelm, "reviewed", "helm and terraform"},
	} {
		p.Push(map[string]string{"claimdesk.yaml": config + "boundary: " + test.boundary + "\n"})
		answer, got := p.As("dev-a").Post("preview", "%s", test.change).Want(http.StatusOK, test.says), "passes"
		if !answer.Valid {
			got = "refused"
		} else if len(answer.Reviews) > 0 {
			got = "reviewed"
		}
		if got != test.want || test.says == "" && strings.Contains(answer.Body, "boundary-") {
			t.Errorf("with %s, %s is %s: %s", test.boundary, test.change, got, answer.Body)
		}
	}
}

func TestTheBoundaryAsksAServedFunctionAndAnOutageLiftsNoReview(t *testing.T) {
	p, calls, down := startWithFunction(t, "")
	// The Composition's text does not name the kind.
	p.Push(map[string]string{"apis/plain.yaml": composetest.Composition("plain", "Widget", composetest.Resource("network", `ec2.aws.m.upbound.io/v1beta1 {{ upper "vpc" }}`, ""))})
	dev := p.As("dev-a")
	id := dev.Submit(Create("dev", "new", small)).Want(http.StatusCreated, "It composes VPC").ID
	down.Store(true)
	seen := calls.Load()
	Eventually(t, "the request is planned again", func() bool { return calls.Load() > seen+1 })
	dev.Get("requests/"+id).Want(http.StatusOK, `"state":"pending"`, "It composes VPC")
}

func TestAPolicySeesAModulesInputsWithDefaultsAndFixedOnes(t *testing.T) {
	p := startWithModules(t, map[string]string{"claimdesk.yaml": ModulesConfig +
		`policies: [{name: spread, kinds: [Network], when: "object.spec.zones < 3 && object.spec.region == 'eu-west-3'", effect: deny, message: Use three zones}]` + "\n"})
	dev := p.As("dev-a")
	dev.Post("requests", "%s", CreateModule("prod", "Network", "new", aRange)).Want(http.StatusUnprocessableEntity, "Use three zones")
	dev.Submit(CreateModule("prod", "Network", "new", With(aRange, `"zones": 3`)))
	dev.Submit(CreateModule("dev", "Network", "new", aRange))
}
