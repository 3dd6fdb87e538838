package portal

import (
	"context"
	"slices"
	"time"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/portal/store"
)

// record is a request being worked on, with the events that are not saved yet.
type record struct {
	*request.Request
	events []request.Event
	// saved is a hash of the request as the store has it.
	saved string
}

func newRecord(r *request.Request) *record { return &record{Request: r, saved: plan.Hash(r)} }

// claimdesk is the actor of the portal's own steps.
func claimdesk() auth.User { return auth.User{} }

func (r *record) log(by auth.User, what request.EventType, text string) {
	r.Updated = time.Now().UTC()
	r.events = append(r.events, request.Event{
		RequestID: r.ID, At: r.Updated, Type: what, Actor: by.Name, ActorID: by.ID, Subject: r.Intent.Title(), Text: text, Digest: r.Digest, Commit: r.Commit,
	})
}

func (r *record) move(by auth.User, state request.State, reason string) {
	if r.State == state {
		return
	}
	r.State, r.Reason = state, reason
	if !state.Underway() && !state.Final() {
		r.Approvals = nil
	}
	r.log(by, request.EventType(state), reason)
}

// adopt makes a valid plan the request's content. Approvals of other content lapse.
func (r *record) adopt(p *plan.Plan) {
	digest, summary := p.Digest(), p.Summary()
	if digest == r.Digest {
		summary.KeepComposed(r.Summary)
		p.KeepBoundary(&summary, r.Summary)
	}
	r.Digest, r.Summary = digest, summary
	r.Approvals = slices.DeleteFunc(r.Approvals, func(a request.Approval) bool { return a.Digest != r.Digest })
}

// settle puts a request that is under way into the state that its approvals earn it.
func (r *record) settle(s *plan.Snapshot) {
	switch approved := s.Approved(r.Request); {
	case approved && len(r.Summary.Reviews) == 0:
		r.move(claimdesk(), request.Approved, "No review is needed.")
	case approved:
		r.move(claimdesk(), request.Approved, "")
	default:
		r.move(claimdesk(), request.Pending, "")
	}
}

// save stores the records that have changed, all or none.
func (p *Portal) save(ctx context.Context, records ...*record) error {
	var updates []store.Update
	hashes := make([]string, len(records))
	for i, r := range records {
		p.beginRollout(r)
		if hashes[i] = plan.Hash(r.Request); hashes[i] != r.saved || len(r.events) > 0 {
			updates = append(updates, store.Update{Request: r.Request, Events: r.events, Announce: p.options.Webhook != nil})
		}
	}
	if len(updates) == 0 {
		return nil
	}
	if err := p.options.Store.Save(ctx, updates...); err != nil {
		return err
	}
	for i, r := range records {
		r.saved, r.events = hashes[i], nil
	}
	return nil
}
