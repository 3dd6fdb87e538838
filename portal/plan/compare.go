package plan

import (
	"slices"

	"github.com/claimdesk/claimdesk/manifest"
)

// Differing lists the fields in which any two of some specs differ, as paths from spec. A list counts as
// one value, since its items cannot be matched up safely. Order may be nil.
func Differing(specs []manifest.Object, order manifest.KeyOrder) []manifest.Path {
	var paths []manifest.Path
	seen := map[string]bool{}
	for _, other := range specs[1:] {
		for _, difference := range manifest.Diff(manifest.Object{"spec": specs[0]}, manifest.Object{"spec": other}, order) {
			path := difference.Path
			if i := slices.IndexFunc(path, func(step manifest.Step) bool { return step.IsIndex }); i >= 0 {
				path = path[:i]
			}
			if !seen[path.String()] {
				seen[path.String()], paths = true, append(paths, path)
			}
		}
	}
	return paths
}

// Carry returns the spec to, with the values of from at those Differing paths that taken names.
func Carry(from, to manifest.Object, taken []string) manifest.Object {
	carried := manifest.Object{"spec": manifest.Clone(to)}
	for _, path := range Differing([]manifest.Object{to, from}, nil) {
		if slices.Contains(taken, path.String()) {
			carry(manifest.Object{"spec": from}, carried, path)
		}
	}
	return manifest.Mapping(carried, "spec")
}

func carry(from, to manifest.Object, path manifest.Path) {
	key := path[0].Key
	value, set := from[key]
	if len(path) > 1 {
		inner := manifest.Mapping(to, key)
		if inner == nil {
			inner = manifest.Object{}
		}
		carry(manifest.Mapping(from, key), inner, path[1:])
		// A group that from lacks goes with its last field.
		value, set = inner, set || len(inner) > 0
	}
	if to[key] = value; !set {
		delete(to, key)
	}
}
