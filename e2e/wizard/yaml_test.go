//go:build e2e

package wizard_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"github.com/claimdesk/claimdesk/portal/portaltest"
)

const pasted = `apiVersion: platform.example.org/v1
kind: WebService
metadata:
  name: pasted
  namespace: shop
spec:
  image:
    repository: example.org/pasted
    tag: "1.10"
`

func TestTheFormAndYAMLHoldTheSameValues(t *testing.T) {
	b := visit(t, startDemo(t), "dev-a", "/new/WebService")
	b.Fill("spec/port", "70000")
	b.Press(button("yaml"))
	b.Await("#manifest", "port: 70000")

	b.paste("manifest", pasted+"  args: [\n")
	b.Press(button("form"))
	b.Await(byID("manifest:findings"), "cannot be read", "line")
	b.holds("manifest", pasted+"  args: [\n")

	b.paste("manifest", pasted)
	b.Press(button("form"))
	b.holds("name", "pasted")
	b.holds("spec/image/tag", "1.10")
	b.holds("spec/port", "")
}

func TestAPastedManifestFillsTheFormUnlessItIsAFieldsValue(t *testing.T) {
	b := visit(t, startDemo(t), "dev-a", "/new/WebService")
	b.Fill("spec/args", "+")
	b.paste("spec/args/0", pasted)
	b.holds("spec/args/0", pasted)
	b.holds("name", "")

	b.paste("name", pasted)
	b.holds("spec/image/tag", "1.10")
	b.holds("name", "pasted")
}

func TestAPastedManifestIsJudgedWithoutAKeystroke(t *testing.T) {
	b := visit(t, startDemo(t), "dev-a", "/new/WebService")
	b.Press(button("yaml"))
	b.Press(button("form"))
	b.misses("#summary", ".findings p")

	b.paste("name", pasted+"  port: 70000\n  replica: 3\n")
	b.Await("#summary", "2 things to put right")
	b.Await(byID("spec:other:findings"), "did you mean replicas")
	b.Await(byID("spec/port:findings"), "at most 65535")
	b.Load(chromedp.Reload())
	b.Await("#pane", "2 to do")
}

func TestTheManifestIsCopiedAndDownloaded(t *testing.T) {
	b := visit(t, startDemo(t), "dev-a", "/new/WebService")
	b.Fill("name", "pasted", "spec/image/repository", "example.org/pasted", "spec/image/tag", "1.10")
	b.Await("#pane", `"1.10"`)
	b.allowClipboard()
	b.Click("#copy")
	b.Until(`navigator.clipboard.readText().then((text) => text === %q)`, pasted)

	folder := t.TempDir()
	_, err := chromedp.CallBrowser(b.Browser, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: folder})
	must(t, err)
	b.Click(button("download"))
	portaltest.Eventually(t, "the manifest is downloaded", func() bool {
		data, _ := os.ReadFile(filepath.Join(folder, "webservice-pasted.yaml"))
		return string(data) == pasted
	})
}
