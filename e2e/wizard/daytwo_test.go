//go:build e2e

package wizard_test

import (
	"strings"
	"testing"
)

func TestAResourceIsDuplicated(t *testing.T) {
	b := visit(t, startDemo(t), "dev-a", inDev)
	b.Press("#duplicate")
	b.hasFocus("name")
	b.keys("canary")
	b.Press("#review")
	b.Press(button("submit"))
	if got, want := b.awaitFile("apps/shop/dev/webservice-canary.yaml"), strings.Replace(b.portal.File(devFile), "name: storefront", "name: canary", 1); got != want {
		t.Errorf("the copy is:\n%s", got)
	}
}

func TestAResourceIsComparedAndTheChosenValuesPromoted(t *testing.T) {
	p := startDemo(t)
	before := p.File(prodFile)
	b := visit(t, p, "dev-a", inDev)
	b.Press("#compare")
	b.Await(".compared", "shop-dev", "shop-prod", "spec.image.tag", "1.5.0-rc.1", "1.4.2")
	b.lacks(".compared", "spec.image.repository")
	b.follow("Promote to shop-prod")
	b.Await(".fields .removed", "1.4.2")
	b.Click(`input[value="spec.replicas"]`)
	b.Press("#review")
	b.Press(button("submit"))
	b.Await("[data-state]", "Pending")

	b.signIn("admin")
	b.Approve(b.Address())
	if got := b.awaitFile(prodFile); got != strings.Replace(before, "1.4.2", "1.5.0-rc.1", 1) {
		t.Errorf("the file is:\n%s", got)
	}
}

func TestAResourceIsPromotedToATargetThatLacksIt(t *testing.T) {
	b := visit(t, startDemo(t), "dev-a", "/resources/shop-prod/Database/orders/compare")
	b.follow("Promote to shop-dev")
	b.Await(".fields", "spec.size")
	b.Press("#review")
	b.Press(button("submit"))
	b.awaitFile("apps/shop/dev/database-orders.yaml", "name: orders", "namespace: shop-dev", "size:")
}

func TestAnEarlierVersionIsRestored(t *testing.T) {
	p := startDemo(t)
	before := p.File(devFile)
	edit(t, p, devFile, "replicas: 1", "replicas: 9\n  port: 81")
	b := visit(t, p, "dev-a", inDev)
	b.follow("Restore")
	b.Await(".diff", "-  replicas: 9", "+  replicas: 1", "-  port: 81")
	b.Press(button("submit"))
	if got := b.awaitFile(devFile); got != before {
		t.Errorf("the file is:\n%s", got)
	}
}
