//go:build e2e

package components

import (
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/claimdesk/claimdesk/internal/shareddata"
)

// The size of a small phone's window.
const PhoneWidth, PhoneHeight = 375, 700

// Inspect fails the test for what axe-core reports, and for a page that is wider than a phone.
func (t Tab) Inspect(what string) {
	t.Helper()
	for _, violation := range t.Violations() {
		t.Errorf("%s: %s", what, violation)
	}
	t.Do(chromedp.EmulateViewport(PhoneWidth, PhoneHeight))
	if width := Evaluate[int](t, `document.documentElement.scrollWidth`); width > PhoneWidth {
		t.Errorf("%s is %d pixels wide on a phone", what, width)
	}
	t.Do(chromedp.ResetViewport())
}

// Violations runs all of axe-core's default rules on the page, light and dark, and returns what they report.
func (t Tab) Violations() []string {
	t.Helper()
	axe, err := os.ReadFile(filepath.Join(shareddata.ModuleRoot(t), "tools/node_modules/axe-core/axe.min.js"))
	check(t, err)
	Evaluate[bool](t, "%s; true", axe)
	var violations []string
	for _, scheme := range []string{"dark", "light"} {
		_, err := chromedp.Call(t.Browser, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		check(t, err)
		violations = append(violations, Evaluate[[]string](t, `axe.run({preload: false, resultTypes: ["violations"]}).then(({violations}) =>
			violations.flatMap(({id, nodes}) => nodes.map((node) => [%q, id, node.target, node.failureSummary].join(": "))))`, scheme)...)
	}
	return violations
}
