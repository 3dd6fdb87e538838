// Package admit knows which call is being answered and for whom, for the log and for each user's rate limit.
package admit

import (
	"context"
	"crypto/rand"
	"log/slog"
	"time"

	"github.com/hashicorp/golang-lru/v2/expirable"
	"golang.org/x/time/rate"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/portal/refusal"
)

// burstSeconds is how much of their allowance a user may spend at once.
const burstSeconds = 20

// Limits holds each user's allowance on this replica. A nil *Limits allows everything.
type Limits struct {
	perSecond int
	byUser    *expirable.LRU[string, *rate.Limiter]
}

// NewLimits allows each user so many calls a second. Zero gives nil.
func NewLimits(perSecond int) *Limits {
	if perSecond <= 0 {
		return nil
	}
	return &Limits{perSecond, expirable.NewLRU[string, *rate.Limiter](10_000, nil, time.Hour)}
}

func (l *Limits) allow(user string) bool {
	if l == nil {
		return true
	}
	limiter, known := l.byUser.Get(user)
	if !known {
		limiter = rate.NewLimiter(rate.Limit(l.perSecond), burstSeconds*l.perSecond)
		l.byUser.Add(user, limiter)
	}
	return limiter.Allow()
}

// Call is one HTTP request.
type Call struct {
	ID string
	// User is the caller's ID, once a front door has found it out.
	User   string
	limits *Limits
}

type callKey struct{}

// Begin starts a call.
func Begin(ctx context.Context, limits *Limits) (context.Context, *Call) {
	call := &Call{ID: rand.Text()[:16], limits: limits}
	return context.WithValue(ctx, callKey{}, call), call
}

// User records who makes the call, and refuses it if they have used up their allowance.
func User(ctx context.Context, user auth.User) error {
	call, begun := ctx.Value(callKey{}).(*Call)
	if !begun {
		return nil
	}
	if call.User = user.ID; !call.limits.allow(user.ID) {
		return refusal.New(refusal.TooMany, "You are over the limit of %d calls a second. Wait a moment, and try again.", call.limits.perSecond)
	}
	return nil
}

// WithCallIDs returns a logger that adds the call's ID to whatever is logged while answering it.
func WithCallIDs(log *slog.Logger) *slog.Logger { return slog.New(callHandler{log.Handler()}) }

type callHandler struct{ slog.Handler }

func (h callHandler) Handle(ctx context.Context, record slog.Record) error {
	if call, begun := ctx.Value(callKey{}).(*Call); begun {
		record.AddAttrs(slog.String("request_id", call.ID))
	}
	return h.Handler.Handle(ctx, record)
}

func (h callHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return callHandler{h.Handler.WithAttrs(attrs)}
}

func (h callHandler) WithGroup(name string) slog.Handler {
	return callHandler{h.Handler.WithGroup(name)}
}
