package schemas

import (
	"context"
	"errors"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/xcrd"
	xpv1 "github.com/crossplane/crossplane/apis/v2/apiextensions/v1"
	"go.yaml.in/yaml/v3"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/claimdesk/claimdesk/manifest"
)

// kindsOfXRD returns the kinds that Crossplane would serve for an XRD: the composite, then any claim.
func kindsOfXRD(ctx context.Context, object manifest.Object, source *yaml.Node) ([]*Kind, error) {
	var xrd xpv1.CompositeResourceDefinition
	if err := convert(object, &xrd); err != nil {
		return nil, err
	}
	if xrd.Spec.Scope == nil {
		// The two API versions share a shape, but not this default.
		xrd.Spec.Scope = new(xpv1.CompositeResourceScopeNamespaced)
		if xrd.APIVersion == xpv1.SchemeGroupVersion.String() {
			xrd.Spec.Scope = new(xpv1.CompositeResourceScopeLegacyCluster)
		}
	}
	hasClaim := xrd.Spec.ClaimNames != nil
	if hasClaim && *xrd.Spec.Scope != xpv1.CompositeResourceScopeLegacyCluster {
		return nil, errors.New("only a LegacyCluster definition can offer a claim")
	}
	if countReferenceable(&xrd) != 1 {
		return nil, errors.New("exactly one version must be referenceable")
	}
	crd, err := xcrd.ForCompositeResource(&xrd)
	if err != nil {
		return nil, err
	}
	composites, err := crossplaneKinds(ctx, crd, source, xcrd.CompositeResourceSpecProps(*xrd.Spec.Scope, nil))
	if err != nil || !hasClaim {
		return composites, err
	}
	if crd, err = xcrd.ForCompositeResourceClaim(&xrd); err != nil {
		return nil, err
	}
	claims, err := crossplaneKinds(ctx, crd, source, xcrd.CompositeResourceClaimSpecProps(nil))
	for _, composite := range composites {
		composite.Offered = false
	}
	return slices.Concat(composites, claims), err
}

func countReferenceable(xrd *xpv1.CompositeResourceDefinition) int {
	count := 0
	for _, version := range xrd.Spec.Versions {
		if version.Referenceable {
			count++
		}
	}
	return count
}

func crossplaneKinds(ctx context.Context, crd *extv1.CustomResourceDefinition, source *yaml.Node, added map[string]extv1.JSONSchemaProps) ([]*Kind, error) {
	kinds, err := kindsOfCRD(ctx, crd, source)
	for _, kind := range kinds {
		kind.FromXRD = true
		for name := range added {
			kind.Spec.Property(name).Machinery = true
		}
		for _, path := range wiringPaths() {
			if kind.isMachinery(path) {
				kind.root.At(path).Wiring = true
			}
		}
	}
	return kinds, err
}

// wiringPaths are the fields that bind a resource to others, so that setting one could take over another team's.
func wiringPaths() []manifest.Path {
	return []manifest.Path{
		manifest.Keys("spec", "resourceRef"),
		manifest.Keys("spec", "resourceRefs"),
		manifest.Keys("spec", "claimRef"),
		manifest.Keys("spec", "crossplane", "resourceRefs"),
	}
}

func (k *Kind) isMachinery(path manifest.Path) bool {
	return k.root.At(path) != nil && k.root.At(path[:2]).Machinery
}

// WiringChanges lists the admin-only fields that differ between two versions of a resource; old may be nil.
// A connection secret counts where it would be written outside the given namespace.
func (k *Kind) WiringChanges(old, updated manifest.Object, namespace string) []manifest.Path {
	paths := wiringPaths()
	if secret := manifest.Mapping(updated, "spec", "writeConnectionSecretToRef"); secret["namespace"] != nil && secret["namespace"] != namespace {
		paths = append(paths, manifest.Keys("spec", "writeConnectionSecretToRef"))
	}
	return slices.DeleteFunc(paths, func(path manifest.Path) bool {
		before, _ := path.Lookup(old)
		after, _ := path.Lookup(updated)
		return !k.isMachinery(path) || manifest.Equal(before, after)
	})
}
