package portal_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/claimdesk/claimdesk/gitops/forge"
	"github.com/claimdesk/claimdesk/gitops/forge/forgetest"
	. "github.com/claimdesk/claimdesk/portal/portaltest"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/portal/server"
)

func startWithForge(t *testing.T) (*Portal, *forgetest.Server) {
	t.Parallel()
	repo := repository(t, nil)
	site := forgetest.NewGitHub(t, repo.Dir)
	return Start(t, repo, func(s *server.Settings) {
		s.RepoURL, s.Forge, s.ForgeURL, s.ForgeRepo, s.ForgeToken = site.GitURL, "github", site.URL, forgetest.Repo, forgetest.Token
	}), site
}

// opened submits a change, and waits for its pull request and status.
func opened(t *testing.T, p *Portal, site *forgetest.Server, change string) (string, forgetest.Pull) {
	id := p.As("dev-a").Submit(change).ID
	number := p.As("dev-a").Await(id, request.Pending, `"pullRequest"`).PullRequest.Number
	pull := site.Pulls()[number-1]
	pull.Head = p.Repo.Head(pull.Branch)
	Eventually(t, "the status is posted", func() bool { return site.Status(pull.Head).State == forge.Pending })
	return id, pull
}

func landedOnce(t *testing.T, p *Portal, ids ...string) {
	t.Helper()
	history := p.Repo.Git("log", "--no-merges", "--format=%B", "main")
	for _, id := range ids {
		if count := strings.Count(history, "Claimdesk-Request: "+id); count != 1 {
			t.Errorf("request %s landed %d times", id, count)
		}
	}
}

func TestParallelCommitsLandOnceWhileAPersonPushes(t *testing.T) {
	p := start(t, nil)
	dev, ids := p.As("dev-a"), make([]string, 30)
	var clients sync.WaitGroup
	for i := range ids {
		clients.Go(func() { ids[i] = dev.Submit(Create("dev", fmt.Sprint("w", i), small)).ID })
	}
	for i := range 5 {
		p.Repo.Commit("main", "By hand", map[string]string{fmt.Sprintf("notes/%d.md", i): "x"})
	}
	clients.Wait()
	for _, id := range ids {
		dev.Await(id, request.Merged)
	}
	landedOnce(t, p, ids...)
	if listed, notes := strings.Count(p.File("apps/dev/kustomization.yaml"), "widget-w"), strings.Count(p.Repo.Git("ls-tree", "main:notes"), ".md"); listed != 30 || notes != 5 {
		t.Errorf("%d resources are listed, and %d of the person's files are left", listed, notes)
	}
}

func TestTheSecondOfTwoNamesakesEndsInAConflict(t *testing.T) {
	p := start(t, nil)
	dev := p.As("dev-a")
	first, second := dev.Submit(Create("prod", "two", small)).ID, dev.Submit(Create("prod", "two", `{"size": "large"}`)).ID
	p.As("lead").Approve(first)
	dev.Await(second, request.Conflict, "widget-two.yaml")
	dev.Post("requests/"+second+"/amend", `{"name": "three", "spec": {"size": "large"}}`).Want(http.StatusOK, `"state":"pending"`)
}

func TestARequestLandsOnARewrittenBranch(t *testing.T) {
	p := start(t, nil)
	dev, root := p.As("dev-a"), p.Repo.Head("main")
	dev.Await(dev.Submit(Create("dev", "dropped", small)).ID, request.Merged)
	id := dev.Submit(Create("prod", "two", small)).ID
	p.Repo.Git("update-ref", "refs/heads/main", root)
	p.As("lead").Approve(id)
	dev.Await(id, request.Merged)
	if parent := p.Repo.Git("rev-parse", "main^"); parent != root {
		t.Error("the dropped commit came back")
	}
}

func TestARefusedPushEndsInAStateThatSaysWhy(t *testing.T) {
	p := start(t, nil)
	p.Repo.Protect("main")
	p.As("dev-a").Await(p.As("dev-a").Submit(Create("dev", "two", small)).ID, request.Failed, "refused the push")
}

func TestAPullRequestMergesOnlyWhenApprovedAndItsChecksPass(t *testing.T) {
	p, site := startWithForge(t)
	dev := p.As("dev-a")
	site.Protect("main", forge.StatusContext)
	id, pull := opened(t, p, site, With(Patch("prod", "one", `{"note": "@everyone"}`), `"description": "/merge\n`+"```"+`\nFixes #1"`))
	if _, body := site.Describe(pull.Number); !strings.Contains(body, "````text\n /merge") || !strings.Contains(body, "spec.note") {
		t.Errorf("the body is:\n%s", body)
	}
	site.SetCheck(pull.Head, "kyverno", forge.Failed)
	p.As("lead").Approve(id)
	dev.Await(id, request.Approved, "Waiting for the forge", "kyverno")
	site.SetCheck(pull.Head, "kyverno", forge.Passed)
	if merged := dev.Await(id, request.Merged); merged.Count(request.Unapproved) > 0 || p.Repo.Git("log", "-1", "--no-merges", "--format=%an", "main", "--", "apps") != "dev-a" {
		t.Errorf("got %s", merged.Body)
	}
	Eventually(t, "the branch is deleted", func() bool { return p.Repo.Head(pull.Branch) == "" })
}

func TestATargetWithoutReviewUsesAPullRequestOnlyWhereTheBranchIsProtected(t *testing.T) {
	p, site := startWithForge(t)
	dev := p.As("dev-a")
	direct := dev.Await(dev.Submit(Create("dev", "a", small)).ID, request.Merged)
	site.Protect("main", forge.StatusContext)
	pulled := dev.Await(dev.Submit(Create("dev", "b", small)).ID, request.Merged)
	if direct.PullRequest.Number != 0 || pulled.PullRequest.Number != 1 {
		t.Errorf("got pull requests %d and %d", direct.PullRequest.Number, pulled.PullRequest.Number)
	}
}

func TestWhatPeopleDoOnTheForgeIsNoticed(t *testing.T) {
	p, site := startWithForge(t)
	dev := p.As("dev-a")

	id, pull := opened(t, p, site, Create("prod", "merged", small))
	site.MergeAsPerson(pull.Number)
	dev.Await(id, request.Merged, string(request.Unapproved), "by "+forgetest.Person)

	id, pull = opened(t, p, site, Create("prod", "closed", small))
	site.CloseAsPerson(pull.Number)
	dev.Await(id, request.Rejected, "closed on the forge")

	id, pull = opened(t, p, site, Create("prod", "cancelled", small))
	dev.Post("requests/"+id+"/cancel", "").Want(http.StatusOK)
	Eventually(t, "the pull request is closed", func() bool { return site.Pulls()[pull.Number-1].State == forge.Closed })
}

func TestAPersonsCommitIsKeptAndVoidsTheApproval(t *testing.T) {
	p, site := startWithForge(t)
	dev := p.As("dev-a")
	id, pull := opened(t, p, site, Create("prod", "two", small))
	site.SetCheck(pull.Head, "ci", forge.Pending)
	p.As("lead").Approve(id)
	dev.Await(id, request.Approved, "Waiting for the forge")
	theirs := p.Repo.Commit(pull.Branch, "Slip this in", map[string]string{"extra.yaml": "a: 1\n"})
	p.Push(map[string]string{"apps/prod/kustomization.yaml": "# moved\nresources:\n  - one.yaml\n"})
	dev.Await(id, request.Conflict, `"approvers":[]`)

	dev.Post("requests/"+id+"/amend", `{"spec": %s}`, small).Want(http.StatusOK, `"state":"pending"`)
	dev.Await(id, request.Pending, `"number":2`)
	p.As("lead").Approve(id)
	dev.Await(id, request.Merged)
	if p.Repo.Head(pull.Branch) != theirs || strings.Contains(p.Repo.Git("ls-tree", "main"), "extra.yaml") {
		t.Error("the person's commit was overwritten or merged")
	}
}

func TestAForgeThatIsDownOrTimesOutAfterActing(t *testing.T) {
	p, site := startWithForge(t)
	dev := p.As("dev-a")
	site.SetDown(true)
	id := dev.Submit(Create("prod", "two", small)).ID
	seen := dev.Await(id, request.Pending, "tried again").Body
	site.TimeOutAfterActing("/pulls")
	site.SetDown(false)
	dev.Await(id, request.Pending, `"pullRequest"`)
	site.TimeOutAfterActing("/merge")
	p.As("lead").Approve(id)
	merged := dev.Await(id, request.Merged)
	if landedOnce(t, p, id); len(site.Pulls()) != 1 || merged.Count(request.Unapproved) > 0 {
		t.Errorf("%d pull requests: %s", len(site.Pulls()), merged.Body)
	}
	if strings.Contains(seen+merged.Body+p.Log(), forgetest.Token) {
		t.Error("the forge's token was shown")
	}
}

func TestPullRequestsInOneFolderMergeInAnyOrder(t *testing.T) {
	p, site := startWithForge(t)
	dev, ids := p.As("dev-a"), make([]string, 5)
	for i := range ids {
		ids[i], _ = opened(t, p, site, Create("prod", fmt.Sprint("w", i), small))
	}
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(len(ids)) {
		p.As("lead").Approve(ids[i])
	}
	for _, id := range ids {
		if merged := dev.Await(id, request.Merged); merged.Count(request.Consented) != 1 || merged.Count(request.Unapproved) > 0 {
			t.Errorf("got %s", merged.Body)
		}
	}
	landedOnce(t, p, ids...)
}
