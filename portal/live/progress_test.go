package live_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/claimdesk/claimdesk/portal/portaltest"
	"github.com/claimdesk/claimdesk/portal/request"
)

const asRequested = "size: large, replicas: 1, public: true"

func (s scene) merge(change string) portaltest.Answer {
	s.Helper()
	dev := s.portal.As("dev-a")
	return dev.Await(dev.Submit(change).ID, request.Merged)
}

func (s scene) enlarge() portaltest.Answer {
	s.Helper()
	return s.merge(portaltest.Patch("dev", "one", `{"size": "large"}`))
}

func (s scene) reaches(made portaltest.Answer, state request.State, texts ...string) portaltest.Answer {
	s.Helper()
	return s.portal.As("dev-a").Await(made.ID, state, texts...)
}

func TestAnEditIsReadyOnlyAtItsOwnGeneration(t *testing.T) {
	s := start(t, nil)
	s.main.widget("one", 1, asInGit, isReady)
	before := s.head()
	made := s.enlarge()
	s.reaches(made, request.Merged, "Waiting for Flux", `"stuck":false`)
	s.main.applied(before, "", notReady("DependencyNotReady", "apis is not ready"))
	s.reaches(made, request.Merged, "apis is not ready", `"stuck":false`)
	s.main.applied(before, "", notReady("ReconciliationFailed", "no matches for kind Widget"))
	s.reaches(made, request.Merged, "must install its XRD", `"stuck":true`)

	s.portal.Push(map[string]string{"README.md": "A later commit holds the request's too.\n"})
	s.main.applied(s.head(), "", "")
	s.reaches(made, request.Applied, "does not have the requested spec.size yet", `"stuck":false`)
	s.main.widget("one", 2, asRequested, isReady)
	s.reaches(made, request.Applied, "has not yet reported on the latest change")
	s.main.widget("one", 2, asRequested, notReady("Unavailable", "out of quota"))
	s.reaches(made, request.Applied, "out of quota", `"stuck":true`)
	const action = "/backstage/.backstage/actions/v1/actions/claimdesk:%s/invoke"
	dev := s.portal.As("dev-a")
	dev.Post(fmt.Sprintf(action, "get-request"), `{"id": %q}`, made.ID).Want(http.StatusOK, `"state":"applied"`, `"stuck":true`)
	dev.Post(fmt.Sprintf(action, "get-resource"), `{"target": "dev", "kind": "Widget", "name": "one"}`).Want(http.StatusOK, `"health":"failing"`, "out of quota")
	s.main.widget("one", 2, asRequested, strings.Replace(isReady, "1", "2", 1))
	if done := s.reaches(made, request.Ready, `"following":false`); done.Count(request.Stuck) != 2 {
		t.Errorf("the timeline is %v", done.Events)
	}
}

func TestTheSlowestClusterDecides(t *testing.T) {
	s := start(t, map[string]string{"clusters/second/apps.yaml": portaltest.Files()["clusters/main/apps.yaml"]})
	second := s.clusters["clusters/second"]
	made := s.enlarge()
	s.main.applied(made.Commit, "", "")
	s.main.widget("one", 1, asRequested, isReady)
	s.reaches(made, request.Merged, "clusters/second: Waiting for Flux")
	second.applied(made.Commit, "", "")
	s.reaches(made, request.Applied, "clusters/second: It is not on the cluster")
	s.answers("dev-a", "resources?target=dev&health=missing", `"total":1`)
	second.widget("one", 1, asRequested, isReady)
	s.reaches(made, request.Ready)
}

func TestADeleteIsDoneWhenTheObjectIsGone(t *testing.T) {
	s := start(t, nil)
	s.main.widget("one", 1, asInGit, isReady)
	s.status("one", `"tree"`)
	made := s.merge(portaltest.Delete("dev", "one"))
	s.main.applied(made.Commit, "", "")
	s.reaches(made, request.Applied, "still on the cluster")
	s.main.Delete(widget, "one", 1, "", "")
	s.reaches(made, request.Ready, "gone from the cluster")
}

func TestFollowingEndsWhereNothingMoreCanBeSeen(t *testing.T) {
	t.Run("a delete that Flux does not prune", func(t *testing.T) {
		s := start(t, map[string]string{"clusters/main/apps.yaml": strings.Replace(portaltest.Files()["clusters/main/apps.yaml"], "prune: true", "prune: false", 1)})
		s.main.widget("one", 1, asInGit, isReady)
		s.status("one", `"tree"`)
		made := s.merge(portaltest.Delete("dev", "one"))
		s.main.applied(made.Commit, "", "")
		s.reaches(made, request.Applied, "does not prune", `"following":false`)
	})
	t.Run("a Kustomization for another cluster", func(t *testing.T) {
		s := start(t, nil)
		made := s.enlarge()
		s.main.widget("one", 1, asRequested, isReady)
		s.main.applied(made.Commit, "kubeConfig: {secretRef: {name: other}}", "")
		s.reaches(made, request.Applied, "another cluster", `"following":false`)
	})
	t.Run("a change that was undone", func(t *testing.T) {
		s := start(t, nil)
		made := s.enlarge()
		s.portal.Push(map[string]string{"apps/dev/one.yaml": portaltest.Files()["apps/dev/one.yaml"]})
		s.reaches(made, request.Merged, "A later commit replaced", `"following":false`)
	})
}

func TestAClusterThatIsDownStopsNothingElse(t *testing.T) {
	s := start(t, nil)
	s.main.widget("one", 1, asInGit, isReady)
	s.status("one", `"health":"ready"`, s.head())
	s.main.SetDown(true)
	if got := s.status("one", `"lastSeen"`); got.Health != "ready" {
		t.Errorf("what was known is lost: %+v", got)
	}
	made := s.enlarge()
	s.reaches(made, request.Merged, "cannot be reached", `"lastSeen"`, `"stuck":false`)
	s.portal.SignIn("dev-a").Open("/resources").Want(http.StatusOK, "as it was at")

	s.main.applied(made.Commit, "", "")
	s.main.widget("one", 1, asRequested, isReady)
	s.main.SetDown(false)
	if done := s.reaches(made, request.Ready); done.Count(request.Stuck) > 0 {
		t.Errorf("the timeline is %v", done.Events)
	}
}

func TestAKindThatMayNotBeReadIsAReasonToBeStuck(t *testing.T) {
	s := start(t, nil, "Widget")
	made := s.enlarge()
	s.main.applied(made.Commit, "", "")
	s.main.widget("one", 1, asRequested, isReady)
	s.reaches(made, request.Applied, "no right to read the kind Widget", "claimdesk doctor", `"stuck":true`)
	s.answers("admin", "problems", "may not list and watch Widget.test.example.org")
	s.main.Forbid()
	s.reaches(made, request.Ready)
}

func TestAClustersTextStaysText(t *testing.T) {
	const markup = "<img src=x> [a](javascript:b)"
	s := start(t, nil)
	made := s.enlarge()
	s.main.applied(made.Commit, "", "")
	s.main.widget("one", 1, asRequested, notReady("Unavailable", markup))
	s.reaches(made, request.Applied, "javascript:b")
	browser := s.portal.SignIn("dev-a")
	for _, path := range []string{"/requests/" + made.ID, "/resources/dev/Widget/one"} {
		if page := browser.Open(path).Want(http.StatusOK, markup); strings.Contains(page.Body, "<img src=x") || strings.Contains(page.Body, `"javascript:`) {
			t.Errorf("%s has it as markup", path)
		}
	}
}
