package flux

import (
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/claimdesk/claimdesk/manifest"
)

// fieldDoubt is a field that a file under configurations hands to kustomize's transformers.
// What they do with it can depend on the whole build, so a resource that has it is not worked out.
type fieldDoubt struct {
	file string
	spec types.FieldSpec
}

// noteUnfollowed records the settings that reach past a resource's own chain.
func (sc *scope) noteUnfollowed(k *kustomization) {
	u := sc.unit
	for _, setting := range []struct {
		name  string
		count int
	}{{"helmCharts", len(k.HelmCharts)}, {"generators", len(k.Generators)}, {"validators", len(k.Validators)}, {"crds", len(k.Crds)}} {
		if setting.count > 0 {
			u.skip(sc.file, "the setting "+setting.name)
		}
	}
	if len(k.OpenAPI) > 0 {
		u.openAPI = sc.file
		u.note(sc.file, "the setting openapi is not followed")
	}
	if len(k.Vars) > 0 { //nolint:staticcheck // Deprecated settings are still applied.
		u.vars = sc.file
	}
	for _, entry := range k.Configurations {
		file, _ := sc.input(entry)
		if file == nil {
			continue
		}
		documents, err := file.Documents()
		if err != nil {
			sc.fail("read %s: %v", entry, err)
		}
		for _, doc := range documents {
			manifest.Walk(nil, doc.Value, func(_ manifest.Path, value any) {
				var spec types.FieldSpec
				if mapping, _ := value.(manifest.Object); mapping["path"] != nil && convert(mapping, &spec) == nil {
					u.fields = append(u.fields, fieldDoubt{sc.file, spec})
				}
			})
		}
	}
}

// doubt names a file whose effect on a transformed resource is unknown, or returns "".
func (u *unit) doubt(s *subject) string {
	if u.vars != "" && anyText(s.metadata(), func(text string) bool { return strings.Contains(text, "$(") }) {
		return u.vars
	}
	for _, field := range u.fields {
		if s.ids.current().IsSelected(&field.spec.Gvk) &&
			(field.spec.CreateIfNotPresent || hasField(s.object, strings.Split(field.spec.Path, "/"))) {
			return field.file
		}
	}
	return s.doubt
}

func hasField(value any, keys []string) bool {
	if len(keys) == 0 {
		return value != nil
	}
	if items, isList := value.([]any); isList {
		return slices.ContainsFunc(items, func(item any) bool { return hasField(item, keys) })
	}
	mapping, isMapping := value.(manifest.Object)
	return isMapping && hasField(mapping[strings.TrimSuffix(keys[0], "[]")], keys[1:])
}
