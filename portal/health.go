package portal

import (
	"context"
	"sync/atomic"
	"time"
)

// Health is what an operator watches.
type Health struct {
	// SnapshotAge is the time since this replica last saw the branch's head.
	SnapshotAge time.Duration
	// Queued counts the approved requests that have not landed, and QueueAge is how long the oldest has waited.
	Queued   int
	QueueAge time.Duration
	// ForgeErrors and GitErrors count failed delivery steps with and without a pull request, since the start.
	ForgeErrors, GitErrors int64
}

type vitals struct {
	fetched                atomic.Int64
	forgeErrors, gitErrors atomic.Int64
}

// Health reports on following the branch and on delivery.
func (p *Portal) Health(ctx context.Context) (Health, error) {
	health := Health{
		SnapshotAge: time.Since(time.UnixMilli(p.vitals.fetched.Load())),
		ForgeErrors: p.vitals.forgeErrors.Load(), GitErrors: p.vitals.gitErrors.Load(),
	}
	queued, since, err := p.options.Store.Queue(ctx)
	if health.Queued = queued; queued > 0 {
		health.QueueAge = time.Since(since)
	}
	return health, err
}
