package schemas

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdvalidation "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/claimdesk/claimdesk/manifest"
)

// Problem is a fault in a definition, for admins.
type Problem struct{ Source, Message string }

// Definitions is what one file defines.
type Definitions struct {
	Kinds    []*Kind
	Problems []Problem
}

// IsXRD reports whether a resource is a CompositeResourceDefinition.
func IsXRD(id manifest.Identity) bool {
	return id.Kind == "CompositeResourceDefinition" && id.Group() == "apiextensions.crossplane.io"
}

func isCRD(id manifest.Identity) bool {
	return id.Kind == "CustomResourceDefinition" && id.Group() == "apiextensions.k8s.io"
}

// Define reads the XRDs and CRDs of one file. One that the cluster would refuse becomes a Problem.
func Define(ctx context.Context, source string, data []byte) Definitions {
	documents, err := manifest.Parse(data)
	var nodes []*yaml.Node
	if err == nil {
		nodes, err = manifest.ParseNodes(data)
	}
	if err != nil {
		return Definitions{Problems: []Problem{{source, err.Error()}}}
	}
	var defined Definitions
	for i, document := range documents {
		var kinds []*Kind
		var err error
		id := manifest.Identify(document.Object())
		switch {
		case IsXRD(id):
			kinds, err = kindsOfXRD(ctx, document.Object(), nodes[i])
		case isCRD(id):
			var crd extv1.CustomResourceDefinition
			if err = convert(document.Object(), &crd); err == nil {
				kinds, err = kindsOfCRD(ctx, &crd, nodes[i])
			}
		}
		if err != nil {
			message := fmt.Sprintf("line %d: %s is not a valid definition: %v", document.Line, id.Name, err)
			defined.Problems = append(defined.Problems, Problem{source, message})
			continue
		}
		for _, kind := range kinds {
			kind.Source = source
		}
		defined.Kinds = append(defined.Kinds, kinds...)
	}
	return defined
}

func convert[T any](object manifest.Object, into *T) error {
	return runtime.DefaultUnstructuredConverter.FromUnstructured(object, into)
}

// kindsOfCRD checks a CRD as the API server would, and returns a Kind for each version that it serves.
func kindsOfCRD(ctx context.Context, external *extv1.CustomResourceDefinition, source *yaml.Node) ([]*Kind, error) {
	external.Status = extv1.CustomResourceDefinitionStatus{}
	external.OwnerReferences = nil
	// A conversion webhook is often completed at install time, and plays no part in the verdict.
	external.Spec.Conversion = nil
	extv1.SetObjectDefaults_CustomResourceDefinition(external)
	var crd apiextensions.CustomResourceDefinition
	if err := extv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(external, &crd, nil); err != nil {
		return nil, err
	}
	if errs := crdvalidation.ValidateCustomResourceDefinition(ctx, &crd); len(errs) > 0 {
		return nil, fmt.Errorf("%s: %s", errs[0].Field, strings.TrimSuffix(errs[0].Type.String()+": "+errs[0].Detail, ": "))
	}
	var kinds []*Kind
	for i, version := range external.Spec.Versions {
		if !version.Served {
			continue
		}
		var declared *yaml.Node
		if versions := child(source, "spec", "versions"); versions != nil && i < len(versions.Content) {
			declared = child(unalias(versions.Content[i]), "schema", "openAPIV3Schema")
		}
		kind, err := newKind(&crd, version, declared)
		if err != nil {
			return nil, fmt.Errorf("version %s: %w", version.Name, err)
		}
		kinds = append(kinds, kind)
	}
	return kinds, nil
}

func newKind(crd *apiextensions.CustomResourceDefinition, version extv1.CustomResourceDefinitionVersion, source *yaml.Node) (*Kind, error) {
	validation, err := apiextensions.GetSchemaForVersion(crd, version.Name)
	if err != nil {
		return nil, err
	}
	subresources, err := apiextensions.GetSubresourcesForVersion(crd, version.Name)
	if err != nil {
		return nil, err
	}
	structural, err := schema.NewStructural(validation.OpenAPIV3Schema)
	if err != nil {
		return nil, err
	}
	structural = structural.DeepCopy()
	if err := defaulting.PruneDefaults(structural); err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(version.Schema)
	if err != nil {
		return nil, err
	}
	kind := &Kind{
		APIVersion:  crd.Spec.Group + "/" + version.Name,
		Kind:        crd.Spec.Names.Kind,
		Group:       crd.Spec.Group,
		Plural:      crd.Spec.Names.Plural,
		Description: structural.Description,
		Namespaced:  crd.Spec.Scope == apiextensions.NamespaceScoped,
		Offered:     true,
		Preferred:   version.Storage,
		Digest:      fmt.Sprintf("%x", sha256.Sum256(encoded)),
		root:        newField("", structural, source),
	}
	if kind.Spec = kind.root.Property("spec"); kind.Spec == nil {
		kind.Spec = newField("spec", &schema.Structural{Generic: schema.Generic{Type: "object"}, Extensions: structural.Extensions}, nil)
	}
	if kind.Description == "" {
		kind.Description = kind.Spec.Schema.Description
	}
	if version.Deprecated {
		kind.Deprecation = kind.APIVersion + " " + kind.Kind + " is deprecated."
		if version.DeprecationWarning != nil {
			kind.Deprecation = *version.DeprecationWarning
		}
	}
	kind.validator = sync.OnceValues(func() (*validator, error) {
		return newValidator(kind, validation.OpenAPIV3Schema, subresources)
	})
	return kind, nil
}
