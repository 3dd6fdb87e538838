package compose_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/schemas/compose"
	. "github.com/claimdesk/claimdesk/schemas/compose/composetest"
)

func TestTraps(t *testing.T) {
	modern, legacy := xrd("v2", "App", ""), xrd("v1", "XApp", "claimNames: {kind: App, plural: apps}")
	policy := func(patterns string) string {
		return "{apiVersion: apiextensions.crossplane.io/v1alpha1, kind: ManagedResourceActivationPolicy, metadata: {name: aws}, spec: {activate: [" + patterns + "]}}"
	}
	release := func(values string) string {
		return "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: x}, spec: {chart: {spec: {chart: crossplane}}, values: {" + values + "}}}"
	}
	role := func(aggregated, rule string) string {
		return "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: r, labels: {rbac.crossplane.io/aggregate-to-crossplane: '" + aggregated + "'}}, rules: [{" + rule + "}]}"
	}
	const (
		binding  = "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: b}, subjects: [{kind: ServiceAccount, name: crossplane}]}"
		activate = "- policies.iam.aws.m.upbound.io"
		grant    = `- {apiGroups: ["networking.k8s.io"], resources: [ingresses], verbs: ["*"]}`
		rule     = "apiGroups: [networking.k8s.io], resources: [ingresses], verbs: "
	)
	managed := Resource("r", "iam.aws.m.upbound.io/v1beta1 Policy", "spec: {forProvider: {}}")
	older, ingress := strings.Replace(managed, ".m.", ".", 1), Resource("r", "networking.k8s.io/v1 Ingress", "")
	for name, test := range map[string]struct {
		definition, resource string
		repository           []string
		fix                  string
	}{
		"no namespace":                 {legacy, managed, nil, "namespace: team"},
		"a namespace of its own":       {legacy, strings.Replace(managed, "\nspec", "\n  namespace: a\nspec", 1), nil, ""},
		"the composite's namespace":    {modern, managed, nil, ""},
		"a cluster-scoped kind":        {legacy, older, nil, ""},
		"not activated":                {modern, managed, []string{policy("roles.iam.aws.m.upbound.io")}, activate},
		"only its older twin is":       {modern, managed, []string{policy("policies.iam.aws.upbound.io")}, activate},
		"the defaults are off":         {modern, managed, []string{release("provider: {defaultActivations: {}}")}, activate},
		"activated by name":            {modern, managed, []string{policy("policies.iam.aws.m.upbound.io")}, ""},
		"activated by a pattern":       {modern, managed, []string{policy("'*.aws.m.upbound.io'")}, ""},
		"activated by the chart":       {modern, managed, []string{policy("a.b"), release("")}, ""},
		"an unknown variable":          {modern, managed, []string{policy("'${kinds}'")}, ""},
		"a provider without policies":  {legacy, older, []string{policy("buckets.s3.aws.m.upbound.io")}, ""},
		"no role":                      {modern, ingress, []string{release("")}, grant},
		"a role that only reads":       {modern, ingress, []string{role("true", rule+"[get, list]")}, grant},
		"a role that is not labelled":  {modern, ingress, []string{release(""), role("false", rule+"['*']")}, grant},
		"a role":                       {modern, ingress, []string{role("true", rule+"[create, patch]")}, ""},
		"a role for everything":        {modern, ingress, []string{role("true", "apiGroups: ['*'], resources: ['*'], verbs: ['*']")}, ""},
		"bound in another way":         {modern, ingress, []string{release(""), binding}, ""},
		"a kind that the chart grants": {modern, Resource("r", "apps/v1 Deployment", ""), []string{release("")}, ""},
		"Crossplane is set up apart":   {modern, ingress, nil, ""},
	} {
		t.Run(name, func(t *testing.T) {
			result := render(t, "", append(test.repository, test.definition, Composition("a", "App", test.resource), Composition("b", "XApp", test.resource))...)
			want(t, result, compose.Exact, "")
			got := ""
			for _, trap := range result.Traps {
				got += trap.Fix
			}
			if diff := cmp.Diff(test.fix, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}
