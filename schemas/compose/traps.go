package compose

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/xcrd"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/claimdesk/claimdesk/manifest"
)

const rbacGroup = "rbac.authorization.k8s.io"

// Trap is a composed resource that Crossplane will not be able to create. Fix is the line of YAML that puts it right.
type Trap struct{ Message, Fix string }

func (t Trap) String() string { return t.Message + " " + t.Fix }

// traps reports only what the repository shows for certain.
func (c *Cluster) traps(resource Resource) []Trap {
	var traps []Trap
	id := manifest.Identify(resource.Object)
	add := func(fix, format string, args ...any) {
		traps = append(traps, Trap{fmt.Sprintf("The composed resource %.100s (%.100s) ", resource.Key, id.Kind) + fmt.Sprintf(format, args...), fix})
	}
	group, plurals := id.Group(), guessPlurals(id.Kind)
	managed := manifest.Get(resource.Object, "spec", "forProvider") != nil
	// Providers mark the groups of their namespaced kinds with an m.
	namespaced := strings.Contains(group, ".m.")
	if kind, err := c.catalog.Find(id.APIVersion, id.Kind); err == nil {
		namespaced, plurals = kind.Namespaced, []string{kind.Plural}
	}
	if c.definitions[KindOf(resource.Object)] != nil || strings.HasSuffix(id.Kind, "ProviderConfig") {
		return nil // Crossplane grants itself these.
	}
	if managed && namespaced && id.Namespace == "" {
		add("namespace: "+cmp.Or(manifest.Text(resource.Object, "metadata", "labels", xcrd.LabelKeyClaimNamespace), "NAME"),
			"is namespaced, and its cluster-scoped composite gives it no namespace. Add to its metadata in the Composition:")
	}
	if managed && c.activation().leavesOut(group, plurals) {
		add("- "+plurals[0]+"."+group, "is of a kind that no ManagedResourceActivationPolicy activates. Add to a policy's spec.activate:")
	}
	if !managed && c.access().lacks(group, plurals) {
		add(fmt.Sprintf(`- {apiGroups: [%q], resources: [%s], verbs: ["*"]}`, group, plurals[0]),
			`is of a kind that Crossplane has no rights to. Add to the rules of a ClusterRole labelled %s=true:`, aggregationLabel)
	}
	return traps
}

// guessPlurals lists the likely resource names of a kind whose CRD is not at hand, the likeliest first.
func guessPlurals(kind string) []string {
	name := strings.ToLower(kind)
	likeliest := name + "s"
	if stem, found := strings.CutSuffix(name, "y"); found && strings.TrimRight(stem, "aeiou") == stem {
		likeliest = stem + "ies"
	} else if slices.ContainsFunc([]string{"ss", "as", "us", "x", "ch", "sh"}, func(end string) bool { return strings.HasSuffix(name, end) }) {
		likeliest = name + "es"
	} else if strings.HasSuffix(name, "s") {
		likeliest = name
	}
	return []string{likeliest, name, name + "s", name + "es", strings.TrimSuffix(name, "y") + "ies", strings.TrimSuffix(name, "ex") + "ices", strings.TrimSuffix(name, "is") + "es"}
}

// releases lists the HelmReleases that install Crossplane.
func (c *Cluster) releases() []manifest.Object {
	return c.lookup(schema.GroupKind{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}, func(release manifest.Object) bool {
		chart := cmp.Or(manifest.Text(release, "spec", "chart", "spec", "chart"), manifest.Text(release, "spec", "chartRef", "name"))
		return chart == "crossplane" || chart == "universal-crossplane"
	})
}

// activation is the patterns of managed kinds that a cluster serves. Unless known is set, there may be others.
type activation struct {
	patterns []string
	known    bool
}

func (c *Cluster) readActivation() activation {
	var a activation
	add := func(patterns []any) {
		for _, pattern := range patterns {
			text, _ := pattern.(string)
			a.patterns = append(a.patterns, text)
		}
	}
	replacesDefault := false
	for _, policy := range c.all(extensionsGroup, "ManagedResourceActivationPolicy") {
		add(manifest.List(policy, "spec", "activate"))
		a.known, replacesDefault = true, replacesDefault || nameOf(policy) == "default"
	}
	for _, release := range c.releases() {
		// The chart activates everything unless its values say otherwise.
		if _, set := manifest.Mapping(release, "spec", "values", "provider")["defaultActivations"]; !set && !replacesDefault {
			return activation{}
		}
		add(manifest.List(release, "spec", "values", "provider", "defaultActivations"))
		a.known = true
	}
	a.known = a.known && !slices.ContainsFunc(a.patterns, isVariable)
	return a
}

func isVariable(text string) bool { return strings.Contains(text, "${") }

func (a activation) leavesOut(group string, plurals []string) bool {
	// Older providers serve all their kinds regardless. They have no namespaced ones, and no policy names them.
	needsActivation := strings.Contains(group, ".m.")
	for _, pattern := range a.patterns {
		for _, plural := range plurals {
			if matched, _ := path.Match(pattern, plural+"."+group); matched {
				return false
			}
		}
		needsActivation = needsActivation || strings.HasSuffix(strings.Replace(pattern, ".m.", ".", 1), "."+group)
	}
	return a.known && needsActivation
}

const aggregationLabel = "rbac.crossplane.io/aggregate-to-crossplane"

// access is the RBAC rules that the repository adds to Crossplane's own. Unless known is set, there may be others.
type access struct {
	rules []manifest.Object
	known bool
}

func (c *Cluster) readAccess() access {
	a := access{known: len(c.releases()) > 0}
	for _, role := range c.all(rbacGroup, "ClusterRole") {
		if manifest.Text(role, "metadata", "labels", aggregationLabel) == "true" {
			if role["aggregationRule"] != nil {
				return access{}
			}
			a.rules, a.known = append(a.rules, manifest.Mappings(role, "rules")...), true
		}
	}
	for _, binding := range slices.Concat(c.all(rbacGroup, "ClusterRoleBinding"), c.all(rbacGroup, "RoleBinding")) {
		for _, subject := range manifest.Mappings(binding, "subjects") {
			if name := manifest.Text(subject, "name"); name == "crossplane" || strings.HasPrefix(name, "system:serviceaccounts") {
				return access{} // Its rights come by another way too.
			}
		}
	}
	return a
}

func (a access) lacks(group string, plurals []string) bool {
	// Crossplane's chart grants these, and its RBAC manager whatever providers define.
	granted := []string{"secrets.", "configmaps.", "services.", "serviceaccounts.", "events.", "deployments.apps", "leases.coordination.k8s.io",
		"customresourcedefinitions.apiextensions.k8s.io", "validatingwebhookconfigurations.admissionregistration.k8s.io", "mutatingwebhookconfigurations.admissionregistration.k8s.io"}
	if !a.known || slices.Contains(granted, plurals[0]+"."+group) || strings.HasSuffix(group, ".crossplane.io") || strings.HasSuffix(group, ".upbound.io") {
		return false
	}
	// Crossplane writes by server-side apply, which takes both verbs.
	return slices.ContainsFunc([]string{"create", "patch"}, func(verb string) bool {
		return !slices.ContainsFunc(a.rules, func(rule manifest.Object) bool {
			return allows(rule, "apiGroups", group) && allows(rule, "resources", plurals...) && allows(rule, "verbs", verb)
		})
	})
}

func allows(rule manifest.Object, field string, wanted ...string) bool {
	return slices.ContainsFunc(manifest.List(rule, field), func(item any) bool {
		text, _ := item.(string)
		return text == "*" || isVariable(text) || slices.Contains(wanted, text)
	})
}
