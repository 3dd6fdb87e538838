package form_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas"
	"github.com/claimdesk/claimdesk/schemas/form"
	"github.com/claimdesk/claimdesk/schemas/schematest"
)

const gadgetXRD = `apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata: {name: gadgets.test.example.org}
spec:
  group: test.example.org
  names: {kind: Gadget, plural: gadgets}
  versions:
    - name: v1
      served: true
      referenceable: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [zones, needed, tier]
              properties:
                zones: {type: array, items: {type: string}}
                needed: {type: string, x-ui-hidden: true}
                tier: {type: string, default: basic, pattern: "(?i)^[a-z]+$"}
                second: {type: string, x-ui-order: 2}
                first: {type: string, x-ui-order: 1}
                internal: {type: string, x-ui-hidden: true}
                tuning: {type: string, x-ui-advanced: true}
                odd: {type: object, properties: {$text: {type: string}}}
                volumes:
                  type: array
                  minItems: 1
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string}
                      rare: {type: string, x-ui-advanced: true}
                      emptyDir: {type: object, properties: {medium: {type: string}}}
`

func gadget(t *testing.T) *schemas.Kind {
	defined := schemas.Define(t.Context(), "gadget.yaml", []byte(gadgetXRD))
	if len(defined.Problems) > 0 {
		t.Fatal(defined.Problems)
	}
	return defined.Kinds[0]
}

func TestJSONFormFollowsTheDefinition(t *testing.T) {
	spec := form.JSONForm(gadget(t), form.Hints{}, false)
	volume := spec.Properties["volumes"].Items
	widget := form.JSONForm(schematest.Widget(t), form.Hints{}, false)
	patch := form.JSONForm(gadget(t), form.Hints{}, true)
	for name, test := range map[string]struct{ got, want any }{
		"order, without the hidden":         {spec.Order, []string{"needed", "zones", "first", "second", "tier", "odd", "volumes", "(more)", "tuning", "crossplane", "(yaml)", "*"}},
		"a default makes a field optional":  {spec.Required, []string{"needed", "zones"}},
		"a default is a hint":               {spec.Properties["tier"].Placeholder, "basic"},
		"advanced fields are folded":        {spec.Then.Properties["tuning"] != nil && volume.Then.Properties["rare"] != nil, true},
		"a placeholder's name is left out":  {spec.Properties["odd"].Order, []string{"(yaml)", "*"}},
		"an optional list may stay empty":   {spec.Properties["volumes"].MinItems == nil, true},
		"a row has its required fields":     {volume.Required, []string{"name"}},
		"a row's object can be left empty":  {volume.Properties["emptyDir"].Order, []string{"medium", "(empty)", "*"}},
		"an optional object never blocks":   {widget.Properties["backup"].Required, []string(nil)},
		"a patch requires nothing":          {patch.Required, []string(nil)},
		"but a patch's rows are whole ones": {patch.Properties["volumes"].Items.Required, []string{"name"}},
	} {
		if diff := cmp.Diff(test.want, test.got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
	text, err := json.Marshal([]*form.JSONSchema{spec, widget})
	for _, key := range []string{`"default":`, `"pattern":`, `"format":`} {
		if err != nil || strings.Contains(string(text), key) {
			t.Errorf("the form has %s (%v)", key, err)
		}
	}
}

func TestReadJSON(t *testing.T) {
	widget := schematest.Widget(t)
	for name, test := range map[string]struct {
		kind                  *schemas.Kind
		patch                 bool
		values, want, finding string
	}{
		"invented empties go": {values: `{size: small, args: [], tags: {}, backup: {store: {}}, note: "", (more): true}`, want: `{size: small}`},
		"false and zero stay": {values: `{public: false, level: 0}`, want: `{public: false, level: 0}`},
		"rows stay":           {values: `{ports: [{}], grid: [[]], args: [""], tags: {a: ""}}`, want: `{ports: [{}], grid: [[]], args: [""], tags: {a: ""}}`},
		"YAML boxes":          {values: `{scratch: "{}", values: "a: {b: []}", extras: {known: x, (yaml): "z: 1"}}`, want: `{scratch: {}, values: {a: {b: []}}, extras: {known: x, z: 1}}`},
		"text stays text":     {values: `{note: "true", tags: {a: "1", (yaml): "x"}}`, want: `{note: "true", tags: {a: "1", (yaml): "x"}}`},
		"digits are a number": {values: `{surge: "25"}`, want: `{surge: 25}`},
		"others are text":     {values: `{surge: "025"}`, want: `{surge: "025"}`},
		"further values": {
			values: `{scaling: {min: 2}, (yaml): "{scaling: {max: 3}, args: [], owner: null, offset: 9007199254740993}"}`,
			want:   `{scaling: {min: 2, max: 3}, args: [], owner: null, offset: 9007199254740993}`,
		},
		"unknown fields reach validation": {values: `{replcas: 3}`, want: `{replcas: 3}`},
		"required objects are implied":    {values: `{backup: {schedule: daily}}`, want: `{backup: {schedule: daily, store: {}}}`},
		"but not in a patch":              {patch: true, values: `{backup: {schedule: daily}, args: []}`, want: `{backup: {schedule: daily}}`},
		"the checkbox keeps an object": {
			kind:   gadget(t),
			values: `{volumes: [{name: a, emptyDir: {(empty): true}}, {name: b, emptyDir: {(empty): false}}]}`,
			want:   `{zones: [], volumes: [{name: a, emptyDir: {}}, {name: b}]}`,
		},
		"two values":       {values: `{note: a, (yaml): "note: b"}`, finding: "spec.note"},
		"broken YAML":      {values: `{values: "a: ["}`, finding: "spec.values"},
		"a list of values": {values: `{(yaml): "[a]"}`, finding: "spec"},
		"a rounded number": {values: `{offset: 9007199254740992}`, finding: "spec.offset"},
	} {
		t.Run(name, func(t *testing.T) {
			object := func(text string) manifest.Object { return manifest.Mapping(schematest.WidgetWith(t, text), "spec") }
			if test.kind == nil {
				test.kind = widget
			}
			got, findings := form.ReadJSON(test.kind, object(test.values), test.patch)
			if test.finding != "" {
				if len(findings.List) != 1 || findings.List[0].Path.String() != test.finding {
					t.Errorf("want one finding at %s, got %v", test.finding, findings.List)
				}
			} else if diff := cmp.Diff(object(test.want), got); diff != "" || !findings.Valid() {
				t.Errorf("%v\n%s", findings.List, diff)
			}
		})
	}
}
