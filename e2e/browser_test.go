//go:build e2e

package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	sdk "code.gitea.io/sdk/gitea"
	"github.com/chromedp/chromedp"
	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/e2e/components"
	"github.com/claimdesk/claimdesk/gitops/flux/fluxtest"
	"github.com/claimdesk/claimdesk/gitops/forge"
	"github.com/claimdesk/claimdesk/gitops/gittest"
	"github.com/claimdesk/claimdesk/internal/shareddata"
	"github.com/claimdesk/claimdesk/manifest"
)

func TestARequestBecomesAReviewedPullRequestOnGitea(t *testing.T) {
	gitea := components.StartGitea(t)
	gitea.CreateUser("developer", "team-a")
	gitea.CreateUser("reviewer", "platform")
	gitea.CreateUser("bot")
	repo := gitea.CreateRepository("platform/flux", os.DirFS(shareddata.Path(t, "ogenki/repo")))
	repo.AddWriter("bot")
	repo.Protect(gittest.Branch, forge.StatusContext)
	p := newProgram(t, "serve")
	client, secret := gitea.CreateOAuthApp(p.URL + "/auth/callback")
	token := gitea.Token("bot")
	p.env = []string{"CLAIMDESK_OIDC_CLIENT_SECRET=" + secret, "CLAIMDESK_FORGE_TOKEN=" + token, "CLAIMDESK_FORGE_WEBHOOK_SECRET=shared"}
	p.start("--oidc-issuer", gitea.URL, "--oidc-client-id", client, "--repo-url", repo.URL, "--forge", "gitea", "--forge-url", gitea.URL, "--forge-repo", "platform/flux")
	repo.AddWebhook(p.URL+"/webhooks/forge", "shared")
	signIn := func(user, path string) components.Tab {
		b := components.OpenTab(t)
		b.Do(chromedp.Navigate(p.URL + path))
		b.Press("#sign-in")
		gitea.SignIn(b.Browser, user)
		return b
	}

	developer := signIn("developer", "/new/App")
	developer.Fill("name", "shop", "spec/service/port", "70000")
	developer.Await(`[data-control="spec/service/port"]`, "must be at most 65535")
	developer.Fill("spec/service/port", "\b", "spec/image/repository", "example.org/shop")
	address := developer.Submit()
	developer.Await("#pull", "#1")
	if pull, _, err := gitea.Admin.GetPullRequest(repo.Owner, repo.Name, 1); err != nil || pull.State != sdk.StateOpen || pull.Title != "Create App shop in demo" {
		t.Fatalf("the pull request is %+v: %v", pull, err)
	}

	signIn("reviewer", "/").Approve(address)
	if merged, _, err := gitea.Admin.IsPullRequestMerged(repo.Owner, repo.Name, 1); err != nil || !merged {
		t.Errorf("the pull request is not merged: %v", err)
	}
	commits, _, err := gitea.Admin.ListRepoCommits(repo.Owner, repo.Name, sdk.ListCommitOptions{SHA: gittest.Branch, Path: "apps/demo/app-shop.yaml"})
	if err != nil || len(commits) != 1 || commits[0].RepoCommit.Author.Email != "developer@example.org" {
		t.Errorf("the file's commits are %+v: %v", commits, err)
	}
	if log := p.output(); strings.Contains(log, token) || strings.Contains(log, secret) {
		t.Error("a credential is in the log")
	}
}

func TestWhatIsTypedInTheDemoArrivesInTheRealFluxBuild(t *testing.T) {
	p := newProgram(t, "demo").start("--from", shareddata.Path(t, "ogenki/repo"))
	signIn := func(user string) components.Tab {
		b := components.OpenTab(t)
		b.Do(chromedp.Navigate(p.URL + "/auth/signin"))
		b.Inspect("the demo's choice of users")
		b.Press(fmt.Sprintf(`button[value=%q]`, user))
		return b
	}
	developer, admin := signIn("dev-a"), signIn("admin")
	requests := []struct {
		kind, name, spec string
		typed            []string
	}{
		{"App", "shop", `{image: {repository: example.org/shop, tag: "1.10"}, replicas: 3, args: ["--price=$$5 ${HOME}", "", "no", "eu-west-3"]}`, []string{
			"spec/image/repository", "example.org/shop", "spec/image/tag", "1.10", "spec/replicas", "3",
			"spec/args", "+", "spec/args/0", "--price=$$5 ${HOME}", "spec/args", "+", "spec/args/1", "", "spec/args", "+", "spec/args/2", "no", "spec/args", "+", "spec/args/3", "${region}",
		}},
		{"SQLInstance", "xplane-shop", `{size: small, storageSize: 20Gi, instances: 1}`, []string{"spec/size", "small", "spec/storageSize", "20Gi", "spec/instances", "1"}},
		{"InferenceService", "xplane-chat", `{model: {repository: example/chat-8b, contextWindow: 8192}, gpu: {}, engineArgs: [--max-num-batched-tokens=8192]}`, []string{
			"spec/model/repository", "example/chat-8b", "spec/model/contextWindow", "8192", "spec/engineArgs", "+", "spec/engineArgs/0", "--max-num-batched-tokens=8192",
		}},
	}
	var addresses []string
	for _, r := range requests {
		developer.Do(chromedp.Navigate(p.URL + "/new/" + r.kind))
		developer.Fill(append([]string{"name", r.name}, r.typed...)...)
		addresses = append(addresses, developer.Submit())
	}
	for _, address := range addresses {
		admin.Approve(address)
	}

	checkout := t.TempDir()
	gittest.At(t, filepath.Join(p.Dir, "repo.git")).Git("clone", "--quiet", ".", checkout)
	builds, err := (&fluxtest.Flux{Variables: map[string]string{"region": "eu-west-3"}}).Build(t, checkout, "clusters/mycluster-0")
	must(t, err)
	for _, r := range requests {
		want, _ := manifest.ParseTyped(r.spec)
		built := fluxtest.Builds{"": builds["flux-system/apps"]}.Find(r.kind, r.name)
		if len(built) != 1 {
			t.Errorf("the build has %d of %s %s", len(built), r.kind, r.name)
		} else if diff := cmp.Diff(want, built[0]["spec"]); diff != "" {
			t.Errorf("%s: %s", r.kind, diff)
		}
	}
}
