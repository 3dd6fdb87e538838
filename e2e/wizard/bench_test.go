//go:build e2e

package wizard_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/claimdesk/claimdesk/e2e/components"
	"github.com/claimdesk/claimdesk/gitops/gittest"
	"github.com/claimdesk/claimdesk/internal/shareddata"
	"github.com/claimdesk/claimdesk/portal/portaltest"
	"github.com/claimdesk/claimdesk/schemas"
	"github.com/claimdesk/claimdesk/schemas/schematest"
)

// stopwatch runs before the page's own scripts. Each time ends once the next frame has been drawn.
const stopwatch = `
const drawn = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(() => resolve(performance.now()))));
window.usable = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve)).then(drawn);
const send = fetch;
window.fetch = (...call) => {
	const start = performance.now();
	window.answered = new Promise((resolve) => new MutationObserver(resolve).observe(document.getElementById("pane"), {childList: true}))
		.then(drawn).then((end) => end - start);
	window.sent?.();
	return send(...call);
};`

func largestXRD(b *testing.B) string {
	paths, err := filepath.Glob(shareddata.Path(b, "xrds/*/definitions/*"))
	must(b, err)
	return slices.MaxFunc(paths, func(x, y string) int { return len(read(b, x)) - len(read(b, y)) })
}

func reportMedian(b *testing.B, times []float64) {
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2], "median-ms")
	b.ReportMetric(times[len(times)-1], "worst-ms")
	b.ReportMetric(0, "ns/op")
}

// BenchmarkLargestForm times, in the browser, from the navigation until the form is drawn with its scripts
// running, and from the end of the pause after a key until its findings and manifest are drawn.
func BenchmarkLargestForm(b *testing.B) {
	path, contents := largestXRD(b), portaltest.Files()
	contents["apis/largest.yaml"] = read(b, path)
	kinds := schematest.Load(b, path).Kinds()
	kind := kinds[slices.IndexFunc(kinds, func(kind *schemas.Kind) bool { return kind.Offered })].Kind
	browser := visit(b, portaltest.Start(b, gittest.New(b, contents)), "dev-a", "/new/"+kind)
	_, err := chromedp.Call(browser.Browser, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: stopwatch})
	must(b, err)

	b.Run(kind+"/usable", func(b *testing.B) {
		var times []float64
		for browser.TB = b; b.Loop(); {
			browser.open("/new")
			browser.open("/new/" + kind)
			times = append(times, components.Evaluate[float64](browser.Tab, "usable"))
			browser.sees("#copy")
		}
		reportMedian(b, times)
	})
	b.Run(kind+"/keystroke", func(b *testing.B) {
		browser.TB = b
		browser.open("/new/" + kind)
		browser.Fill("name", "")
		var times []float64
		// The name is valid and invalid by turns.
		for i := 0; b.Loop(); i++ {
			browser.Until(`Boolean(window.next = new Promise((resolve) => (window.sent = resolve)).then(() => answered))`)
			browser.keys([]string{"a", "_", "\b", "\b"}[i%4])
			times = append(times, components.Evaluate[float64](browser.Tab, "next"))
		}
		reportMedian(b, times)
	})
}
