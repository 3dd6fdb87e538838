package portal

import (
	"bytes"
	"context"
	"crypto/rand"
	"runtime/debug"
	"sync"
	"time"

	"github.com/claimdesk/claimdesk/portal/plan"
)

// The names of the settings that replicas share. A nudge is a random value that changes when there is news.
const (
	lastGoodConfig = "last-good-config"
	branchNudge    = "branch-nudge"
	forgeNudge     = "forge-nudge"
)

const (
	nudgeInterval = 500 * time.Millisecond
	fetchTimeout  = 10 * time.Minute
)

// Nudge tells every replica that something happened on the forge, so that they look without waiting for the poll.
func (p *Portal) Nudge(ctx context.Context) error {
	if err := p.nudge(ctx, branchNudge); err != nil {
		return err
	}
	return p.nudge(ctx, forgeNudge)
}

func (p *Portal) nudge(ctx context.Context, name string) error {
	return p.options.Store.SetSetting(ctx, name, []byte(rand.Text()))
}

// nudged reports whether a nudge has changed since seen, which it updates.
func (p *Portal) nudged(ctx context.Context, name string, seen *[]byte) bool {
	value, err := p.options.Store.Setting(ctx, name)
	if err != nil || bytes.Equal(value, *seen) {
		return false // the poll makes up for a missed nudge
	}
	*seen = value
	return true
}

func (p *Portal) follow(ctx context.Context) {
	var seen []byte
	var due time.Time
	// The first index leaves more garbage than is live, and an idle server would keep it for minutes.
	tidy := sync.OnceFunc(debug.FreeOSMemory)
	for {
		if p.nudged(ctx, branchNudge, &seen) || !time.Now().Before(due) {
			s, err := p.refresh(ctx, nil)
			if due = time.Now().Add(p.options.Poll); err != nil {
				p.logFailure(ctx, "read the repository", err)
				due = time.Now().Add(min(p.options.Poll, 5*time.Second))
			} else {
				s.Inventory() // so that no page has to wait for it
				tidy()
			}
		}
		if !pause(ctx, min(nudgeInterval, p.options.Poll), nil) {
			return
		}
	}
}

// Refresh reads the branch's head now, and tries once to fetch the packages that it lacks.
func (p *Portal) Refresh(ctx context.Context) error {
	s, err := p.refresh(ctx, nil)
	if err == nil && len(s.Lacking()) > 0 {
		p.fetchPackages(ctx)
	}
	return err
}

// refresh reads the branch's head. Ahead, if not nil, is a snapshot that was just pushed, to save indexing it again.
func (p *Portal) refresh(ctx context.Context, ahead *plan.Snapshot) (*plan.Snapshot, error) {
	p.refreshing.Lock()
	defer p.refreshing.Unlock()
	fetching, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	commit, err := p.options.Repository.Fetch(fetching)
	if err != nil {
		p.fetchFault.Store(&err)
		p.vitals.gitErrors.Add(1)
		return nil, err
	}
	p.fetchFault.Store(nil)
	p.vitals.fetched.Store(time.Now().UnixMilli())
	current := p.snapshot.Load()
	if commit.ID == current.Commit.ID {
		return current, nil
	}
	if ahead == nil {
		ahead = current
	}
	next := ahead.At(ctx, commit)
	if next.ConfigError != nil {
		p.options.Log.WarnContext(ctx, "the configuration is broken; the last good one stays in force", "error", next.ConfigError)
	} else if !bytes.Equal(next.ConfigText, current.ConfigText) {
		p.logFailure(ctx, "keep the configuration", p.options.Store.SetSetting(ctx, lastGoodConfig, next.ConfigText))
	}
	p.snapshot.Store(next)
	p.kick()
	return next, nil
}
