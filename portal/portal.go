// Package portal holds the use cases: preview, submit, review and deliver. The web form, the API and
// the command line all call these, and each checks the caller's rights itself, denying by default.
package portal

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/claimdesk/claimdesk/gitops"
	"github.com/claimdesk/claimdesk/gitops/cluster"
	"github.com/claimdesk/claimdesk/gitops/forge"
	"github.com/claimdesk/claimdesk/portal/announce"
	"github.com/claimdesk/claimdesk/portal/live"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/portal/refusal"
	"github.com/claimdesk/claimdesk/portal/store"
)

// Options are a portal's connections. Forge and Webhook may be nil.
type Options struct {
	Repository *gitops.Repository
	Branch     string
	Forge      forge.Forge
	Store      *store.Store
	Webhook    *announce.Webhook
	Tools      plan.Tools
	// Clusters are read for status, each under the root that it applies.
	Clusters map[string]*cluster.Cluster
	// BaseURL is where people reach the portal, without a final slash.
	BaseURL string
	// Poll is how often the branch and open pull requests are read when nothing says that they changed.
	Poll time.Duration
	Log  *slog.Logger
}

// Portal serves one branch of one repository. It is safe for concurrent use.
type Portal struct {
	options Options
	live    *live.Monitor
	// snapshot is swapped under refreshing, and read without it.
	snapshot   atomic.Pointer[plan.Snapshot]
	refreshing sync.Mutex
	// fetchFault is why the last refresh failed, or nil.
	fetchFault atomic.Pointer[error]
	wake       chan struct{}
	hugeTurn   *semaphore.Weighted
	vitals     vitals
}

// New makes a portal. It answers once Run has read the repository.
func New(ctx context.Context, options Options) (*Portal, error) {
	lastGood, err := options.Store.Setting(ctx, lastGoodConfig)
	if err != nil {
		return nil, err
	}
	empty, err := plan.Empty(lastGood, options.Tools)
	if err != nil {
		return nil, err
	}
	p := &Portal{options: options, live: live.New(options.Clusters), wake: make(chan struct{}, 1), hugeTurn: semaphore.NewWeighted(1)}
	p.snapshot.Store(empty)
	p.vitals.fetched.Store(time.Now().UnixMilli())
	return p, nil
}

// Run follows the branch and delivers requests until ctx ends.
func (p *Portal) Run(ctx context.Context) {
	var loops sync.WaitGroup
	loops.Go(func() { p.follow(ctx) })
	loops.Go(func() { p.followPackages(ctx) })
	loops.Go(func() { p.deliver(ctx) })
	loops.Go(func() { p.live.Run(ctx, p.Snapshot) })
	loops.Go(func() { p.followRollouts(ctx) })
	loops.Wait()
}

// Snapshot returns the latest commit that was read.
func (p *Portal) Snapshot() (*plan.Snapshot, error) {
	if s := p.snapshot.Load(); s.Commit.ID != "" {
		return s, nil
	}
	return nil, refusal.New(refusal.Unavailable, "The repository has not been read yet. Try again in a moment.")
}

// RequestURL returns the address of a request's page.
func (p *Portal) RequestURL(id string) string { return p.options.BaseURL + "/requests/" + id }

// kick starts a round of delivery without waiting for the next tick.
func (p *Portal) kick() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// pause waits for a duration or a signal, and reports whether to carry on.
func pause(ctx context.Context, duration time.Duration, signal <-chan struct{}) bool {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	case <-signal:
	}
	return ctx.Err() == nil
}

func (p *Portal) logFailure(ctx context.Context, what string, err error, details ...any) {
	if err != nil && ctx.Err() == nil {
		p.options.Log.ErrorContext(ctx, what, append(details, "error", err)...)
	}
}
