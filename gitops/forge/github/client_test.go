package github

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/claimdesk/claimdesk/gitops/forge"
	"github.com/claimdesk/claimdesk/gitops/forge/forgetest"
	"github.com/claimdesk/claimdesk/gitops/gittest"
)

func TestContract(t *testing.T) {
	forgetest.Run(t, func(t *testing.T) forgetest.Subject {
		t.Parallel()
		server := forgetest.NewGitHub(t, gittest.New(t, map[string]string{"README.md": "Flux\n"}).Dir)
		return forgetest.Subject{GitURL: server.GitURL, Token: forgetest.Token, Site: server,
			Connect: func(token string, client *http.Client) (forgetest.Client, error) {
				return New(Config{URL: server.URL, Repo: forgetest.Repo, Token: token, HTTP: client})
			}}
	})
}

// withPullRequest starts a server whose pull request 1 is open.
func withPullRequest(t *testing.T, config Config) (server *forgetest.Server, client *Client, head string) {
	t.Helper()
	repository := gittest.New(t, map[string]string{"README.md": "Flux\n"})
	head = repository.Commit("topic", "Add", map[string]string{"a.yaml": "a: 1\n"})
	server = forgetest.NewGitHub(t, repository.Dir)
	config.URL, config.Repo = server.URL, forgetest.Repo
	client, err := New(config)
	if err == nil {
		_, err = client.Ensure(t.Context(), forge.Proposal{Branch: "topic", Base: "main", Title: "Add"})
	}
	if err != nil {
		t.Fatal(err)
	}
	return server, client, head
}

func TestAppGetsAnInstallationToken(t *testing.T) {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	encoded := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	_, client, _ := withPullRequest(t, Config{AppID: 1, InstallationID: 2, AppKey: encoded})
	if username, token, err := client.GitToken(t.Context()); username != "x-access-token" || token != forgetest.Token {
		t.Errorf("got %q, %q, %v", username, token, err)
	}
}

func TestPollingAnUnchangedPullRequestIsFree(t *testing.T) {
	server, client, head := withPullRequest(t, Config{Token: forgetest.Token})
	poll := func() (checks, calls int) {
		before := server.Calls()
		pull, err := client.Get(t.Context(), 1)
		if err != nil {
			t.Fatal(err)
		}
		return len(pull.Checks), server.Calls() - before
	}
	poll()
	if _, calls := poll(); calls != 0 {
		t.Errorf("%d calls counted against the rate limit", calls)
	}
	server.SetCheck(head, "policy", forge.Pending)
	if checks, _ := poll(); checks != 1 {
		t.Errorf("got %d checks after one was added", checks)
	}
}

func TestOutages(t *testing.T) {
	server, client, head := withPullRequest(t, Config{Token: forgetest.Token})
	server.SetDown(true)
	if _, err := client.Merge(t.Context(), 1, head); err == nil || !strings.Contains(err.Error(), "503") {
		t.Errorf("while down: %v", err)
	}
	server.SetDown(false)
	if err := client.SetStatus(t.Context(), head, forge.Status{State: forge.Passed}); err != nil || server.Status(head).State != forge.Passed {
		t.Errorf("after recovery: %v, with the status %v", err, server.Status(head))
	}
	server.TimeOutAfterActing("/merge")
	if _, err := client.Merge(t.Context(), 1, head); err == nil || server.Pulls()[0].State != forge.Merged {
		t.Errorf("a merge that timed out gave %v and left %+v", err, server.Pulls())
	}

	until := time.Now().Add(time.Hour).Truncate(time.Second)
	server.LimitUntil(until)
	before := server.Calls()
	for range 3 {
		_, err := client.Get(t.Context(), 1)
		if limit, ok := errors.AsType[*forge.RateLimitError](err); !ok || !limit.Until.Equal(until) {
			t.Errorf("got %v, want a rate limit until %s", err, until)
		}
	}
	if calls := server.Calls() - before; calls != 1 {
		t.Errorf("made %d calls while limited, want only the one that found out", calls)
	}
}

func TestAPIAddress(t *testing.T) {
	for site, want := range map[string]string{
		"":                                "https://api.github.com/",
		"https://github.com/":             "https://api.github.com/",
		"https://api.github.com":          "https://api.github.com/",
		"https://acme.ghe.com":            "https://api.acme.ghe.com/",
		"https://git.example.org":         "https://git.example.org/api/v3/",
		"https://git.example.org/api/v3/": "https://git.example.org/api/v3/",
	} {
		if got, _ := apiAddress(site); got != want {
			t.Errorf("apiAddress(%q) = %q, want %q", site, got, want)
		}
	}
}

func TestBadConfig(t *testing.T) {
	for cause, config := range map[string]Config{
		"owner/name":   {Repo: "flux", Token: "t"},
		"https":        {URL: "http://git.example.org", Repo: "a/b", Token: "t"},
		"credentials":  {URL: "https://bot:hunter2@git.example.org", Repo: "a/b", Token: "t"},
		"either":       {Repo: "a/b"},
		"not both":     {Repo: "a/b", Token: "t", AppID: 1},
		"installation": {Repo: "a/b", AppID: 1},
		"App's key":    {Repo: "a/b", AppID: 1, InstallationID: 2, AppKey: []byte("hunter2")},
	} {
		if _, err := New(config); err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want an error about %q", err, cause)
		}
	}
}

func TestWebhook(t *testing.T) {
	// The example in GitHub's documentation.
	const secret, body = "It's a Secret to Everybody", "Hello, World!"
	signed := http.Header{"X-Hub-Signature-256": {"sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"}}
	if err := Webhook(secret)(signed, []byte(body)); err != nil {
		t.Error(err)
	}
	if Webhook(secret)(signed, []byte(body+" ")) == nil || Webhook(secret)(http.Header{}, []byte(body)) == nil || Webhook("other")(signed, []byte(body)) == nil {
		t.Error("a delivery without the right signature was accepted")
	}
}
