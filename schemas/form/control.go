package form

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas"
)

// Control is one field, ready to render.
type Control struct {
	Widget Widget
	// Name is unique in the form. Values are posted under it, with a role.
	Name string
	// Key is the field's name in YAML, and Label its name for people.
	Key, Label string
	// Path is the field's place below spec, without list indexes.
	Path string
	Help string
	// Facts sums up the type's limits, and Default the value that applies while the field is unset.
	Facts, Default string
	// Placeholder shows the default or else, as IsExample says, an example.
	Placeholder string
	IsExample   bool
	Text        string
	Options     []Option
	// Radios shows a Choice's options side by side. Picker is the kind whose names are suggested.
	Radios bool
	Picker string
	Blank  Blank
	// EmptyAs is how an empty value is written, where the control offers one.
	EmptyAs                        string
	Nullable, Required, MayBeLines bool
	// Locked controls show their value and post it back unchanged. Hidden ones only post it back.
	Locked, Hidden bool
	// Set reports that something is entered at or below the control, and Open that it must be in view.
	Set, Open bool
	// Dormant controls are hidden by their condition. Given ones have a condition, but came with a value.
	Dormant, Given bool
	// Bare marks a control that its section's title names already.
	Bare bool
	// Switch is a group's own on and off, which is not among its Children.
	Switch *Control
	// Focused marks the control that a button has just added or changed.
	Focused bool
	// IsRow marks a list item or map entry; IsEntry the latter, whose key is EntryKey.
	IsRow, IsEntry bool
	EntryKey       string
	// Number counts a row from 1, and Identity is the field that tells it from the others, if it has one.
	Number   int
	Identity *Control
	// Children are a group's fields or a list's rows. More are further fields, folded away.
	Children, More []*Control
	// HasOther offers a YAML box, holding Other, for keys that the schema does not list.
	HasOther bool
	Other    string
	Findings []schemas.Finding

	field *schemas.Field
	hint  FieldHint
}

// Option is one value of a Choice.
type Option struct {
	Value, Label string
	// On marks the option that turns a switch on.
	On bool
}

// Compound reports whether the control holds other controls.
func (c *Control) Compound() bool { return c.Widget == Group || c.Widget == List || c.Widget == Map }

// Options says how to present a form.
type Options struct {
	Findings []schemas.Finding
	// Original is the spec being edited, or nil for a new resource. Its immutable fields are locked.
	Original manifest.Object
	// Admin shows the fields that only admins may set.
	Admin bool
	// Focus is the name of the control to go to.
	Focus string
	// Choices lists the values to pick from for some text fields, which are named as in Hints.
	Choices map[string][]string
}

type builder struct {
	Options
	hints    Hints
	findings map[string][]schemas.Finding
}

// place is where a control stands: its name, its key among the hints, and its value before the edit.
type place struct {
	name, hintKey string
	original      manifest.Slot
}

func (b *builder) control(at place, field *schemas.Field, in *input) *Control {
	c := &Control{
		Widget: in.widgetOf(field), Name: at.name, Key: field.Name, Path: at.hintKey, Text: in.text, Blank: in.blank, Other: in.other,
		Nullable: field.Schema.Nullable || in.blank == Null,
		Required: isRequired(field), Dormant: in.dormant,
		Set: in.isSet(), Focused: at.name == b.Focus, Findings: b.findings[at.name], field: field,
	}
	if field.Name != "" {
		c.hint = b.hints.Fields[at.hintKey]
		c.Given, c.Radios = in.given && c.hint.ShowWhen != "", c.hint.Widget == radiosHint || field.Schema.Type == "boolean"
	}
	if c.Widget == Text {
		c.Picker = b.hints.Fields[at.hintKey].Picker // a list's picker is for its items
	}
	c.describe()
	c.Open = c.Focused || len(c.Findings) > 0
	c.Hidden = !c.Open && (field.Wiring && !b.Admin || field.Display.Hidden && !c.Required)
	if c.Locked = field.Immutable && at.original.Set; c.Locked || c.Hidden {
		c.Widget, c.Text, c.Blank = YAML, "", ""
		if value, set := new(reader).read(nil, field, in, false); set {
			c.Text = yamlText(value)
		}
		return c
	}
	if names := b.Choices[at.hintKey]; len(names) > 0 && (c.Widget == Text || c.Widget == Choice) {
		c.offer(names)
	}
	switch c.Widget {
	case Group:
		b.addFields(c, at, in)
	case List, Map:
		b.addRows(c, at, in)
	case Choice:
		c.addOptions()
	}
	c.Open = c.Open || slices.ContainsFunc(c.inner(), isOpen)
	return c
}

// inner lists all the controls directly inside c.
func (c *Control) inner() []*Control {
	if c.Switch != nil {
		return slices.Concat([]*Control{c.Switch}, c.Children, c.More)
	}
	return slices.Concat(c.Children, c.More)
}

func isRequired(field *schemas.Field) bool {
	return field.Required && field.Schema.Default.Object == nil
}

func isOpen(c *Control) bool { return c.Open }

func (b *builder) addFields(c *Control, at place, in *input) {
	original, _ := at.original.Value.(manifest.Object)
	for _, property := range c.field.Fields {
		value, set := original[property.Name]
		nested := place{propertyName(at.name, property.Name), hintKeyOf(at.hintKey, property.Name), manifest.Slot{Value: value, Set: set}}
		c.Children = append(c.Children, b.control(nested, property, in.field(property.Name)))
	}
	slices.SortStableFunc(c.Children, compareControls)
	c.HasOther = in.other != "" || c.field.Schema.XPreserveUnknownFields || c.field.Schema.AdditionalProperties != nil
	if at.name == rootName {
		return
	}
	if i := slices.IndexFunc(c.Children, isSwitch); i >= 0 && c.field.Name != "" && len(c.Children) > 1 {
		c.Switch = c.Children[i]
		c.Children = slices.Delete(c.Children, i, i+1)
		c.Switch.becomeSwitch()
	}
	c.Children, c.More = fold(c.Children)
}

func isSwitch(c *Control) bool {
	return c.Key == "enabled" && c.Widget == Choice && c.field.Schema.Type == "boolean" && c.hint.ShowWhen == ""
}

func (c *Control) becomeSwitch() {
	words := map[string]string{"true": "On", "false": "Off"}
	c.Default = strings.ToLower(words[c.Default])
	for i, option := range c.Options {
		c.Options[i].Label, c.Options[i].On = cmp.Or(words[option.Label], option.Label), option.Label != "false"
	}
}

// OnByDefault reports whether a switch is on while it is unset.
func (c *Control) OnByDefault() bool { return c.field.Schema.Default.Object == true }

func (b *builder) addRows(c *Control, at place, in *input) {
	original, _ := at.original.Value.(manifest.Object)
	for i, row := range in.rows {
		// List items have no identity here, so their immutable fields are left to validation.
		value, set := original[row.key]
		nested := b.control(place{rowName(at.name, i), at.hintKey, manifest.Slot{Value: value, Set: set}}, c.field.Element, row)
		nested.IsRow, nested.IsEntry, nested.EntryKey = true, c.Widget == Map, row.key
		nested.Number, nested.Label, nested.EmptyAs = i+1, c.Label+", item "+strconv.Itoa(i+1), ""
		for _, key := range append(slices.Clip(c.field.Schema.XListMapKeys), "name") {
			if j := slices.IndexFunc(nested.Children, func(f *Control) bool { return f.Key == key && (f.Widget == Text || f.Widget == Number) }); j >= 0 {
				nested.Identity = nested.Children[j]
				break
			}
		}
		c.Children = append(c.Children, nested)
	}
}

func (c *Control) addOptions() {
	for _, choice := range choicesOf(c.field) {
		c.Options = append(c.Options, Option{Value: choiceText(choice), Label: inline(choice)})
	}
	has := func(text string) bool {
		return slices.ContainsFunc(c.Options, func(o Option) bool { return o.Value == text })
	}
	if c.Nullable && !has(choiceText(nil)) {
		c.Options = append(c.Options, Option{Value: choiceText(nil), Label: "null"})
	}
	if c.Text != "" && !has(c.Text) {
		c.Options = append(c.Options, Option{Value: c.Text, Label: inline(new(reader).parse(nil, c.field, Choice, c.Text))})
	}
	c.Nullable = false
}

// compareControls puts required fields first, then hinted ones in their order, then single values before groups.
func compareControls(a, b *Control) int {
	rank := func(c *Control) (required, order, compound int) {
		if !c.Required {
			required = 1
		}
		if c.Compound() {
			compound = 1
		}
		return required, cmp.Or(c.hint.Order, c.field.Display.Order, 1<<30), compound
	}
	requiredA, orderA, compoundA := rank(a)
	requiredB, orderB, compoundB := rank(b)
	return cmp.Or(requiredA-requiredB, orderA-orderB, compoundA-compoundB)
}
