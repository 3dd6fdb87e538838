package modules

import (
	"maps"

	"github.com/claimdesk/claimdesk/manifest"
)

// lifecycle holds a resource's options, beside its inputs. OpenTofu allows no variable of that name.
const lifecycle = "lifecycle"

// option is a field of the controller's spec that a request may set.
type option struct {
	// keys lead to it from lifecycle, and stored from the controller's spec.
	keys, stored []string
	schema       manifest.Object
	// adminOnly marks one that could take over what is another resource's.
	adminOnly bool
	// tidy, if set, runs on the controller's spec after a change to the option.
	tidy func(spec manifest.Object)
}

func (o option) path() manifest.Path {
	return append(manifest.Keys("spec", lifecycle), manifest.Keys(o.keys...)...)
}

const (
	namePattern = `^[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?$`
	keyPattern  = `^[-._a-zA-Z0-9]{1,253}$`
)

func text(description, pattern string) manifest.Object {
	return manifest.Object{"type": "string", "description": description, "pattern": pattern}
}

func listOf(description string, item manifest.Object) manifest.Object {
	return manifest.Object{"type": "array", "description": description, "items": item}
}

func group(description string, fields manifest.Object, required ...any) manifest.Object {
	return manifest.Object{"type": "object", "description": description, "properties": fields, "required": required}
}

func outputOptions(field, keys string) []option {
	return []option{
		{keys: []string{"outputs", "secretName"}, stored: []string{field, "name"}, schema: text("The Secret that the outputs are written to.", namePattern)},
		{keys: []string{"outputs", "keys"}, stored: []string{field, keys}, schema: listOf("The outputs to write, as name or name:key. Without any, all are.", text("", `^[-\w]+(:[-.\w]+)?$`))},
	}
}

func dependsOnOption(field string, item manifest.Object) option {
	fields := manifest.Object{"name": text("", namePattern)}
	maps.Copy(fields, item)
	return option{keys: []string{"dependsOn"}, stored: []string{field}, schema: listOf("Resources of the same engine that must be ready first.", group("", fields, "name"))}
}

func targetsOption(description string) option {
	return option{keys: []string{"targets"}, stored: []string{"targets"}, schema: listOf(description, text("", `^\w[^\n]*$`))}
}

// options lists those that the platform leaves open.
func (b Bound) options() []option {
	var open []option
	for _, o := range b.controller.options {
		if !slotAt(b.settings.Spec, o.stored...).Set {
			open = append(open, o)
		}
	}
	return open
}

// Tidy returns a resource without empty groups of options, which a controller's object has no place for.
func Tidy(resource manifest.Object) manifest.Object {
	options := manifest.Mapping(resource, "spec", lifecycle)
	if options == nil {
		return resource
	}
	tidied := manifest.Clone(resource)
	put(tidied, manifest.Slot{Value: manifest.Clone(options), Set: len(options) > 0}, "spec", lifecycle)
	for key, value := range options {
		if inner := mapping(value); inner != nil && len(inner) == 0 {
			put(tidied, manifest.Slot{}, "spec", lifecycle, key)
		}
	}
	if tidied["spec"] == nil {
		tidied["spec"] = manifest.Object{}
	}
	return tidied
}
