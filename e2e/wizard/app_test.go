//go:build e2e

package wizard_test

import (
	"regexp"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/e2e/components"
	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/internal/shareddata"
	"github.com/claimdesk/claimdesk/manifest"
)

func (b tab) pasteCompleteApp() string {
	b.Helper()
	text := read(b, shareddata.Path(b, "ogenki/examples/app-complete.yaml"))
	b.Press(button("yaml"))
	b.paste("manifest", text)
	b.Press(button("form"))
	b.holds("name", "image-gallery")
	return text
}

func TestTheRealAppFitsTwoScreensAndKeepsAPastedManifest(t *testing.T) {
	t.Parallel()
	config := read(t, shareddata.Path(t, "ogenki/repo/claimdesk.yaml"))
	for _, c := range []struct{ name, config, firstSection string }{
		{"with hints", config, "Workload"},
		{"without hints", regexp.MustCompile(`hints:\n.*\n`).ReplaceAllString(config, ""), "Essentials"},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := visit(t, startOgenki(t, files.Change{Path: "claimdesk.yaml", Data: []byte(c.config)}), "dev-a", "/new/App")
			b.Await("#section-1 h2", c.firstSection)
			for _, width := range []int64{1920, 1280} {
				b.Do(chromedp.EmulateViewport(width, 1080))
				height := components.Evaluate[int](b.Tab, `document.documentElement.scrollHeight`)
				if t.Logf("%d by %d pixels", width, height); height > 2*1080 {
					t.Error("the form is higher than two screens")
				}
			}

			want, err := manifest.ParseTyped(b.pasteCompleteApp())
			must(t, err)
			b.retype("spec/image/tag", "1.8.0")
			manifest.Mapping(want.(manifest.Object), "spec", "image")["tag"] = "1.8.0"
			address := b.Submit()
			b.signIn("admin")
			b.Approve(address)
			got, err := manifest.ParseTyped(b.awaitFile("apps/demo/app-image-gallery.yaml"))
			must(t, err)
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}
