package form

import (
	"errors"
	"maps"
	"net/url"
	"strconv"
	"strings"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas"
)

// Spec returns the values entered, and a finding for each entry that is not a value yet.
func (f *Form) Spec() (manifest.Object, schemas.Findings) {
	var r reader
	value, _ := r.read(manifest.Keys(rootName), f.spec, f.root, true)
	spec, isObject := value.(manifest.Object)
	if !isObject {
		if value != nil {
			r.fail(manifest.Keys(rootName), "spec must be a set of fields.")
		}
		spec = manifest.Object{}
	}
	for _, stray := range f.strays {
		r.fail(manifest.Keys(rootName), "%s is no longer a field of this kind. Move its value to another field, or clear it.", stray.Path)
	}
	return spec, r.findings
}

type reader struct{ findings schemas.Findings }

func (r *reader) fail(path manifest.Path, format string, args ...any) {
	r.findings.Add(schemas.Errorf(path, format, args...))
}

// read returns a field's value, and whether it is set. A row is present even when blank.
func (r *reader) read(path manifest.Path, field *schemas.Field, in *input, present bool) (any, bool) {
	var value, empty any
	entered := false
	switch widget := in.widgetOf(field); widget {
	case Group:
		object := r.group(path, field, in, present || in.blank == Empty)
		value, empty, entered = object, object, len(object) > 0
	case Map:
		value, empty, entered = r.entries(path, field, in), manifest.Object{}, len(in.rows) > 0
	case List:
		items := make([]any, len(in.rows))
		for i, row := range in.rows {
			items[i], _ = r.read(path.Item(i), field.Element, row, true)
		}
		value, empty, entered = items, items, len(items) > 0
	case Text, Lines:
		value, empty, entered = in.text, "", in.text != ""
	default:
		if entered = !isBlank(in.text); entered {
			value = r.parse(path, field, widget, in.text)
		}
	}
	switch {
	case entered && (in.blank != Null || in.holdsAnything()):
		return value, true
	case in.blank == Null:
		return nil, true
	case (in.blank == Empty || present) && empty != nil:
		return empty, true
	case present && len(path) > 1:
		r.fail(path, "%s needs a value; fill it in or remove it.", schemas.Subject(path))
	}
	return nil, false
}

// holdsAnything reports whether anything was entered at or below an input.
func (in *input) holdsAnything() bool {
	if in.text != "" || in.other != "" || len(in.rows) > 0 {
		return true
	}
	for _, nested := range in.fields {
		if !nested.dormant && nested.isSet() {
			return true
		}
	}
	return false
}

func (in *input) isSet() bool { return in.blank == Empty || in.blank == Null || in.holdsAnything() }

func (r *reader) parse(path manifest.Path, field *schemas.Field, widget Widget, text string) any {
	var value any
	var err error
	switch widget {
	case Number:
		value, err = readNumber(field, text)
	case Choice:
		if text, err = url.QueryUnescape(text); err == nil {
			value, err = manifest.ParseTyped(text)
		}
	default:
		value, err = manifest.ParseTyped(text)
	}
	if err != nil {
		r.fail(path, "%s: %v.", schemas.Subject(path), err)
	}
	return value
}

// readNumber leaves text that is not a number as it is: it may be a variable, and validation has the last word.
func readNumber(field *schemas.Field, text string) (any, error) {
	if field.Schema.XIntOrString {
		if whole, err := strconv.ParseInt(text, 10, 64); err == nil && strconv.FormatInt(whole, 10) == text {
			return whole, nil
		}
		return text, nil
	}
	number, err := manifest.ParseNumber(strings.TrimSpace(text))
	if err != nil && !errors.Is(err, manifest.ErrNumberTooLarge) {
		return text, nil
	}
	return number, err
}

func (r *reader) group(path manifest.Path, field *schemas.Field, in *input, present bool) manifest.Object {
	object := manifest.Object{}
	if !isBlank(in.other) {
		other := r.parse(path, field, YAML, in.other)
		if fields, ok := other.(manifest.Object); ok {
			maps.Copy(object, fields)
		} else if other != nil {
			r.fail(path, "The other fields of %s must be written as name: value.", schemas.Subject(path))
		}
	}
	for _, property := range field.Fields {
		nested := in.fields[property.Name]
		if nested == nil || nested.dormant {
			continue
		}
		at := path.Key(property.Name)
		if value, set := r.read(at, property, nested, false); set {
			if _, twice := object[property.Name]; twice {
				r.fail(at, "%s is also given under other fields.", property.Name)
			}
			object[property.Name] = value
		}
	}
	if !present && len(object) == 0 {
		return object
	}
	for _, property := range field.Fields {
		if _, set := object[property.Name]; !set && isImplied(property) && in.field(property.Name).blank != Absent {
			object[property.Name], _ = r.read(path.Key(property.Name), property, in.field(property.Name), true)
		}
	}
	return object
}

func (r *reader) entries(path manifest.Path, field *schemas.Field, in *input) manifest.Object {
	object := make(manifest.Object, len(in.rows))
	for _, row := range in.rows {
		at := path.Key(row.key)
		if _, twice := object[row.key]; row.key == "" {
			r.fail(at, "An entry of %s needs a key; fill it in or remove it.", schemas.Subject(path))
		} else if twice {
			r.fail(at, "%s is given twice.", schemas.Subject(at))
		} else {
			object[row.key], _ = r.read(at, field.Element, row, true)
		}
	}
	return object
}

// isBlank knows only YAML's own white space: any other is a value.
func isBlank(text string) bool { return strings.Trim(text, " \t\n") == "" }
