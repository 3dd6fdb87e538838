//go:build e2e

package wizard_test

import (
	"strings"
	"testing"
)

const hintsFile = "portal/webservice-hints.yaml"

func TestAHiddenFieldsTypedValueIsNotSubmitted(t *testing.T) {
	b := visit(t, startDemo(t), "dev-a", "/new/WebService?target=shop-dev")
	b.fillWebService()
	b.Fill("spec/replicas", "7", "spec/autoscaling/max", "4")
	b.misses(byID("spec/replicas"))
	b.keys("\b")
	b.sees(byID("spec/replicas"))
	b.Await("#pane", "replicas: 7")
	b.keys("5")
	b.Press("#review")
	b.Press(button("submit"))
	if file := b.awaitFile("apps/shop/dev/webservice-checkout.yaml", "max: 5"); strings.Contains(file, "replicas") {
		t.Errorf("the hidden value was written:\n%s", file)
	}
}

func TestAConditionNeverDropsAnExistingValue(t *testing.T) {
	b := visit(t, startDemo(t), "dev-a", inDev+"/edit")
	b.Fill("spec/autoscaling/max", "4")
	b.Await(byID("spec/replicas:findings"), "keeps its value until you clear it")
	b.sees(byID("spec/replicas"))
	b.Await("#pane .code", "replicas: 1", "max: 4")
}

func TestHintsGiveWidgetsAndPickersAndStaleOnesAreReported(t *testing.T) {
	p := startDemo(t)
	edit(t, p, hintsFile, "  args: {", "  env.secretKeyRef.name: {picker: Database}\n  env.name: {widget: textarea, help: In capitals}\n  colour: {label: Colour}\n  args: {widget: yaml, ")
	b := visit(t, p, "dev-a", "/new/WebService")
	b.Fill("spec/args", "[a, b]", "spec/env", "+")
	b.sees("textarea" + byID("spec/env/0/name"))
	b.Await(byID("spec/env/0/name:help"), "In capitals")
	b.Await("#pane", "- a\n", "- b\n")

	offered := `[...document.getElementById("spec/env/0/secretKeyRef/name").list.options].map((option) => option.value).join() === %q`
	b.Until(offered, "orders")
	b.Fill("target", "shop-d")
	b.Until(offered, "")

	b.open("/new/Database")
	b.choose("spec/size", "large")
	b.Await("#pane", "size: large")

	b.signIn("admin")
	b.open("/admin/problems")
	b.Await("main", hintsFile, "There is a hint for colour, but WebService has no such field.")
}
