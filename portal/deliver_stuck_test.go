package portal_test

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/claimdesk/claimdesk/gitops/forge/forgetest"
	. "github.com/claimdesk/claimdesk/portal/portaltest"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/portal/server"
)

func TestAHugeNumberInAFileStopsNoDelivery(t *testing.T) {
	const huge = "  values: {limit: 18446744073709551615, far: 1e30}\n"
	p := start(t, map[string]string{"apps/dev/one.yaml": Files()["apps/dev/one.yaml"] + huge})
	dev := p.As("dev-a")
	dev.Await(dev.Submit(Patch("dev", "one", `{"replicas": 2}`)).ID, request.Merged)
	if got := p.File("apps/dev/one.yaml") + "\n"; !strings.HasSuffix(got, "replicas: 2\n"+huge) {
		t.Errorf("the file is:\n%s", got)
	}
}

func TestARequestCanBeCancelledWhileTheBotMayNotWrite(t *testing.T) {
	for denied, c := range map[string]struct{ target, reason string }{
		"git-receive-pack": {"dev", "tried again"},
		"/merge":           {"prod", "Waiting for the forge"},
	} {
		t.Run(c.target, func(t *testing.T) {
			t.Parallel()
			repo := repository(t, nil)
			behind, _ := url.Parse(forgetest.NewGitHub(t, repo.Dir).URL)
			site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if strings.HasSuffix(r.RequestURI, denied) {
					http.Error(w, "no permission", http.StatusForbidden)
					return
				}
				httputil.NewSingleHostReverseProxy(behind).ServeHTTP(w, r)
			}))
			t.Cleanup(site.Close)
			p := Start(t, repo, func(s *server.Settings) {
				s.RepoURL, s.Forge, s.ForgeURL, s.ForgeRepo, s.ForgeToken = site.URL+"/repo.git", "github", site.URL, forgetest.Repo, forgetest.Token
			})
			dev := p.As("dev-a")
			made := dev.Submit(Create(c.target, "two", small))
			if len(made.Reviews) > 0 {
				p.As("lead").Approve(made.ID)
			}
			dev.Await(made.ID, request.Approved, c.reason, "no permission")
			Eventually(t, "it is cancelled", func() bool { return dev.Post("requests/"+made.ID+"/cancel", "").Status == http.StatusOK })
		})
	}
}
