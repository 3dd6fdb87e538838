package auth

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/go-jose/go-jose/v4"
	"golang.org/x/sync/singleflight"
)

const (
	// keysLast bounds how long a key that Backstage has withdrawn is still believed.
	keysLast = 10 * time.Minute
	// keysPause is the least time between fetches, so that made-up key ids cannot flood Backstage.
	keysPause = 250 * time.Millisecond
)

// keySet follows one set of Backstage's public keys, which change about every hour.
// go-oidc's has no pause, never forgets a key, and cannot tell a bad token from an issuer that is down.
type keySet struct {
	fetch    func(context.Context) (jose.JSONWebKeySet, error)
	fetching singleflight.Group
	// tried is used under fetching only.
	tried  time.Time
	latest atomic.Pointer[fetchedKeys]
}

type fetchedKeys struct {
	jose.JSONWebKeySet
	at time.Time
}

func (b *Backstage) keysAt(path string) *keySet {
	return &keySet{fetch: func(ctx context.Context) (jose.JSONWebKeySet, error) {
		return ask[jose.JSONWebKeySet](ctx, b, path, "")
	}}
}

// find returns the keys with an id, asking Backstage first if none is known.
func (s *keySet) find(ctx context.Context, id string) ([]jose.JSONWebKey, error) {
	for start := time.Now(); ; {
		// Only a fetch that began after the token arrived can show that its key does not exist.
		if known := s.latest.Load(); known != nil {
			if keys := known.Key(id); !known.at.Before(start) || len(keys) > 0 && time.Since(known.at) < keysLast {
				return keys, nil
			}
		}
		_, err, _ := s.fetching.Do("", func() (any, error) {
			time.Sleep(keysPause - time.Since(s.tried))
			s.tried = time.Now()
			keys, err := s.fetch(context.WithoutCancel(ctx))
			if err == nil {
				s.latest.Store(&fetchedKeys{keys, s.tried})
			}
			return nil, err
		})
		if err != nil {
			return nil, err
		}
	}
}
