package form

import (
	"maps"
	"slices"
	"strings"

	"github.com/claimdesk/claimdesk/schemas"
)

// Tier says how prominent a field or group is.
type Tier string

// Basic fields are on the first screen. All other tiers are folded away.
const Basic Tier = "basic"

// Hints change how a kind's form looks, and never what it accepts.
type Hints struct {
	Groups []GroupHint `json:"groups"`
	// Fields is keyed by the path below spec, with dots and without list indexes: image.tag.
	Fields map[string]FieldHint `json:"fields"`
}

// GroupHint describes a section of the form.
type GroupHint struct {
	ID    string `json:"id"`
	Label string `json:"label"`
	Tier  Tier   `json:"tier"`
	Order int    `json:"order"`
}

// FieldHint describes one field.
type FieldHint struct {
	Tier    Tier   `json:"tier"`
	Group   string `json:"group"`
	Order   int    `json:"order"`
	Label   string `json:"label"`
	Help    string `json:"help"`
	Example any    `json:"example"`
	// ShowWhen is CEL over spec and self, the object that holds the field. While it is false, the field is hidden.
	ShowWhen string `json:"showWhen"`
	Widget   string `json:"widget"`
	// Picker is a kind. The names of its resources in the target are suggested.
	Picker string `json:"picker"`

	condition *condition
}

// The widgets that a hint can ask for. One that does not fit its field has no effect.
const (
	textareaHint = "textarea"
	yamlHint     = "yaml"
	radiosHint   = "radios"
)

func hintKeyOf(parent, name string) string { return strings.TrimPrefix(parent+"."+name, ".") }

// active holds the keys of the fields that have a widget or a condition, and of the fields around them.
func (h Hints) active() map[string]bool {
	keys := map[string]bool{}
	for key, hint := range h.Fields {
		for ; key != "" && (hint.Widget != "" || hint.condition != nil); key = key[:max(strings.LastIndex(key, "."), 0)] {
			keys[key] = true
		}
	}
	return keys
}

// Pickers lists the kinds that the hints pick names from.
func (h Hints) Pickers() []string {
	var kinds []string
	for _, hint := range h.Fields {
		if hint.Picker != "" {
			kinds = append(kinds, hint.Picker)
		}
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

// Stale lists the fields that are hinted, or read by a condition, but that a kind does not have.
func (h Hints) Stale(kind *schemas.Kind) []string {
	keys := slices.Collect(maps.Keys(h.Fields))
	for _, hint := range h.Fields {
		if hint.condition != nil {
			keys = append(keys, hint.condition.reads...)
		}
	}
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool {
		field := kind.Spec
		_, hinted := h.Fields[key]
		for name := range strings.SplitSeq(key, ".") {
			for ; field != nil && field.Element != nil; field = field.Element {
				if field.Schema.Type == "object" && !hinted {
					return true // a condition may read any key of a map
				}
			}
			if field != nil && !hinted && field.Schema.XPreserveUnknownFields && field.Property(name) == nil {
				return true
			}
			field = field.Property(name)
		}
		return field != nil
	})
}
