//go:build e2e

package wizard_test

import (
	"testing"

	"github.com/chromedp/chromedp"
)

func TestTheOverviewShowsWhatIsMineAndWhatWaitsForMe(t *testing.T) {
	b := visit(t, startDemo(t), "dev-a", "/")
	b.Await("#own-requests", "not asked for anything yet")
	b.Await("#inventory", "storefront", "orders")
	b.lacks("#inventory", "clicks")

	b.open("/new/WebService")
	b.fillWebService()
	b.Submit()
	b.open("/")
	b.Await("#own-requests", "checkout", "Pending")
	b.lacks("main", "Waiting for your review")
	b.lacks("main", "Your drafts")

	b.signIn("admin")
	b.open("/")
	b.Await("main .card", "Waiting for your review", "checkout")
}

func TestTheGalleryIsSearchedAndAPresetFillsTheForm(t *testing.T) {
	b := visit(t, startDemo(t), "dev-a", "/new")
	b.Await(".gallery", "Bucket", "Object storage", "Queue")
	b.Until(`document.activeElement.name === "q"`)
	b.Load(chromedp.KeyEvent("nightly backups\r"))
	b.Await(".gallery", "Database")
	b.lacks(".gallery", "Queue")

	b.follow("Production PostgreSQL")
	b.holds("spec/storageGB", "100")
	b.Fill("name", "ledger")
	b.Await("#pane", "name: ledger", "instances: 3", "keepDays: 30", "Estimated cost")
	b.Submit()
}
