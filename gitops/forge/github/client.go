// Package github is the forge for github.com and GitHub Enterprise, as a token's owner or as an App.
// It merges only when GitHub calls the pull request mergeable, so even an administrator's token bypasses no rule.
package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	sdk "github.com/google/go-github/v88/github"

	"github.com/claimdesk/claimdesk/gitops/forge"
	"github.com/claimdesk/claimdesk/gitops/forge/internal/flow"
)

// Config names a repository and either a token or an App.
type Config struct {
	// URL is the site or its API; the default is https://github.com.
	URL string
	// Repo is "owner/name".
	Repo  string
	Token string
	// AppKey is the App's private key in PEM form.
	AppID, InstallationID int64
	AppKey                []byte
	// HTTP may be nil.
	HTTP *http.Client
}

// Client implements forge.Forge.
type Client struct {
	*flow.Forge
	api   *api
	token func(context.Context) (string, error)
}

// New checks the configuration without calling GitHub.
func New(config Config) (*Client, error) {
	owner, name, err := flow.SplitRepo(config.Repo)
	if err != nil {
		return nil, err
	}
	address, writeGap := apiAddress(config.URL)
	httpClient, err := flow.NewClient(config.HTTP, address, writeGap)
	if err != nil {
		return nil, err
	}
	client := &Client{token: func(context.Context) (string, error) { return config.Token, nil }}
	options := []sdk.ClientOptionsFunc{sdk.WithURLs(&address, nil), sdk.WithDisableRateLimitCheck()}
	switch isApp := config.AppID != 0 || config.InstallationID != 0 || len(config.AppKey) > 0; {
	case isApp == (config.Token != ""):
		return nil, errors.New("GitHub needs either a token or an App, and not both")
	case !isApp:
		options = append(options, sdk.WithAuthToken(config.Token))
	case config.AppID == 0 || config.InstallationID == 0 || len(config.AppKey) == 0:
		return nil, errors.New("a GitHub App needs its id, its installation's id and its private key")
	default:
		app, err := ghinstallation.New(httpClient.Transport, config.AppID, config.InstallationID, config.AppKey)
		if err != nil {
			return nil, fmt.Errorf("read the GitHub App's key: %w", err)
		}
		app.BaseURL = address
		httpClient.Transport, client.token = app, app.Token
	}
	library, err := sdk.NewClient(append(options, sdk.WithHTTPClient(httpClient))...)
	if err != nil {
		return nil, fmt.Errorf("set up the GitHub client: %w", err)
	}
	adapter := &api{library: library, owner: owner, name: name}
	client.Forge, client.api = flow.New(adapter, adapter), adapter
	return client, nil
}

// apiAddress also returns the pause between writes, which GitHub's hosted services ask for.
func apiAddress(site string) (string, time.Duration) {
	site = strings.TrimSuffix(cmp.Or(site, "https://github.com"), "/")
	address, err := url.Parse(site)
	if err != nil {
		return site, 0
	}
	if host := strings.TrimPrefix(address.Host, "api."); host == "github.com" || strings.HasSuffix(host, ".ghe.com") {
		address.Host, address.Path = "api."+host, "/"
		return address.String(), time.Second
	}
	return strings.TrimSuffix(site, "/api/v3") + "/api/v3/", 0
}

// GitToken gives the credentials for Git over HTTPS. An App's token is renewed before it expires.
func (c *Client) GitToken(ctx context.Context) (username, token string, err error) {
	token, err = c.token(ctx)
	return "x-access-token", token, err
}

// Webhook checks the signature of GitHub's deliveries.
func Webhook(secret string) forge.Webhook {
	return func(header http.Header, body []byte) error {
		return flow.Authentic(secret, "sha256="+flow.Signature(secret, body), header.Get(sdk.SHA256SignatureHeader))
	}
}
