//go:build e2e

package cluster_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/claimdesk/claimdesk/e2e/components"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/portaltest"
)

// planID comes from the module's revision alone, so every plan of an object has the same.
const planID = "plan-v1-0123456789"

// tofuController plays the controller for one object in manual mode. The plans and the state are the real tofu's.
type tofuController struct {
	scene
	object *unstructured.Unstructured
	dir    string
}

func playTofuController(s scene, namespace, name string) tofuController {
	c := tofuController{s, named("infra.contrib.fluxcd.io/v1alpha2", "Terraform", namespace, name), s.TempDir()}
	must(s, os.WriteFile(filepath.Join(c.dir, "main.tf"), []byte(portaltest.NetworkModule), 0o600))
	return c
}

func (c tofuController) tofu(args ...string) string {
	c.Helper()
	command := exec.CommandContext(c.Context(), components.Program(c, "tofu"), args...)
	command.Dir, command.Env = c.dir, []string{"HOME=" + c.dir}
	output, err := command.CombinedOutput()
	if err != nil {
		c.Fatalf("tofu %s: %v\n%s", args, err, output)
	}
	return string(output)
}

// reconcile plans, and applies if approvePlan is the start of the plan's id, as the controller does.
func (c tofuController) reconcile() (applied bool) {
	c.Helper()
	must(c, c.cluster.client.Get(c.Context(), client.ObjectKeyFromObject(c.object), c.object))
	variables := manifest.Object{}
	for _, variable := range manifest.Mappings(c.object.Object, "spec", "vars") {
		variables[manifest.Text(variable, "name")] = variable["value"]
	}
	encoded, err := json.Marshal(variables)
	must(c, err)
	must(c, os.WriteFile(filepath.Join(c.dir, "generated.auto.tfvars.json"), encoded, 0o600))
	c.tofu("plan", "-input=false", "-out=tfplan")
	if approved := manifest.Text(c.object.Object, "spec", "approvePlan"); approved != "" && strings.HasPrefix(planID, approved) {
		c.tofu("apply", "tfplan")
		c.cluster.status(c.object, "plan: {pending: null, lastApplied: %s}", planID)
		c.cluster.report(c.object, "Apply True TerraformAppliedSucceed Applied successfully", "Ready True TerraformOutputsWritten Outputs written")
		return true
	}
	if manifest.Text(c.object.Object, "spec", "storeReadablePlan") == "human" {
		c.storePlan(c.tofu("show", "-no-color", "tfplan"))
	}
	c.cluster.status(c.object, "plan: {pending: %s}, lastPlannedGeneration: %d", planID, c.object.GetGeneration())
	c.cluster.report(c.object, "Plan True TerraformPlannedWithChanges Plan generated", "Ready Unknown TerraformPlannedWithChanges Plan generated")
	return false
}

func (c tofuController) storePlan(text string) {
	plan := named("v1", "ConfigMap", c.object.GetNamespace(), "tfplan-default-"+c.object.GetName())
	must(c, client.IgnoreNotFound(c.cluster.client.Delete(c.Context(), plan)))
	plan.SetLabels(map[string]string{"infra.contrib.fluxcd.io/plan-name": c.object.GetName(), "infra.contrib.fluxcd.io/plan-workspace": "default"})
	plan.SetAnnotations(map[string]string{"savedPlan": planID})
	plan.Object["data"] = manifest.Object{"tfplan": text}
	manifest.Mapping(plan.Object, "metadata")["ownerReferences"] = []any{
		manifest.Object{"apiVersion": c.object.GetAPIVersion(), "kind": c.object.GetKind(), "name": c.object.GetName(), "uid": string(c.object.GetUID())},
	}
	must(c, c.cluster.client.Create(c.Context(), plan))
}
