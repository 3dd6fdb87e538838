package backstage_test

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/gitops/gittest"
	"github.com/claimdesk/claimdesk/manifest"
	. "github.com/claimdesk/claimdesk/portal/portaltest"
	"github.com/claimdesk/claimdesk/portal/request"
)

func TestAModuleHasATemplateThatMakesItsControllersObject(t *testing.T) {
	files, _ := ModuleFiles(t)
	s := start(t, gittest.New(t, files))
	feed := s.with(feedToken).Get(kindsFeed).Want(http.StatusOK, "destroyed or left behind")
	i := slices.Index(namesIn(feed), "create-network.modules.claimdesk.io")
	if i < 0 {
		t.Fatalf("the feed has %q", namesIn(feed))
	}
	template := must(manifest.Parse([]byte(feed.Body)))[i].Object()
	spec := manifest.Mapping(manifest.Mappings(template, "spec", "parameters")[1], "properties", "spec")
	inputs, options := manifest.Mapping(spec, "properties"), manifest.Mapping(spec, "then", "properties", "lifecycle", "properties")
	if diff := cmp.Diff([]string{"(more)", "(yaml)", "cidr", "licence", "logs", "zones"}, slices.Sorted(maps.Keys(inputs))); diff != "" {
		t.Error(diff)
	}
	if manifest.Get(inputs, "licence", "properties", "secretKeyRef") == nil || options["dependsOn"] == nil || options["state"] != nil {
		t.Errorf("the template takes a sensitive value, lacks the options, or has those for admins: %v", spec)
	}

	s.SignIn("dev-a")
	task := s.taskOf("ada", member{email: "dev-a@example.org", group: "shop"})
	step := func(spec string) string {
		return `{"action": "create", "target": "dev", "apiVersion": "modules.claimdesk.io/v1", "kind": "Network", "name": "shop", "form": {"spec": ` + spec + `}}`
	}
	invoke(task, "validate", step(`{"cidr": "ten"}`)).Want(http.StatusOK, "Give a range such as")
	invoke(task, "validate", step(`{"cidr": "10.0.0.0/16", "region": "us-east-1"}`)).Want(http.StatusOK, `"valid":false`)
	// Backstage's form sends the groups that were left empty.
	made := outputOf(invoke(task, "request", step(`{"cidr": "10.0.0.0/16", "logs": {}, "licence": {"secretKeyRef": {}}, "lifecycle": {"outputs": {}}}`)))
	s.As("dev-a").Await(made.ID, request.Merged)
	if file := s.File("apps/dev/network-shop.yaml"); !strings.Contains(file, "kind: Terraform") || !strings.Contains(file, "10.0.0.0/16") || strings.Contains(file, "logs") {
		t.Errorf("the file is:\n%s", file)
	}
}
