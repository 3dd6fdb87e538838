package compose

import (
	"slices"

	"github.com/claimdesk/claimdesk/manifest"
)

// The texts that stand in for a value.
const (
	Masked        = "(secret)"
	MaskedChanged = "(secret, changed)"
	Varies        = "(differs on each run)"
)

// Pair is one composed resource before and after a change. One side is nil if it is added or removed.
type Pair struct {
	Key           string
	Before, After manifest.Object
}

// Match pairs resources as Crossplane tracks them, by key. One that changes its kind is replaced.
func Match(before, after []Resource) []Pair {
	var pairs []Pair
	for _, resource := range after {
		pairs = append(pairs, Pair{Key: resource.Key, After: resource.Object})
	}
	for _, resource := range before {
		if i := find(after, resource); i >= 0 {
			pairs[i].Before = resource.Object
		} else {
			pairs = append(pairs, Pair{Key: resource.Key, Before: resource.Object})
		}
	}
	return pairs
}

func find(resources []Resource, like Resource) int {
	return slices.IndexFunc(resources, func(other Resource) bool { return other.Key == like.Key && KindOf(other.Object) == KindOf(like.Object) })
}

// Steady keeps random values and clocks from showing as changes. Again is a second preview of the pairs'
// earlier side: whatever differs between the two runs becomes Varies, in copies of both sides.
func Steady(pairs []Pair, again []Resource) {
	for i, pair := range pairs {
		j := find(again, Resource{pair.Key, pair.Before})
		if j < 0 || pair.After == nil {
			continue
		}
		pairs[i].Before, pairs[i].After = manifest.Clone(pair.Before), manifest.Clone(pair.After)
		eachLeaf(nil, pair.Before, func(at manifest.Path, value any) {
			if other, _ := at.Lookup(again[j].Object); !manifest.Equal(value, other) {
				replace(pairs[i].Before, at, Varies)
				replace(pairs[i].After, at, Varies)
			}
		})
	}
}

// Mask returns copies without the values of any Secret in them, nor those that detect finds.
func (p Pair) Mask(detect func(manifest.Object) []manifest.Path) Pair {
	masked := Pair{p.Key, manifest.Clone(p.Before), manifest.Clone(p.After)}
	for _, object := range []manifest.Object{p.Before, p.After} {
		if object == nil {
			continue
		}
		for _, at := range append(secretValues(object), detect(object)...) {
			before, had := at.Lookup(p.Before)
			after, _ := at.Lookup(p.After)
			replace(masked.Before, at, Masked)
			if replace(masked.After, at, Masked); had && !manifest.Equal(before, after) {
				replace(masked.After, at, MaskedChanged)
			}
		}
	}
	return masked
}

func isSecret(object manifest.Object) bool {
	return object["kind"] == "Secret" && object["apiVersion"] == "v1"
}

// secretValues also finds the Secrets that another resource wraps.
func secretValues(object manifest.Object) []manifest.Path {
	var paths []manifest.Path
	manifest.Walk(nil, object, func(at manifest.Path, value any) {
		if mapping, _ := value.(manifest.Object); isSecret(mapping) {
			for _, section := range []string{"data", "stringData"} {
				eachLeaf(at.Key(section), mapping[section], func(at manifest.Path, _ any) { paths = append(paths, slices.Clone(at)) })
			}
		}
	})
	return paths
}

func eachLeaf(at manifest.Path, root any, visit func(manifest.Path, any)) {
	manifest.Walk(at, root, func(at manifest.Path, value any) {
		switch value.(type) {
		case manifest.Object, []any, nil:
		default:
			visit(at, value)
		}
	})
}

// replace puts text in place of a value, if there is one. An empty path stands for everything.
func replace(object manifest.Object, at manifest.Path, text string) {
	if _, found := at.Lookup(object); !found {
		return
	}
	if len(at) == 0 {
		clear(object)
		return
	}
	last := at[len(at)-1]
	switch parent, _ := at[:len(at)-1].Lookup(object); typed := parent.(type) {
	case manifest.Object:
		typed[last.Key] = text
	case []any:
		typed[last.Index] = text
	}
}
