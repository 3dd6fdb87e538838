package templates_test

import (
	"fmt"
	"math"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/claimdesk/claimdesk/internal/shareddata"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/portaltest"
	"github.com/claimdesk/claimdesk/schemas"
	"github.com/claimdesk/claimdesk/schemas/form"
	"github.com/claimdesk/claimdesk/schemas/schematest"
	"github.com/claimdesk/claimdesk/templates"
)

// posted renders a form, and returns what a browser would send for it.
func posted(t *testing.T, f *form.Form, options form.Options) url.Values {
	var page strings.Builder
	if err := templates.Fields(f.View(options)).Render(t.Context(), &page); err != nil {
		t.Fatal(err)
	}
	return portaltest.FormValues(t, page.String())
}

// roundTrip returns how a spec differs after it is shown, posted, shown again and posted again.
func roundTrip(t *testing.T, kind *schemas.Kind, spec manifest.Object, options form.Options) string {
	f := form.New(kind, spec)
	for range 2 {
		var err error
		if f, err = form.Parse(kind, posted(t, f, options)); err != nil {
			return err.Error()
		}
		// A draft, and the review page, carry the form as its Values.
		if f, err = form.Parse(kind, f.Values()); err != nil {
			return err.Error()
		}
		if got, findings := f.Spec(); !findings.Valid() || !manifest.Equal(spec, got) {
			return fmt.Sprint(findings.List, cmp.Diff(spec, got))
		}
	}
	return ""
}

func TestEveryRealDefinitionGivesAFormThatKeepsItsExamples(t *testing.T) {
	projects, _ := filepath.Glob(shareddata.Path(t, "xrds/*/definitions"))
	controllers, _ := filepath.Glob(shareddata.Path(t, "crds/*/definitions"))
	patterns := map[string]string{shareddata.Path(t, "ogenki/repo/apis/*/*.yaml"): shareddata.Path(t, "ogenki/examples/*")}
	for _, folder := range append(projects, controllers...) {
		patterns[filepath.Join(folder, "*")] = filepath.Join(folder, "../examples/*")
	}
	forms, examples := map[string]bool{}, 0
	for definitions, pattern := range patterns {
		catalog := schematest.Load(t, definitions)
		for _, kind := range catalog.Kinds() {
			if values := posted(t, form.New(kind, nil), form.Options{}); kind.Offered && len(values) > 0 && strings.Contains(kind.Source, "/xrds/") {
				forms[kind.Source] = true
			}
		}
		if found, _ := filepath.Glob(pattern); len(found) == 0 {
			continue
		}
		for _, object := range schematest.Objects(t, pattern) {
			id, spec := manifest.Identify(object), manifest.Mapping(object, "spec")
			if kind, err := catalog.Find(id.APIVersion, id.Kind); err == nil && spec != nil {
				examples++
				if diff := roundTrip(t, kind, spec, form.Options{}) + roundTrip(t, kind, spec, form.Options{Original: spec, Admin: true}); diff != "" {
					t.Errorf("%s %s: %s", id.Kind, id.Name, diff)
				}
			}
		}
	}
	if t.Logf("%d examples", examples); len(forms) != 40 || examples < 50 {
		t.Errorf("got %d forms and %d examples", len(forms), examples)
	}
}

func anyValue(depth int) *rapid.Generator[any] {
	text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"", " ", "\n", "\na\n", "a\r\nb", "5", "007", "true", "null", "small", "${x}", "\x00", "</textarea>"}))
	scalars := []*rapid.Generator[any]{
		text.AsAny(), rapid.Bool().AsAny(), rapid.Int64().AsAny(), rapid.SampledFrom([]any{nil, 0.5, -1e-7, int64(0), int64(math.MaxInt64), int64(1000000)}),
	}
	if depth > 0 {
		scalars = append(scalars,
			rapid.Map(rapid.SliceOfN(anyValue(depth-1), 0, 3), func(items []any) any { return append([]any{}, items...) }),
			rapid.MapOfN(text, anyValue(depth-1), 0, 3).AsAny())
	}
	return rapid.OneOf(scalars...)
}

// valueOf mostly follows a field's shape, and sometimes does not, as a file in Git may not.
func valueOf(t *rapid.T, field *schemas.Field, misfit bool) any {
	switch {
	case misfit || len(field.Fields) == 0 && field.Element == nil:
		return anyValue(2).Draw(t, field.Name)
	case field.Schema.Type == "array":
		items := make([]any, rapid.IntRange(0, 3).Draw(t, "items"))
		for i := range items {
			items[i] = valueOf(t, field.Element, rapid.IntRange(0, 9).Draw(t, "misfit") == 9)
		}
		return items
	case field.Element != nil:
		return rapid.MapOfN(rapid.String(), anyValue(0), 0, 3).Draw(t, field.Name)
	}
	object := manifest.Object{}
	for _, property := range field.Fields {
		if roll := rapid.IntRange(0, 9).Draw(t, property.Name); roll > 4 {
			object[property.Name] = valueOf(t, property, roll == 9)
		}
	}
	return object
}

func TestAnySpecSurvivesTheForm(t *testing.T) {
	kind := schematest.Widget(t)
	spec := rapid.Custom(func(t *rapid.T) manifest.Object { return valueOf(t, kind.Spec, false).(manifest.Object) })
	for seed := range 300 {
		value := spec.Example(seed)
		if diff := roundTrip(t, kind, value, form.Options{}) + roundTrip(t, kind, value, form.Options{Original: value}); diff != "" {
			t.Fatalf("seed %d: %s", seed, diff)
		}
	}
}
