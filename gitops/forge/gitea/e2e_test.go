//go:build e2e

package gitea_test

import (
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/fstest"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/claimdesk/claimdesk/e2e/components"
	"github.com/claimdesk/claimdesk/gitops/forge"
	"github.com/claimdesk/claimdesk/gitops/forge/forgetest"
	"github.com/claimdesk/claimdesk/gitops/forge/gitea"
	"github.com/claimdesk/claimdesk/gitops/gittest"
)

type site struct {
	*components.GiteaRepository
	t     *testing.T
	admin *sdk.Client
}

func (s site) SetCheck(commit, name string, state forge.CheckState) {
	s.SetStatus(commit, name, map[forge.CheckState]sdk.StatusState{forge.Pending: "pending", forge.Passed: "success", forge.Failed: "failure"}[state])
}

func (s site) AllowOnly(method forgetest.Method) {
	_, _, err := s.admin.EditRepo(s.Owner, s.Name, sdk.EditRepoOption{
		HasPullRequests: new(true), AllowRebaseMerge: new(false), AllowFastForwardOnlyMerge: new(false),
		AllowMerge: new(method == forgetest.MergeCommit), AllowRebase: new(method == forgetest.Rebase), AllowSquash: new(method == forgetest.Squash),
	})
	if err != nil {
		s.t.Fatal(err)
	}
}

func TestRealGitea(t *testing.T) {
	server := components.StartGitea(t)
	server.CreateUser(forgetest.Bot)
	token := server.Token(forgetest.Bot)
	source := fstest.MapFS{"README.md": {Data: []byte("Flux\n")}}

	forgetest.Run(t, func(t *testing.T) forgetest.Subject {
		repo := "platform/" + rand.Text()
		repository := server.For(t).CreateRepository(repo, source)
		repository.AddWriter(forgetest.Bot)
		return forgetest.Subject{GitURL: repository.URL, Token: token, Site: site{repository, t, server.Admin},
			Connect: func(token string, client *http.Client) (forgetest.Client, error) {
				return gitea.New(gitea.Config{URL: server.URL, Repo: repo, Token: token, HTTP: client})
			}}
	})

	t.Run("tells when the account may not merge", func(t *testing.T) {
		repository := server.For(t).CreateRepository("platform/guarded", source)
		repository.AddWriter(forgetest.Bot)
		_, _, err := server.Admin.CreateBranchProtection(repository.Owner, repository.Name, sdk.CreateBranchProtectionOption{RuleName: gittest.Branch, EnableMergeWhitelist: true})
		client, connectErr := gitea.New(gitea.Config{URL: server.URL, Repo: "platform/guarded", Token: token})
		if err = errors.Join(err, connectErr); err != nil {
			t.Fatal(err)
		}
		if rules, err := client.Protection(t.Context(), gittest.Branch); err != nil || !rules.CannotMerge {
			t.Errorf("got %+v, %v", rules, err)
		}
	})

	t.Run("signs its webhooks", func(t *testing.T) {
		verdicts := make(chan [2]error, 16)
		receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			verdicts <- [2]error{gitea.Webhook("secret")(r.Header, body), gitea.Webhook("other")(r.Header, body)}
		}))
		defer receiver.Close()
		repository := server.For(t).CreateRepository("platform/hooks", source)
		repository.AddWebhook(receiver.URL, "secret")
		gittest.New(t, nil).Git("push", "--quiet", repository.AdminURL, "main:topic")
		components.Eventually(t, func() error {
			if len(verdicts) == 0 {
				return errors.New("no delivery yet")
			}
			return nil
		})
		if verdict := <-verdicts; verdict[0] != nil || verdict[1] == nil {
			t.Errorf("with the right secret: %v; with a wrong one: %v", verdict[0], verdict[1])
		}
	})

	t.Run("renders users' text inert", func(t *testing.T) {
		render := func(markdown string) string {
			request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+"/api/v1/markdown/raw", strings.NewReader(markdown))
			request.SetBasicAuth(components.GiteaAdmin, components.GiteaPassword)
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				t.Fatal(err)
			}
			defer response.Body.Close()
			html, _ := io.ReadAll(response.Body)
			return string(html)
		}
		for _, wrapper := range []string{"", "` ", "`` ` ", "\n```\n", "\r```\r", "\n ````\n", "\n~~~\n", "</code></pre>\n\n"} {
			text := wrapper + `[a](https://example.org) <a href="https://example.org">b</a> https://example.org` + wrapper
			if html := render(forge.Text(text) + "\n" + forge.Block("", text)); strings.Contains(html, "<a ") || !strings.Contains(html, "<code") {
				t.Errorf("%q became %s", text, html)
			}
		}
		if html := render("[a](https://example.org)"); !strings.Contains(html, "<a ") {
			t.Errorf("a real link became %s", html)
		}
	})
}
