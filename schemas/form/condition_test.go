package form_test

import (
	"net/url"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas/form"
	"github.com/claimdesk/claimdesk/schemas/schematest"
)

func TestConditionsHideOnlyWhatWasTyped(t *testing.T) {
	for _, c := range []struct {
		why, field, when, posted, want string
		original                       manifest.Object
		warnings                       int
	}{
		{why: "a false condition leaves the value out", field: "note", when: `spec.size == "large"`, posted: "spec/size:choice=small&spec/note:text=a", want: `{size: small}`},
		{why: "a true one keeps it", field: "note", when: `spec.size == "large"`, posted: "spec/size:choice=large&spec/note:text=a", want: `{size: large, note: a}`},
		{why: "defaults count", field: "note", when: `spec.replicas == 2`, posted: "spec/note:text=a", want: `{note: a}`},
		{why: "reading an unset field is false", field: "note", when: `spec.offset > 1`, posted: "spec/note:text=a", want: `{}`},
		{why: "any other fault shows the field", field: "note", when: `spec.replicas / 0 == 1`, posted: "spec/note:text=a", want: `{note: a}`},
		{why: "a required field is never hidden", field: "size", when: `false`, posted: "spec/size:choice=small", want: `{size: small}`},
		{why: "a field that hides itself stays", field: "note", when: `!has(spec.note)`, posted: "spec/note:text=a", want: `{note: a}`},
		{why: "an existing value stays", field: "note", when: `false`, posted: "spec/note:text=a", want: `{note: a}`, original: manifest.Object{"note": "b"}, warnings: 1},
		{
			why: "each row is judged by itself", field: "ports.port", when: `self.name == "a"`,
			posted: "spec/ports/0/name:text=a&spec/ports/0/port:number=1&spec/ports/1/name:text=b&spec/ports/1/port:number=2", want: `{ports: [{name: a, port: 1}, {name: b}]}`,
		},
	} {
		hints := form.Hints{Fields: map[string]form.FieldHint{c.field: {ShowWhen: c.when}}}
		values, _ := url.ParseQuery(c.posted)
		f, err := form.Parse(schematest.Widget(t), values)
		if faults := hints.Compile(); err != nil || len(faults) > 0 {
			t.Fatalf("%s: %v %v", c.why, err, faults)
		}
		warnings := f.Follow(hints, c.original)
		got, _ := f.Spec()
		if diff := cmp.Diff(schematest.WidgetWith(t, c.want)["spec"], got); diff != "" || len(warnings) != c.warnings {
			t.Errorf("%s: %v %s", c.why, warnings, diff)
		}
	}
}

func TestAConditionReachesAFieldThatNobodyHasTouched(t *testing.T) {
	hints := form.Hints{Fields: map[string]form.FieldHint{"scaling.max": {ShowWhen: "self.min > 1"}, "note": {ShowWhen: "1 +"}}}
	if faults := hints.Compile(); len(faults) != 1 || faults["note"] == nil {
		t.Errorf("the faults are %v", faults)
	}
	f := form.New(schematest.Widget(t), nil)
	f.Follow(hints, nil)
	if diff := cmp.Diff([]string{"spec/scaling/max"}, f.State().Dormant); diff != "" {
		t.Error(diff)
	}
}
