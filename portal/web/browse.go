package web

import (
	"net/url"
	"slices"

	"github.com/claimdesk/claimdesk/portal"
	"github.com/claimdesk/claimdesk/portal/config"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/schemas"
	"github.com/claimdesk/claimdesk/templates"
)

const (
	pageSize    = 50
	glimpseSize = 6
)

func (w *Web) home(v *visit) error {
	view := templates.HomeView{Frame: v.frame("Overview", templates.Overview), HasTargets: len(v.snapshot.Targets(v.user)) > 0}
	var err error
	if view.Inbox, _, err = w.Portal.Requests(v.Request.Context(), v.user, portal.RequestQuery{View: portal.Inbox, Limit: glimpseSize}); err != nil {
		return err
	}
	if view.Mine, _, err = w.Portal.Requests(v.Request.Context(), v.user, portal.RequestQuery{View: portal.Mine, Limit: glimpseSize}); err != nil {
		return err
	}
	inventory, err := w.Portal.Resources(v.user, plan.Query{Limit: 2 * glimpseSize}, "")
	if err != nil {
		return err
	}
	view.Resources, view.Outages = inventory.Page, inventory.Outages
	if view.Drafts, err = w.Portal.Drafts(v.Request.Context(), v.user); err != nil {
		return err
	}
	if problems, err := w.Portal.Problems(v.user); err == nil {
		view.Problems = len(problems)
	}
	return v.show(templates.Home(view))
}

func (w *Web) gallery(v *visit) error {
	offers := slices.DeleteFunc(v.snapshot.Offers(v.user), func(offer plan.Offer) bool { return len(offer.Targets) == 0 })
	// Each kind is shown once, in its preferred version. Its form links to the others.
	offers = slices.CompactFunc(offers, func(a, b plan.Offer) bool { return a.Kind.Kind == b.Kind.Kind && a.Kind.Group == b.Kind.Group })
	view := templates.GalleryView{Frame: v.frame("New resource", templates.New), Words: v.Query("q"), Lacking: v.snapshot.Lacking()}
	for _, offer := range offers {
		if card := (templates.Card{Offer: offer, Presets: v.snapshot.Presets(offer.Kind)}); card.Matches(view.Words) {
			view.Cards = append(view.Cards, card)
		}
	}
	return v.show(templates.Gallery(view))
}

func (w *Web) resources(v *visit) error {
	query := plan.Query{Target: v.Query("target"), Kind: v.Query("kind"), Words: v.Query("q"), Cursor: v.Query("cursor"), Limit: pageSize}
	page, err := w.Portal.Resources(v.user, query, v.Query("health"))
	if err != nil {
		return err
	}
	view := templates.ResourcesView{Frame: v.frame("Resources", templates.Resources), Query: query, Page: page.Page, Next: v.nextPage(page.Next)}
	view.Health, view.Healths, view.Outages = v.Query("health"), w.Portal.HealthFilters(), page.Outages
	for _, target := range v.snapshot.Targets(v.user) {
		view.Targets = append(view.Targets, target.Name)
	}
	if view.Admin {
		view.Targets = append(view.Targets, config.Unassigned)
	}
	for _, kind := range v.snapshot.Catalog.Kinds() {
		view.Kinds = append(view.Kinds, kind.Kind)
	}
	view.Kinds = slices.Compact(view.Kinds)
	return v.show(templates.ResourceList(view))
}

// nextPage returns this page's address with another cursor, or "" if there is none.
func (v *visit) nextPage(cursor string) string {
	if cursor == "" || cursor == "0" {
		return ""
	}
	query := v.Request.URL.Query()
	query.Set("cursor", cursor)
	return (&url.URL{Path: v.Request.URL.Path, RawQuery: query.Encode()}).String()
}

func (v *visit) address() plan.Address {
	return plan.Address{Target: v.Param("target"), Kind: v.Param("kind"), Name: v.Param("name"), Path: v.Query("path"), Namespace: v.Query("namespace")}
}

func (v *visit) kindOf(resource plan.Resource) *schemas.Kind {
	kind, _ := v.snapshot.Catalog.Find(resource.APIVersion, resource.Kind) // nil for a version that is no longer served
	return kind
}

func (w *Web) resource(v *visit) error {
	detail, err := w.Portal.LiveResource(v.user, v.address())
	if err != nil {
		return err
	}
	view := templates.ResourceView{
		Frame: v.frame(detail.Name, templates.Resources), Detail: detail.Detail, Status: detail.Status, PlanReview: detail.PlanReview,
		MayChange: v.snapshot.MayChange(v.user, detail.Target, v.kindOf(detail.Resource)),
	}
	if kind := v.kindOf(detail.Resource); kind != nil && !detail.Encrypted {
		view.MayCopy = len(v.snapshot.TargetsFor(v.user, kind)) > 0
	}
	if view.History, err = w.Portal.History(v.Request.Context(), v.user, v.address()); err != nil {
		return err
	}
	if view.Open, _, err = w.Portal.Requests(v.Request.Context(), v.user, portal.RequestQuery{Path: detail.Path, Limit: glimpseSize}); err != nil {
		return err
	}
	return v.show(templates.Resource(view))
}
