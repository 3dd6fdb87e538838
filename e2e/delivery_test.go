//go:build e2e

package e2e_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/claimdesk/claimdesk/e2e/components"
	"github.com/claimdesk/claimdesk/gitops/flux/fluxtest"
	"github.com/claimdesk/claimdesk/gitops/forge"
	"github.com/claimdesk/claimdesk/gitops/gittest"
	. "github.com/claimdesk/claimdesk/portal/portaltest"
	"github.com/claimdesk/claimdesk/portal/request"
)

const small = `{"size": "small"}`

// onGitea prepares a server for a new repository, which it reaches through the address that via returns.
func onGitea(t *testing.T, via func(gitea string) string) (*program, *components.Gitea, *components.GiteaRepository, func(*program, string) Client) {
	gitea := components.StartGitea(t)
	gitea.CreateUser("bot")
	repo := gitea.CreateRepository("platform/flux", os.DirFS(fluxtest.Write(t, fluxtest.Tree(Files()))))
	repo.AddWriter("bot")
	flags, as := startIssuer(t)
	p, site := newProgram(t, "serve"), via(gitea.URL)
	p.env = []string{"CLAIMDESK_FORGE_TOKEN=" + gitea.Token("bot")}
	p.args = append(append(p.args, flags...), "--repo-url", site+"/platform/flux.git", "--forge", "gitea", "--forge-url", site, "--forge-repo", "platform/flux", "--poll", "2s")
	return p, gitea, repo, as
}

func cloneOf(t *testing.T, repo *components.GiteaRepository) *gittest.Repository {
	dir := t.TempDir()
	_, err := gittest.Run(dir, "", "clone", "--quiet", "--bare", repo.AdminURL, ".")
	must(t, err)
	return gittest.At(t, dir)
}

// landedOnce checks that each request has one commit, and that a folder lists exactly their files beside its first.
func landedOnce(t *testing.T, repo *gittest.Repository, folder string, ids ...string) {
	t.Helper()
	history := repo.Git("log", "--no-merges", "--format=%B", "main")
	for _, id := range ids {
		if count := strings.Count(history, "Claimdesk-Request: "+id); count != 1 {
			t.Errorf("request %s landed %d times", id, count)
		}
	}
	listed, present := strings.Count(repo.Git("show", "main:"+folder+"/kustomization.yaml"), "widget-"), strings.Count(repo.Git("ls-tree", "main:"+folder), "widget-")
	if listed != len(ids) || present != len(ids) {
		t.Errorf("%s has %d files and lists %d, want %d", folder, present, listed, len(ids))
	}
}

func TestTwentyPullRequestsInOneFolderMergeInAnyOrder(t *testing.T) {
	p, gitea, repo, as := onGitea(t, func(gitea string) string { return gitea })
	repo.Protect(gittest.Branch, forge.StatusContext)
	dev, lead, ids := as(p.start(), "dev-a"), as(p, "lead"), make([]string, 20)
	for i := range ids {
		ids[i] = dev.Submit(Create("prod", fmt.Sprint("w", i), small)).ID
	}
	for _, id := range ids {
		dev.Await(id, request.Pending, `"pullRequest"`)
	}
	order := rand.New(rand.NewPCG(4, 20)).Perm(len(ids))
	for n, i := range order {
		// The first merges one at a time, with all the others open. The rest race.
		if lead.Approve(ids[i]); n == 0 {
			dev.Await(ids[i], request.Merged)
		}
	}
	for _, id := range ids {
		merged := dev.Await(id, request.Merged)
		if isMerged, _, err := gitea.Admin.IsPullRequestMerged(repo.Owner, repo.Name, merged.PullRequest.Number); err != nil || !isMerged || merged.Count(request.Unapproved) > 0 {
			t.Errorf("%v: %s", err, merged.Body)
		}
	}
	landedOnce(t, cloneOf(t, repo), "apps/prod", ids...)
}

// stepOf names the delivery step that a call to the forge carries out, or gives "" for one that only reads.
func stepOf(r *http.Request, body []byte) string {
	push := regexp.MustCompile(`([0-9a-f]{40}) refs/heads/(main|claimdesk)`).FindSubmatch(body)
	switch {
	case r.Method == http.MethodGet || strings.HasSuffix(r.URL.Path, "git-upload-pack"):
		return ""
	case push != nil && strings.Trim(string(push[1]), "0") == "":
		return "delete the branch"
	case push != nil:
		return "push to " + string(push[2])
	case strings.Contains(r.URL.Path, "/statuses/"):
		return fmt.Sprint("status, passed: ", bytes.Contains(body, []byte(`"success"`)))
	}
	return r.Method + " " + regexp.MustCompile(`\d+`).ReplaceAllString(r.URL.Path, "N")
}

func TestAKillBeforeAndAfterEachDeliveryStepLosesAndDoublesNothing(t *testing.T) {
	var p *program
	var mutex sync.Mutex
	calls := map[string]int{}
	p, gitea, repo, as := onGitea(t, func(gitea string) string {
		target, _ := url.Parse(gitea)
		forward := httputil.NewSingleHostReverseProxy(target)
		killer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(body))
			step := stepOf(r, body)
			mutex.Lock()
			calls[step]++
			attempt := calls[step]
			mutex.Unlock()
			if step == "" || attempt > 2 {
				forward.ServeHTTP(w, r)
				return
			}
			if attempt == 2 {
				forward.ServeHTTP(httptest.NewRecorder(), r)
			}
			p.kill()
		}))
		t.Cleanup(killer.Close)
		return killer.URL
	})
	p.start()
	// persist repeats a call, restarting the server, until the answer is the one wanted.
	persist := func(user, method, path, body string, wanted func(Answer) bool) (answer Answer) {
		client := as(p, user)
		client.Header = http.Header{"Idempotency-Key": {body}}
		components.Eventually(t, func() error {
			err := p.launch()
			if err == nil {
				answer, err = client.Try(method, path, body)
			}
			if err == nil && !wanted(answer) {
				return fmt.Errorf("%s %s: %s", method, path, answer.Body)
			}
			return err
		})
		return answer
	}
	reached := func(step string) func(Answer) bool {
		return func(Answer) bool { mutex.Lock(); defer mutex.Unlock(); return calls[step] >= 2 }
	}
	accepted, merged := func(a Answer) bool { return a.ID != "" }, func(a Answer) bool { return a.State == "merged" }

	direct := persist("dev-a", http.MethodPost, "requests", Create("dev", "direct", small), accepted)
	p.kill()
	persist("dev-a", http.MethodGet, "requests/"+direct.ID, "", merged)

	pulled := persist("dev-a", http.MethodPost, "requests", Create("prod", "pulled", small), accepted)
	persist("dev-a", http.MethodGet, "requests/"+pulled.ID, "", reached("status, passed: false"))
	persist("lead", http.MethodPost, "requests/"+pulled.ID+"/approve", fmt.Sprintf(`{"digest": %q}`, pulled.Digest), accepted)
	p.kill()
	persist("dev-a", http.MethodGet, "requests/"+pulled.ID, "", reached("delete the branch"))
	final := persist("dev-a", http.MethodGet, "requests/"+pulled.ID, "", merged)

	mutex.Lock()
	defer mutex.Unlock()
	for _, step := range []string{"push to main", "push to claimdesk", "POST /api/vN/repos/platform/flux/pulls", "status, passed: true", "POST /api/vN/repos/platform/flux/pulls/N/merge"} {
		if calls[step] < 2 {
			t.Errorf("the server was not killed around the step %q: %v", step, calls)
		}
	}
	pulls, _, err := gitea.Admin.ListRepoPullRequests(repo.Owner, repo.Name, sdk.ListPullRequestsOptions{State: sdk.StateAll})
	if err != nil || len(pulls) != 1 || final.Count(request.Unapproved) > 0 || final.Count("merged") != 1 {
		t.Errorf("%d pull requests, %v: %s", len(pulls), err, final.Body)
	}
	clone := cloneOf(t, repo)
	landedOnce(t, clone, "apps/dev", direct.ID)
	landedOnce(t, clone, "apps/prod", pulled.ID)
}

func TestTwoReplicasTakeParallelRequestsWhileAPersonPushes(t *testing.T) {
	repo, database := gittest.New(t, Files()), components.StartPostgres(t)
	flags, as := startIssuer(t)
	flags = append(flags, "--repo-url", repo.ServePlain("secret"), "--poll", "1s")
	replicas := []*program{newProgram(t, "serve"), newProgram(t, "serve")}
	for _, replica := range replicas {
		replica.env = []string{"CLAIMDESK_DATABASE_URL=" + database, "CLAIMDESK_GIT_TOKEN=secret"}
		replica.start(flags...)
	}
	pushes, stop := 0, make(chan struct{})
	var person, clients sync.WaitGroup
	person.Go(func() {
		// The pushes end, since on a slow machine they could win every race.
		for ; pushes < 150; pushes++ {
			select {
			case <-stop:
				return
			case <-time.After(100 * time.Millisecond):
				repo.Commit("main", "By hand", map[string]string{fmt.Sprintf("notes/%d.md", pushes): "x"})
			}
		}
	})
	stopPushing := sync.OnceFunc(func() { close(stop); person.Wait() })
	defer stopPushing()

	// Each request goes to both replicas at once, as a retry through a load balancer would.
	ids := [2][200]string{}
	for i := range 200 {
		for r, replica := range replicas {
			client := as(replica, "dev-a")
			client.Header = http.Header{"Idempotency-Key": {fmt.Sprint(i)}}
			clients.Go(func() { ids[r][i] = client.Submit(Create("dev", fmt.Sprint("w", i), small)).ID })
		}
	}
	clients.Wait()
	if ids[0] != ids[1] {
		t.Fatal("the replicas gave one key two requests")
	}
	replicas[0].kill() // it started first, so it is the one that delivers
	for _, id := range ids[0] {
		as(replicas[1], "dev-a").Await(id, request.Merged)
	}
	stopPushing()
	landedOnce(t, repo, "apps/dev", ids[0][:]...)
	if kept := strings.Count(repo.Git("ls-tree", "main:notes"), ".md"); kept != pushes {
		t.Errorf("%d of the person's %d commits are left", kept, pushes)
	}
}
