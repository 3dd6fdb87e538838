package live

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/claimdesk/claimdesk/gitops/cluster"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/plan"
)

const (
	maxDifferences = 50
	remote         = "Its Flux Kustomization applies it to another cluster, which is not read."
)

// Status is a resource on one cluster.
type Status struct {
	Cluster   string         `json:"cluster"`
	Namespace string         `json:"namespace,omitempty"`
	Health    cluster.Health `json:"health"`
	// Message says why it is not ready, and Advice what to do where the cause is a known one.
	Message string `json:"message,omitempty"`
	Advice  string `json:"advice,omitempty"`
	// LastSeen is set while the cluster is not being read: all of this is as it was then.
	LastSeen time.Time    `json:"lastSeen,omitzero"`
	Flux     cluster.Sync `json:"flux"`
	// Drifted reports Differences that are not just waiting for Flux's next run.
	Drifted     bool          `json:"drifted"`
	Differences []Difference  `json:"differences,omitempty"`
	Outputs     []Output      `json:"outputs,omitempty"`
	Tree        *cluster.Node `json:"tree,omitempty"`
	Run         *Run          `json:"run,omitempty"`
}

// Difference is a field whose live value is not Git's. Both are YAML, and an unset side is empty.
type Difference struct {
	Path string `json:"path"`
	Git  string `json:"git"`
	Live string `json:"live"`
}

// Output is a status field that the kind's definition declares.
type Output struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Value       string `json:"value"`
}

// finding is what one cluster has of a resource. Its text has not been made discreet.
type finding struct {
	expectation
	sync        cluster.Sync
	sight       cluster.Sight
	object      *cluster.Object
	tree        *cluster.Node
	differences []manifest.Difference
	// verdict is the object's own, whatever Flux has yet to apply.
	verdict cluster.Verdict
	report  report
}

func (l *Look) find(x expectation) finding {
	c := l.monitor.clusters[x.root]
	f := finding{expectation: x, sync: l.sync(x.root, x.kustomization)}
	switch f.object, f.sight = c.Get(x.id); {
	case f.sync.Remote:
		f.object, f.verdict = nil, cluster.Verdict{Health: cluster.Unknown, Message: remote}
	case f.object != nil:
		f.tree, f.differences = c.Tree(f.object, l.now), x.differences(f.object)
		if f.report = x.report(f.object); f.report.verdict.Health != "" {
			f.tree.Verdict = f.report.verdict
		}
		f.verdict = x.judge(f.tree)
	case f.sight.State == cluster.NotServed:
		f.verdict = cluster.Verdict{Health: cluster.Missing, Message: f.sight.Explain(x.id.Kind)}
	case f.sight.State == cluster.Current || !f.sight.LastSeen.IsZero():
		f.verdict = cluster.Verdict{Health: cluster.Missing, Message: "It is not on the cluster."}
	default:
		f.verdict = cluster.Verdict{Health: cluster.Unknown, Message: f.sight.Explain(x.id.Kind)}
	}
	return f
}

func (x expectation) judge(tree *cluster.Node) cluster.Verdict {
	health, cause := tree.Overall(), tree.Cause()
	switch {
	case health == cluster.Ready, health == cluster.Unknown && x.kind != nil && !x.kind.HasConditions():
		return cluster.Verdict{Health: cluster.Ready}
	case cause != tree:
		return cluster.Verdict{Health: worse(health, cluster.Progressing), Message: cause.Kind + " " + cause.Name + ": " + cause.Message}
	case health == cluster.Unknown:
		return cluster.Verdict{Health: cluster.Progressing, Message: "Its controller has not said yet whether it is ready."}
	}
	return tree.Verdict
}

func worse(a, b cluster.Health) cluster.Health {
	return slices.MaxFunc([]cluster.Health{a, b}, cluster.Health.Compare)
}

// sum tells a difference that Flux is about to apply from drift.
func (l *Look) sum(f finding) (verdict cluster.Verdict, drifted bool) {
	// Every new commit makes a Kustomization wait for its dependencies for a moment.
	moving := f.sync.State == cluster.SyncRunning || f.sync.State == cluster.SyncWaiting
	onItsWay := moving && !slices.Contains(f.sync.Commits, l.snapshot.Commit.ID)
	if len(f.differences) > 0 && onItsWay && f.verdict.Health == cluster.Ready {
		return cluster.Verdict{Health: cluster.Progressing, Message: "Flux has not applied the latest commit yet."}, false
	}
	return f.verdict, len(f.differences) > 0 && !onItsWay || f.report.drifted
}

// Health returns the worst of a resource's healths, or "" if no connected cluster applies it.
func (l *Look) Health(r plan.Resource) (health cluster.Health, drifted bool) {
	for _, x := range l.expectations(r) {
		verdict, differs := l.sum(l.find(x))
		health, drifted = worse(health, verdict.Health), drifted || differs
	}
	return health, drifted
}

// Statuses describes a resource on each connected cluster that applies it, to a reader who may see some targets.
func (l *Look) Statuses(r plan.Resource, maySee func(target string) bool) []Status {
	var all []Status
	for _, x := range l.expectations(r) {
		f := l.find(x)
		verdict, drifted := l.sum(f)
		s := Status{
			Cluster: x.root, Namespace: x.id.Namespace, Health: verdict.Health, Message: l.discreet("", verdict.Message), Advice: cluster.Advice(verdict.Message),
			LastSeen: cmp.Or(f.sight.LastSeen, f.sync.Sight.LastSeen), Flux: f.sync, Drifted: drifted, Tree: f.tree,
		}
		s.Flux.Message = l.fluxMessage(f.sync.Message, maySee)
		if f.object != nil {
			l.describe(&s, f)
		}
		all = append(all, s)
	}
	return all
}

func (l *Look) describe(s *Status, f finding) {
	for _, node := range f.tree.All() {
		node.Message = l.discreet("", node.Message)
		for i := range node.Conditions {
			node.Conditions[i].Message = l.discreet("", node.Conditions[i].Message)
		}
		for i := range node.Events {
			node.Events[i].Message = l.discreet("", node.Events[i].Message)
		}
	}
	for _, d := range f.differences[:min(len(f.differences), maxDifferences)] {
		text := func(slot manifest.Slot) string {
			if !slot.Set {
				return ""
			}
			return l.discreet(d.Path[len(d.Path)-1].Key, slot.String())
		}
		s.Differences = append(s.Differences, Difference{d.Path.String(), text(d.Before), text(d.After)})
	}
	if f.module != nil {
		l.describeRun(s, f)
	}
	if f.kind == nil {
		return
	}
	for _, field := range f.kind.Outputs() {
		if value := f.object.Status[field.Name]; value != nil {
			s.Outputs = append(s.Outputs, Output{field.Name, field.Schema.Description, l.discreet(field.Name, outputText(value))})
		}
	}
}

func outputText(value any) string {
	if text, isText := value.(string); isText {
		return text
	}
	return strings.TrimSpace(manifest.Slot{Value: value, Set: true}.String())
}
