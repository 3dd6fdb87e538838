package cluster_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/gitops/cluster"
	"github.com/claimdesk/claimdesk/gitops/cluster/clustertest"
)

const (
	isReady    = `{type: Ready, status: "True"}`
	isCreating = `{type: Ready, status: "False", reason: Creating}`
	isBroken   = `{type: Synced, status: "False", message: broken}`
)

// compose stores an object, given as Kind/name, whose UID is its name.
func compose(server *clustertest.Server, object, owner, conditions string, children ...string) {
	var references []string
	for _, child := range children {
		kind, name, _ := strings.Cut(child, "/")
		references = append(references, fmt.Sprintf("{apiVersion: %s, kind: %s, name: %s}", version, kind, name))
	}
	kind, name, _ := strings.Cut(object, "/")
	server.Put(`{apiVersion: %s, kind: %s, spec: {crossplane: {resourceRefs: [%s]}}, status: {conditions: [%s]},
  metadata: {name: %s, uid: %[5]s, namespace: dev, creationTimestamp: %q, labels: {crossplane.io/composite: x}, ownerReferences: [{uid: %q}]}}`,
		version, kind, strings.Join(references, ", "), conditions, name, edited, owner)
}

func treeOf(c *cluster.Cluster, name string, elapsed time.Duration) *cluster.Node {
	o, _ := c.Get(widget(name))
	return c.Tree(o, after(elapsed))
}

func TestTheDeepestFailureComesFirst(t *testing.T) {
	server := clustertest.New(t)
	compose(server, "Widget/top", "", isCreating, "Part/fine", "Part/shallow", "Part/absent", "Part/foreign", "Private/hidden", "Stack/nested")
	compose(server, "Part/fine", "top", isReady)
	compose(server, "Part/shallow", "top", isBroken)
	compose(server, "Part/foreign", "another", isBroken)
	compose(server, "Private/hidden", "top", isBroken)
	compose(server, "Stack/nested", "top", isCreating, "Disk/deep")
	compose(server, "Disk/deep", "nested", isBroken)
	server.Forbid("Private")
	tree := treeOf(read(t, server, kind("Widget")), "top", 0)
	var got []string
	for _, node := range tree.All() {
		got = append(got, fmt.Sprintf("%s %s %s", node.Name, node.Health, node.Message))
	}
	want := []string{
		"top progressing Ready is False (Creating).",
		"nested progressing Ready is False (Creating).",
		"deep failing broken",
		"shallow failing broken",
		"absent missing It does not exist yet.",
		"foreign unknown It belongs to another resource.",
		"hidden unknown Claimdesk has no right to read the kind Private on the cluster.",
		"fine ready ",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if tree.Overall() != cluster.Failing || tree.Cause().Name != "deep" {
		t.Errorf("the whole is %s because of %s", tree.Overall(), tree.Cause().Name)
	}
}

func TestATreeThatContainsItselfEnds(t *testing.T) {
	server := clustertest.New(t)
	compose(server, "Widget/loop", "loop", isReady, "Widget/loop", "Widget/loop", "Widget/loop", "Widget/loop")
	if nodes := len(treeOf(read(t, server, kind("Widget")), "loop", 0).All()); nodes < 2 || nodes > 1000 {
		t.Errorf("it has %d nodes", nodes)
	}
}

func TestAClaimIsNotReadyBeforeItsComposite(t *testing.T) {
	server := clustertest.New(t)
	server.Put(`{apiVersion: %s, kind: Widget, metadata: {name: claim, namespace: dev, finalizers: [finalizer.apiextensions.crossplane.io]},
  spec: {resourceRef: {apiVersion: %[1]s, kind: XWidget, name: claim-x7}}, status: {conditions: [%s]}}`, version, isReady)
	const composite = `{apiVersion: %s, kind: XWidget, metadata: {name: claim-x7, generation: 2, labels: {crossplane.io/composite: x}},
  spec: {claimRef: {apiVersion: %[1]s, kind: Widget, namespace: dev, name: claim}}, status: {observedGeneration: %d, conditions: [%s]}}`
	server.Put(composite, version, 1, isReady)
	c := read(t, server, kind("Widget"))
	if tree := treeOf(c, "claim", 0); tree.Overall() != cluster.Progressing || tree.Cause().Name != "claim-x7" {
		t.Errorf("the claim is %s because of %s", tree.Overall(), tree.Cause().Name)
	}
	server.Put(composite, version, 2, isReady)
	eventually(t, "the claim is ready", func() bool { return treeOf(c, "claim", 0).Overall() == cluster.Ready })
}

func TestAFreshWarningWithAKnownCauseExplainsASilentResource(t *testing.T) {
	const timeout = "failed waiting for Informer to sync"
	server := clustertest.New(t)
	tests := map[string]struct {
		conditions, message, at string
		elapsed                 time.Duration
		want                    cluster.Health
		events                  int
	}{
		"fresh":     {"", timeout, edited, time.Minute, cluster.Failing, 1},
		"unheard":   {"", "something else", edited, time.Minute, cluster.Unknown, 1},
		"earlier":   {"", timeout, "2030-01-01T11:59:00Z", time.Minute, cluster.Unknown, 1},
		"old":       {"", timeout, edited, 30 * time.Minute, cluster.Unknown, 1},
		"expired":   {"", timeout, edited, 2 * time.Hour, cluster.Unknown, 0},
		"recovered": {`{type: Synced, status: "True"}, ` + isCreating, timeout, edited, time.Minute, cluster.Progressing, 1},
	}
	for name, test := range tests {
		compose(server, "Widget/"+name, "", test.conditions)
		server.Put(`{apiVersion: v1, kind: Event, metadata: {name: %s}, involvedObject: {uid: %[1]s}, type: Warning, message: %s, lastTimestamp: %q}`, name, test.message, test.at)
	}
	c := read(t, server, kind("Widget"), cluster.EventKind())
	for name, test := range tests {
		if tree := treeOf(c, name, test.elapsed); tree.Health != test.want || len(tree.Events) != test.events {
			t.Errorf("%s: got %+v with the events %v", name, tree.Verdict, tree.Events)
		}
	}
}
