package form_test

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas"
	"github.com/claimdesk/claimdesk/schemas/form"
	"github.com/claimdesk/claimdesk/schemas/schematest"
)

func TestWhatIsEnteredBecomesTheSpec(t *testing.T) {
	kind := schematest.Widget(t)
	for _, c := range []struct{ why, posted, want, finding string }{
		{"blank boxes write nothing", "spec/note:text=&spec/replicas:number=&spec/scaling/min:number=&spec/values:yaml=+", `{}`, ""},
		{"false and zero are values", "spec/public:choice=false&spec/replicas:number=0", `{public: false, replicas: 0}`, ""},
		{"empty values can be asked for", "spec/note:blank=empty&spec/args:blank=empty&spec/scratch:blank=empty&spec/owner:blank=null", `{note: "", args: [], scratch: {}, owner: null}`, ""},
		{"a blank row is an empty text", "spec/args/0:row=1&spec/args/1:text=b", `{args: ["", b]}`, ""},
		{"an optional object brings its required ones", "spec/backup/schedule:text=x", `{backup: {schedule: x, store: {}}}`, ""},
		{"digits are kept", "spec/offset:number=9223372036854775807&spec/surge:number=25%25&spec/note:text=007", `{offset: 9223372036854775807, surge: 25%, note: "007"}`, ""},
		{"lines end as in Git", "spec/note:lines=a%0D%0Ab", `{note: "a\nb"}`, ""},
		{"digits are never rounded", "spec/offset:number=9223372036854775808", "", "64 bits"},
		{"a key is given once", "spec/tags/0:key=a&spec/tags/1:key=a", "", "given twice"},
		{"an entry has a key", "spec/tags/0:text=a", "", "needs a key"},
		{"a row has a value", "spec/grid/0/0:row=1", "", "needs a value"},
		{"a value for a field that is gone blocks the form", "spec/nope/deeper:text=x", "", "spec.nope.deeper is no longer a field"},
		{"a blank box for a field that is gone does not", "spec/nope:text=&spec/args/name:text=", `{}`, ""},
		{"broken YAML names its line", "spec/values:yaml=a:+1%0A+b:+2", "", "line 2"},
	} {
		values, _ := url.ParseQuery(c.posted)
		f, err := form.Parse(kind, values)
		if err != nil {
			t.Fatalf("%s: %v", c.why, err)
		}
		got, findings := f.Spec()
		if c.finding != "" {
			if findings.Valid() || !strings.Contains(findings.FirstError(), c.finding) {
				t.Errorf("%s: got %v", c.why, findings.List)
			}
		} else if diff := cmp.Diff(schematest.WidgetWith(t, c.want)["spec"], got); diff != "" || !findings.Valid() {
			t.Errorf("%s: %v %s", c.why, findings.List, diff)
		}
	}
}

func TestNamesThatNoFormHasAreRefused(t *testing.T) {
	for name, want := range map[string]string{
		"spec/args/2147483647:text":           "10,000",
		"spec/args/99999999999999999999:text": "10,000",
		"spec/grid/9000/9000:number":          "10,000",
		"spec/args/-1:text":                   "row's number",
		"spec/note:sideways":                  "known role",
	} {
		if _, err := form.Parse(schematest.Widget(t), url.Values{name: {"1"}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestButtonsAddAndRemoveRows(t *testing.T) {
	kind := schematest.Widget(t)
	f := form.New(kind, manifest.Object{"args": []any{"a", "b"}})
	for _, operation := range []string{"remove:spec/args/0", "add:spec/args", "add:spec/ports"} {
		if _, err := f.Apply(operation); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := f.Spec(); !manifest.Equal(got, schematest.WidgetWith(t, `{args: [b, ""], ports: [{}]}`)["spec"]) {
		t.Errorf("got %v", got)
	}
	if got, _ := f.Locate(schemas.Finding{Path: manifest.Keys("spec", "ports").Item(0).Key("name")}); got != "spec/ports/0/name" {
		t.Errorf("a finding would stand at %s", got)
	}
}

func TestRequiredFieldsAreInViewAndImmutableOnesLocked(t *testing.T) {
	kind := schematest.Widget(t)
	spec := manifest.Object{"region": "a"}
	hints := form.Hints{Groups: []form.GroupHint{{ID: "rare", Tier: "expert"}}, Fields: map[string]form.FieldHint{"size": {Group: "rare"}, "region": {Group: "rare"}, "gone": {}}}
	f := form.New(kind, spec)
	f.Follow(hints, spec)
	sections := f.View(form.Options{Original: spec}).Sections
	if first := sections[0]; !first.Basic || first.Controls[0].Key != "size" || sections[1].Basic || !sections[1].Controls[0].Locked {
		t.Errorf("got %+v", sections)
	}
	if stale := hints.Stale(kind); !slices.Equal(stale, []string{"gone"}) {
		t.Errorf("stale hints: %v", stale)
	}
}

func FuzzParse(f *testing.F) {
	kind := schematest.Widget(f)
	f.Add("spec/ports/1/name:text=a&spec/tags/0:key=k&spec/extras:other=a:+1&spec:yaml=", "remove:spec/ports/0")
	f.Add("spec/args:text=a&spec/args/0:yaml=[&spec/scaling:choice=%25", "add:spec/args")
	f.Fuzz(func(t *testing.T, query, operation string) {
		values, _ := url.ParseQuery(query)
		parsed, err := form.Parse(kind, values)
		if err != nil {
			return
		}
		_, _ = parsed.Apply(operation)
		spec, findings := parsed.Spec()
		parsed.View(form.Options{Findings: findings.List, Original: spec})
		parsed.Search(operation, form.Options{})
		if saved, err := form.Parse(kind, parsed.Values()); err == nil {
			if again, _ := saved.Spec(); findings.Valid() && !manifest.Equal(spec, again) {
				t.Error("the form's values give another spec:", cmp.Diff(spec, again))
			}
		}
		if again, _ := form.New(kind, spec).Spec(); findings.Valid() && !manifest.Equal(spec, again) {
			t.Error(cmp.Diff(spec, again))
		}
	})
}
