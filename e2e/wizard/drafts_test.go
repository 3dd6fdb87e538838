//go:build e2e

package wizard_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/claimdesk/claimdesk/portal/portaltest"
)

// back returns to the form. Its load must be over, or the next step would take it for its own.
func (b tab) back() {
	b.Helper()
	b.Until(`history.back() ?? true`)
	b.Until(`document.getElementById("editor") !== null && document.readyState === "complete"`)
}

// awaitDraft waits until another session of dev-a finds a text in its form.
func (b tab) awaitDraft(text string) {
	b.Helper()
	elsewhere := b.portal.SignIn("dev-a")
	portaltest.Eventually(b, "the draft is saved", func() bool { return strings.Contains(elsewhere.Open("/new/WebService").Body, text) })
}

func TestADraftSurvivesAReloadAndTheBackButton(t *testing.T) {
	b := visit(t, startDemo(t), "dev-a", "/new/WebService")
	b.fillWebService()
	b.Await("#pane", "tag: v1")
	b.Load(chromedp.Reload())
	b.sees("#restored")
	b.holds("spec/image/tag", "v1")

	b.Fill("spec/port", "81")
	b.Press("#review")
	b.Await("main", "port: 81")
	b.Fill("description", "For the till")
	b.awaitDraft("For the till")
	b.back()
	b.holds("spec/port", "81")

	// The page is left before the pause after typing is over.
	b.Fill("spec/hostname", "a.example.org")
	b.Press(`nav a[href="/"]`)
	b.awaitDraft("a.example.org")
	b.back()
	b.holds("spec/hostname", "a.example.org")

	b.open("/")
	b.Await("main", "Your drafts", "New WebService checkout")
	b.follow("New WebService checkout")
	b.Press(button("discard"))
	b.holds("name", "")
}

func TestWhatIsTypedSurvivesAnExpiredSession(t *testing.T) {
	b := visit(t, startDemo(t), "dev-a", "/new/WebService")
	b.fillWebService()
	b.Await("#pane", "tag: v1")
	_, err := chromedp.Call(b.Browser, network.ClearBrowserCookies, struct{}{})
	must(t, err)
	b.Fill("spec/port", "81")
	b.sees("#expired")
	b.Until(`!dispatchEvent(new Event("beforeunload", {cancelable: true}))`)
	b.Press("#review")
	b.Await("h1", "Your session has ended")

	b.signIn("dev-a")
	b.Press("main .primary")
	b.Press("main .primary")
	b.holds("name", "checkout")
	b.holds("spec/port", "81")
}

func TestADraftSurvivesASchemaThatMoves(t *testing.T) {
	p := startDemo(t)
	b := visit(t, p, "dev-a", "/new/WebService?apiVersion=platform.example.org%2Fv1")
	b.fillWebService()
	b.Fill("spec/port", "81")
	b.Await("#pane", "port: 81")
	edit(t, p, "apis/webservice.yaml", "- name: v1", "- name: v2")
	edit(t, p, "apis/webservice.yaml", "    port:\n", "    listen:\n")

	b.Load(chromedp.Reload())
	b.holds("spec/image/tag", "v1")
	b.Await(".parts", "No longer in the schema")
	b.holds("spec/port:number", "81")
	b.retype("spec/port:number", "")
	b.Fill("spec/listen", "81")
	b.Await("#pane", "platform.example.org/v2", "listen: 81")
}

func TestADraftHoldsNoSecret(t *testing.T) {
	const password = "S3cr3tPassw0rd"
	p := startDemo(t)
	b := visit(t, p, "dev-a", "/new/WebService")
	b.fillWebService()
	b.Fill("spec/args", "+")
	b.paste("spec/args/0", "postgres://shop:"+password+"@db/shop")
	b.Await("#pane", "holds a secret")
	b.Load(chromedp.Reload())
	b.Await("#restored", "looked like a secret was not kept")
	b.holds("name", "checkout")

	paths, err := filepath.Glob(filepath.Join(p.Settings.DataDir, "*.db*"))
	must(t, err)
	stored := ""
	for _, path := range paths {
		stored += read(t, path)
	}
	if !strings.Contains(stored, "name=checkout") || strings.Contains(stored, password) {
		t.Error("the database lacks the draft, or holds the secret")
	}
}

func TestALinkLeadsAnotherPersonToTheSamePlace(t *testing.T) {
	b := visit(t, startDemo(t), "dev-a", inProd+"/edit")
	b.Fill("spec/port", "81")
	b.find("memory")
	b.hasFocus("spec/resources/memory")
	b.Await("#pane", "port: 81")
	link := strings.TrimPrefix(b.Address(), b.portal.URL)

	other := visit(t, b.portal, "dev-a2", link)
	other.hasFocus("spec/resources/memory")
	other.holds("spec/port", "")
}
