package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Role returns, as YAML, the ClusterRole that allows some watches and nothing else.
// A kind that no watch has a Resource for gets the plural that Kubernetes' convention gives it.
func Role(watches []Watch) string {
	plurals := map[schema.GroupKind]string{}
	for _, watch := range watches {
		plurals[watch.Kind.GroupKind()] = cmp.Or(plurals[watch.Kind.GroupKind()], watch.Resource)
	}
	delete(plurals, secretKind())
	byGroup := map[string][]string{}
	for kind, plural := range plurals {
		guessed, _ := meta.UnsafeGuessKindToResource(kind.WithVersion(""))
		plural = cmp.Or(plural, guessed.Resource)
		// Names come from the cluster, and a wildcard among them would grant everything.
		if isName(plural) && (kind.Group == "" && plural != "secrets" || isName(kind.Group)) {
			byGroup[kind.Group] = append(byGroup[kind.Group], plural)
		}
	}
	var role strings.Builder
	role.WriteString("apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata:\n  name: claimdesk\nrules:\n")
	for _, group := range slices.Sorted(maps.Keys(byGroup)) {
		slices.Sort(byGroup[group])
		fmt.Fprintf(&role, "  - apiGroups: [%q]\n    resources: [%s]\n    verbs: [list, watch]\n", group, strings.Join(byGroup[group], ", "))
	}
	return role.String()
}

func isName(text string) bool { return len(validation.IsDNS1123Subdomain(text)) == 0 }
