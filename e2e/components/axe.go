//go:build e2e

package components

import (
	"os"
	"path/filepath"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/claimdesk/claimdesk/internal/shareddata"
)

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
