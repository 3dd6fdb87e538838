package modules

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"

	"github.com/claimdesk/claimdesk/manifest"
)

// schema describes the spec. It draws the form, and judges the options and the references to Secrets.
// The verdict on the other inputs is the module's own.
func (m *Module) schema() manifest.Object {
	fields, required := manifest.Object{}, []any{}
	var targets []Bound
	for _, target := range m.targets() {
		targets = append(targets, m.In(target))
	}
	for _, in := range m.inputs {
		var fixedIn []string
		for _, b := range targets {
			if b.fixes(in.name) {
				fixedIn = append(fixedIn, b.target)
			}
		}
		if len(fixedIn) == len(targets) {
			continue
		}
		field := in.schema()
		if len(fixedIn) > 0 {
			field["description"] = strings.TrimSpace(manifest.Text(field, "description") + "\n\nLeave this out in " + strings.Join(fixedIn, " and ") + ", where the platform sets it.")
		} else if in.required() {
			required = append(required, in.name)
		}
		fields[in.name] = field
	}
	options := manifest.Object{}
	for _, b := range targets {
		for _, o := range b.options() {
			if len(o.keys) == 1 {
				options[o.keys[0]] = o.schema
				continue
			}
			if options[o.keys[0]] == nil {
				options[o.keys[0]] = group("", manifest.Object{})
			}
			manifest.Mapping(options, o.keys[0], "properties")[o.keys[1]] = o.schema
		}
	}
	if len(options) > 0 {
		fields[lifecycle] = group("How "+m.controller.title+" runs the module.", options)
	}
	return group("", fields, required...)
}

// schemaOrder keeps the inputs in the module's order, and puts what names a thing before its details.
func (m *Module) schemaOrder(parent manifest.Path, keys []string) {
	first := []string{"name", "secretName"}
	if slices.Equal(parent, manifest.Keys("properties", "spec", "properties")) {
		first = m.inputNames()
	}
	ranks := make(map[string]int, len(first))
	for i, key := range first {
		ranks[key] = i - len(first)
	}
	slices.SortStableFunc(keys, func(a, b string) int { return ranks[a] - ranks[b] })
}

func (m *Module) markOptions() {
	options := m.Kind.Spec.Property(lifecycle)
	if options == nil {
		return
	}
	options.Display.Advanced = true
	for _, o := range m.controller.options {
		if field := options.Property(o.keys[0]); field != nil && o.adminOnly {
			field.Wiring = true
		}
	}
}

func (in *input) schema() manifest.Object {
	description := in.description
	if in.deprecation != "" {
		description = strings.TrimSpace("Deprecated: " + in.deprecation + "\n\n" + description)
	}
	if in.sensitive {
		key := group("", manifest.Object{"name": text("A Secret in the resource's namespace.", namePattern), "key": text("The key that holds the value.", keyPattern)}, "name", "key")
		return group(description, manifest.Object{referenceKey: key}, referenceKey)
	}
	field := schemaOf(in.kind, in.whole, in.defaults)
	if field["description"] = description; in.choices != nil {
		field["enum"] = in.choices
	}
	if !in.required() && !in.fallback.IsNull() {
		// Only here does null mean something other than leaving the input out.
		field["default"], field["nullable"] = plain(in.fallback), in.nullable && len(in.rules) == 0
	}
	return field
}

// schemaOf describes a type. Defaults may be nil.
func schemaOf(kind cty.Type, whole bool, defaults *typeexpr.Defaults) manifest.Object {
	if defaults == nil {
		defaults = &typeexpr.Defaults{}
	}
	switch {
	case kind == cty.String:
		return manifest.Object{"type": "string"}
	case kind == cty.Bool:
		return manifest.Object{"type": "boolean"}
	case kind == cty.Number && whole:
		return manifest.Object{"type": "integer"}
	case kind == cty.Number:
		return manifest.Object{"type": "number"}
	case kind.IsListType() || kind.IsSetType():
		return listOf("", schemaOf(kind.ElementType(), whole, defaults.Children[""]))
	case kind.IsMapType():
		return manifest.Object{"type": "object", "additionalProperties": schemaOf(kind.ElementType(), whole, defaults.Children[""])}
	case !kind.IsObjectType():
		return manifest.Object{"x-kubernetes-preserve-unknown-fields": true}
	}
	fields, required := manifest.Object{}, []any{}
	for _, name := range slices.Sorted(maps.Keys(kind.AttributeTypes())) {
		field := schemaOf(kind.AttributeType(name), whole, defaults.Children[name])
		if fallback, has := defaults.DefaultValues[name]; has && !fallback.IsNull() {
			field["default"] = plain(fallback)
		}
		if fields[name] = field; !kind.AttributeOptional(name) {
			required = append(required, name)
		}
	}
	return group("", fields, required...)
}
