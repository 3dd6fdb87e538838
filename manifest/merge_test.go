package manifest_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/manifest"
)

func typedObject(t *testing.T, text string) manifest.Object {
	t.Helper()
	value, err := manifest.ParseTyped(text)
	if err != nil {
		t.Fatal(err)
	}
	return value.(manifest.Object)
}

func TestMerge(t *testing.T) {
	for _, c := range []struct{ why, base, mine, theirs, want, conflict string }{
		{"different fields combine", `{a: 1, b: 1}`, `{a: 2, b: 1}`, `{a: 1, b: 2}`, `{a: 2, b: 2}`, ""},
		{"a removal combines with an addition", `{a: 1}`, `{}`, `{a: 1, b: null}`, `{b: null}`, ""},
		{"the same edit is no conflict", `{a: 1}`, `{a: 2}`, `{a: 2}`, `{a: 2}`, ""},
		{"both add to a new object", `{}`, `{o: {a: 1}}`, `{o: {b: 1}}`, `{o: {a: 1, b: 1}}`, ""},
		{"named items combine", `{l: [{name: a, v: 1}, {name: b, v: 1}]}`, `{l: [{name: a, v: 2}, {name: b, v: 1}]}`, `{l: [{name: a, v: 1}, {name: b, v: 3}]}`, `{l: [{name: a, v: 2}, {name: b, v: 3}]}`, ""},
		{"one field, two values", `{a: 1}`, `{a: 2}`, `{a: 3}`, "", "a"},
		{"an edit of what was removed", `{o: {a: 1}}`, `{o: {a: 2}}`, `{}`, "", "o"},
		{"an edit of a list that was reordered", `{l: [{name: a, v: 1}, {name: b, v: 1}]}`, `{l: [{name: a, v: 2}, {name: b, v: 1}]}`, `{l: [{name: b, v: 1}, {name: a, v: 1}]}`, "", "l"},
	} {
		got, conflicts := manifest.Merge(typedObject(t, c.base), typedObject(t, c.mine), typedObject(t, c.theirs))
		if c.conflict != "" {
			if len(conflicts) != 1 || conflicts[0].Path.String() != c.conflict {
				t.Errorf("%s: got conflicts %v", c.why, conflicts)
			}
		} else if diff := cmp.Diff(typedObject(t, c.want), got); diff != "" || conflicts != nil {
			t.Errorf("%s: %v %s", c.why, conflicts, diff)
		}
	}
}

func TestDiffNamesTheSmallestParts(t *testing.T) {
	var got []string
	for _, d := range manifest.Diff(typedObject(t, `{a: 1, l: [x, z], same: 1}`), typedObject(t, `{a: null, l: [x, w, z], o: {e: {}}, same: 1}`), nil) {
		got = append(got, d.Path.String()+": "+d.Before.String()+" -> "+d.After.String())
	}
	if diff := cmp.Diff([]string{"a: 1 -> null", "l[1]: not set -> w", "o.e: not set -> {}"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestPatchLeavesItsArgumentAlone(t *testing.T) {
	object := typedObject(t, `{a: 1, o: {b: 2, c: 3}}`)
	got := manifest.Patch(object, typedObject(t, `{a: null, o: {b: 9007199254740993}, p: {q: null}}`))
	if diff := cmp.Diff(typedObject(t, `{o: {b: 9007199254740993, c: 3}, p: {}}`), got); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(typedObject(t, `{a: 1, o: {b: 2, c: 3}}`), object); diff != "" {
		t.Error(diff)
	}
}
