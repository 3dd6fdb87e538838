package form

import (
	"maps"
	"slices"
	"strings"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas"
)

// firstRoundedInteger is where JavaScript starts to round whole numbers.
const firstRoundedInteger = 1 << 53

// ReadJSON turns the values of a JSONForm into a spec or a patch. It drops the empty lists and objects that
// the form invents, and keeps those that someone asked for: in a row, in a YAML box, or by their checkbox.
func ReadJSON(kind *schemas.Kind, values manifest.Object, patch bool) (manifest.Object, schemas.Findings) {
	var r jsonReader
	spec, _ := r.group(manifest.Keys(rootName), kind.Spec, values, true, patch)
	return spec, r.findings
}

type jsonReader struct{ reader }

// read returns a value and whether it is set. A row is present even when it is empty.
func (r *jsonReader) read(path manifest.Path, field *schemas.Field, value any, present, patch bool) (any, bool) {
	if field == nil {
		return value, true // validation names the unknown field
	}
	widget := jsonWidgetFor(field)
	switch typed := value.(type) {
	case string:
		switch {
		case widget == Text || widget == Choice:
			return typed, present || typed != "" || widget == Choice
		case strings.TrimSpace(typed) == "":
			if present {
				r.fail(path, "%s needs a value; fill it in or remove it.", schemas.Subject(path))
			}
			return nil, false
		}
		return r.parse(path, field, widget, typed), true
	case int64:
		if typed >= firstRoundedInteger || typed <= -firstRoundedInteger {
			r.fail(path, "%s is so large that the browser may have rounded it. Enter it under further values, as YAML.", schemas.Subject(path))
		}
	case []any:
		items := make([]any, len(typed))
		for i, item := range typed {
			items[i], _ = r.read(path.Item(i), field.Element, item, true, false)
		}
		return items, present || len(items) > 0
	case manifest.Object:
		if widget == Group {
			return r.group(path, field, typed, present, patch)
		}
		entries := make(manifest.Object, len(typed))
		for _, key := range slices.Sorted(maps.Keys(typed)) {
			entries[key], _ = r.read(path.Key(key), field.Element, typed[key], true, patch)
		}
		return entries, present || len(entries) > 0 || widget == YAML
	}
	return value, true
}

func (r *jsonReader) group(path manifest.Path, field *schemas.Field, values manifest.Object, present, patch bool) (manifest.Object, bool) {
	object := manifest.Object{}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if key == moreKey || key == yamlKey || key == emptyKey {
			continue
		}
		if value, set := r.read(path.Key(key), field.Property(key), values[key], false, patch); set {
			object[key] = value
		}
	}
	if text := manifest.Text(values, yamlKey); strings.TrimSpace(text) != "" {
		further := r.parse(path, field, YAML, text)
		if fields, isObject := further.(manifest.Object); isObject {
			r.join(path, object, fields)
			present = true
		} else if further != nil {
			r.fail(path, "The further values of %s must be written as name: value.", schemas.Subject(path))
		}
	}
	if present = present || len(object) > 0 || values[emptyKey] == true; present && !patch {
		imply(field, object)
	}
	return object, present
}

// imply adds the required objects and lists that were left empty.
func imply(field *schemas.Field, object manifest.Object) {
	for _, property := range field.Fields {
		if _, set := object[property.Name]; set || !isRequired(property) {
			continue
		}
		switch widgetFor(property) {
		case List:
			object[property.Name] = []any{}
		case Group, Map:
			nested := manifest.Object{}
			imply(property, nested)
			object[property.Name] = nested
		}
	}
}

// join adds the values of a YAML box to those of the fields. Neither wins over the other.
func (r *jsonReader) join(path manifest.Path, into, further manifest.Object) {
	for _, key := range slices.Sorted(maps.Keys(further)) {
		entered, isEntered := into[key]
		left, leftIsObject := entered.(manifest.Object)
		right, rightIsObject := further[key].(manifest.Object)
		switch {
		case leftIsObject && rightIsObject:
			r.join(path.Key(key), left, right)
		case isEntered && !manifest.Equal(entered, further[key]) && !manifest.Equal(entered, []any{}): // an empty list was only implied
			r.fail(path.Key(key), "%s has one value in its field and another under further values.", schemas.Subject(path.Key(key)))
		default:
			into[key] = further[key]
		}
	}
}
