package live_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/portal/live"
	"github.com/claimdesk/claimdesk/portal/portaltest"
	"github.com/claimdesk/claimdesk/portal/request"
)

const planID = "plan-v1-0123456789"

// running is a module's resource in the target prod, whose controller the test plays.
type running struct {
	scene
	address, file, request string
}

func startModule(t *testing.T, kind, spec string, changed ...string) running {
	files, _ := portaltest.ModuleFiles(t)
	files["claimdesk.yaml"] = strings.NewReplacer(changed...).Replace(files["claimdesk.yaml"])
	r := running{scene: start(t, files), address: "resources/prod/" + kind + "/new", file: "apps/prod/" + strings.ToLower(kind) + "-new.yaml"}
	r.request = r.land("dev-a", portaltest.CreateModule("prod", kind, "new", spec))
	return r
}

func (r running) land(user, change string) string {
	made := r.portal.As(user).Submit(change)
	for _, reviewer := range []string{"lead", "lead2"}[:made.Reviews[0].Approvals] {
		r.portal.As(reviewer).Approve(made.ID)
	}
	return r.portal.As(user).Await(made.ID, request.Merged).ID
}

// report puts the object on the cluster as Git has it, with a status.
func (r running) report(generation int, status string) {
	r.main.applied(r.head(), "", "")
	metadata := fmt.Sprintf("metadata:\n  uid: new\n  generation: %d\n", generation)
	r.main.Put("%s\nstatus: {%s}", strings.Replace(r.portal.File(r.file), "metadata:\n", metadata, 1), status)
}

func (r running) storePlan(owner, text string) {
	r.main.Put(`{apiVersion: v1, kind: ConfigMap, data: {tfplan: %q}, metadata: {name: tfplan-default-new, namespace: prod, ownerReferences: [{uid: %s}],
  labels: {infra.contrib.fluxcd.io/plan-name: new}, annotations: {savedPlan: %s}}}`, text, owner, planID)
}

func (r running) plans(generation int) {
	r.report(generation, fmt.Sprintf(`plan: {pending: %s}, lastPlannedGeneration: %d,
  conditions: [{type: Ready, status: Unknown, reason: TerraformPlannedWithChanges, observedGeneration: %[2]d}]`, planID, generation))
}

type seen struct {
	Status     []live.Status
	PlanReview struct{ Digest, Obstacle string }
}

// seenBy waits until the resource's answer holds each text.
func (r running) seenBy(user string, texts ...string) (resource seen) {
	r.Helper()
	if err := json.Unmarshal([]byte(r.answers(user, r.address, texts...)), &resource); err != nil {
		r.Fatal(err)
	}
	return resource
}

func (r running) approve(user, digest string) portaltest.Answer {
	return r.portal.As(user).Post(r.address+"/approve-plan", `{"digest": %q}`, digest)
}

const approvable = `"planReview":{"digest"`

func TestOnlyAPlanThatWasReadIsApproved(t *testing.T) {
	r := startModule(t, "Network", `{"cidr": "10.0.0.0/16"}`)
	r.approve("lead", "sha256:0").Want(http.StatusConflict, "no plan waits")
	r.plans(1)
	r.storePlan("another", "+ someone else's")
	r.seenBy("lead", planID, "its text cannot be read")
	r.storePlan("new", "+ cidr = 10.0.0.0/16\n+ url = postgres://app:"+password+"@db.example.org/app\n")
	first := r.seenBy("lead", approvable, "+ cidr", "withheld")
	if text := first.Status[0].Run.Plan.Text; strings.Contains(text, password) {
		t.Errorf("the plan shows a secret: %s", text)
	}
	if owner := r.seenBy("dev-a", "+ cidr"); owner.PlanReview.Digest != "" {
		t.Error("an owner is offered the approval")
	}
	r.approve("dev-a", first.PlanReview.Digest).Want(http.StatusForbidden)
	r.approve("dev-b", first.PlanReview.Digest).Want(http.StatusNotFound)

	// The edit's plan gets the same id.
	r.land("admin", portaltest.PatchModule("prod", "Network", "new", `{"zones": 3}`))
	r.approve("lead", first.PlanReview.Digest).Want(http.StatusConflict, "a new plan is to come")
	r.storePlan("new", "+ zones = 3\n")
	r.plans(2)
	second := r.seenBy("lead", approvable, "+ zones")
	r.approve("lead", first.PlanReview.Digest).Want(http.StatusConflict, "Look at it again")
	r.approve("admin", second.PlanReview.Digest).Want(http.StatusForbidden, "their own request")
	r.portal.As("lead").Await(r.approve("lead", second.PlanReview.Digest).Want(http.StatusCreated).ID, request.Merged)
	if file, author := r.portal.File(r.file), r.portal.Repo.Git("log", "-1", "--format=%an", "main"); !strings.Contains(file, "approvePlan: "+planID) || author != "lead" {
		t.Errorf("%s committed:\n%s", author, file)
	}
	r.land("dev-a", portaltest.PatchModule("prod", "Network", "new", `{"zones": 1}`))
	if file := r.portal.File(r.file); strings.Contains(file, "approvePlan") {
		t.Errorf("the edit inherited the approval:\n%s", file)
	}
}

func TestAPlanNeedsTheTargetsApprovalsAndAnEditMeanwhileVoidsThem(t *testing.T) {
	r := startModule(t, "Network", `{"cidr": "10.0.0.0/16"}`, "reviewers: [leads]", "reviewers: [leads]\n    approvals: 2")
	propose := func(generation int) string {
		text := fmt.Sprint("+ round ", generation)
		r.storePlan("new", text)
		r.plans(generation)
		return r.approve("lead", r.seenBy("lead", approvable, text).PlanReview.Digest).Want(http.StatusCreated, `"state":"pending"`).ID
	}
	overtaken := propose(1)
	r.land("admin", portaltest.PatchModule("prod", "Network", "new", `{"zones": 3}`))
	r.portal.As("lead").Await(overtaken, request.Conflict, "has changed since this plan")

	id := propose(2)
	digest := r.portal.As("lead").Get("requests/" + id).Digest
	for _, involved := range []string{"lead", "admin"} {
		r.portal.As(involved).Post("requests/"+id+"/approve", `{"digest": %q}`, digest).Want(http.StatusForbidden)
	}
	r.portal.As("lead2").Approve(id)
	r.portal.As("lead").Await(id, request.Merged)
}

func TestEveryApprovalIsOfTheSamePlanText(t *testing.T) {
	r := startModule(t, "Network", `{"cidr": "10.0.0.0/16"}`, "reviewers: [leads]", "reviewers: [leads]\n    approvals: 2")
	r.storePlan("new", "+ a subnet")
	r.plans(1)
	opened := r.approve("lead", r.seenBy("lead", approvable, "+ a subnet").PlanReview.Digest).Want(http.StatusCreated)

	// A plan that is made again keeps its id.
	r.storePlan("new", "- the network")
	digest := r.seenBy("lead2", approvable, "- the network").PlanReview.Digest
	r.portal.As("lead2").Post("requests/"+opened.ID+"/approve", `{"digest": %q}`, opened.Digest).Want(http.StatusConflict, "Look at it again")

	again := r.approve("lead2", digest).Want(http.StatusCreated, `"state":"pending"`)
	r.approve("lead2", digest).Want(http.StatusForbidden)
	r.portal.SignIn("lead").Open("/requests/"+again.ID).Want(http.StatusOK, "Read the plan")
	r.approve("lead", digest).Want(http.StatusCreated, again.ID)
	r.portal.As("lead").Await(again.ID, request.Merged)
}

func TestDriftThatTofuControllerFindsShowsInTheInventory(t *testing.T) {
	r := startModule(t, "Network", `{"cidr": "10.0.0.0/16"}`, "Network: {inputs", "Network: {mode: drift, inputs")
	r.report(1, isReady)
	r.portal.As("dev-a").Await(r.request, request.Ready)
	r.answers("dev-a", "resources?health=drifted", `"total":0`)
	r.report(1, notReady("DriftDetected", "a subnet is gone"))
	r.answers("dev-a", "resources?health=drifted", `"total":1`, `"kind":"Network"`)
	r.seenBy("dev-a", "a subnet is gone", "Only detects drift")
}

func TestTerranetesIsShownAndApprovedOnTheCluster(t *testing.T) {
	const (
		status = `costs: {enabled: true, monthly: $12.5}, updateAvailable: Update v1.1.0 available, resourceStatus: %s, conditions: [
  {type: Ready, status: "%s", observedGeneration: 1}, {type: SecurityPolicy, observedGeneration: 1, %s}, {type: TerraformApply, observedGeneration: 1, %s}]`
		passed, failed = `status: "True", message: Passed security checks`, `status: "False", reason: ActionRequired, message: It has failed security policy`
		waits, done    = `status: "False", reason: ActionRequired`, `status: "True", reason: Ready`
	)
	r := startModule(t, "Queue", `{"topic": "orders"}`)
	head := r.head()
	r.report(1, fmt.Sprintf(status, "OutOfSync", "False", failed, `status: "False"`))
	r.seenBy("dev-a", `"health":"failing"`, "failed security policy")

	r.report(1, fmt.Sprintf(status, "OutOfSync", "False", passed, waits))
	const command = "kubectl --namespace prod annotate cloudresources.terraform.appvia.io new terraform.appvia.io/apply=true --overwrite"
	r.seenBy("lead", command, `"drifted":false`)
	r.portal.SignIn("lead").Open("/"+r.address).Want(http.StatusOK, command, "$12.5 a month", "Passed security checks", "Update v1.1.0 available")
	if got := r.seenBy("dev-a", "waits for a reviewer").Status[0].Run.Command; got != "" {
		t.Errorf("an owner is shown %q", got)
	}
	r.approve("lead", "sha256:0").Want(http.StatusConflict)

	r.report(1, fmt.Sprintf(status, "InSync", "True", passed, done))
	r.portal.As("dev-a").Await(r.request, request.Ready)
	r.seenBy("dev-a", "None found")
	r.report(1, fmt.Sprintf(status, "OutOfSync", "True", passed, waits))
	r.answers("dev-a", "resources?health=drifted", `"total":1`, `"kind":"Queue"`)
	if r.head() != head {
		t.Error("something was committed")
	}
}

func TestAStackShowsItsLastUpdate(t *testing.T) {
	r := startModule(t, "Site", `{"domain": "example.org"}`)
	r.report(1, `lastUpdate: {type: preview, state: failed, generation: 1, message: no such zone}, `+notReady("NotReadyInProgress", "retrying"))
	r.seenBy("dev-a", `"health":"failing"`, `"message":"no such zone"`)
	r.report(1, `lastUpdate: {type: preview, state: succeeded, permalink: "https://pulumi.example.org/1"}, outputs: {url: example.org}, `+isReady)
	got := r.seenBy("dev-a", `"health":"ready"`).Status[0]
	if diff := cmp.Diff([]live.Fact{
		{Name: "Stack", Value: "prod_new"}, {Name: "Mode", Value: "Only previews: nothing is applied"},
		{Name: "Last update", Value: "preview succeeded", Link: "https://pulumi.example.org/1"},
	}, got.Run.Facts); diff != "" || len(got.Outputs) != 1 {
		t.Errorf("with the outputs %v: %s", got.Outputs, diff)
	}
}
