// Package gitea is the forge for Gitea, from version 1.22, and for Forgejo.
// It never forces a merge, so branch protection holds even for an administrator's token.
package gitea

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/claimdesk/claimdesk/gitops/forge"
	"github.com/claimdesk/claimdesk/gitops/forge/internal/flow"
)

// Config names a repository and an access token.
type Config struct {
	// URL is the site.
	URL string
	// Repo is "owner/name".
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

// New checks the configuration without calling the forge.
func New(config Config) (*Client, error) {
	owner, name, err := flow.SplitRepo(config.Repo)
	if err != nil {
		return nil, err
	}
	if config.URL == "" || config.Token == "" {
		return nil, errors.New("the Gitea forge needs a URL and an access token")
	}
	httpClient, err := flow.NewClient(config.HTTP, config.URL, 0)
	if err != nil {
		return nil, err
	}
	adapter := &api{url: config.URL, token: config.Token, http: httpClient, owner: owner, name: name}
	return &Client{Forge: flow.New(adapter, adapter), api: adapter, token: config.Token}, nil
}

// GitToken gives the credentials for Git over HTTPS.
func (c *Client) GitToken(context.Context) (username, token string, err error) {
	return "oauth2", c.token, nil
}

// Webhook checks the signature of Gitea's and Forgejo's deliveries.
func Webhook(secret string) forge.Webhook {
	return func(header http.Header, body []byte) error {
		return flow.Authentic(secret, flow.Signature(secret, body), cmp.Or(header.Get("X-Gitea-Signature"), header.Get("X-Forgejo-Signature")))
	}
}
