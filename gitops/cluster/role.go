package cluster

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Role returns, as YAML, the ClusterRole that allows some watches and nothing else.
// A kind that no watch has a Resource for gets the plural that Kubernetes' convention gives it.
func Role(watches []Watch) string {
	plurals := map[schema.GroupKind]string{}
	for _, watch := range watches {
		plurals[watch.Kind.GroupKind()] = cmp.Or(plurals[watch.Kind.GroupKind()], watch.Resource)
	}
	delete(plurals, SecretKind())
	byGroup := map[string][]string{}
	for kind, plural := range plurals {
		plural = cmp.Or(plural, pluralOf(kind.Kind))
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

var (
	takesEs  = regexp.MustCompile(`(s|x|ch|sh)$`)
	takesIes = regexp.MustCompile(`[^aeiou]y$`)
)

// pluralOf stands in for apimachinery's guess, which makes "gatewaies" of Gateway.
func pluralOf(kind string) string {
	switch name := strings.ToLower(kind); {
	case takesEs.MatchString(name):
		return name + "es"
	case takesIes.MatchString(name):
		return strings.TrimSuffix(name, "y") + "ies"
	default:
		return name + "s"
	}
}

// Try finds out whether a composed kind could be watched, before anything on the cluster refers to it.
func (c *Cluster) Try(ctx context.Context, kind schema.GroupKind) Watch {
	tried := Watch{Kind: kind.WithVersion(""), Sight: Sight{State: Current}}
	mapping, err := c.mapper.RESTMapping(kind)
	if err == nil {
		tried.Resource = mapping.Resource.Resource
		err = c.tryReads(ctx, mapping.GroupVersionKind)
	}
	if err != nil {
		tried.Sight = Sight{State: stateAfter(err), Err: err}
	}
	return tried
}

func (c *Cluster) tryReads(ctx context.Context, kind schema.GroupVersionKind) error {
	if err := c.reader.List(ctx, listOf(kind), client.Limit(1), client.HasLabels{compositeLabel}); err != nil {
		return err
	}
	changes, err := c.reader.Watch(ctx, listOf(kind), client.HasLabels{compositeLabel})
	if err == nil {
		changes.Stop()
	}
	return err
}

func isName(text string) bool { return len(validation.IsDNS1123Subdomain(text)) == 0 }
