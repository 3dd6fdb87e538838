package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/gitops"
	"github.com/claimdesk/claimdesk/gitops/forge"
	"github.com/claimdesk/claimdesk/gitops/forge/gitea"
	"github.com/claimdesk/claimdesk/gitops/forge/github"
	"github.com/claimdesk/claimdesk/gitops/forge/gitlab"
	"github.com/claimdesk/claimdesk/internal/secure"
	"github.com/claimdesk/claimdesk/portal"
	"github.com/claimdesk/claimdesk/portal/admit"
	"github.com/claimdesk/claimdesk/portal/announce"
	"github.com/claimdesk/claimdesk/portal/doctor"
	"github.com/claimdesk/claimdesk/portal/store"
)

// callTimeout bounds one call to an issuer, a forge or a webhook.
const callTimeout = 30 * time.Second

func newClient(transport http.RoundTripper) *http.Client {
	return &http.Client{Transport: secure.Transport{Next: transport}, Timeout: callTimeout}
}

// Serve runs a server with these settings until ctx ends.
func Serve(ctx context.Context, settings Settings, log *slog.Logger) error {
	transport, err := settings.transport()
	if err != nil {
		return err
	}
	server, closer, err := Open(ctx, settings, transport, log)
	if err != nil {
		return err
	}
	defer closer()
	listener, err := net.Listen("tcp", settings.Listen)
	if err != nil {
		return err
	}
	log.InfoContext(ctx, "listening", "address", listener.Addr().String(), "url", settings.BaseURL)
	return server.Run(ctx, listener, server.Router())
}

// Open connects a server to what its settings name, with all HTTP going through transport. The function closes it again.
func Open(ctx context.Context, settings Settings, transport http.RoundTripper, log *slog.Logger) (*Server, func(), error) {
	if err := settings.check(); err != nil {
		return nil, nil, err
	}
	if err := os.MkdirAll(settings.DataDir, 0o700); err != nil {
		return nil, nil, fmt.Errorf("--data-dir: %w", err)
	}
	log = admit.WithCallIDs(log)
	client := newClient(transport)
	options := portal.Options{Branch: settings.Branch, BaseURL: strings.TrimSuffix(settings.BaseURL, "/"), Poll: settings.Poll, Log: log}
	server := &Server{HTTPS: strings.HasPrefix(settings.BaseURL, "https:"), Limits: admit.NewLimits(settings.RateLimit), Log: log}
	git := settings.git(transport)
	if settings.Forge != "" {
		connected, webhook, err := settings.connectForge(client, &git)
		if err != nil {
			return nil, nil, err
		}
		if options.Forge = connected; settings.ForgeWebhookSecret != "" {
			server.ForgeWebhook = webhook(settings.ForgeWebhookSecret)
		}
	}
	if settings.WebhookURL != "" {
		options.Webhook = &announce.Webhook{URL: settings.WebhookURL, Secret: settings.WebhookSecret, Client: client}
	}
	var err error
	programs := settings.Issuer
	programs.Audience = cmp.Or(settings.APIAudience, programs.Audience)
	if server.Bearer, err = auth.NewBearer(client, programs, settings.TrustedIssuers); err != nil {
		return nil, nil, fmt.Errorf("--trusted-issuers: %w", err)
	}
	if options.Clusters, err = settings.clusters(log); err != nil {
		return nil, nil, err
	}
	if options.Tools, err = settings.tools(filepath.Join(settings.DataDir, "packages"), transport, git); err != nil {
		return nil, nil, err
	}
	if options.Repository, err = gitops.Open(ctx, git); err != nil {
		return nil, nil, err
	}
	if options.Store, err = store.Open(ctx, cmp.Or(settings.Database, filepath.Join(settings.DataDir, DatabaseFile))); err != nil {
		return nil, nil, err
	}
	closer := func() {
		options.Tools.Functions.Close()
		if err := options.Store.Close(); err != nil {
			log.Error("close the database", "error", err)
		}
	}
	server.SignIn = auth.NewSignIn(auth.SignInConfig{
		Issuer: settings.Issuer, ClientSecret: settings.ClientSecret, Scopes: settings.Scopes,
		CallbackURL: settings.callbackURL(), Client: client, Storage: options.Store, People: options.Store,
	})
	if server.Portal, err = portal.New(ctx, options); err == nil {
		err = server.openBackstage(settings, options, client)
	}
	if err != nil {
		closer()
		return nil, nil, err
	}
	return server, closer, nil
}

func (s Settings) git(transport http.RoundTripper) gitops.Config {
	config := gitops.Config{
		URL: s.RepoURL, Branch: s.Branch, Dir: filepath.Join(s.DataDir, "mirror"), HTTP: &http.Client{Transport: secure.Transport{Next: transport}},
		SSHKey: []byte(s.SSHKey), KnownHostsFile: s.KnownHostsFile, SigningKey: []byte(s.SigningKey),
		Committer: gitops.Person{Name: s.CommitterName, Email: s.CommitterEmail},
	}
	if s.GitToken != "" {
		config.Token = func(context.Context) (string, string, error) { return s.GitUser, s.GitToken, nil }
	}
	return config
}

type forgeClient interface {
	forge.Forge
	doctor.Forge
	GitToken(ctx context.Context) (username, token string, err error)
}

// connectForge also lends the forge's credentials to a git that has none.
func (s Settings) connectForge(client *http.Client, git *gitops.Config) (forgeClient, func(secret string) forge.Webhook, error) {
	connected, webhook, err := s.forge(client)
	if err != nil {
		return nil, nil, fmt.Errorf("--forge %s: %w", s.Forge, err)
	}
	if borrowsCredentials(*git) {
		git.Token = connected.GitToken
	}
	return connected, webhook, nil
}

func borrowsCredentials(git gitops.Config) bool {
	return git.Token == nil && strings.HasPrefix(git.URL, "http")
}

func (s Settings) forge(client *http.Client) (forgeClient, func(secret string) forge.Webhook, error) {
	switch s.Forge {
	case "github":
		connected, err := github.New(github.Config{
			URL: s.ForgeURL, Repo: s.ForgeRepo, Token: s.ForgeToken, HTTP: client,
			AppID: s.GitHubAppID, InstallationID: s.GitHubInstallationID, AppKey: []byte(s.GitHubAppKey),
		})
		return connected, github.Webhook, err
	case "gitlab":
		connected, err := gitlab.New(gitlab.Config{URL: s.ForgeURL, Repo: s.ForgeRepo, Token: s.ForgeToken, HTTP: client})
		return connected, gitlab.Webhook, err
	case "gitea":
		connected, err := gitea.New(gitea.Config{URL: s.ForgeURL, Repo: s.ForgeRepo, Token: s.ForgeToken, HTTP: client})
		return connected, gitea.Webhook, err
	}
	return nil, nil, errors.New("it must be github, gitlab or gitea")
}
