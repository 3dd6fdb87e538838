package schemas

import (
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/claimdesk/claimdesk/manifest"
)

// StandIn makes a namespaced kind that no cluster serves, because its resources are stored as those of another.
// Order gives the order of the schema's properties.
func StandIn(id manifest.Identity, description string, spec manifest.Object, order manifest.KeyOrder) (*Kind, error) {
	root := manifest.Object{"type": "object", "description": description, "properties": manifest.Object{"spec": spec}}
	var props extv1.JSONSchemaProps
	if err := convert(root, &props); err != nil {
		return nil, err
	}
	version := extv1.CustomResourceDefinitionVersion{
		Name: id.APIVersion[len(id.Group())+1:], Served: true, Storage: true, Schema: &extv1.CustomResourceValidation{OpenAPIV3Schema: &props},
	}
	external := extv1.CustomResourceDefinition{Spec: extv1.CustomResourceDefinitionSpec{
		Group: id.Group(), Scope: extv1.NamespaceScoped, Names: extv1.CustomResourceDefinitionNames{Kind: id.Kind},
		Versions: []extv1.CustomResourceDefinitionVersion{version},
	}}
	var crd apiextensions.CustomResourceDefinition
	if err := extv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(&external, &crd, nil); err != nil {
		return nil, err
	}
	return newKind(&crd, version, manifest.Node(nil, root, order))
}
