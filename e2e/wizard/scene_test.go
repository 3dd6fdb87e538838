//go:build e2e

// Package wizard_test uses the pages in a real browser.
package wizard_test

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/claimdesk/claimdesk/e2e/components"
	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/internal/shareddata"
	"github.com/claimdesk/claimdesk/portal/portaltest"
)

// The demo's own WebService, in its two targets.
const (
	inDev    = "/resources/shop-dev/WebService/storefront"
	inProd   = "/resources/shop-prod/WebService/storefront"
	devFile  = "apps/shop/dev/webservice-storefront.yaml"
	prodFile = "apps/shop/prod/webservice-storefront.yaml"
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func read(tb testing.TB, path string) string {
	tb.Helper()
	data, err := os.ReadFile(path)
	must(tb, err)
	return string(data)
}

// startDemo runs a portal on the demo's repository.
func startDemo(t *testing.T) *portaltest.Portal {
	t.Parallel()
	return portaltest.Start(t, portaltest.Copy(t, os.DirFS(filepath.Join(shareddata.ModuleRoot(t), "portal/demo/platform"))))
}

// startOgenki runs a portal on a real repository.
func startOgenki(t *testing.T, overrides ...files.Change) *portaltest.Portal {
	t.Parallel()
	return portaltest.Start(t, portaltest.Copy(t, os.DirFS(shareddata.Path(t, "ogenki/repo")), overrides...))
}

// edit pushes a file with one text replaced.
func edit(tb testing.TB, p *portaltest.Portal, path, old, updated string) {
	tb.Helper()
	text := p.File(path) + "\n"
	if !strings.Contains(text, old) {
		tb.Fatalf("%s does not hold %q", path, old)
	}
	p.Push(map[string]string{path: strings.Replace(text, old, updated, 1)})
}

// tab is a browser on a portal.
type tab struct {
	components.Tab
	portal *portaltest.Portal
}

// visit opens a page as one of portaltest's users.
func visit(tb testing.TB, p *portaltest.Portal, user, path string) tab {
	tb.Helper()
	b := tab{components.OpenTab(tb), p}
	b.signIn(user)
	b.open(path)
	return b
}

// signIn gives the browser a new session, without leaving its page.
func (b tab) signIn(user string) {
	b.Helper()
	address, err := url.Parse(b.portal.URL)
	must(b, err)
	for _, cookie := range b.portal.SignIn(user).Client.Jar.Cookies(address) {
		_, err := chromedp.Call(b.Browser, network.SetCookie, network.SetCookieParams{Name: cookie.Name, Value: cookie.Value, URL: b.portal.URL})
		must(b, err)
	}
}

func (b tab) open(path string) {
	b.Helper()
	b.Load(chromedp.Navigate(b.portal.URL + path))
}

func (b tab) keys(keys string) {
	b.Helper()
	b.Do(chromedp.KeyEvent(keys))
}

// shortcut presses a key that a script takes for itself. Unlike a keyboard, keys would type its character all the same.
func shortcut(key string, modifiers kb.Modifier) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: key, Modifiers: int64(modifiers)})
		return err
	})
}

// find searches for a field, and takes the first match without waiting for the list.
func (b tab) find(words string) {
	b.Helper()
	b.Fill("find", words)
	b.Do(shortcut("Enter", kb.ModifierNone))
}

// retype replaces what a box holds.
func (b tab) retype(id, text string) {
	b.Helper()
	b.Fill(id, "")
	b.Until(`document.activeElement.select() ?? true`)
	b.keys("\b" + text)
}

// choose picks one of a control's side-by-side options by its label.
func (b tab) choose(id, label string) {
	b.Helper()
	b.Until(`{
		const radio = [...document.getElementById(%q).querySelectorAll("label")].find((l) => l.textContent === %q).control;
		radio.focus();
		radio === document.activeElement;
	}`, id, label)
	b.keys(" ")
}

func (b tab) allowClipboard() {
	b.Helper()
	for _, name := range []string{"clipboard-read", "clipboard-write"} {
		_, err := chromedp.CallBrowser(b.Browser, browser.SetPermission, browser.SetPermissionParams{Permission: &browser.PermissionDescriptor{Name: name}, Setting: "granted"})
		must(b, err)
	}
}

// paste puts a text into a box through the clipboard.
func (b tab) paste(id, text string) {
	b.Helper()
	b.allowClipboard()
	b.Fill(id, "")
	b.Until(`navigator.clipboard.writeText(decodeURIComponent(%q)).then(() => true)`, url.PathEscape(text))
	_, err := chromedp.Call(b.Browser, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Commands: []string{"paste"}})
	must(b, err)
}

func byID(id string) string { return `[id="` + id + `"]` }

func button(op string) string { return `button[value="` + op + `"]` }

// sees waits until each element is on show, and misses until none is.
func (b tab) sees(selectors ...string) {
	b.Helper()
	for _, selector := range selectors {
		b.Until(`document.querySelector(%q)?.checkVisibility() === true`, selector)
	}
}

func (b tab) misses(selectors ...string) {
	b.Helper()
	for _, selector := range selectors {
		b.Until(`!document.querySelector(%q)?.checkVisibility()`, selector)
	}
}

func (b tab) holds(id, value string) {
	b.Helper()
	b.Until(`document.getElementById(%q).value === %q`, id, value)
}

func (b tab) hasFocus(id string) {
	b.Helper()
	b.Until(`document.activeElement.id === %q`, id)
}

// lacks waits until an element is without a text.
func (b tab) lacks(selector, text string) {
	b.Helper()
	b.Until(`!document.querySelector(%q).textContent.includes(%q)`, selector, text)
}

// follow presses the link that has a text.
func (b tab) follow(text string) {
	b.Helper()
	b.Press(`main a[href="` + components.Evaluate[string](b.Tab, `[...document.querySelectorAll("main a")].find((a) => a.textContent === %q).getAttribute("href")`, text) + `"]`)
}

// fillWebService types the least that the demo's WebService needs.
func (b tab) fillWebService() {
	b.Helper()
	b.Fill("name", "checkout", "spec/image/repository", "example.org/checkout", "spec/image/tag", "v1")
}

// awaitFile waits until a file of the branch holds each text, and returns it.
func (b tab) awaitFile(path string, texts ...string) string {
	b.Helper()
	b.Await("[data-state]", "Merged")
	file := b.portal.File(path)
	for _, text := range texts {
		if !strings.Contains(file, text) {
			b.Errorf("%s lacks %q:\n%s", path, text, file)
		}
	}
	return file
}
