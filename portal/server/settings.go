package server

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	gittransport "github.com/go-git/go-git/v5/plumbing/transport"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/internal/secure"
	"github.com/claimdesk/claimdesk/portal/backstage"
	"github.com/claimdesk/claimdesk/portal/web"
	"github.com/claimdesk/claimdesk/schemas/compose"
)

const (
	// DefaultDataDir is where a server keeps its files.
	DefaultDataDir = "claimdesk-data"
	// DatabaseFile is the SQLite database's name in there.
	DatabaseFile = "claimdesk.db"
)

// Settings say how a server runs. Each error names the flag or variable to put right.
type Settings struct {
	Listen, BaseURL, DataDir string
	// Database is a postgres:// URL or an SQLite file. The default is a file in DataDir.
	Database string
	CAFile   string
	Poll     time.Duration
	// RateLimit is how many calls a second each user may make. Zero is no limit.
	RateLimit int

	RepoURL, Branch, GitUser, GitToken string
	SSHKey, KnownHostsFile             string
	CommitterName, CommitterEmail      string
	SigningKey                         string

	Forge, ForgeURL, ForgeRepo        string
	ForgeToken, ForgeWebhookSecret    string
	GitHubAppID, GitHubInstallationID int64
	GitHubAppKey                      string

	// Issuer is where people sign in. Its Audience is the client's id.
	Issuer       auth.Issuer
	ClientSecret string
	Scopes       []string
	// APIAudience is the audience of that issuer's bearer tokens. The default is the client's id.
	APIAudience    string
	TrustedIssuers []auth.Issuer

	WebhookURL, WebhookSecret string

	// Clusters are each ROOT=in-cluster or ROOT=KUBECONFIG[#CONTEXT]. No other is ever contacted.
	Clusters []string

	Functions compose.Options
	Backstage backstage.Settings
}

func (s Settings) check() error {
	var faults []error
	need := func(flag, value string) {
		if value == "" {
			faults = append(faults, fmt.Errorf("%s is required", flag))
		}
	}
	needSecure := func(flag, address string) {
		if address != "" && !isSecure(address) {
			faults = append(faults, fmt.Errorf("%s %s", flag, mustBeSecure))
		}
	}
	need("--base-url", s.BaseURL)
	need("--repo-url", s.RepoURL)
	need("--oidc-issuer", s.Issuer.URL)
	need("--oidc-client-id", s.Issuer.Audience)
	needSecure("--base-url", s.BaseURL)
	needSecure("--oidc-issuer", s.Issuer.URL)
	needSecure("url in --backstage-config", s.Backstage.URL)
	needSecure("CLAIMDESK_WEBHOOK_URL", s.WebhookURL)
	for _, issuer := range s.TrustedIssuers {
		needSecure("each issuer in --trusted-issuers", issuer.URL)
	}
	if base, err := url.Parse(s.BaseURL); err == nil && (base.Path != "" && base.Path != "/" || base.RawQuery != "") {
		faults = append(faults, errors.New("--base-url may not have a path: the portal needs a host name of its own"))
	}
	faults = append(faults, s.checkForge())
	if s.WebhookURL != "" {
		need("CLAIMDESK_WEBHOOK_SECRET", s.WebhookSecret)
	}
	if s.Poll < 100*time.Millisecond {
		faults = append(faults, errors.New("--poll must be at least 100ms"))
	}
	return errors.Join(faults...)
}

func (s Settings) checkForge() error {
	switch {
	case s.ForgeURL != "" && !isSecure(s.ForgeURL):
		return errors.New("--forge-url " + mustBeSecure)
	case s.Forge == "" && s.ForgeRepo == "" && s.ForgeToken == "":
		return nil
	case s.Forge == "":
		return errors.New("--forge is required with the other forge settings")
	case s.ForgeRepo == "":
		return errors.New("--forge-repo is required")
	case s.ForgeToken == "" && s.GitHubAppID == 0:
		return errors.New("CLAIMDESK_FORGE_TOKEN is required with --forge, unless --github-app-id is set")
	case s.ForgeURL == "" && (s.Forge == "github" || s.Forge == "gitlab") && !s.repoIsOn(s.Forge+".com"):
		// The default would send a private forge's credentials to the public one.
		return fmt.Errorf("--forge-url is required, as --repo-url is not on %s.com", s.Forge)
	}
	return nil
}

func (s Settings) repoIsOn(domain string) bool {
	repo, err := gittransport.NewEndpoint(s.RepoURL)
	return err == nil && strings.HasSuffix("."+strings.ToLower(repo.Host), "."+domain)
}

// callbackURL is the redirect URI that the issuer must know.
func (s Settings) callbackURL() string { return strings.TrimSuffix(s.BaseURL, "/") + web.CallbackPath }

const mustBeSecure = "must be an https URL; plain http is allowed on loopback only"

func isSecure(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && secure.Allows(parsed)
}

// transport carries every outgoing HTTP call, so that all honour the private CA and the proxy variables.
func (s Settings) transport() (*http.Transport, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.ResponseHeaderTimeout = 2 * time.Minute
	if s.CAFile == "" {
		return transport, nil
	}
	bundle, err := os.ReadFile(s.CAFile)
	if err != nil {
		return nil, fmt.Errorf("--ca-file: %w", err)
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return nil, fmt.Errorf("read the system's certificates: %w", err)
	}
	if !roots.AppendCertsFromPEM(bundle) {
		return nil, errors.New("--ca-file holds no PEM certificate")
	}
	transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	return transport, nil
}
