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
}

// Stale lists the hinted fields that a kind does not have.
func (h Hints) Stale(kind *schemas.Kind) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(h.Fields)), func(key string) bool {
		field := kind.Spec
		for name := range strings.SplitSeq(key, ".") {
			for field != nil && field.Element != nil {
				field = field.Element
			}
			field = field.Property(name)
		}
		return field != nil
	})
}
