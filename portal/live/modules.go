package live

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/claimdesk/claimdesk/gitops/cluster"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/schemas/modules"
)

// Run is what a module's controller reports.
type Run struct {
	Controller string `json:"controller"`
	Facts      []Fact `json:"facts,omitempty"`
	// Plan is the one that waits for a commit of its id.
	Plan *PendingPlan `json:"plan,omitempty"`
	// Command approves a plan on the cluster, for a controller that takes no approval from Git.
	Command string `json:"command,omitempty"`
}

// Fact is one thing that a controller reports, in words.
type Fact struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	Link  string `json:"link,omitempty"`
}

// report is how a module's controller sees a resource. Its text has not been made discreet.
type report struct {
	Run
	// verdict, if it has a health, goes over what the conditions alone say.
	verdict cluster.Verdict
	drifted bool
	outputs manifest.Object
}

func (r *report) note(name, value string) {
	if value != "" {
		r.Facts = append(r.Facts, Fact{Name: name, Value: value})
	}
}

func (x expectation) report(o *cluster.Object) report {
	switch {
	case x.module == nil:
		return report{}
	case x.module.Engine == modules.Pulumi:
		return stackReport(o)
	case x.module.Engine == modules.Terranetes:
		return terranetesReport(o)
	}
	return terraformReport(o)
}

// moduleKinds lists what must be watched for the modules that are offered.
func moduleKinds(s *plan.Snapshot) []schema.GroupVersionKind {
	var kinds []schema.GroupVersionKind
	for _, module := range s.Modules() {
		kinds = append(kinds, schema.FromAPIVersionAndKind(module.Controller().APIVersion, module.Controller().Kind))
		for target := range module.ByTarget {
			if module.In(target).ApprovedInGit() {
				kinds = append(kinds, cluster.PlanKind())
			}
		}
	}
	return kinds
}

// steersRun reports a field that changes what tofu-controller does, and that neither it nor its CRD fills in like this.
func steersRun(d manifest.Difference) bool {
	switch field := d.Path[1].Key; field {
	case "force", "destroy":
		return d.After.Value == true
	case "workspace":
		return d.After.Value != "default"
	default:
		return slices.Contains([]string{"vars", "varsFrom", "values", "approvePlan", "targets", "dependsOn", "writeOutputsToSecret", "backendConfig"}, field)
	}
}

func terraformReport(o *cluster.Object) report {
	r, ready := report{Run: Run{Controller: "tofu-controller"}}, o.Condition("Ready")
	pending, approved := manifest.Text(o.Status, "plan", "pending"), manifest.Text(o.Spec, "approvePlan")
	r.drifted = ready.Reason == "DriftDetected" && !ready.Outdated || pending != "" && manifest.Get(o.Status, "plan", "isDriftDetectionPlan") == true
	r.note("Mode", cmp.Or(map[string]string{"auto": "Applies each plan by itself", "disable": "Only detects drift"}[approved], "Waits for approval of each plan"))
	r.note("Last applied plan", manifest.Text(o.Status, "plan", "lastApplied"))
	r.note("Last applied revision", manifest.Text(o.Status, "lastAppliedRevision"))
	r.note("Drift last found", manifest.Text(o.Status, "lastDriftDetectedAt"))
	if secret := manifest.Text(o.Spec, "writeOutputsToSecret", "name"); secret != "" {
		r.note("Outputs", strings.TrimPrefix(strings.Join(manifest.Only[string](manifest.List(o.Status, "availableOutputs")), ", ")+" in the Secret "+secret, " "))
	}
	// TF-controller does not say which generation it planned.
	planned, _ := o.Status["lastPlannedGeneration"].(int64)
	waits := pending != "" && ready.Reason == "TerraformPlannedWithChanges" && !ready.Outdated && cmp.Or(planned, o.Generation) == o.Generation
	if waits && !o.Deleting && !slices.Contains([]string{pending, "auto", "disable"}, approved) && o.Spec["force"] != true && o.Spec["planOnly"] != true {
		r.Plan = &PendingPlan{ID: pending, Destroys: manifest.Get(o.Status, "plan", "isDestroyPlan") == true}
		r.verdict = cluster.Verdict{Health: cluster.Progressing, Message: "The plan " + pending + " waits for a reviewer's approval, on the resource's page."}
	}
	return r
}

func terranetesReport(o *cluster.Object) report {
	r := report{Run: Run{Controller: "Terranetes"}}
	if monthly := manifest.Text(o.Status, "costs", "monthly"); manifest.Get(o.Status, "costs", "enabled") == true {
		r.note("Cost", monthly+" a month")
	}
	r.note("Checkov", o.Condition("SecurityPolicy").Message)
	// A CloudResource copies its Configuration's conditions, whose generations are not its own.
	ready, apply := cmp.Or(o.Condition("ConfigurationStatus"), o.Condition("Ready")), o.Condition("TerraformApply")
	sync := manifest.Text(o.Status, "resourceStatus")
	// It is out of sync before its first apply too. That is drift only if this very generation was ready.
	r.drifted = sync == "OutOfSync" && ready.Status == "True" && ready.Generation == apply.Generation && !o.Condition("Ready").Outdated
	switch {
	case r.drifted:
		r.note("Drift", "The infrastructure has drifted")
	case o.Spec["enableDriftDetection"] != true:
		r.note("Drift", "Not checked")
	case sync == "InSync":
		r.note("Drift", "None found")
	}
	if update := manifest.Text(o.Status, "updateAvailable"); update != "None" {
		r.note("Update", update)
	}
	current := func(c cluster.Condition) bool {
		return !c.Outdated || o.Kind == "CloudResource" && !o.Condition("Ready").Outdated
	}
	if o.Deleting && sync != "DeletionFailed" {
		return r
	}
	for _, c := range o.Conditions {
		if c.Type != apply.Type && current(c) && c.Reason == "ActionRequired" || current(c) && strings.HasPrefix(c.Reason, "Error") {
			r.verdict = cluster.Verdict{Health: cluster.Failing, Message: c.Message}
			return r
		}
	}
	switch {
	case apply.Reason == "ActionRequired" && current(apply):
		r.verdict = cluster.Verdict{Health: cluster.Progressing, Message: "The plan waits for a reviewer's approval, which is given on the cluster. The resource's page shows them how."}
		r.Command = fmt.Sprintf("kubectl --namespace %s annotate %ss.terraform.appvia.io %s %s=true --overwrite", o.Namespace, strings.ToLower(o.Kind), o.Name, modules.ApplyAnnotation)
	case ready.Status != "True" || sync != "InSync":
		r.verdict = cluster.Verdict{Health: cluster.Progressing, Message: "Terranetes has not finished applying it."}
	}
	return r
}

func stackReport(o *cluster.Object) report {
	r, last := report{Run: Run{Controller: "Pulumi"}, outputs: manifest.Mapping(o.Status, "outputs")}, manifest.Mapping(o.Status, "lastUpdate")
	r.note("Stack", manifest.Text(o.Spec, "stack"))
	if o.Spec["preview"] == true {
		r.note("Mode", "Only previews: nothing is applied")
	}
	if state := manifest.Text(last, "state"); state != "" {
		r.Facts = append(r.Facts, Fact{Name: "Last update", Value: strings.TrimSpace(manifest.Text(last, "type") + " " + state), Link: manifest.Text(last, "permalink")})
		r.note("Its message", manifest.Text(last, "message"))
		r.note("Its commit", manifest.Text(last, "lastAttemptedCommit"))
		r.note("Its time", manifest.Text(last, "lastResyncTime"))
	}
	// The operator keeps retrying, and meanwhile calls itself in progress.
	generation, _ := last["generation"].(int64)
	if last["state"] == "failed" && cmp.Or(generation, o.Generation) == o.Generation && o.Condition("Ready").Status != "True" && !o.Deleting {
		r.verdict = cluster.Verdict{Health: cluster.Failing, Message: cmp.Or(manifest.Text(last, "message"), "Its last update failed.")}
	}
	return r
}

// describeRun adds what a module's controller reports.
func (l *Look) describeRun(s *Status, f finding) {
	run := f.report.Run
	for i, fact := range run.Facts {
		run.Facts[i].Value, run.Facts[i].Link = l.discreet("", fact.Value), l.discreet("", fact.Link)
	}
	if run.Plan != nil {
		run.Plan = l.readPlan(f)
		run.Plan.Text = l.discreetLines(run.Plan.Text)
	}
	for _, name := range slices.Sorted(maps.Keys(f.report.outputs)) {
		s.Outputs = append(s.Outputs, Output{Name: cluster.Shorten(name), Value: l.discreet(name, outputText(f.report.outputs[name]))})
	}
	s.Run = &run
}
