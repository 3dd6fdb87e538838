package server_test

import (
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/claimdesk/claimdesk/gitops/forge/forgetest"
	"github.com/claimdesk/claimdesk/gitops/gittest"
	. "github.com/claimdesk/claimdesk/portal/portaltest"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/portal/server"
	"github.com/claimdesk/claimdesk/portal/store"
)

func TestOneAllowancePerUserCoversEveryDoor(t *testing.T) {
	p := Start(t, gittest.New(t, Files()), func(s *server.Settings) { s.RateLimit = 1 })
	browser := p.SignIn("dev-a")
	for door, status := range map[string]func() int{
		"API":  func() int { return p.As("dev-a").Get("targets").Status },
		"page": func() int { return browser.Open("/new").Status },
		"Backstage": func() int {
			call, _ := http.NewRequest(http.MethodGet, p.URL+"/backstage/catalog.yaml", nil)
			call.Header.Set("Authorization", "Bearer "+p.As("dev-a").Token)
			response, err := http.DefaultClient.Do(call)
			if err != nil || response.Body.Close() != nil {
				t.Fatal(err)
			}
			return response.StatusCode
		},
	} {
		Eventually(t, "the "+door+" refuses", func() bool { return status() == http.StatusTooManyRequests })
	}
	p.As("dev-b").Get("targets").Want(http.StatusOK)
}

func TestTheLogNamesEachCallButNotItsAddress(t *testing.T) {
	p := Start(t, gittest.New(t, Files()))
	id := p.As("dev-a").Get("resources?q=typed-text").Header.Get("X-Request-Id")
	line := regexp.MustCompile(`route="GET /api/v1/resources" status=200 user=\S+#dev-a .*request_id=` + id + `\n`)
	Eventually(t, "the call is logged", func() bool { return line.MatchString(p.Log()) })
	if strings.Contains(p.Log(), "typed-text") {
		t.Error("the query is in the log")
	}
}

func TestMetricsShowAStuckQueue(t *testing.T) {
	repo := gittest.New(t, Files())
	site := forgetest.NewGitHub(t, repo.Dir)
	p := Start(t, repo, func(s *server.Settings) {
		s.Forge, s.ForgeURL, s.ForgeRepo, s.ForgeToken = "github", site.URL, forgetest.Repo, forgetest.Token
	})
	p.Anonymous().Open("/metrics").Want(http.StatusOK, "claimdesk_queue_length 0\n", "claimdesk_queue_age_seconds 0\n", "claimdesk_forge_errors_total 0\n")
	site.SetDown(true)
	id := p.As("dev-a").Submit(Create("prod", "two", `{"size": "small"}`)).ID
	p.As("lead").Approve(id)
	p.As("lead").Await(id, request.Approved, "tried again")
	metrics := p.Anonymous().Open("/metrics").Want(http.StatusOK, "claimdesk_queue_length 1\n").Body
	for _, want := range []string{`forge_errors_total [1-9]`, `queue_age_seconds \d{1,3}\.\d+\n`, `snapshot_age_seconds \d{1,3}\.\d+(e-\d+)?\n`} {
		if !regexp.MustCompile(want).MatchString(metrics) {
			t.Errorf("no metric matches %s", want)
		}
	}
}

func TestABackupOfARunningServerRestoresItsRequests(t *testing.T) {
	p := Start(t, gittest.New(t, Files()))
	id, restored := p.As("dev-a").Submit(Create("prod", "two", `{"size": "small"}`)).ID, t.TempDir()
	backup := func() error {
		return store.Backup(t.Context(), filepath.Join(p.Settings.DataDir, server.DatabaseFile), filepath.Join(restored, server.DatabaseFile))
	}
	if first, second := backup(), backup(); first != nil || second == nil {
		t.Fatalf("a backup gave %v, and one over it %v", first, second)
	}
	p.Stop()
	p = Start(t, p.Repo, func(s *server.Settings) { s.DataDir = restored })
	p.As("lead").Approve(id)
	p.As("dev-a").Await(id, request.Merged)
}
