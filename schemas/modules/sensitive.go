package modules

import (
	"slices"
	"strings"

	"github.com/claimdesk/claimdesk/manifest"
)

// Plaintext lists where a change gives a sensitive input anything but the fields of a reference. Old may be nil.
func (m *Module) Plaintext(old, updated manifest.Object) []manifest.Path {
	var paths []manifest.Path
	for _, in := range m.inputs {
		given := manifest.Get(updated, "spec", in.name)
		if !in.sensitive || manifest.Equal(given, manifest.Get(old, "spec", in.name)) {
			continue
		}
		if !hasOnly(given, referenceKey) {
			paths = append(paths, inputPath(in.name))
		}
		if !hasOnly(mapping(given)[referenceKey], "name", "key") {
			paths = append(paths, inputPath(in.name).Key(referenceKey))
		}
	}
	return paths
}

// hasOnly reports whether a value is nil, or a mapping without other keys than some.
func hasOnly(value any, keys ...string) bool {
	for key := range mapping(value) {
		if !slices.Contains(keys, key) {
			return false
		}
	}
	return value == nil || mapping(value) != nil
}

// NamesSensitive reports whether text that cannot be read as inputs may give a sensitive one a value.
func (m *Module) NamesSensitive(text string) bool {
	return slices.ContainsFunc(m.inputs, func(in *input) bool { return in.sensitive && strings.Contains(text, in.name) })
}
