//go:build e2e

package wizard_test

import (
	"strings"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/claimdesk/claimdesk/e2e/components"
)

func TestEveryPageOfARequestIsAccessibleAndFitsAPhone(t *testing.T) {
	b := visit(t, startDemo(t), "dev-a", "/new/WebService")
	b.Inspect("the blank form")
	b.Fill("spec/port", "0", "spec/env", "+", "spec/env/0/name", "A", "spec/args", "+", "spec/args/0", "a")
	b.Await("#pane", "- a\n")
	b.Fill("find", "e")
	b.sees("#matches a")
	b.Inspect("the form with live findings and matches")
	b.Press("#review")
	b.Inspect("the refused form")
	b.Press(button("yaml"))
	b.Inspect("the YAML view")
	b.open("/")
	b.Inspect("the overview with a draft")

	b.open(inProd + "/edit")
	b.retype("spec/hostname", "")
	b.Fill("spec/port", "81")
	b.Await("#pane", "port: 81")
	b.Inspect("the form of an edit")
	b.Press("#review")
	b.Inspect("the review step")
	b.Press(button("submit"))
	b.Inspect("the request, to its author")
	address := b.Address()
	b.follow("Amend")
	b.Inspect("the amendment")

	b.signIn("admin")
	b.Do(chromedp.Navigate(address))
	b.Inspect("the request, to a reviewer")
	b.Approve(address)
	b.Inspect("the merged request")
	for _, path := range []string{"/requests", "/admin/audit", inProd} {
		b.open(path)
		b.Inspect(path)
	}
}

func TestEveryOtherPageIsAccessibleAndFitsAPhone(t *testing.T) {
	p := startDemo(t)
	edit(t, p, hintsFile, "fields:\n", "fields:\n  gone: {}\n")
	edit(t, p, "apps/kustomization.yaml", "resources:\n", "resources:\n  - https://git.example.org/base\n")
	b := visit(t, p, "admin", "/")
	for _, path := range []string{
		"/", "/new", "/new?q=zebra", "/new/Database", "/resources", "/resources?q=zebra", inDev + "/compare", inDev + "/promote?to=shop-prod", inDev + "/delete",
		"/requests", "/admin/problems", "/nowhere", "/new/Network", "/resources/shop-prod/Network/shop",
	} {
		b.open(path)
		b.Inspect(path)
	}
	b.open("/new/Queue")
	_, err := chromedp.Call(b.Browser, network.ClearBrowserCookies, struct{}{})
	must(t, err)
	b.Press("#review")
	b.Inspect("the end of a session")
	b.open("/")
	b.sees("#sign-in")
	b.Inspect("the sign-in")
}

func TestTheWholeAppFormIsAccessible(t *testing.T) {
	b := visit(t, startOgenki(t), "dev-a", "/new/App")
	b.pasteCompleteApp()
	b.Inspect("the App form")
}

func TestAxeReportsAFault(t *testing.T) {
	b := visit(t, startDemo(t), "dev-a", "/")
	b.Until(`(document.querySelector("h1").style.color = "light-dark(#000, #222)") !== ""`)
	if got := b.Violations(); len(got) != 1 || !strings.HasPrefix(got[0], "dark: color-contrast") {
		t.Errorf("got %q", got)
	}
}

func TestAReviewerSeesThePictureAndApprovesOnAPhone(t *testing.T) {
	b := visit(t, startDemo(t), "dev-a", "/new/WebService")
	b.fillWebService()
	address := b.Submit()

	b.signIn("admin")
	b.Do(chromedp.EmulateViewport(components.PhoneWidth, components.PhoneHeight, chromedp.EmulateMobile, chromedp.EmulateTouch), chromedp.Navigate(address))
	b.Await("figure.picture", "WebService", "Deployment", "Service")
	b.Load(chromedp.Tap(chromedp.CSS(button("approve"))))
	b.awaitFile(checkoutFile, "tag: v1")
}

func TestTheConfigGivesTheTitleLogoAndAccent(t *testing.T) {
	p := startDemo(t)
	p.Push(map[string]string{
		"claimdesk.yaml": p.File("claimdesk.yaml") + "\nbrand: {title: Harbour, logo: logo.svg, accent: \"#ffd000\"}\n",
		"logo.svg":       `<svg xmlns="http://www.w3.org/2000/svg" width="44" height="22"><rect width="44" height="22"/></svg>`,
	})
	b := visit(t, p, "dev-a", inDev)
	b.Await("title", "Harbour")
	b.Await(".brand", "Harbour")
	b.Until(`document.querySelector(".brand img").naturalWidth === 44`)
	b.Until(`{ const [red, green, blue] = getComputedStyle(document.querySelector(".primary")).backgroundColor.match(/\d+/g).map(Number); red > green && blue === 0 }`)
	b.Inspect("a page with a pale accent")
}

func TestEmptyAndErrorPagesSayWhatToDo(t *testing.T) {
	b := visit(t, startDemo(t), "nobody", "/")
	b.Await("main", "No target belongs to your groups")
	b.open("/admin/audit")
	b.Await("main", "Not allowed", "Rights come from your groups")
	b.open(inDev)
	b.Await("main", "Not found", "belong to another team")

	b.signIn("dev-a")
	b.open("/new?q=zebra")
	b.follow("Show every kind")
	b.Await(".gallery", "Bucket")
}
