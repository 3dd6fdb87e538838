package cluster

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/claimdesk/claimdesk/manifest"
)

const (
	maxTreeDepth = 8
	maxTreeNodes = 1000
	// warningLifetime is how long a warning that is not repeated still explains an object.
	warningLifetime = 10 * time.Minute
)

// Node is a claim, a composite or a composed resource, with what it composes: the worst off first.
type Node struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	// Verdict is the object's own, whatever its children's.
	Verdict
	Conditions []Condition `json:"conditions,omitempty"`
	Events     []Event     `json:"events,omitempty"`
	Children   []*Node     `json:"children,omitempty"`

	// worst is the deepest of the worst-off nodes from here down, and depth how far below it lies.
	worst *Node
	depth int
}

// Tree describes an object and all that it composes.
func (c *Cluster) Tree(o *Object, now time.Time) *Node {
	return (&treeWalk{Cluster: c, now: now}).node(o, 0)
}

// Overall sums a tree up: a resource that is not ready is failing if anything below it is.
func (n *Node) Overall() Health {
	if n.Health != Ready && n.worst.Health == Failing {
		return Failing
	}
	return n.Health
}

// Cause returns the node that best explains why a tree is not ready.
func (n *Node) Cause() *Node {
	if n.worst.Health.Compare(Unknown) > 0 {
		return n.worst
	}
	return n
}

// All lists the node and everything below it, parents first.
func (n *Node) All() []*Node {
	all := []*Node{n}
	for _, child := range n.Children {
		all = append(all, child.All()...)
	}
	return all
}

type treeWalk struct {
	*Cluster
	now   time.Time
	nodes int
}

func leaf(id manifest.Identity, verdict Verdict) *Node {
	n := &Node{APIVersion: id.APIVersion, Kind: id.Kind, Namespace: id.Namespace, Name: id.Name, Verdict: verdict}
	n.worst = n
	return n
}

func (w *treeWalk) node(o *Object, depth int) *Node {
	n := leaf(o.Identity, o.judge(w.now))
	n.Conditions, n.Events = slices.Clone(o.Conditions), w.eventsOf(o, w.now)
	w.heedWarnings(o, n)
	for _, id := range o.children() {
		if w.nodes++; depth < maxTreeDepth && w.nodes < maxTreeNodes {
			n.Children = append(n.Children, w.child(o, id, depth+1))
		}
	}
	if len(n.Children) == 0 {
		return n
	}
	slices.SortStableFunc(n.Children, func(a, b *Node) int {
		return cmp.Or(b.worst.Health.Compare(a.worst.Health), b.depth-a.depth, strings.Compare(a.Kind, b.Kind), strings.Compare(a.Name, b.Name))
	})
	first := n.Children[0]
	// A claim only repeats what its composite last said, which may be from before the edit.
	if o.composite.Name != "" && n.Health == Ready && first.Health.Compare(Unknown) > 0 {
		n.Verdict = Verdict{Progressing, "Its composite is not ready."}
	}
	if first.worst.Health.Compare(n.Health) >= 0 {
		n.worst, n.depth = first.worst, first.depth+1
	}
	return n
}

// heedWarnings takes up the faults that Crossplane tells only in events, leaving the conditions empty.
func (w *treeWalk) heedWarnings(o *Object, n *Node) {
	if n.Health == Ready || n.Health == Failing || o.Condition("Synced").Status == "True" {
		return
	}
	for _, event := range n.Events {
		if event.Warning && !event.At.Before(o.edited) && w.now.Sub(event.At) < warningLifetime && Advice(event.Message) != "" {
			n.Verdict = Verdict{Failing, event.Message}
			return
		}
	}
}

func (w *treeWalk) child(parent *Object, id manifest.Identity, depth int) *Node {
	if kindOf(id) == SecretKind() {
		return leaf(id, Verdict{Unknown, "Secrets are never read."})
	}
	o, sight := w.Get(id)
	switch {
	case o == nil && sight.State == Current:
		return leaf(id, Verdict{Missing, "It does not exist yet."})
	case o == nil:
		return leaf(id, Verdict{Unknown, sight.Explain(id.Kind)})
	// A reference alone must not show one team what is another's.
	case !slices.Contains(o.owners, parent.uid) && (kindOf(o.claim) != kindOf(parent.Identity) || o.claim.Namespace != parent.Namespace || o.claim.Name != parent.Name):
		return leaf(id, Verdict{Unknown, "It belongs to another resource."})
	}
	return w.node(o, depth)
}

// Explain says in a sentence that anyone may read why a kind is not being watched.
func (s Sight) Explain(kind string) string {
	switch s.State {
	case Forbidden:
		return "Claimdesk has no right to read the kind " + kind + " on the cluster."
	case NotServed:
		return "The cluster does not serve the kind " + kind + "."
	case Unreachable:
		return "The cluster cannot be reached."
	}
	return "The cluster has not been read yet."
}
