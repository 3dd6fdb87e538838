//go:build e2e

package wizard_test

import (
	"path"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/claimdesk/claimdesk/e2e/components"
	"github.com/claimdesk/claimdesk/portal/request"
)

const checkoutFile = "apps/shop/prod/webservice-checkout.yaml"

func TestTheCoreFlowWithoutJavaScript(t *testing.T) {
	b := visit(t, startDemo(t), "dev-a", "/new")
	_, err := chromedp.Call(b.Browser, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	must(t, err)
	b.follow("WebService")
	b.misses("#copy")
	b.Fill("name", "checkout", "spec/image/repository", "example.org/checkout", "find", "arguments")
	b.Load(chromedp.KeyEvent("\r"))
	b.Click("#matches a")
	b.Press(button("add:spec/args"))
	b.hasFocus("spec/args/0")
	b.keys("--verbose")
	b.Press("#review")
	b.Await(byID("spec/image/tag:findings"), "required")
	b.Click("#summary a")
	b.hasFocus("spec/image/tag")
	b.keys("v1")
	b.Press(button("yaml"))
	b.Await("#manifest", "tag: v1", "- --verbose")
	b.Press("#review")
	b.Press(button("submit"))

	b.signIn("admin")
	b.open("/")
	b.Press(`main a[href^="/requests/"]`)
	b.Press(button("approve"))
	b.portal.As("admin").Await(path.Base(b.Address()), request.Merged)
	b.Load(chromedp.Reload())
	b.awaitFile(checkoutFile, "tag: v1", "- --verbose")
}

// tabTo presses Tab until an element has the focus. Each stop on the way must show that it has it.
func (b tab) tabTo(selector string) {
	b.Helper()
	for range 80 {
		if components.Evaluate[bool](b.Tab, `document.activeElement.matches(%q)`, selector) {
			return
		}
		b.keys("\t")
		b.Until(`document.activeElement === document.body || getComputedStyle(document.activeElement).outlineStyle !== "none"`)
	}
	b.Fatalf("Tab does not lead to %s", selector)
}

func (b tab) enterOn(selector string) {
	b.Helper()
	b.tabTo(selector)
	b.Load(chromedp.KeyEvent("\r"))
}

func TestTheCoreFlowByKeyboardAlone(t *testing.T) {
	b := visit(t, startDemo(t), "dev-a", "/")
	b.enterOn(`a[href="/new"]`)
	b.enterOn(`a[href^="/new/WebService"]`)
	b.hasFocus("name")
	b.keys("checkout")
	b.tabTo(byID("spec/image/repository"))
	b.keys("example.org/checkout\tv1")
	b.Do(shortcut("k", kb.ModifierCtrl), chromedp.KeyEvent("arguments"), shortcut("Enter", kb.ModifierNone))
	b.hasFocus("spec/args")
	b.keys("\r")
	b.hasFocus("spec/args/0")
	b.keys("--verbose")
	b.Load(shortcut("Enter", kb.ModifierCtrl))
	b.enterOn(button("submit"))

	b.signIn("admin")
	b.open("/")
	b.enterOn(`main a[href^="/requests/"]`)
	b.enterOn(button("approve"))
	b.awaitFile(checkoutFile, "tag: v1", "- --verbose")
}
