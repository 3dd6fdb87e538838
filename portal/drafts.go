package portal

import (
	"context"
	"errors"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/portal/store"
)

// SaveDraft keeps a draft that only its author can read. The caller has taken the secrets out.
func (p *Portal) SaveDraft(ctx context.Context, user auth.User, draft request.Draft) error {
	return p.options.Store.PutDraft(ctx, user.ID, draft)
}

// Draft returns the user's draft of a form, and whether there is one.
func (p *Portal) Draft(ctx context.Context, user auth.User, form string) (request.Draft, bool, error) {
	draft, err := p.options.Store.Draft(ctx, user.ID, form)
	if errors.Is(err, store.ErrNotFound) {
		return draft, false, nil
	}
	return draft, err == nil, err
}

// Drafts lists the user's drafts, newest first and without their values.
func (p *Portal) Drafts(ctx context.Context, user auth.User) ([]request.Draft, error) {
	return p.options.Store.Drafts(ctx, user.ID)
}

// DiscardDraft forgets the user's draft of a form.
func (p *Portal) DiscardDraft(ctx context.Context, user auth.User, form string) error {
	return p.options.Store.DeleteDraft(ctx, user.ID, form)
}
