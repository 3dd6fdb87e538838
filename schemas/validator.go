package schemas

import (
	"context"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/claimdesk/claimdesk/manifest"
)

// strategy is the part of the API server's storage strategy that gives the verdict.
type strategy interface {
	PrepareForCreate(ctx context.Context, object runtime.Object)
	Validate(ctx context.Context, object runtime.Object) field.ErrorList
	ValidateUpdate(ctx context.Context, object, old runtime.Object) field.ErrorList
}

// validator takes a resource through the steps of the API server, in the server's order.
type validator struct {
	strategy   strategy
	rules      rules
	schema     *structural.Structural
	namespaced bool
}

func newValidator(kind *Kind, props *apiextensions.JSONSchemaProps, subresources *apiextensions.CustomResourceSubresources) (*validator, error) {
	ratcheting, openAPI, err := validation.NewSchemaValidator(props)
	if err != nil {
		return nil, err
	}
	if subresources == nil {
		subresources = &apiextensions.CustomResourceSubresources{}
	}
	return &validator{
		schema:     kind.root.Schema,
		namespaced: kind.Namespaced,
		rules:      newRules(kind.root.Schema),
		strategy: customresource.NewStrategy(nil, kind.Namespaced, schema.FromAPIVersionAndKind(kind.APIVersion, kind.Kind),
			newBoundedValidator(openAPI, ratcheting), nil, withoutRules(kind.root.Schema), subresources.Status, subresources.Scale, nil),
	}, nil
}

// decode returns a pruned and defaulted copy of a resource, and the paths of its unknown fields.
func (v *validator) decode(ctx context.Context, object manifest.Object) (*unstructured.Unstructured, []string, *field.Error) {
	decoded := &unstructured.Unstructured{Object: manifest.Clone(object)}
	meta, _, unknown, err := objectmeta.GetObjectMetaWithOptions(decoded.Object, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		return decoded, nil, malformedMetadata(err)
	}
	if meta == nil {
		meta = &metav1.ObjectMeta{}
	}
	unknown = append(unknown, pruning.PruneWithOptions(decoded.Object, v.schema, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})...)
	defaulting.PruneNonNullableNullsWithoutDefaults(decoded.Object, v.schema)
	invalid, embedded := objectmeta.CoerceWithOptions(nil, decoded.Object, v.schema, false, objectmeta.CoerceOptions{ReturnUnknownFieldPaths: true})
	if invalid != nil {
		return decoded, nil, invalid
	}
	// The server takes the namespace from the request's address.
	if !v.namespaced {
		meta.Namespace = ""
	} else if meta.Namespace == "" {
		meta.Namespace = metav1.NamespaceDefault
	}
	if err := objectmeta.SetObjectMeta(decoded.Object, meta); err != nil {
		return decoded, nil, malformedMetadata(err)
	}
	defaulting.Default(decoded.Object, v.schema)
	v.strategy.PrepareForCreate(ctx, decoded)
	return decoded, append(unknown, embedded...), nil
}

func malformedMetadata(cause error) *field.Error {
	detail := "metadata is malformed: " + strings.TrimPrefix(cause.Error(), "json: ")
	if strings.HasSuffix(cause.Error(), "of type string") {
		detail = "The name, the namespace and the values of labels and annotations must be text; put numbers and true or false in quotes."
	}
	return field.Invalid(field.NewPath("metadata"), nil, detail)
}

// validate checks a create or, where old is given, an update. It leaves no bookkeeping in either object.
func (v *validator) validate(ctx context.Context, object, old *unstructured.Unstructured) field.ErrorList {
	defer object.SetGeneration(0)
	if old == nil {
		return v.rules.check(ctx, v.strategy.Validate(ctx, object), object.Object, nil)
	}
	defer old.SetGeneration(0)
	for _, each := range []*unstructured.Unstructured{object, old} {
		each.SetResourceVersion("1")
		defer each.SetResourceVersion("")
	}
	return v.rules.check(ctx, v.strategy.ValidateUpdate(ctx, object, old), object.Object, old.Object)
}
