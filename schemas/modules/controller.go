package modules

import (
	"strings"

	"github.com/claimdesk/claimdesk/manifest"
)

// The kinds that modules are stored as.
const (
	terraformKind     = "Terraform"
	configurationKind = "Configuration"
	cloudResourceKind = "CloudResource"
	stackKind         = "Stack"
)

// controller is all that differs between the kinds that modules are stored as.
type controller struct {
	title, apiVersion, kind string
	// modes starts with the default.
	modes []Mode
	// managed lists the fields of the spec that the platform may not set directly.
	managed []string
	// state lists the fields of the spec that say which state an object works on.
	state   []string
	options []option

	// uses reports whether an object of this kind runs the module.
	uses func(m *Module, object manifest.Object) bool
	// bindings reads where an object's inputs come from, and bind changes that for one. The zero binding unsets it.
	bindings func(m *Module, spec manifest.Object) bindings
	bind     func(m *Module, spec manifest.Object, name string, to binding)
	// initial is the spec of a new object, and fixed a merge patch of what every object must have.
	initial func(b Bound, at Place) manifest.Object
	fixed   func(b Bound, at Place, object manifest.Object) manifest.Object
	// applies reports whether an object is applied without anyone's approval.
	applies func(spec manifest.Object) bool
	// destroys reports whether deleting an object destroys what it manages.
	destroys func(object manifest.Object) bool
}

func (e Entry) controller() *controller {
	switch {
	case e.Engine == Pulumi:
		return stack()
	case e.Engine != Terranetes:
		return terraform()
	case e.Revision != "":
		return cloudResource()
	}
	return configuration()
}

func (c *controller) identity() manifest.Identity {
	return manifest.Identity{APIVersion: c.apiVersion, Kind: c.kind}
}

// foreign reports a key of Pulumi's config that is a provider's, which no project needs to declare.
func (c *controller) foreign(name string) bool {
	return c.kind == stackKind && strings.Contains(name, ":")
}

// Place is a resource's name, and the namespace that it gets on the cluster.
type Place struct{ Name, Namespace string }

// binding is where one input comes from: the object itself, a Secret's key, or elsewhere on the cluster.
type binding struct {
	manifest.Slot
	// at is where the value stands in the object.
	at        manifest.Path
	secret    *reference
	elsewhere bool
}

type bindings struct {
	byName map[string]binding
	// open is set where a file, or a whole Secret or ConfigMap, may give any input.
	open bool
}

func literal(value any, at manifest.Path) binding {
	return binding{Slot: manifest.Slot{Value: value, Set: true}, at: at}
}

// referenceKey is the one field of a sensitive input.
const referenceKey = "secretKeyRef"

type reference struct{ name, key string }

func referenceIn(value any) (reference, bool) {
	fields, _ := value.(manifest.Object)
	found := reference{manifest.Text(fields, referenceKey, "name"), manifest.Text(fields, referenceKey, "key")}
	return found, found.name != "" && found.key != "" && manifest.Equal(value, found.value())
}

func (r reference) value() manifest.Object {
	return manifest.Object{referenceKey: manifest.Object{"name": r.name, "key": r.key}}
}

// put sets the value at some keys or, if it is not set, removes it with the mappings that this leaves empty.
func put(object manifest.Object, slot manifest.Slot, keys ...string) {
	key, below := keys[0], keys[1:] //nolint:gosec // Every caller gives a key.
	if len(below) > 0 {
		inner := manifest.Mapping(object, key)
		if inner == nil && !slot.Set {
			return
		} else if inner == nil {
			inner = manifest.Object{}
		}
		put(inner, slot, below...)
		slot = manifest.Slot{Value: inner, Set: len(inner) > 0}
	}
	if object[key] = slot.Value; !slot.Set {
		delete(object, key)
	}
}

func slotAt(object manifest.Object, keys ...string) manifest.Slot {
	value, set := manifest.Keys(keys...).Lookup(object)
	return manifest.Slot{Value: value, Set: set}
}

// putList keeps a list only while it has items.
func putList(object manifest.Object, items []any, key string) {
	put(object, manifest.Slot{Value: items, Set: len(items) > 0}, key)
}

func mapping(item any) manifest.Object {
	object, _ := item.(manifest.Object)
	return object
}

// flag is a merge patch's value for a field that is false when unset: it leaves a written false alone.
func flag(wanted bool, object manifest.Object, keys ...string) any {
	if written := manifest.Get(object, keys...); wanted || written == false {
		return wanted
	}
	return nil
}
