package yamledit_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/gitops/yamledit"
	"github.com/claimdesk/claimdesk/manifest"
)

func parse(tb testing.TB, text string) []manifest.Document {
	tb.Helper()
	documents, err := manifest.Parse([]byte(text))
	if err != nil {
		tb.Fatalf("%v in:\n%s", err, text)
	}
	return documents
}

// splice is a file before and after a change. Update is given only the meaning of after.
type splice struct{ name, before, after string }

func checkSplices(t *testing.T, cases []splice) {
	t.Helper()
	forms := map[string]func(string) string{
		"as written": func(text string) string { return text },
		"BOM, CRLF":  func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
	}
	for _, c := range cases {
		for form, convert := range forms {
			if form != "as written" && (strings.Contains(c.before, "\r") || !strings.Contains(c.before, "\n")) {
				continue
			}
			t.Run(c.name+"/"+form, func(t *testing.T) {
				before, after := convert(c.before), convert(c.after)
				old, updated := parse(t, before), parse(t, after)
				index := max(0, slices.IndexFunc(old, func(d manifest.Document) bool { return !manifest.Equal(d.Value, updated[d.Index].Value) }))
				got, err := yamledit.Update([]byte(before), index, updated[index].Object(), nil)
				if err != nil {
					t.Fatal(err)
				}
				if diff := cmp.Diff(after, string(got)); diff != "" {
					t.Errorf("(-want +got):\n%s", diff)
				}
			})
		}
	}
}

func TestScalars(t *testing.T) {
	checkSplices(t, []splice{
		{"no change", "a:   0x10 # c\n\n\nb: 2024-01-01", "a:   0x10 # c\n\n\nb: 2024-01-01"},
		{"plain", "a:   x   # c\nb: z\n", "a:   new   # c\nb: z\n"},
		{"image policy marker", "tag: v1 # {\"$imagepolicy\": \"ns:app:tag\"}\n", "tag: v2 # {\"$imagepolicy\": \"ns:app:tag\"}\n"},
		{"single quotes", "a: 'x'\n", "a: 'it''s'\n"},
		{"double quotes", "a: \"x\\\"\"\n", "a: \"say \\\"é🙂\\\"\"\n"},
		{"escapes in other words", "a: \"caf\\xe9 one\"\n", "a: \"caf\\xe9 two\"\n"},
		{"single quotes cannot escape", "a: 'x'\n", "a: \"\\u0007\"\n"},
		{"text that looks like a number", "a: x\n", "a: \"1.10\"\n"},
		{"a boolean in YAML 1.1", "a: x\n", "a: \"no\"\n"},
		{"a number in YAML 1.1", "a: x\n", "a: \"22:22\"\n"},
		{"empty text", "a: x\n", "a: \"\"\n"},
		{"text to number", "a: \"1\"\n", "a: 1000000\n"},
		{"nothing to text", "a: # c\nb:\n", "a: x # c\nb: 1\n"},
		{"text to null", "a: x\n", "a: null\n"},
		{"after wide characters", "é🙂: {ü: x, b: z}\n", "é🙂: {ü: x, b: new}\n"},
		{"after a line separator", "# a\u2028# b\nx: 1\n---\nb: 1\n", "# a\u2028# b\nx: 1\n---\nb: 2\n"},
		{"on its own line", "a:\n  x\n", "a:\n  z\n"},
		{"a tag that still fits", "a: !!str x\n", "a: !!str z\n"},
		{"a tag that does not", "a: !!str 1\n", "a: 2\n"},
		{"explicit key", "? a\n: 1\n", "? a\n: 2\n"},
		{"no final newline", "a: 1\nb: 2", "a: 1\nb: 3"},
		{"mixed line ends", "a: 1\r\nb: 2\nc: 3\r\n", "a: 1\r\nb: 5\nc: 3\r\n"},
		{"carriage returns only", "a: 1\rb: 2\r", "a: 1\rb: 3\rc: 4\r"},
		{"wrapped plain text", "a: one two\n  three four\n", "a: one two\n  three five\n"},
		{"wrapped quoted text", "a: \"one two\n  three four\"\n", "a: \"one six\n  three four\"\n"},
		{"other documents", "# h\n---\n---\na: 1\n...\n--- # two\na: 1\n---\n", "# h\n---\n---\na: 1\n...\n--- # two\na: 2\n---\n"},
	})
}

func TestBlockScalars(t *testing.T) {
	checkSplices(t, []splice{
		{"one line", "a: | # c\n    x\n    \n    # y\n    z\nb: 1\n", "a: | # c\n    x\n    \n    # y\n    new\nb: 1\n"},
		{"a line more", "a: |-\n  x\n  z\n", "a: |-\n  x\n    y\n  z\n"},
		{"chomping", "a: |\n  x\n", "a: |-\n  x\n"},
		{"kept blank lines", "a: |+\n  x\n\nb: 1\n", "a: |+\n  y\n\nb: 1\n"},
		{"indentation indicator", "a: |2\n    x\n  y\n", "a: |2\n    z\n  y\n"},
		{"folded", "a: >-\n  one two\n  three\n\n  four\n", "a: >-\n  one six\n  three\n\n  four\n"},
		{"folded gains a paragraph", "a: >\n  one\n  two\n", "a: >\n  one\n  two\n\n  three\n"},
		{"from plain", "a: x # c\nb: 1\n", "a: | # c\n  x\n  y\nb: 1\n"},
		{"to a number", "a: | # c\n  x\nb: 1\n", "a: 1 # c\nb: 1\n"},
		{"leading space", "a: |\n  x\n", "a: \" x\\n\"\n"},
		{"escaped text stays escaped", "a: \"x\\ny\"\n", "a: \"x\\nz\"\n"},
		{"above an indented comment", "a: x\n  # c\n", "a: \"x\\ny\"\n  # c\n"},
		{"ending the file", "a: |\n  x\n  y", "a: |\n  x\n  z"},
		{"no longer ending the file", "a: |\n  x", "a: |-\n  x\nb: 1"},
		{"needs the final newline", "a: 1", "a: |\n  x\n"},
		{"would swallow a blank line", "a: |+\n  x\nb: 1\n\nc: 1\n", "a: \"x\\n\"\n\nc: 1\n"},
	})
}

func TestMappings(t *testing.T) {
	checkSplices(t, []splice{
		{"add between", "a: 1\n  # of a\n\n# of c\nc: 3\n", "a: 1\n  # of a\nb: 2\n\n# of c\nc: 3\n"},
		{"add under the header", "# header\nb: 1\n", "# header\na: 1\nb: 1\n"},
		{"add above a comment", "m:\n  # of b\n  b: 1\n", "m:\n  a: 1\n  # of b\n  b: 1\n"},
		{"add with no final newline", "a: 1", "a: 1\nb: 2"},
		{"add in the file's indentation", "a:\n    b:\n    -   c: 1\n", "a:\n    b:\n    -   c: 1\nd:\n    e:\n    -   f: 1\n        g: []\n"},
		{"add in another document's style", "a:\n- 1\n---\nb: 1\n", "a:\n- 1\n---\nb: 1\nc:\n- 2\n"},
		{"add keys that need quotes", "a: 1\n", "\"1\": 1\n\"<<\": 1\na: 1\n\"on\": 1\n"},
		{"add first in an item", "l:\n- b: 1\n", "l:\n- a: 1\n  b: 1\n"},
		{"remove", "a: 1\n# section\nb: # c\n  x: 1\n  # inner\nc: 3\n", "a: 1\n# section\nc: 3\n"},
		{"remove first in an item", "l:\n- a: 1\n  b: 1\n", "l:\n- b: 1\n"},
		{"remove first above a comment", "l:\n- a: 1\n  # of b\n  b: 1\n", "l:\n- # of b\n  b: 1\n"},
		{"remove the only key", "m: # c\n  a: 1\nz: 1\n", "m: {} # c\nz: 1\n"},
		{"empty an item", "l:\n- a: 1\n- b\n", "l:\n- {}\n- b\n"},
		{"fill", "m: {} # c\n", "m: # c\n  a: 1\n"},
		{"to a list", "m: &x # c\n  a: 1\n", "m: # c\n  - 1\n"},
		{"indented root", "  a: 1\n  c: 1\n", "  a: 1\n  b: 1\n  c: 1\n"},
	})
}

func TestLists(t *testing.T) {
	checkSplices(t, []splice{
		{"insert", "l:\n- a # 1\n# of c\n- c # 3\n", "l:\n- a # 1\n- b\n# of c\n- c # 3\n"},
		{"append above trailing comments", "l:\n  - a\n  # - off\n\nz: 1\n", "l:\n  - a\n  - b\n  # - off\n\nz: 1\n"},
		{"follow the neighbour's quotes", "l:\n- 'a'\n", "l:\n- 'a'\n- 'b'\n"},
		{"not quotes that were needed", "l:\n- '1'\n", "l:\n- '1'\n- b\n"},
		{"remove", "l:\n- a # 1\n# - off\n- b # 2\n  # - off too\n- c\n", "l:\n- a # 1\n# - off\n  # - off too\n- c\n"},
		{"remove one of equals", "l:\n- x # 1\n- a\n- x # 2\n", "l:\n- a\n- x # 2\n"},
		{"remove the last", "l: # c\n# - off\n- a\nz: 1\n", "l: [] # c\n# - off\nz: 1\n"},
		{"change", "l:\n- a # 1\n- b # 2\n", "l:\n- a # 1\n- c # 2\n"},
		{"remove one and change the next", "l:\n- k: a # 1\n  v: 1\n- k: b # 2\n  v: 2\n", "l:\n- k: b # 2\n  v: 3\n"},
		{"move", "l:\n# of a\n- a # 1\n\n# of b\n- b # 2\n", "l:\n# of b\n- b # 2\n\n# of a\n- a # 1\n"},
		{"move and change", "l:\n# of a\n- k: a\n  v: 1\n- k: b\n- k: c\n", "l:\n- k: b\n- k: c\n# of a\n- k: a\n  v: 2\n"},
		{"lists in lists", "l:\n- - a\n  - b\n", "l:\n- - b\n- - - c\n"},
		{"a dash on its own line", "l:\n-\n  a: 1\n-\n", "l:\n-\n  a: 2\n- x\n"},
		{"a missing key", "kind: Kustomization\n", "kind: Kustomization\nresources:\n  - a.yaml\n"},
		{"no value", "resources:\n  # - off\nz: 1\n", "resources:\n  - a.yaml\n  # - off\nz: 1\n"},
		{"null", "resources: null # c\n", "resources: # c\n  - a.yaml\n"},
		{"empty", "resources: []", "resources:\n  - a.yaml"},
	})
}

func TestFlowStyle(t *testing.T) {
	checkSplices(t, []splice{
		{"change", "m: { a: 1,  b: [x, z] } # c\n", "m: { a: 1,  b: [x, \"p,q\"] } # c\n"},
		{"append", "l: [a] # c\n", "l: [a, b] # c\n"},
		{"prepend", "l: [ \"b\",\"c\" ]\n", "l: [ \"a\",\"b\",\"c\" ]\n"},
		{"remove the first", "l: [a, b]\n", "l: [b]\n"},
		{"remove the last", "l: [a, b]\n", "l: [a]\n"},
		{"remove all", "l: [ a ]\n", "l: []\n"},
		{"add nested", "m: {a: 1}\n", "m: {a: 1, b: {c: [1, \"x\\ny\"]}}\n"},
		{"keys without values", "m: {a, b: , c: 1}\n", "m: {a: 1, b: 2 , c: 1}\n"},
		{"a pair without braces", "l: [a: 1, b: 2]\n", "l: [a: 1, {b: 3}]\n"},
		{"append among comments", "l: [ # o\n  a, # 1\n  b # 2\n]\n", "l: [ # o\n  a, # 1\n  b, # 2\n  c\n]\n"},
		{"remove among comments", "l: [\n  # top\n  a, # 1\n  b, # 2\n]\n", "l: [\n  # top\n  b, # 2\n]\n"},
		{"move among comments", "l: [a, # 1\n  b]\n", "l: [b,\n  a # 1\n  ]\n"},
		{"fill under a comment", "l: [ # c\n]\n", "l: [ # c\n  a\n]\n"},
		{"beside the separator", "--- {a: 1}\n", "--- {a: 2}\n"},
		{"JSON", "{\n\t\"a\": 1\n}\n", "{\n\t\"a\": \"x\",\n\t\"b\": {\n\t\t\"c\": [\n\t\t\ttrue\n\t\t]\n\t}\n}\n"},
		{"JSON gains a first item", "{\n  \"a\": []\n}", "{\n  \"a\": [\n    \"x\"\n  ]\n}"},
		{"JSON on one line", `{"a":[1],"c":null}`, `{"a":[1,2],"b":{"x":"y"}}`},
	})
}

func TestAnchors(t *testing.T) {
	checkSplices(t, []splice{
		{"elsewhere", "a: &x {k: 1}\nb: *x\nc: 1\n", "a: &x {k: 1}\nb: *x\nc: 2\n"},
		{"the anchor only", "a: &x 1\nb: *x # c\n", "a: &x 2\nb: 1 # c\n"},
		{"inside the anchor", "a: &x\n  k: 1\nb: *x\n", "a: &x\n  k: 2\nb:\n  k: 1\n"},
		{"the alias only", "a: &x\n  k: 1\nb: *x\n", "a: &x\n  k: 1\nb:\n  k: 2\n"},
		{"both alike", "a: &x 1\nb: [*x]\n", "a: &x 2\nb: [*x]\n"},
		{"the anchor goes", "a: &x [1]\nb: {k: *x}\n", "b: {k: [1]}\n"},
		{"the alias moves above it", "l:\n- a: &x 1\n- b: *x\n", "l:\n- b: 1\n- a: &x 1\n"},
		{"a name used twice", "a: &x 1\nb: &x 2\nc: *x\n", "a: &x 1\nc: 2\n"},
		{"an alias as a key", "a: &x k\n*x : 1\n", "a: &x z\nk: 1\n"},
		{"override a merged field", "a: &x {j: 1, k: 1}\nb:\n  <<: *x\n", "a: &x {j: 1, k: 1}\nb:\n  <<: *x\n  k: 2\n"},
		{"change what is merged", "a: &x {j: 1, k: 1}\nb:\n  <<: *x\n", "a: &x {j: 1, k: 2}\nb:\n  <<: *x\n  k: 1\n"},
		{"remove a merged field", "a: &x {j: 1, k: 1}\nb:\n  <<: *x\n  k: 2\n", "a: &x {j: 1, k: 1}\nb:\n  j: 1\n"},
		{"several merges", "a: &x {k: 1}\nb:\n  <<: [*x, &z {k: 2, l: 1}]\n  m: 1\nc: *z\n", "a: &x {k: 1}\nb:\n  <<: [*x, &z {k: 2, l: 1}]\n  m: 2\nc: *z\n"},
	})
}

func TestNewKeysFollowTheOrder(t *testing.T) {
	ranks := []string{"name", "image", "tag", "repository", "replicas", "args"}
	var parents []string
	order := func(parent manifest.Path, keys []string) {
		parents = append(parents, parent.String())
		slices.SortStableFunc(keys, func(a, b string) int { return slices.Index(ranks, a) - slices.Index(ranks, b) })
	}
	want := "l:\n- name: x\n  image:\n    tag: t\n    repository: r\n  replicas: 1\n  args: []\n"
	got, err := yamledit.Update([]byte("l:\n- name: x\n  replicas: 1\n"), 0, parse(t, want)[0].Object(), order)
	if diff := cmp.Diff(want, string(got)); err != nil || diff != "" {
		t.Errorf("error %v (-want +got):\n%s", err, diff)
	}
	if !slices.Contains(parents, "l[0].image") {
		t.Errorf("the order was asked about %q only", parents)
	}
}

func TestRefusals(t *testing.T) {
	one := manifest.Object{"a": int64(2)}
	for _, c := range []struct {
		name, src string
		index     int
		want      manifest.Object
		cause     string
	}{
		{"broken YAML", "a: [", 0, one, "not valid YAML"},
		{"no such document", "a: 1\n", 1, one, "no document 2"},
		{"a negative index", "a: 1\n", -1, one, "no document"},
		{"a list", "- a\n", 0, one, "not a mapping"},
		{"nothing left", "a: 1\n", 0, nil, "remove the document"},
		{"UTF-16", "\xff\xfea\x00:\x00 \x001\x00", 0, one, "UTF-16"},
		{"too large", "a: 1\n", 0, manifest.Object{"a": strings.Repeat("x", manifest.MaxFileBytes)}, "8 MiB"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got, err := yamledit.Update([]byte(c.src), c.index, c.want, nil); err == nil || !strings.Contains(err.Error(), c.cause) {
				t.Errorf("got %.40q and error %v, want an error with %q", got, err, c.cause)
			}
		})
	}
	t.Run("a value that would not read back", func(t *testing.T) {
		if _, err := yamledit.Update([]byte("a: 1\n"), 0, manifest.Object{"a": "\xff"}, nil); !errors.Is(err, yamledit.ErrUnsafe) {
			t.Errorf("got %v, want ErrUnsafe", err)
		}
	})
}

func resources(count int) string {
	var text strings.Builder
	text.WriteString("resources:\n")
	for i := range count {
		fmt.Fprintf(&text, "- app-%05d.yaml # %d\n", i, i)
	}
	return text.String()
}

func TestLongListsKeepTheirComments(t *testing.T) {
	before := resources(10_000)
	lines := slices.Collect(strings.Lines(before))
	slices.Reverse(lines[1:])
	checkSplices(t, []splice{
		{"insert", before, strings.Replace(before, "- app-05000", "- new.yaml\n- app-05000", 1)},
		{"reverse", before, strings.Join(lines, "")},
	})
}
