package flux

import (
	"fmt"
	"slices"
	"strings"

	"github.com/claimdesk/claimdesk/manifest"
)

// fingerprint is the same for equal values only.
func fingerprint(value any) string { return fmt.Sprintf("%#v", value) }

// pair finds the old item that each typed item came from: the same one wherever it moved, or else the one most like it.
// Only an item with an escape or a variable has a spelling to keep.
func (sp speller) pair(typed, old []any) []any {
	before := make([]any, len(typed))
	var moved []int
	for i, item := range old {
		switch {
		case !anyText(item, holdsMark):
		case i < len(typed) && manifest.Equal(sp.read(item), typed[i]):
			before[i] = item
		default:
			moved = append(moved, i)
		}
	}
	if len(moved) == 0 {
		return before
	}
	places := map[string][]int{}
	for i, item := range typed {
		if before[i] == nil && anyText(item, holdsDollar) {
			key := fingerprint(item)
			places[key] = append(places[key], i)
		}
	}
	edited := slices.DeleteFunc(moved, func(from int) bool {
		key := fingerprint(sp.read(old[from]))
		if len(places[key]) == 0 {
			return false
		}
		before[places[key][0]], places[key] = old[from], places[key][1:]
		return true
	})
	sp.pairEdited(typed, old, edited, before)
	return before
}

// pairEdited gives each edited old item to the typed item that kept most of its traits, the nearest if several did.
func (sp speller) pairEdited(typed, old []any, edited []int, before []any) {
	holders := map[string][]int{}
	for i, item := range typed {
		if before[i] == nil && anyText(item, holdsMark) {
			for trait := range traits(item) {
				holders[trait] = append(holders[trait], i)
			}
		}
	}
	for _, from := range edited {
		scores := make([]int, len(typed))
		for trait := range traits(sp.read(old[from])) {
			for _, i := range holders[trait] {
				scores[i]++
			}
		}
		best := -1
		for i, score := range scores {
			if score > 0 && before[i] == nil && (best < 0 || score > scores[best] || score == scores[best] && i <= from) {
				best = i
			}
		}
		if best >= 0 {
			before[best] = old[from]
		}
	}
}

// traits lists what looks like a variable in an item's texts, and its other scalars, each with the key that it is under.
func traits(item any) map[string]bool {
	found := map[string]bool{}
	manifest.Walk(nil, item, func(field manifest.Path, value any) {
		key := ""
		if len(field) > 0 {
			key = field[len(field)-1].Key
		}
		switch value := value.(type) {
		case manifest.Object, []any:
		case string:
			pieces := strings.Split(value, "${")
			if len(pieces) == 1 {
				found[key+"="+value] = true
			}
			for _, after := range pieces[1:] {
				name, _, _ := strings.Cut(after, "}")
				found[key+"$"+name] = true
			}
		default:
			found[key+"="+manifest.Scalar(value)] = true
		}
	})
	return found
}
