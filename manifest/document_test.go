package manifest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/manifest"
)

func TestParseValues(t *testing.T) {
	for text, want := range map[string]any{
		"x":                    "x",
		"yes":                  "yes",
		"<<":                   "<<",
		"'1'":                  "1",
		"!!str 1":              "1",
		"!!binary 7000":        "\ufffdM4",
		"true":                 true,
		"~":                    nil,
		"0x10":                 int64(16),
		"2.0":                  int64(2),
		"1e6":                  int64(1000000),
		"0.25":                 0.25,
		"9223372036854775807":  int64(9223372036854775807),
		"18446744073709551615": float64(1 << 64),
		"2024-01-01":           "2024-01-01T00:00:00Z",
		"[]":                   []any{},
		"{1: a, true: b}":      manifest.Object{"1": "a", "true": "b"},
		"[&x [1], *x]":         []any{[]any{int64(1)}, []any{int64(1)}},
		"{'<<': a}":            manifest.Object{"<<": "a"},
		"{a: own, <<: [{a: x, b: first}, {b: x, c: second}]}": manifest.Object{"a": "own", "b": "first", "c": "second"},
	} {
		documents, err := manifest.Parse([]byte("value: " + text))
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if diff := cmp.Diff(want, documents[0].Object()["value"]); diff != "" {
			t.Errorf("%s (-want +got):\n%s", text, diff)
		}
	}
}

func TestParseLeavesOutEmptyDocuments(t *testing.T) {
	const text = "# header\n---\n---\na: |\n  x\n---\n# off\n---\nnull\n---\n- b\n...\n"
	want := []manifest.Document{{Index: 0, Line: 4, Value: manifest.Object{"a": "x\n"}}, {Index: 1, Line: 11, Value: []any{"b"}}}
	for _, form := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
		got, err := manifest.Parse([]byte(form))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("error %v (-want +got):\n%s", err, diff)
		}
	}
	for _, empty := range []string{"", "\ufeff", "# only a comment", "---\n"} {
		if got, err := manifest.Parse([]byte(empty)); err != nil || len(got) != 0 {
			t.Errorf("%q: got %v and error %v", empty, got, err)
		}
	}
}

func nestedLists(depth int) string {
	return strings.Repeat("[", depth) + "1" + strings.Repeat("]", depth)
}

func TestParseRefuses(t *testing.T) {
	bomb := "k0: &k0 [x, x]\n"
	for i := 1; i < 40; i++ {
		bomb += fmt.Sprintf("k%d: &k%[1]d [*k%d, *k%[2]d]\n", i, i-1)
	}
	for _, c := range []struct{ name, text, cause string }{
		{"broken syntax", "a: 1\n\tb: 2", "not valid YAML: line 2"},
		{"a key given twice", "a: 1\na: 2", `line 2: the key "a" is given twice`},
		{"a template", "a: {{ .Values.a }}", "unrendered template"},
		{"a merge of text", "<<: a", "merges only mappings"},
		{"a wrong tag", "a: !!int x", "does not fit its tag"},
		{"infinity", "a: .inf", "not a number that Kubernetes accepts"},
		{"an alias across documents", "a: &x 1\n---\nb: *x", "line 3: the alias's anchor is in another document"},
		{"an alias inside its anchor", "a: &x [*x]", manifest.ErrTooDeep.Error()},
		{"aliases that multiply", bomb, "aliases expand"},
		{"deep nesting", nestedLists(manifest.MaxDepth + 1), manifest.ErrTooDeep.Error()},
		{"many documents", strings.Repeat("---\na\n", 100_001), "limit of 100,000 documents"},
		{"a large file", strings.Repeat("#", manifest.MaxFileBytes+1), manifest.ErrTooLarge.Error()},
	} {
		if _, err := manifest.Parse([]byte(c.text)); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%s: got %v, want an error with %q", c.name, err, c.cause)
		}
	}
	if _, err := manifest.Parse([]byte(nestedLists(manifest.MaxDepth))); err != nil {
		t.Errorf("nesting at the limit: %v", err)
	}
}

func TestIdentify(t *testing.T) {
	got := manifest.Identify(manifest.Object{"apiVersion": "example.org/v1", "kind": "App", "metadata": manifest.Object{"name": "a", "namespace": int64(1)}})
	if want := (manifest.Identity{APIVersion: "example.org/v1", Kind: "App", Name: "a"}); got != want || got.Group() != "example.org" {
		t.Errorf("got %+v in group %q", got, got.Group())
	}
	if group := (manifest.Identity{APIVersion: "v1"}).Group(); group != "" {
		t.Errorf("a core kind has the group %q", group)
	}
}

// FuzzParse checks that whatever is read can be written, and then reads back the same.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"a: &x {b: [1, 2.5, ~]}\nc:\n  <<: *x\n---\n- |+\n  t\n\n", `{"a": "\t\n", "": 1e30}`, "? 2024-01-01\n: !!binary aGk="} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		documents, err := manifest.Parse(data)
		if err != nil {
			return
		}
		for _, document := range documents {
			checkReadsBack(t, document.Value)
		}
	})
}
