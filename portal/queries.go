package portal

import (
	"context"
	"errors"
	"slices"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/gitops"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/portal/refusal"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/portal/store"
)

const historyLength = 20

func (p *Portal) visible(ctx context.Context, user auth.User, id string) (*plan.Snapshot, *request.Request, error) {
	s, err := p.Snapshot()
	if err != nil {
		return nil, nil, err
	}
	r, err := p.options.Store.Request(ctx, id)
	if errors.Is(err, store.ErrNotFound) || err == nil && user.ID != r.Requester.ID && !slices.ContainsFunc(r.Targets(), func(target string) bool { return s.MaySee(user, target) }) {
		return nil, nil, refusal.New(refusal.NotFound, "There is no such request that you may see.")
	}
	return s, r, err
}

// Request returns a request with its timeline.
func (p *Portal) Request(ctx context.Context, user auth.User, id string) (*request.Request, []request.Event, error) {
	_, r, err := p.visible(ctx, user, id)
	if err != nil {
		return nil, nil, err
	}
	events, err := p.options.Store.Events(ctx, id)
	return r, events, err
}

// View is a set of requests.
type View string

// The views. The zero View has every request that the user may see.
const (
	Inbox View = "inbox"
	Mine  View = "mine"
)

// RequestQuery picks a page of requests, newest first.
type RequestQuery struct {
	View  View
	State request.State
	// Path picks the open updates and deletes of one file.
	Path string
	// Before is the cursor that the previous page gave, or zero.
	Before int64
	Limit  int
}

// Requests lists requests that the user may see, and gives the next page's cursor, or zero.
func (p *Portal) Requests(ctx context.Context, user auth.User, query RequestQuery) ([]*request.Request, int64, error) {
	s, err := p.Snapshot()
	if err != nil {
		return nil, 0, err
	}
	if query.State != "" && !slices.Contains(request.States(), query.State) {
		return nil, 0, refusal.New(refusal.Malformed, "There is no state %.40q.", query.State)
	}
	filter := store.Filter{State: query.State, Path: query.Path, Before: query.Before, Limit: query.Limit + 1}
	switch query.View {
	case Mine:
		filter.Requester = user.ID
	case Inbox:
		filter.State, filter.Limit = request.Pending, max(filter.Limit, 100)
	case "":
	default:
		return nil, 0, refusal.New(refusal.Malformed, "view must be inbox or mine.")
	}
	if !s.IsAdmin(user) {
		filter.Viewer = user.ID
		for _, target := range s.Targets(user) {
			if query.View != Inbox || s.MayReview(user, target.Name) {
				filter.Targets = append(filter.Targets, target.Name)
			}
		}
	}
	var page []*request.Request
	for {
		found, err := p.options.Store.Requests(ctx, filter)
		for _, r := range found {
			if filter.Before = r.Sequence; query.View == Inbox && !s.WaitsFor(user, r) {
				continue
			}
			if len(page) == query.Limit {
				return page, page[len(page)-1].Sequence, nil
			}
			page = append(page, r)
		}
		if err != nil || len(found) < filter.Limit {
			return page, 0, err
		}
	}
}

// Resource returns one resource that the user may see.
func (p *Portal) Resource(user auth.User, at plan.Address) (plan.Detail, error) {
	s, err := p.Snapshot()
	if err != nil {
		return plan.Detail{}, err
	}
	found, err := s.Find(user, at)
	if err != nil {
		return plan.Detail{}, err
	}
	return s.Detail(found), nil
}

// History lists the latest commits that changed a resource's file.
func (p *Portal) History(ctx context.Context, user auth.User, at plan.Address) ([]gitops.LogEntry, error) {
	s, err := p.Snapshot()
	if err != nil {
		return nil, err
	}
	found, err := s.Find(user, at)
	if err != nil {
		return nil, err
	}
	return p.options.Repository.History(ctx, s.Commit, found.Path, historyLength)
}

func (p *Portal) asAdmin(user auth.User) (*plan.Snapshot, error) {
	s, err := p.Snapshot()
	if err == nil && !s.IsAdmin(user) {
		return nil, refusal.New(refusal.Forbidden, "This is for admins only.")
	}
	return s, err
}

// Audit searches the audit log, newest first. Before is an event's Sequence, or zero.
func (p *Portal) Audit(ctx context.Context, user auth.User, words string, before int64, limit int) ([]request.Event, error) {
	if _, err := p.asAdmin(user); err != nil {
		return nil, err
	}
	return p.options.Store.Audit(ctx, words, before, limit)
}

// Problems lists what is wrong with the repository, or with reaching it.
func (p *Portal) Problems(user auth.User) ([]plan.Problem, error) {
	s, err := p.asAdmin(user)
	if err != nil {
		return nil, err
	}
	problems := []plan.Problem{}
	if fault := p.fetchFault.Load(); fault != nil {
		problems = append(problems, plan.Problem{Message: "The repository cannot be read, so the portal shows an earlier commit: " + (*fault).Error()})
	}
	return append(append(problems, p.live.Problems()...), s.Problems()...), nil
}
