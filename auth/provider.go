package auth

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/sync/singleflight"
)

// ErrIssuerUnavailable reports that an issuer could not be asked, so that nothing is known about the caller.
var ErrIssuerUnavailable = errors.New("the identity provider cannot be reached")

// provider discovers an issuer on first use, so that one that is down does not stop the server from starting.
type provider struct {
	url        string
	client     *http.Client
	discovery  singleflight.Group
	discovered atomic.Pointer[oidc.Provider]
}

func (p *provider) get(ctx context.Context) (*oidc.Provider, error) {
	if found := p.discovered.Load(); found != nil {
		return found, nil
	}
	_, err, _ := p.discovery.Do("", func() (any, error) {
		found, err := oidc.NewProvider(oidc.ClientContext(context.WithoutCancel(ctx), p.client), p.url)
		if err == nil {
			p.discovered.Store(found)
		}
		return nil, err
	})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrIssuerUnavailable, err)
	}
	return p.discovered.Load(), nil
}

func (p *provider) verify(ctx context.Context, audience, token string) (*oidc.IDToken, error) {
	discovered, err := p.get(ctx)
	if err != nil {
		return nil, err
	}
	return discovered.Verifier(&oidc.Config{ClientID: audience}).Verify(ctx, token)
}
