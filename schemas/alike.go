package schemas

import (
	"reflect"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
)

// Alike reports whether two definitions give one version of a kind the same schema. Unlike Digest it overlooks what
// Crossplane adds to a spec, which depends on the defaults that an XRD gets once it is on a cluster.
func (k *Kind) Alike(other *Kind) bool {
	return k.APIVersion == other.APIVersion && k.Kind == other.Kind && k.Namespaced == other.Namespaced && reflect.DeepEqual(k.ownSchema(), other.ownSchema())
}

func (k *Kind) ownSchema() *schema.Structural {
	own := k.root.Schema.DeepCopy()
	for _, field := range k.Spec.Fields {
		if field.Machinery {
			delete(own.Properties["spec"].Properties, field.Name)
		}
	}
	return own
}
