//go:build e2e

package components

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// Tab is one person's browser. Whatever goes wrong in it fails the test.
type Tab struct {
	testing.TB
	Browser context.Context
}

// OpenTab starts a browser.
func OpenTab(tb testing.TB) Tab {
	tb.Helper()
	browser := StartChromium(tb)
	// A headless window does not always have the focus, without which it has no clipboard.
	_, err := chromedp.Call(browser, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	check(tb, err)
	return Tab{tb, browser}
}

// Do runs chromedp's actions.
func (t Tab) Do(actions ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	check(t, chromedp.Do(t.Browser, actions...))
}

// Evaluate returns the value of a script, or of the promise that it gives. Arguments are formatted into it.
func Evaluate[T any](t Tab, script string, arguments ...any) T {
	t.Helper()
	value, err := chromedp.Run(t.Browser, chromedp.Evaluate[T](fmt.Sprintf(script, arguments...), chromedp.EvalAwaitPromise))
	check(t, err)
	return value
}

// Until waits for a script to give true.
func (t Tab) Until(script string, arguments ...any) {
	t.Helper()
	script = fmt.Sprintf(script, arguments...)
	Eventually(t, func() error {
		holds, err := chromedp.Run(t.Browser, chromedp.Evaluate[bool](script, chromedp.EvalAwaitPromise))
		if err == nil && !holds {
			return fmt.Errorf("this is false: %s", script)
		}
		return err
	})
}

// Await waits for an element that holds each of the texts.
func (t Tab) Await(selector string, texts ...string) {
	t.Helper()
	Eventually(t, func() error {
		shown, err := chromedp.Run(t.Browser, chromedp.Evaluate[string](fmt.Sprintf(`document.querySelector(%q).textContent`, selector)))
		if err != nil || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(shown, text) }) {
			return fmt.Errorf("%s shows %.2000q, not %q: %w", selector, shown, texts, err)
		}
		return nil
	})
}

// Click clicks an element once it is in view.
func (t Tab) Click(selector string) {
	t.Helper()
	t.Until(`document.querySelector(%q)?.checkVisibility() === true`, selector)
	t.Do(chromedp.Click(chromedp.CSS(selector)))
}

// Load runs an action that loads a page, and waits for that page.
func (t Tab) Load(action chromedp.Action[chromedp.Void]) {
	t.Helper()
	_, err := chromedp.RunResponse(t.Browser, action)
	check(t, err)
}

// Press clicks something that loads a page. It does not aim a pointer, since a live check may move the button.
func (t Tab) Press(selector string) {
	t.Helper()
	t.Until(`document.querySelector(%q)?.checkVisibility() === true`, selector)
	t.Load(chromedp.Steps(chromedp.Focus(chromedp.CSS(selector)), chromedp.KeyEvent("\r")))
}

// Address is the address of the page.
func (t Tab) Address() string {
	t.Helper()
	return Evaluate[string](t, "location.href")
}

// Fill types pairs of control and text, unfolding the sections around each. The text "+" adds a row.
func (t Tab) Fill(pairs ...string) {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		t.Until(`{
			const control = document.getElementById(%q);
			for (let d = control; d = d?.parentElement.closest("details"); ) d.open = true;
			control?.focus();
			control !== null && control === document.activeElement;
		}`, pair[0])
		if pair[1] == "+" {
			t.Do(chromedp.KeyEvent("\r"))
		} else {
			t.Do(chromedp.KeyEvent(pair[1]))
		}
	}
}

// Submit reviews and submits the form, and returns the request's address.
func (t Tab) Submit() string {
	t.Helper()
	t.Await("#pane", "Valid")
	t.Press("#review")
	t.Press(`button[value="submit"]`)
	t.Await("[data-state]", "Pending")
	return t.Address()
}

// Approve approves the request at an address, and waits until it is merged.
func (t Tab) Approve(address string) {
	t.Helper()
	t.Do(chromedp.Navigate(address))
	t.Press(`button[value="approve"]`)
	t.Await("[data-state]", "Merged")
}
