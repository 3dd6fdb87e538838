// Package form turns any schema into a form, and a posted form back into a spec.
//
// A spec that is shown and posted back untouched is the same spec: unset, null, false, 0, "", {} and []
// stay apart, and a value that its usual control could not carry gets a YAML box instead.
//
// A control's name is the path of its field, with a row number for each list item or map entry,
// then a colon and the role of the value: spec/env/0/name:text.
package form

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas"
)

// Widget is the sort of control that holds a field.
type Widget string

// The widgets. The first five hold text, and their names are the roles that it is posted under.
const (
	Text   Widget = "text"
	Lines  Widget = "lines"
	Number Widget = "number"
	Choice Widget = "choice"
	YAML   Widget = "yaml"
	Group  Widget = "group"
	List   Widget = "list"
	Map    Widget = "map"
)

// Blank is what a control means while nothing is entered in it.
type Blank string

// The meanings of a blank control, other than unset.
const (
	// Empty is "", {} or [].
	Empty Blank = "empty"
	Null  Blank = "null"
	// Absent keeps a required object out, where it would otherwise be written as {}.
	Absent Blank = "absent"
)

// Form is what has been entered for one kind's spec. It holds also what cannot be a value yet.
type Form struct {
	spec   *schemas.Field
	root   *input
	hints  Hints
	strays []Stray
}

// input is what has been entered for one field.
type input struct {
	widget Widget
	text   string
	blank  Blank
	// key is a map entry's key.
	key    string
	fields map[string]*input
	rows   []*input
	// other is YAML for the keys that an object's schema does not list.
	other string
	// given marks a value that came with the resource, which no condition may hide.
	given bool
	// dormant is set while a condition hides the field. What it holds is kept, and left out of the spec.
	dormant bool
}

// New makes a form that shows spec, which is nil for an untouched form.
func New(kind *schemas.Kind, spec manifest.Object) *Form {
	form := &Form{spec: kind.Spec, root: &input{}}
	if spec != nil {
		form.root = inputFor(kind.Spec, spec)
	}
	return form
}

// widgetFor picks the usual control of a field.
func widgetFor(field *schemas.Field) Widget {
	s := field.Schema
	switch {
	case len(choicesOf(field)) > 0:
		return Choice
	case s.XIntOrString || s.Type == "integer" || s.Type == "number":
		return Number
	case s.Type == "string":
		return Text
	case s.Type == "array" && field.Element != nil:
		return List
	case s.Type == "object" && field.Element != nil:
		return Map
	case s.Type == "object" && !s.XEmbeddedResource && (len(field.Fields) > 0 || !s.XPreserveUnknownFields && s.AdditionalProperties == nil):
		return Group
	}
	return YAML
}

func choicesOf(field *schemas.Field) []any {
	s := field.Schema
	if s.ValueValidation == nil || len(s.ValueValidation.Enum) == 0 {
		if s.Type == "boolean" {
			return []any{true, false}
		}
		return nil
	}
	choices := make([]any, len(s.ValueValidation.Enum))
	for i, choice := range s.ValueValidation.Enum {
		choices[i] = choice.Object
	}
	return choices
}

func inputFor(field *schemas.Field, value any) *input {
	in := &input{widget: widgetFor(field), given: true}
	if value == nil && in.widget != Choice && in.widget != YAML {
		in.blank = Null
		return in
	}
	if !in.hold(field, value) {
		return &input{widget: YAML, text: yamlText(value), given: true}
	}
	return in
}

// hold puts a value into the field's usual control, if that control would give it back unchanged.
func (in *input) hold(field *schemas.Field, value any) bool {
	object, isObject := value.(manifest.Object)
	list, isList := value.([]any)
	text, isText := value.(string)
	switch {
	case in.widget == Choice:
		in.text = choiceText(value)
	case in.widget == Text && isText && survivesBrowser(text):
		in.text = text
		if strings.Contains(text, "\n") {
			in.widget = Lines
		}
	case in.widget == Number && !isObject && !isList:
		in.text = manifest.Scalar(value)
		again, err := readNumber(field, in.text)
		return err == nil && again == value && !isBlank(in.text) && survivesBrowser(in.text) && !strings.Contains(in.text, "\n")
	case in.widget == List && isList:
		for _, item := range list {
			in.rows = append(in.rows, inputFor(field.Element, item))
		}
	case in.widget == Map && isObject:
		for _, key := range slices.Sorted(maps.Keys(object)) {
			if key == "" || !survivesBrowser(key) || strings.Contains(key, "\n") {
				return false
			}
			row := inputFor(field.Element, object[key])
			row.key = key
			in.rows = append(in.rows, row)
		}
	case in.widget == Group && isObject:
		in.holdFields(field, object)
	default:
		return false
	}
	if in.widget != Choice && len(object)+len(list)+len(text) == 0 {
		in.blank = Empty
	}
	return true
}

func (in *input) holdFields(field *schemas.Field, object manifest.Object) {
	in.fields = make(map[string]*input, len(object))
	other := manifest.Object{}
	for key, value := range object {
		if property := field.Property(key); property != nil {
			in.fields[key] = inputFor(property, value)
		} else {
			other[key] = value
		}
	}
	if len(other) > 0 {
		in.other = yamlText(other)
	}
	for _, property := range field.Fields {
		if in.fields[property.Name] == nil && isImplied(property) {
			in.fields[property.Name] = &input{blank: Absent}
		}
	}
}

// isImplied reports whether a field is written as {} whenever its parent is there,
// so that a finding names the child to fill in rather than the group.
func isImplied(field *schemas.Field) bool {
	return isRequired(field) && widgetFor(field) == Group
}

// survivesBrowser reports whether text comes back from a text box as it went in.
func survivesBrowser(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' })
}

func yamlText(value any) string { return manifest.Slot{Value: value, Set: true}.String() + "\n" }

// choiceText spells an option's value on one line, since browsers rewrite line ends.
func choiceText(value any) string {
	// A large form has hundreds of options, and most need no YAML encoder.
	if _, isBool := value.(bool); isBool || isWord(value) {
		return manifest.Scalar(value) + "%0A"
	}
	return url.QueryEscape(yamlText(value))
}

// isWord reports whether a value is text of letters only, which YAML writes as it is.
func isWord(value any) bool {
	text, _ := value.(string)
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) }) &&
		!slices.Contains([]string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}, strings.ToLower(text))
}

func propertyName(parent, name string) string {
	return parent + "/" + strings.ReplaceAll(url.PathEscape(name), ":", "%3A")
}

func rowName(parent string, index int) string { return parent + "/" + strconv.Itoa(index) }
