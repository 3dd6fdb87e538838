package portal

import (
	"slices"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/gitops/cluster"
	"github.com/claimdesk/claimdesk/portal/live"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/portal/refusal"
	"github.com/claimdesk/claimdesk/portal/request"
)

// Drifted is the health filter for resources whose live spec differs from Git.
const Drifted = "drifted"

// HealthFilters lists what the inventory can be filtered by: nothing, unless a cluster is connected.
func (p *Portal) HealthFilters() []string {
	if len(p.options.Clusters) == 0 {
		return nil
	}
	var filters []string
	for _, health := range cluster.Healths() {
		filters = append(filters, string(health))
	}
	return append(filters, Drifted)
}

// Inventory is a page of resources. Outages says where their health is not up to date.
type Inventory struct {
	plan.Page
	Outages []live.Outage `json:"outages,omitempty"`
}

// Resources lists the resources that a user may see, with their health. Health, if not empty, is one of HealthFilters.
func (p *Portal) Resources(user auth.User, query plan.Query, health string) (Inventory, error) {
	s, err := p.Snapshot()
	if err != nil {
		return Inventory{}, err
	}
	look := p.live.Look(s)
	switch filters := p.HealthFilters(); {
	case health == "":
	case len(filters) == 0:
		return Inventory{}, refusal.New(refusal.Malformed, "No cluster is connected, so nothing is known of health.")
	case !slices.Contains(filters, health):
		return Inventory{}, refusal.New(refusal.Malformed, "health must be one of %q.", filters)
	default:
		query.Keep = func(r *plan.Resource) bool {
			found, drifted := look.Health(*r)
			return string(found) == health || drifted && health == Drifted
		}
	}
	page, err := s.Resources(user, query)
	var roots []string
	for i, r := range page.Items {
		found, drifted := look.Health(r)
		page.Items[i].Health, page.Items[i].Drifted = string(found), drifted
		roots = append(roots, look.Roots(r)...)
	}
	if health != "" {
		roots = p.live.Roots() // what is left out depends on them too
	}
	return Inventory{page, p.live.Outages(roots)}, err
}

// LiveResource is a resource with what each connected cluster has of it.
type LiveResource struct {
	plan.Detail
	Status     []live.Status `json:"status,omitempty"`
	PlanReview *PlanReview   `json:"planReview,omitempty"`
}

// LiveResource returns one resource that the user may see.
func (p *Portal) LiveResource(user auth.User, at plan.Address) (LiveResource, error) {
	s, err := p.Snapshot()
	if err != nil {
		return LiveResource{}, err
	}
	found, err := s.Find(user, at)
	if err != nil {
		return LiveResource{}, err
	}
	look := p.live.Look(s)
	health, drifted := look.Health(found)
	found.Health, found.Drifted = string(health), drifted
	resource := LiveResource{Detail: s.Detail(found), Status: look.Statuses(found, func(target string) bool { return s.MaySee(user, target) })}
	resource.forReviewers(look, s.MayReview(user, found.Target))
	return resource, nil
}

// Outages lists the clusters that a request waits to hear from, and that are not being read.
func (p *Portal) Outages(r *request.Request) []live.Outage {
	var roots []string
	for _, application := range r.Summary.Applied {
		if r.RollingOut() {
			roots = append(roots, application.Root)
		}
	}
	return p.live.Outages(roots)
}
