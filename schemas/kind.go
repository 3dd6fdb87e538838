// Package schemas knows what can be asked for: the kinds that XRDs and CRDs define, and the API
// server's verdict on a resource of each. The verdict comes from Kubernetes' own libraries.
// Kinds and catalogs never change, and are safe for concurrent use.
package schemas

import (
	"cmp"
	"slices"

	"github.com/claimdesk/claimdesk/manifest"
)

// Kind is one served version of a resource type.
type Kind struct {
	APIVersion, Kind, Group, Plural string
	Description                     string
	Namespaced                      bool
	// FromXRD tells Crossplane's kinds from those of a plain CRD.
	FromXRD bool
	// Offered is false for a composite that is asked for through its claim.
	Offered bool
	// Preferred marks the referenceable or storage version.
	Preferred bool
	// Deprecation is the warning of a deprecated version.
	Deprecation string
	// Source names where the definition was read.
	Source string
	// Digest changes whenever the schema does.
	Digest string
	// Spec describes the fields under spec.
	Spec *Field

	root      *Field
	validator func() (*validator, error)
}

// KeyOrder is a manifest.KeyOrder that follows Kubernetes' convention at the top, and the definition below it.
func (k *Kind) KeyOrder(parent manifest.Path, keys []string) {
	var rank func(key string) int
	switch field := k.root.At(parent); {
	case len(parent) == 0:
		rank = rankIn("apiVersion", "kind", "metadata", "spec")
	case len(parent) == 1 && parent[0].Key == "metadata":
		rank = rankIn("name", "namespace", "labels", "annotations")
	case field != nil:
		rank = field.rank
	default:
		return
	}
	slices.SortStableFunc(keys, func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
}

func rankIn(order ...string) func(string) int {
	return func(key string) int {
		if i := slices.Index(order, key); i >= 0 {
			return i
		}
		return len(order)
	}
}
