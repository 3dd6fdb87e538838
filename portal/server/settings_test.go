package server_test

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/gitops/forge/forgetest"
	"github.com/claimdesk/claimdesk/gitops/gittest"
	"github.com/claimdesk/claimdesk/internal/secure"
	. "github.com/claimdesk/claimdesk/portal/portaltest"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/portal/server"
)

func soundSettings(t *testing.T) server.Settings {
	return server.Settings{
		BaseURL: "https://portal.invalid", DataDir: t.TempDir(), Poll: time.Second, RepoURL: "https://git.invalid/flux.git", Branch: "main",
		CommitterName: "Claimdesk", CommitterEmail: "c@example.org", Issuer: auth.Issuer{URL: "https://id.invalid", Audience: "claimdesk"},
	}
}

func TestUnsafeSettingsAreRefusedWithoutShowingSecrets(t *testing.T) {
	for want, spoil := range map[string]func(*server.Settings){
		"":                             func(*server.Settings) {},
		"--base-url must be an https":  func(s *server.Settings) { s.BaseURL = "http://portal.invalid" },
		"--oidc-issuer must be":        func(s *server.Settings) { s.Issuer.URL = "http://id.invalid" },
		"--oidc-client-id is required": func(s *server.Settings) { s.Issuer.Audience = "" },
		"--forge is required":          func(s *server.Settings) { s.ForgeToken = "planted" },
		"FORGE_TOKEN is required":      func(s *server.Settings) { s.Forge, s.ForgeRepo = "gitlab", "platform/flux" },
		"WEBHOOK_SECRET is required":   func(s *server.Settings) { s.WebhookURL = "https://chat.invalid/planted" },
		"credentials":                  func(s *server.Settings) { s.RepoURL = "https://bot:planted@git.invalid/flux.git" },
		"URL is not valid":             func(s *server.Settings) { s.Database = "postgres://u:planted@[" },
		"needs a groups mapping":       func(s *server.Settings) { s.TrustedIssuers = []auth.Issuer{{URL: "https://ci.invalid", Audience: "a"}} },
	} {
		settings := soundSettings(t)
		spoil(&settings)
		_, closer, err := server.Open(t.Context(), settings, http.NewFileTransportFS(fstest.MapFS{}), slog.New(slog.DiscardHandler))
		if err == nil {
			closer()
		}
		if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) || strings.Contains(fmt.Sprint(err), "planted") {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestOnlyASignedForgeEventMakesThePortalLook(t *testing.T) {
	repo := gittest.New(t, Files())
	site := forgetest.NewGitHub(t, repo.Dir)
	p := Start(t, repo, func(s *server.Settings) {
		s.Forge, s.ForgeURL, s.ForgeRepo, s.ForgeToken, s.ForgeWebhookSecret, s.Poll = "github", site.URL, forgetest.Repo, forgetest.Token, "shared", time.Hour
	})
	dev := p.As("dev-a")
	id := dev.Submit(Create("prod", "two", `{"size": "small"}`)).ID
	site.CloseAsPerson(dev.Await(id, request.Pending, `"pullRequest"`).PullRequest.Number)
	for secret, want := range map[string]int{"guessed": http.StatusUnauthorized, "shared": http.StatusNoContent} {
		mac := hmac.New(sha256.New, []byte(secret))
		mac.Write([]byte("{}"))
		event, _ := http.NewRequest(http.MethodPost, p.URL+"/webhooks/forge", strings.NewReader("{}"))
		event.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
		if response, err := http.DefaultClient.Do(event); err != nil || response.Body.Close() != nil || response.StatusCode != want {
			t.Errorf("signed with %q: %v, %v", secret, response, err)
		}
	}
	dev.Await(id, request.Rejected)
}

func TestForgeEventsNeedASecretAndAreBounded(t *testing.T) {
	repo := gittest.New(t, Files())
	site := forgetest.NewGitHub(t, repo.Dir)
	for secret, want := range map[string]int{"": http.StatusNotFound, "shared": http.StatusRequestEntityTooLarge} {
		p := Start(t, repo, func(s *server.Settings) {
			s.Forge, s.ForgeURL, s.ForgeRepo, s.ForgeToken, s.ForgeWebhookSecret = "github", site.URL, forgetest.Repo, forgetest.Token, secret
		})
		// A reader of unknown length, so that the limit must hold while it is read.
		event, answer := httptest.NewRequest(http.MethodPost, "/webhooks/forge", io.LimitReader(rand.Reader, 8<<20+1)), httptest.NewRecorder()
		if p.Server.Router().ServeHTTP(answer, event); answer.Code != want {
			t.Errorf("with the secret %q: %d", secret, answer.Code)
		}
	}
}

// plainIssuer is on https, but names endpoints on plain http, as one behind a proxy may. It reaches no network.
type plainIssuer struct{ t *testing.T }

func (p plainIssuer) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme != "https" {
		p.t.Errorf("%s was called", r.URL)
	}
	const discovery = `{"issuer": "https://id.invalid", "authorization_endpoint": "https://id.invalid/auth", "token_endpoint": "http://id.invalid/token"}`
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(discovery))}, nil
}

func TestTheClientsSecretDoesNotFollowAnIssuerToPlainHTTP(t *testing.T) {
	opened, closer, err := server.Open(t.Context(), soundSettings(t), plainIssuer{t}, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	defer closer()
	begun := httptest.NewRecorder()
	location, err := opened.SignIn.Begin(begun, httptest.NewRequest(http.MethodGet, "/", nil), "/")
	if err != nil {
		t.Fatal(err)
	}
	callback := httptest.NewRequest(http.MethodGet, location, nil) // It has the state.
	callback.AddCookie(begun.Result().Cookies()[0])
	if _, err := opened.SignIn.Finish(httptest.NewRecorder(), callback); !errors.Is(err, secure.ErrPlainHTTP) {
		t.Errorf("got %v", err)
	}
}
