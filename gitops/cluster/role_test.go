package cluster_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/claimdesk/claimdesk/gitops/cluster"
)

func TestTheRoleGrantsTheWatchesAndNothingElse(t *testing.T) {
	got := cluster.Role([]cluster.Watch{
		{Kind: kind("Gateway")}, {Kind: kind("Policy")}, {Kind: kind("Ingress")},
		{Kind: kind("Index")}, {Kind: kind("Index"), Resource: "indices"}, {Kind: kind("Index")},
		{Kind: cluster.EventKind()},
		{Kind: cluster.SecretKind().WithVersion("v1")},
		{Kind: schema.GroupVersionKind{Kind: "secret"}},
		{Kind: schema.GroupVersionKind{Group: "*", Kind: "Widget"}},
		{Kind: kind("Any"), Resource: "*"},
	})
	want := `apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: claimdesk
rules:
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch]
  - apiGroups: ["test.example.org"]
    resources: [gateways, indices, ingresses, policies]
    verbs: [list, watch]
`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
