package portal

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/claimdesk/claimdesk/portal/announce"
	"github.com/claimdesk/claimdesk/portal/store"
)

// maxAttempts makes an announcement last through an outage of about a day.
const maxAttempts = 36

// announce sends queued events to the outgoing webhook, in order and at least once.
func (p *Portal) announce(ctx context.Context, leading *atomic.Bool) {
	for pause(ctx, deliveryTick, nil) {
		for leading.Load() {
			next, err := p.options.Store.NextAnnouncement(ctx)
			if errors.Is(err, store.ErrNotFound) || err == nil && time.Now().Before(next.Due) {
				break
			}
			if err == nil {
				err = p.send(ctx, next)
			}
			if err != nil {
				p.logFailure(ctx, "announce events", err)
				break
			}
		}
	}
}

func (p *Portal) send(ctx context.Context, next store.Announcement) error {
	err := p.options.Webhook.Send(ctx, next.Event, p.RequestURL(next.Event.RequestID))
	p.logFailure(ctx, "call the outgoing webhook", err, "event", next.Event.Sequence, "attempt", next.Attempts+1)
	if err == nil || errors.Is(err, announce.ErrRefused) || next.Attempts+1 >= maxAttempts {
		return p.options.Store.FinishAnnouncement(ctx, next.Event.Sequence)
	}
	return p.options.Store.PostponeAnnouncement(ctx, next.Event.Sequence, time.Now().Add(min(time.Hour, time.Second<<min(next.Attempts, 12))))
}
