package compose

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/xcrd"
	xpv1 "github.com/crossplane/crossplane/apis/v2/apiextensions/v1"
	"github.com/google/uuid"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/claimdesk/claimdesk/manifest"
)

// claimSuffix stands for the random end of the name that a claim's composite gets.
const claimSuffix = "-xxxxx"

// compositeOf returns a copy of a resource as the composite that Crossplane reconciles, with its defaults.
func (c *Cluster) compositeOf(ctx context.Context, d *definition, object manifest.Object) (manifest.Object, error) {
	id := manifest.Identify(object)
	kind, err := c.catalog.Find(id.APIVersion, id.Kind)
	if err != nil {
		return nil, err
	}
	object = kind.Default(ctx, object)
	if id.Kind != d.composite.Kind {
		object = d.fromClaim(object)
	}
	if object["apiVersion"] = d.apiVersion; id.Kind != d.composite.Kind || id.APIVersion != d.apiVersion {
		if kind, err = c.catalog.Find(d.apiVersion, d.composite.Kind); err != nil {
			return nil, err
		}
		object = kind.Default(ctx, object)
	}
	composite := unstructured.Unstructured{Object: object}
	if !kind.Namespaced {
		composite.SetNamespace("")
	}
	// The cluster's UID is random. This one is the render engine's, so that generated names are the same as there.
	seed := composite.GroupVersionKind().String() + "\x00" + composite.GetNamespace() + "\x00" + composite.GetName()
	set(object, uuid.NewSHA1(uuid.Nil, []byte(seed)).String(), "metadata", "uid")
	if composite.GetLabels()[xcrd.LabelKeyNamePrefixForComposed] == "" {
		set(object, composite.GetName(), "metadata", "labels", xcrd.LabelKeyNamePrefixForComposed)
	}
	return object, nil
}

// set makes the mappings on the way, in place of whatever else is there.
func set(object manifest.Object, value any, keys ...string) {
	for _, key := range keys[:len(keys)-1] {
		if manifest.Mapping(object, key) == nil {
			object[key] = manifest.Object{}
		}
		object = manifest.Mapping(object, key)
	}
	object[keys[len(keys)-1]] = value
}

func (d *definition) fromClaim(claim manifest.Object) manifest.Object {
	id := manifest.Identify(claim)
	composite := manifest.Object{"kind": d.composite.Kind}
	set(composite, cmp.Or(manifest.Text(claim, "spec", "resourceRef", "name"), fmt.Sprintf("%.57s%s", id.Name, claimSuffix)), "metadata", "name")
	for _, section := range []string{"labels", "annotations"} {
		for key, value := range manifest.Mapping(claim, "metadata", section) {
			if domain, _, _ := strings.Cut(key, "/"); !strings.HasSuffix(domain, "kubernetes.io") && !strings.HasSuffix(domain, "k8s.io") {
				set(composite, value, "metadata", section, key)
			}
		}
	}
	set(composite, id.Name, "metadata", "labels", xcrd.LabelKeyClaimName)
	set(composite, id.Namespace, "metadata", "labels", xcrd.LabelKeyClaimNamespace)
	machinery := xcrd.CompositeResourceClaimSpecProps(nil)
	maps.Copy(machinery, xcrd.CompositeResourceSpecProps(xpv1.CompositeResourceScopeLegacyCluster, nil))
	for key, value := range manifest.Mapping(claim, "spec") {
		if _, own := machinery[key]; !own || slices.Contains(xcrd.PropagateSpecProps, key) {
			set(composite, value, "spec", key)
		}
	}
	set(composite, manifest.Object{"apiVersion": id.APIVersion, "kind": id.Kind, "namespace": id.Namespace, "name": id.Name}, "spec", "claimRef")
	return composite
}

// configure writes into a composite what Crossplane does once it has chosen the Composition.
func (d *definition) configure(composite, composition manifest.Object) {
	set(composite, nameOf(composition), append(d.machinery(), "compositionRef", "name")...)
	namespace := manifest.Text(composition, "spec", "writeConnectionSecretsToNamespace")
	if d.legacy && namespace != "" && manifest.Get(composite, "spec", "writeConnectionSecretToRef") == nil {
		set(composite, manifest.Object{"namespace": namespace, "name": manifest.Get(composite, "metadata", "uid")}, "spec", "writeConnectionSecretToRef")
	}
}

// adopt gives a resource the name, namespace, labels and owner that Crossplane does.
func (r *rendering) adopt(composite manifest.Object, key string, object manifest.Object) error {
	owner, id, uid := manifest.Identify(composite), manifest.Identify(object), manifest.Text(composite, "metadata", "uid")
	if id.APIVersion == "" || id.Kind == "" {
		return errors.New("has no apiVersion or no kind")
	}
	if owner.Namespace != "" {
		if kind, err := r.cluster.catalog.Find(id.APIVersion, id.Kind); err == nil && !kind.Namespaced && id.Namespace == "" {
			return errors.New("is cluster-scoped, and a namespaced composite cannot compose that")
		}
		if id.Namespace != "" && id.Namespace != owner.Namespace {
			r.note(Exact, "Crossplane puts %s in the namespace %s, and not in %s as the Composition says.", key, owner.Namespace, id.Namespace)
		}
		set(object, owner.Namespace, "metadata", "namespace")
	}
	labels := manifest.Mapping(composite, "metadata", "labels")
	inherited := []string{xcrd.LabelKeyNamePrefixForComposed}
	if labels[xcrd.LabelKeyClaimName] != nil && labels[xcrd.LabelKeyClaimNamespace] != nil {
		inherited = append(inherited, xcrd.LabelKeyClaimName, xcrd.LabelKeyClaimNamespace)
	}
	for _, label := range inherited {
		set(object, labels[label], "metadata", "labels", label)
	}
	set(object, key, "metadata", "annotations", xcrd.AnnotationKeyCompositionResourceName)
	set(object, append(manifest.List(object, "metadata", "ownerReferences"), manifest.Object{
		"apiVersion": owner.APIVersion, "kind": owner.Kind, "name": owner.Name, "uid": uid, "controller": true, "blockOwnerDeletion": true,
	}), "metadata", "ownerReferences")
	if id.Name == "" {
		prefix := cmp.Or(manifest.Text(object, "metadata", "generateName"), manifest.Text(labels, xcrd.LabelKeyNamePrefixForComposed)+"-")
		hash := sha256.Sum256([]byte(uid + key))
		// The prefix is cut so that the whole has at most 63 characters.
		id.Name = fmt.Sprintf("%.50s-%x", strings.TrimSuffix(fmt.Sprintf("%.51s", prefix), "-"), hash[:6])
		set(object, prefix, "metadata", "generateName")
		set(object, id.Name, "metadata", "name")
	}
	if id.Group() == rbacGroup {
		id.Name = strings.ReplaceAll(id.Name, ":", "")
	}
	if len(validation.IsDNS1123Subdomain(id.Name)) > 0 {
		return fmt.Errorf("has the name %.80q, which Kubernetes does not allow", id.Name)
	}
	return nil
}
