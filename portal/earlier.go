package portal

import (
	"context"
	"slices"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/gitops"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/portal/refusal"
)

// Earlier returns a resource as it was after one of the commits of its History.
func (p *Portal) Earlier(ctx context.Context, user auth.User, at plan.Address, commit string) (manifest.Object, error) {
	s, err := p.Snapshot()
	if err != nil {
		return nil, err
	}
	found, err := s.Find(user, at)
	if err != nil {
		return nil, err
	}
	history, err := p.options.Repository.History(ctx, s.Commit, found.Path, historyLength)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(history, func(entry gitops.LogEntry) bool { return entry.ID == commit && entry.Blob != "" })
	if i < 0 {
		return nil, refusal.New(refusal.NotFound, "The commit %.12q is not among the last %d that changed this resource's file.", commit, historyLength)
	}
	return s.AtRevision(found, history[i].Blob, p.options.Repository)
}
