package cluster

import "strings"

// Advice says what to do about a message from Flux or Crossplane, or is "" if it does not know the cause.
func Advice(message string) string {
	has := func(part string) bool { return strings.Contains(message, part) }
	switch {
	case has("no matches for kind"):
		return "The cluster does not serve that kind. The platform team must install its XRD, provider or operator, or activate its managed resource definition. " +
			"If Flux installs it, give this Kustomization a dependsOn."
	case has("Informer to sync"), has("is forbidden") && has("system:serviceaccount:") && has(":crossplane"):
		return "Crossplane most likely has no rights to a kind that the Composition makes. The platform team must grant them in a ClusterRole " +
			`labelled rbac.crossplane.io/aggregate-to-crossplane: "true". If it has them, that kind is not installed.`
	case has("namespace not specified"), has("an empty namespace may not be set"):
		return "A namespaced object has no namespace. Set metadata.namespace, or targetNamespace on the Flux Kustomization; " +
			"for a composed resource, the Composition must set it."
	case has(`namespaces "`) && has("not found"):
		return "The namespace does not exist. The platform team must add it to the repository, in a Kustomization that Flux applies first."
	case has("no compatible Compositions found"):
		return "No Composition fits. Check compositionRef and compositionSelector, and that the platform team has installed one for this kind."
	case has("ProviderConfig") && has("not found"):
		return "The ProviderConfig that it names does not exist. The platform team must create it, or name another in the Composition."
	case has("ReconcilePaused"), has("paused via the pause annotation"):
		return "Somebody paused it. Removing the annotation crossplane.io/paused lets it go on."
	}
	return ""
}
