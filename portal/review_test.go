package portal_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/claimdesk/claimdesk/auth/issuer"
	. "github.com/claimdesk/claimdesk/portal/portaltest"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/portal/server"
)

func twoApprovals() map[string]string {
	return map[string]string{"claimdesk.yaml": strings.Replace(Config, "reviewers: [leads]", "reviewers: [leads], approvals: 2", 1)}
}

func TestATargetCanRequireSeveralPeople(t *testing.T) {
	p := start(t, twoApprovals())
	id := p.As("dev-a").Submit(Create("prod", "two", small)).ID
	p.As("lead").Approve(id)
	p.As("lead").Approve(id).Want(http.StatusOK, `"state":"pending"`)
	if len(p.As("lead").Get("requests?view=inbox").Items) != 0 || len(p.As("lead2").Get("requests?view=inbox").Items) != 1 {
		t.Error("the inbox does not hold what waits for its owner")
	}
	p.As("lead2").Approve(id)
	p.As("dev-a").Await(id, request.Merged)
}

func TestNobodyApprovesTheirOwnRequest(t *testing.T) {
	p := start(t, nil)
	made := p.As("admin").Submit(Create("prod", "two", small))
	p.As("admin").Post("requests/"+made.ID+"/approve", `{"digest": %q}`, made.Digest).Want(http.StatusForbidden, "own request")
	twin := User("admin")
	twin.ID = "another-subject"
	client := p.As("admin")
	client.Token, _ = p.Issuer.Sign(issuer.ClaimsOf(twin))
	client.Post("requests/"+made.ID+"/approve", `{"digest": %q}`, made.Digest).Want(http.StatusForbidden, "own request")
}

func TestAnApprovalLapsesWhenTheContentChanges(t *testing.T) {
	p := start(t, twoApprovals())
	dev := p.As("dev-a")
	made := dev.Submit(Patch("prod", "one", `{"replicas": 3}`))
	p.As("lead").Approve(made.ID)

	p.Push(map[string]string{"README.md": "unrelated\n"})
	dev.Await(dev.Submit(Create("dev", "unrelated", small)).ID, request.Merged)
	dev.Await(made.ID, request.Pending, `"approvers":["lead"]`, made.Digest)

	p.Push(map[string]string{"apps/prod/one.yaml": strings.Replace(Files()["apps/prod/one.yaml"], "small", "large", 1)})
	p.As("lead2").Post("requests/"+made.ID+"/approve", `{"digest": %q}`, made.Digest).Want(http.StatusConflict)
	dev.Await(made.ID, request.Pending, `"approvers":[]`, "replanned")

	p.As("lead").Approve(made.ID)
	dev.Post("requests/"+made.ID+"/amend", `{"patch": {"replicas": 4}}`).Want(http.StatusOK, `"approvers":[]`)
	p.As("lead").Approve(made.ID)
	p.As("lead2").Approve(made.ID)
	dev.Await(made.ID, request.Merged)
	if got := p.File("apps/prod/one.yaml"); !strings.HasSuffix(got, "large # enough for now\n  replicas: 4") {
		t.Errorf("the file is:\n%s", got)
	}
}

func TestChangesRequestedRejectedAndCancelled(t *testing.T) {
	p := start(t, nil)
	dev, lead := p.As("dev-a"), p.As("lead")
	made := dev.Submit(Delete("prod", "one"))
	at := "requests/" + made.ID
	lead.Post(at+"/reject", `{"reason": " "}`).Want(http.StatusUnprocessableEntity, "empty")
	lead.Post(at+"/request-changes", `{"reason": "Say why"}`).Want(http.StatusOK, "changes-requested")
	lead.Post(at+"/approve", `{"digest": %q}`, made.Digest).Want(http.StatusConflict, "amend")
	dev.Post(at+"/amend", `{"action": "update", "patch": {"replicas": 2}}`).Want(http.StatusUnprocessableEntity, "keeps the action")
	dev.Post(at+"/amend", `{"description": "Unused"}`).Want(http.StatusOK, `"state":"pending"`)
	lead.Post(at+"/reject", `{"reason": "Still used"}`).Want(http.StatusOK, "rejected")
	dev.Post(at+"/cancel", "").Want(http.StatusConflict, "rejected already")
	dev.Post("requests/"+dev.Submit(Delete("dev", "one")).Want(http.StatusCreated, "Deletes need review").ID+"/cancel", "").Want(http.StatusOK, "cancelled")
	if count := p.Repo.Git("rev-list", "--count", "main"); count != "1" {
		t.Errorf("the branch has %s commits", count)
	}
}

func TestRightsAndPoliciesAreCheckedAgainBeforeTheMerge(t *testing.T) {
	p := start(t, twoApprovals())
	dev := p.As("dev-a")
	demoted, denied, removed := dev.Submit(Create("prod", "a", small)), dev.Submit(Create("prod", "b", `{"size": "large"}`)), p.As("dev-b").Submit(Create("other", "c", small))
	p.As("lead").Approve(demoted.ID)
	config := strings.NewReplacer("[leads]", "[others]", "[team-b]", "[others]").Replace(twoApprovals()["claimdesk.yaml"])
	p.Push(map[string]string{"claimdesk.yaml": config + "policies: [{name: modest, when: \"object.spec.size == 'large'\", effect: deny}]\n"})
	dev.Await(denied.ID, request.Failed, "Policy modest")
	p.As("dev-b").Await(removed.ID, request.Failed, "not an owner")
	p.As("admin").Approve(demoted.ID).Want(http.StatusOK, `"state":"pending"`)
}

func TestRequestsWaitWhileTheirSchemaIsBroken(t *testing.T) {
	p := start(t, nil)
	dev := p.As("dev-a")
	id := dev.Submit(Create("prod", "a", small)).ID
	p.Push(map[string]string{"apis/widget.yaml": strings.Replace(Files()["apis/widget.yaml"], "referenceable: true", "referenceable: false", 1)})
	dev.Await(id, request.Pending, "cannot be read at present")
	p.Push(map[string]string{"apis/widget.yaml": Files()["apis/widget.yaml"]})
	p.As("lead").Approve(id)
	dev.Await(id, request.Merged)
}

func TestAnIdempotencyKeyHoldsAcrossARestart(t *testing.T) {
	p := start(t, nil)
	keyed := func(user string) Client {
		client := p.As(user)
		client.Header = http.Header{"Idempotency-Key": {"once"}}
		return client
	}
	first := keyed("dev-a").Submit(Create("dev", "two", small))
	p.As("dev-a").Await(first.ID, request.Merged)
	p.Stop()
	p = Start(t, p.Repo, func(s *server.Settings) { *s = p.Settings })
	if again := keyed("dev-a").Submit(Create("dev", "two", small)); again.ID != first.ID {
		t.Errorf("the retry made request %s", again.ID)
	}
	keyed("dev-a").Post("requests", "%s", Create("dev", "three", small)).Want(http.StatusConflict, "different change")
	if others := keyed("dev-a2").Submit(Create("dev", "three", small)); others.ID == first.ID {
		t.Error("one person's key found another's request")
	}
}

func TestTheWebhookIsSignedRetriedAndInert(t *testing.T) {
	var mutex sync.Mutex
	var bodies []string
	failures := 1
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mutex.Lock()
		defer mutex.Unlock()
		body, _ := io.ReadAll(r.Body)
		mac := hmac.New(sha256.New, []byte("shared"))
		_, _ = fmt.Fprintf(mac, "%s.%s", r.Header.Get("Claimdesk-Timestamp"), body)
		if failures--; failures >= 0 || r.Header.Get("Claimdesk-Signature") != fmt.Sprintf("sha256=%x", mac.Sum(nil)) {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		bodies = append(bodies, string(body))
	}))
	t.Cleanup(receiver.Close)
	p := start(t, nil, func(s *server.Settings) { s.WebhookURL, s.WebhookSecret = receiver.URL+"/planted-path", "shared" })
	id := p.As("dev-a").Submit(With(Create("prod", "two", small), `"description": "<!channel>"`)).ID
	p.As("lead").Post("requests/"+id+"/reject", `{"reason": "No"}`)
	Eventually(t, "both events arrive", func() bool { mutex.Lock(); defer mutex.Unlock(); return len(bodies) == 2 })
	if !strings.Contains(bodies[0], `submitted (dev-a)\n\u0026lt;!channel`) || !strings.Contains(bodies[1], "rejected (lead)") || strings.Contains(p.Log(), "planted-path") {
		t.Errorf("got %q", bodies)
	}
}

func TestTheAuditLogIsSearchedAndExportedAsText(t *testing.T) {
	p := start(t, nil)
	id := p.As("dev-a").Submit(Create("prod", "two", small)).ID
	p.As("lead").Post("requests/"+id+"/comments", `{"text": "=SUM(1,2) 100%% sure"}`).Want(http.StatusOK)
	for query, want := range map[string]int{"": 2, "LEAD+two": 1, "100%25": 1, "%25%25": 0, "'+OR+1=1": 0} {
		if got := len(p.As("admin").Get("audit?q=" + query).Want(http.StatusOK).Items); got != want {
			t.Errorf("%q finds %d events, want %d", query, got, want)
		}
	}
	p.SignIn("admin").Open("/admin/audit.csv").Want(http.StatusOK, `"'=SUM(1,2) 100% sure"`)
}
