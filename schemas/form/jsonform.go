package form

import (
	"cmp"
	"slices"
	"strings"

	"github.com/claimdesk/claimdesk/schemas"
)

// The keys that a JSON form adds to an object, beside its fields.
const (
	moreKey  = "(more)"
	yamlKey  = "(yaml)"
	emptyKey = "(empty)"
)

// deepestGroup bounds the nesting of a JSON form, which draws all its fields at once. Below it, values are typed as YAML.
const deepestGroup = 4

// JSONSchema is a form for react-jsonschema-form, with its presentation keys inline as Backstage takes them.
//
// It has no default, which that form would write into the values. Nor has it a pattern or a format:
// JavaScript rejects some of Go's, runs others in exponential time, and knows no Flux variables.
type JSONSchema struct {
	Type                 string                 `json:"type,omitempty"`
	Title                string                 `json:"title,omitempty"`
	Description          string                 `json:"description,omitempty"`
	Properties           map[string]*JSONSchema `json:"properties,omitempty"`
	Required             []string               `json:"required,omitempty"`
	AdditionalProperties *JSONSchema            `json:"additionalProperties,omitempty"`
	Items                *JSONSchema            `json:"items,omitempty"`
	MinItems             *int64                 `json:"minItems,omitempty"`
	MaxItems             *int64                 `json:"maxItems,omitempty"`
	Minimum              *float64               `json:"minimum,omitempty"`
	Maximum              *float64               `json:"maximum,omitempty"`
	Enum                 []any                  `json:"enum,omitempty"`
	If                   *JSONSchema            `json:"if,omitempty"`
	Then                 *JSONSchema            `json:"then,omitempty"`
	Widget               string                 `json:"ui:widget,omitempty"`
	Placeholder          string                 `json:"ui:placeholder,omitempty"`
	Order                []string               `json:"ui:order,omitempty"`
}

// NewJSONSchema starts a schema of one type.
func NewJSONSchema(jsonType, title, description string) *JSONSchema {
	return &JSONSchema{Type: jsonType, Title: title, Description: description}
}

// Add appends a property to an object.
func (s *JSONSchema) Add(key string, property *JSONSchema) {
	s.add(s, key, property)
}

// add puts a property into holder, which is s or its folded part.
func (s *JSONSchema) add(holder *JSONSchema, key string, property *JSONSchema) {
	if holder.Properties == nil {
		holder.Properties = map[string]*JSONSchema{}
	}
	holder.Properties[key] = property
	s.Order = append(s.Order[:max(len(s.Order)-1, 0)], key, "*")
}

// JSONForm returns the form of a kind's spec or, for a patch, of a change to it. ReadJSON reads its values.
func JSONForm(kind *schemas.Kind, hints Hints, patch bool) *JSONSchema {
	form := NewJSONSchema("object", "", "")
	jsonBuilder{hints}.addFields(form, kind.Spec, jsonPlace{demanded: !patch, patch: patch})
	return form
}

type jsonBuilder struct{ hints Hints }

type jsonPlace struct {
	hintKey string
	depth   int
	// demanded says that the value is certainly there, so that the form may insist on its required fields.
	// It must not elsewhere: the form invents optional objects, and would then block on them.
	demanded bool
	// patch says that the value is merged into an existing one, and inList that it is in a list's item.
	patch, inList bool
}

func (b jsonBuilder) schema(c *Control, at jsonPlace) *JSONSchema {
	field := c.field
	s := NewJSONSchema(field.Schema.Type, c.Label, helpOf(c, at))
	s.Placeholder = cmp.Or(c.Default, c.Placeholder)
	switch {
	case c.Widget == YAML || c.Compound() && at.depth > deepestGroup && !at.demanded:
		s.Type, s.Widget, s.Description = "string", "textarea", strings.TrimSpace(s.Description+"\n\nWrite this as YAML.")
	case c.Widget == Choice:
		// A checkbox could not tell false from unset.
		s.Widget = "select"
		s.Enum = slices.DeleteFunc(choicesOf(field), func(choice any) bool { return choice == nil })
	case field.Schema.XIntOrString:
		s.Type = "string"
	case c.Widget == Number && field.Schema.ValueValidation != nil:
		s.Minimum, s.Maximum = field.Schema.ValueValidation.Minimum, field.Schema.ValueValidation.Maximum
	case c.Widget == Group:
		b.addFields(s, field, at)
	case c.Widget == Map:
		s.AdditionalProperties = b.row(field, jsonPlace{at.hintKey, at.depth, !at.patch, at.patch, at.inList})
	case c.Widget == List:
		s.Items = b.row(field, jsonPlace{hintKey: at.hintKey, depth: at.depth, demanded: true, inList: true})
		if v := field.Schema.ValueValidation; v != nil {
			if s.MaxItems = v.MaxItems; at.demanded {
				s.MinItems = v.MinItems
			}
		}
	}
	return s
}

func (b jsonBuilder) row(of *schemas.Field, at jsonPlace) *JSONSchema {
	c := &Control{Widget: jsonWidgetFor(of.Element), field: of.Element}
	c.describe()
	return b.schema(c, at)
}

// jsonWidgetFor is widgetFor, with a YAML box for what a JSON form could not enter.
func jsonWidgetFor(field *schemas.Field) Widget {
	widget := widgetFor(field)
	if widget == Group && len(field.Fields) == 0 || widget == Choice && (field.Schema.Type == "object" || field.Schema.Type == "array") {
		return YAML
	}
	return widget
}

func helpOf(c *Control, at jsonPlace) string {
	var facts []string
	if c.Required && !at.demanded && !at.patch {
		facts = append(facts, "needed once anything beside it is set")
	}
	if c.Facts != "" {
		facts = append(facts, c.Facts)
	}
	if v := c.field.Schema.ValueValidation; v != nil && v.Pattern != "" {
		facts = append(facts, "must match `"+v.Pattern+"`")
	}
	if c.Default != "" {
		facts = append(facts, "default `"+c.Default+"`")
	}
	if c.Widget == List && at.patch {
		facts = append(facts, "replaces the whole list")
	}
	if len(facts) == 0 {
		return c.Help
	}
	return strings.TrimSpace(c.Help + " (" + strings.Join(facts, "; ") + ")")
}

func (b jsonBuilder) addFields(s *JSONSchema, field *schemas.Field, at jsonPlace) {
	controls, leftOut := b.controls(field, at)
	shown, more := fold(controls)
	if at.depth == 0 {
		shown, more = nil, nil
		for _, section := range sections(controls, b.hints) {
			// There is no outline here that would lead to a field with a section of its own.
			if first := section.Controls[0]; section.Basic || first.Bare && first.hint.Tier == "" && first.hint.Group == "" && !first.field.Machinery && !first.field.Display.Advanced {
				shown = append(shown, section.Controls...)
			} else {
				more = append(more, section.Controls...)
			}
		}
	}
	place := func(c *Control) jsonPlace {
		return jsonPlace{hintKeyOf(at.hintKey, c.Key), at.depth + 1, at.demanded && c.Required, at.patch, at.inList}
	}
	for _, c := range shown {
		if s.Add(c.Key, b.schema(c, place(c))); place(c).demanded {
			s.Required = append(s.Required, c.Key)
		}
	}
	// Outside lists, the YAML box of the spec does this.
	if at.inList && !at.demanded && !slices.ContainsFunc(controls, func(c *Control) bool { return c.Required }) {
		s.Add(emptyKey, NewJSONSchema("boolean", "Write this even if it is empty", ""))
	}
	if len(more) > 0 {
		s.Add(moreKey, NewJSONSchema("boolean", "Show more settings", ""))
		s.If, s.Then = &JSONSchema{Required: []string{moreKey}, Properties: map[string]*JSONSchema{moreKey: {Enum: []any{true}}}}, &JSONSchema{}
		for _, c := range more {
			s.add(s.Then, c.Key, b.schema(c, place(c)))
		}
	}
	if at.depth == 0 || leftOut || field.Schema.XPreserveUnknownFields || field.Schema.AdditionalProperties != nil {
		box := NewJSONSchema("string", "Further values, as YAML", `For what the fields above cannot say, such as {}, [], "" or several lines of text.`)
		if box.Widget = "textarea"; at.patch {
			box.Description += " `name: null` removes a field."
		}
		s.Add(yamlKey, box)
	}
}

// controls describes an object's fields in order, and reports whether any has a name that the form cannot carry.
func (b jsonBuilder) controls(field *schemas.Field, at jsonPlace) (controls []*Control, leftOut bool) {
	for _, property := range field.Fields {
		c := &Control{
			Widget: jsonWidgetFor(property), Key: property.Name, Required: isRequired(property),
			field: property, hint: b.hints.Fields[hintKeyOf(at.hintKey, property.Name)],
		}
		switch {
		case property.Wiring || property.Display.Hidden && !c.Required:
		// Backstage's catalog would follow $text as a placeholder, and the form $ref as a reference.
		case strings.ContainsAny(cmp.Or(c.Key, "*")[:1], "$(*"):
			leftOut = true
		default:
			c.describe()
			controls = append(controls, c)
		}
	}
	slices.SortStableFunc(controls, compareControls)
	return controls, leftOut
}
