package portal

import (
	"context"
	"slices"
	"time"
)

const (
	packageTick = 100 * time.Millisecond
	// packageInterval is the longest wait between two tries, and how often a package that is pulled always is looked up.
	packageInterval = time.Minute
)

// followPackages fetches what the latest commit pins. It is a loop of its own, so that no registry can hold up delivery.
func (p *Portal) followPackages(ctx context.Context) {
	var tried []string
	var due time.Time
	wait := packageTick
	for pause(ctx, packageTick, nil) {
		lacking := p.snapshot.Load().Lacking()
		if !slices.Equal(lacking, tried) {
			wait = min(p.options.Poll, time.Second)
		} else if time.Now().Before(due) {
			continue
		}
		p.fetchPackages(ctx)
		if tried, due = lacking, time.Now().Add(wait); len(lacking) == 0 {
			due = time.Now().Add(packageInterval)
		}
		wait = min(2*wait, p.options.Poll, packageInterval)
	}
}

func (p *Portal) fetchPackages(ctx context.Context) {
	s, err := p.Snapshot()
	if err != nil {
		return
	}
	s.FetchPackages(ctx)
	p.refreshing.Lock()
	defer p.refreshing.Unlock()
	current := p.snapshot.Load()
	if next := current.WithFetched(ctx); next != current && ctx.Err() == nil {
		p.logFailure(ctx, "fetch the pinned packages", next.PackageFaults())
		p.snapshot.Store(next)
		p.kick()
	}
}
