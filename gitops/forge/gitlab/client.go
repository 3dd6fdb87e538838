// Package gitlab is the forge for gitlab.com and self-managed GitLab, from version 15.6.
// It merges only when GitLab calls the merge request mergeable.
package gitlab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"
	"golang.org/x/time/rate"

	"github.com/claimdesk/claimdesk/gitops/forge"
	"github.com/claimdesk/claimdesk/gitops/forge/internal/flow"
)

// Config names a project and an access token.
type Config struct {
	// URL is the site; the default is https://gitlab.com.
	URL string
	// Repo is "group/name", with any subgroups between.
	Repo  string
	Token string
	// HTTP may be nil.
	HTTP *http.Client
}

// Client implements forge.Forge.
type Client struct {
	*flow.Forge
	api   *api
	token string
}

// New checks the configuration without calling GitLab.
func New(config Config) (*Client, error) {
	if !strings.Contains(strings.Trim(config.Repo, "/"), "/") {
		return nil, errors.New(`the forge's repository must be given as "group/name"`)
	}
	if config.Token == "" {
		return nil, errors.New("GitLab needs an access token")
	}
	address := cmp.Or(config.URL, "https://gitlab.com")
	httpClient, err := flow.NewClient(config.HTTP, address, 0)
	if err != nil {
		return nil, err
	}
	// The caller schedules retries; the library would sleep through a rate limit instead of reporting it.
	library, err := sdk.NewClient(config.Token, sdk.WithBaseURL(address), sdk.WithHTTPClient(httpClient),
		sdk.WithoutRetries(), sdk.WithCustomLimiter(rate.NewLimiter(rate.Inf, 0)))
	if err != nil {
		return nil, fmt.Errorf("set up the GitLab client: %w", err)
	}
	adapter := &api{library: library, project: config.Repo}
	return &Client{Forge: flow.New(adapter, adapter), api: adapter, token: config.Token}, nil
}

// GitToken gives the credentials for Git over HTTPS.
func (c *Client) GitToken(context.Context) (username, token string, err error) {
	return "oauth2", c.token, nil
}

// Webhook checks the secret token that GitLab sends with its deliveries.
func Webhook(secret string) forge.Webhook {
	return func(header http.Header, _ []byte) error {
		return flow.Authentic(secret, secret, header.Get("X-Gitlab-Token"))
	}
}
