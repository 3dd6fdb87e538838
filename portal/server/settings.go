package server

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/portal/backstage"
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
	secure := func(flag, address string) {
		if address != "" && !isSecure(address) {
			faults = append(faults, fmt.Errorf("%s %s", flag, mustBeSecure))
		}
	}
	need("--base-url", s.BaseURL)
	need("--repo-url", s.RepoURL)
	need("--oidc-issuer", s.Issuer.URL)
	need("--oidc-client-id", s.Issuer.Audience)
	secure("--base-url", s.BaseURL)
	secure("--oidc-issuer", s.Issuer.URL)
	secure("url in --backstage-config", s.Backstage.URL)
	secure("--forge-url", s.ForgeURL)
	secure("CLAIMDESK_WEBHOOK_URL", s.WebhookURL)
	for _, issuer := range s.TrustedIssuers {
		secure("each issuer in --trusted-issuers", issuer.URL)
	}
	if base, err := url.Parse(s.BaseURL); err == nil && (base.Path != "" && base.Path != "/" || base.RawQuery != "") {
		faults = append(faults, errors.New("--base-url may not have a path: the portal needs a host name of its own"))
	}
	if s.Forge != "" {
		need("--forge-repo", s.ForgeRepo)
	} else if s.ForgeRepo != "" || s.ForgeToken != "" {
		faults = append(faults, errors.New("--forge is required with the other forge settings"))
	}
	if s.WebhookURL != "" {
		need("CLAIMDESK_WEBHOOK_SECRET", s.WebhookSecret)
	}
	if s.Poll < 100*time.Millisecond {
		faults = append(faults, errors.New("--poll must be at least 100ms"))
	}
	return errors.Join(faults...)
}

const mustBeSecure = "must be an https URL; plain http is allowed on loopback only"

func isSecure(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && parsed.Host != "" && (parsed.Scheme == "https" || parsed.Scheme == "http" && IsLoopback(parsed.Hostname()))
}

// IsLoopback reports whether a host name or address can only mean this machine.
func IsLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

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
