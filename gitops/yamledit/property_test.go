package yamledit_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"go.yaml.in/yaml/v3"

	"github.com/claimdesk/claimdesk/gitops/yamledit"
	"github.com/claimdesk/claimdesk/internal/shareddata"
	"github.com/claimdesk/claimdesk/manifest"
)

var seedFlag = flag.Uint64("seed", 0, "varies the random edits")

// mutator makes seeded changes to a document.
type mutator struct{ *rand.Rand }

func pick[T any](m mutator, choices []T) T { return choices[m.IntN(len(choices))] }

func (m mutator) scalar() any {
	return pick(m, []any{
		nil, true, int64(1000000), 0.25, "word", "two words", "", " ", "no", "1.10", "0o17", "2024-01-01", "~", "a: b", "a #b", "- a", "*a",
		"${region}", "[a, b]", "it's", `"\`, "é🙂", "\t", "---", "a\nb\n", "a\n\n  b", " a\n", "a\n\n", "a \r\nb", "# a\n# b\n",
	})
}

func (m mutator) key() string {
	return pick(m, []string{"a", "new", "zz", "on", "7", "a b", "a.b/c", "<<", ""})
}

func (m mutator) value(depth int) any {
	switch m.IntN(4 + 2*depth) {
	case 0:
		fields := manifest.Object{}
		for range m.IntN(3) {
			fields[m.key()] = m.value(depth + 1)
		}
		return fields
	case 1:
		items := []any{}
		for range m.IntN(3) {
			items = append(items, m.value(depth+1))
		}
		return items
	default:
		return m.scalar()
	}
}

// change alters one value below root, and returns the path of the smallest value that holds the change.
func (m mutator) change(root manifest.Object) manifest.Path {
	var paths []manifest.Path
	manifest.Walk(nil, root, func(path manifest.Path, _ any) { paths = append(paths, slices.Clone(path)) })
	path := pick(m, paths)
	value, _ := path.Lookup(root)
	switch typed := value.(type) {
	case manifest.Object:
		if key := m.key(); m.IntN(2) == 0 || len(typed) < 2 {
			typed[key] = m.value(0)
			return path.Key(key)
		}
		if len(path) == 0 || m.IntN(4) > 0 {
			key := pick(m, slices.Sorted(maps.Keys(typed)))
			delete(typed, key)
			return path.Key(key)
		}
		value = m.value(0)
	case []any:
		value = m.list(typed)
	case string:
		if at := strings.LastIndex(typed[:m.IntN(len(typed)+1)], " "); at > 0 {
			value = typed[:at] + pick(m, []string{" word", "\n", "\nword", "\n  word\n", " "}) + typed[at:]
		} else {
			value = m.value(1)
		}
	default:
		value = m.value(1)
	}
	parent, _ := path[:len(path)-1].Lookup(root)
	if step := path[len(path)-1]; step.IsIndex {
		parent.([]any)[step.Index] = value
	} else {
		parent.(manifest.Object)[step.Key] = value
	}
	return path
}

func (m mutator) list(items []any) any {
	switch choice := m.IntN(7); {
	case choice < 2 || len(items) == 0:
		return slices.Insert(items, m.IntN(len(items)+1), m.value(0))
	case choice < 4:
		at := m.IntN(len(items))
		return slices.Delete(items, at, at+1)
	case choice < 6:
		m.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
		return items
	default:
		return m.value(0)
	}
}

// forms returns a file as various people and tools would save it.
func forms(t *testing.T, src []byte) map[string][]byte {
	t.Helper()
	nodes, err := manifest.ParseNodes(src)
	if err != nil {
		t.Fatal(err)
	}
	var reindented bytes.Buffer
	encoder := yaml.NewEncoder(&reindented)
	encoder.SetIndent(4)
	encoder.CompactSeqIndent()
	for _, node := range nodes {
		if err := encoder.Encode(node); err != nil {
			t.Fatal(err)
		}
	}
	asJSON, err := json.MarshalIndent(parse(t, string(src))[0].Value, "", "  ")
	if err != nil {
		t.Fatal(err)
	}
	return map[string][]byte{
		"original":   src,
		"windows":    append([]byte("\ufeff"), bytes.ReplaceAll(bytes.TrimRight(src, "\n"), []byte("\n"), []byte("\r\n"))...),
		"reindented": reindented.Bytes(),
		"json":       asJSON,
	}
}

// linesOf returns the lines, counted from zero, that a change at path may touch. It goes by the parser's
// own positions: from the entry's first line up to the next entry, or anywhere in the parent for a new key.
func linesOf(src []byte, index int, path manifest.Path) (first, end int) {
	nodes, _ := manifest.ParseNodes(src)
	node := nodes[index]
	first, end = node.Line-1, bytes.Count(src, []byte("\n"))+1
	if index+1 < len(nodes) {
		end = nodes[index+1].Line - 1
	}
	for _, step := range path {
		at, width := step.Index, 1
		if !step.IsIndex {
			for at, width = 0, 2; at < len(node.Content) && node.Content[at].Value != step.Key; {
				at += width
			}
		}
		// In flow style, a neighbour may gain or lose a comma.
		if at >= len(node.Content) || node.Style&yaml.FlowStyle != 0 {
			break
		}
		first = node.Content[at].Line - 1
		if at+width < len(node.Content) {
			end = node.Content[at+width].Line - 1
		}
		// The next key moves up beside the dash when the first one goes.
		if at == 0 && !step.IsIndex {
			end++
		}
		node = node.Content[at+width-1]
	}
	return first, end
}

func linesIn(text []byte) []string {
	return strings.Split(strings.TrimPrefix(string(text), "\ufeff"), "\n")
}

// changedLines returns the lines of each text that are left between their common start and end.
func changedLines(before, after []byte) (removed, added int) {
	a, b := linesIn(before), linesIn(after)
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a), len(b)
}

func checkMeaning(t *testing.T, before []manifest.Document, index int, want manifest.Object, got []byte) {
	t.Helper()
	expected := slices.Clone(before)
	expected[index].Value = want
	if !slices.EqualFunc(expected, parse(t, string(got)), func(a, b manifest.Document) bool { return manifest.Equal(a.Value, b.Value) }) {
		t.Fatalf("the result means something else:\n%s", got)
	}
}

func checkUntouched(t *testing.T, src, got []byte, index int, path manifest.Path) {
	t.Helper()
	trim := func(line string) string { return strings.TrimSuffix(line, "\r") }
	same := func(a, b string) bool { return trim(a) == trim(b) }
	before, after := linesIn(src), linesIn(got)
	first, end := linesOf(src, index, path)
	tail := before[min(end, len(before)):]
	if first+len(tail) > len(after) || !slices.EqualFunc(before[:first], after[:first], same) || !slices.EqualFunc(tail, after[len(after)-len(tail):], same) {
		t.Errorf("a change of %s touched more than lines %d to %d:\n%s", path, first+1, end, udiff.Unified("before", "after", string(src), string(got)))
	}
	if crlf := bytes.Count(got, []byte("\r\n")); bytes.Contains(src, []byte("\r\n")) && crlf != bytes.Count(got, []byte("\n")) {
		t.Errorf("a change of %s mixed the line ends", path)
	}
	if bom := []byte("\ufeff"); bytes.HasPrefix(src, bom) != bytes.HasPrefix(got, bom) || json.Valid(src) != json.Valid(got) {
		t.Errorf("a change of %s changed the file's format", path)
	}
}

// checkOneLine adds a letter to a text, which must add one byte to one line.
func checkOneLine(t *testing.T, m mutator, src []byte, document manifest.Document) {
	t.Helper()
	want := manifest.Clone(document.Object())
	var changes []func()
	manifest.Walk(nil, want, func(_ manifest.Path, value any) {
		fields, _ := value.(manifest.Object)
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			if text, _ := fields[key].(string); strings.Contains(text, "er") {
				changes = append(changes, func() { fields[key] = strings.Replace(text, "er", "eer", 1) })
			}
		}
	})
	if len(changes) == 0 || bytes.Contains(src, []byte(": &")) {
		return
	}
	pick(m, changes)()
	got, err := yamledit.Update(src, document.Index, want, nil)
	// The changed word may lose escapes that it did not need.
	respelt := bytes.Count(got, []byte(`\`)) < bytes.Count(src, []byte(`\`))
	if removed, added := changedLines(src, got); err != nil || removed != 1 || added != 1 || len(got) != len(src)+1 && !respelt {
		t.Errorf("one more letter gave -%d +%d lines, %d more bytes and the error %v", removed, added, len(got)-len(src), err)
	}
}

func realFiles(t *testing.T) map[string][]byte {
	t.Helper()
	root, files := shareddata.Path(t), map[string][]byte{}
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if extension := filepath.Ext(path); err != nil || extension != ".yaml" && extension != ".yml" {
			return err
		}
		files[path[len(root)+1:]], err = os.ReadFile(path)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestRandomEditsOfRealFiles(t *testing.T) {
	files := realFiles(t)
	var edits, refusals int
	for seed, name := range slices.Sorted(maps.Keys(files)) {
		if documents, err := manifest.Parse(files[name]); err != nil || len(documents) == 0 {
			continue
		}
		t.Run(name, func(t *testing.T) {
			m := mutator{rand.New(rand.NewPCG(uint64(seed), *seedFlag))}
			all := forms(t, files[name])
			names := slices.Sorted(maps.Keys(all))
			// The few large files are schemas, which would take most of the time.
			if len(files[name]) > 16<<10 {
				names = []string{pick(m, names)}
			}
			for _, form := range names {
				src := all[form]
				documents := parse(t, string(src))
				document := pick(m, documents)
				if len(document.Object()) == 0 {
					continue
				}
				checkOneLine(t, m, src, document)
				want := manifest.Clone(document.Object())
				path := m.change(want)
				edits++
				got, err := yamledit.Update(src, document.Index, want, nil)
				if err != nil {
					refusals++
					t.Logf("%s form, %s: %v", form, path, err)
					continue
				}
				checkMeaning(t, documents, document.Index, want, got)
				if !bytes.Contains(src, []byte(": &")) {
					checkUntouched(t, src, got, document.Index, path)
				}
				if _, err := yamledit.RemoveDocument(src, document.Index); err != nil {
					t.Errorf("%s form: remove document %d: %v", form, document.Index, err)
				}
			}
		})
	}
	t.Logf("%d edits, %d refusals", edits, refusals)
	if edits < 1000 || refusals > edits/1000 {
		t.Errorf("%d of %d edits were refused", refusals, edits)
	}
}

// awkward holds the syntax that real files seldom have.
const awkward = `# header
base: &base
  a: &one 1 # one
  l: &list [x, {k: *one}, 'q', k: v]
merged:
  <<: *base
  a: 2
inline:
  <<: [&other {z: 1}, *base]
? explicit
: !!str tagged
empty:
anchored: &nothing
flow: { a, b: , "c":1, # note
  # above
  d: [ *list, ], }
texts:
- |+
  kept

- >-
  folded text
  goes on

    and in
-   |2
      deep text
    shallow
- plain text
  goes on
- "quoted text
  goes on"
-
  # under the dash
  k: v
- - - *other
    -
  # inner
- &item
  k: |
    last words`

func TestRandomEditsOfAwkwardSyntax(t *testing.T) {
	documents := parse(t, awkward)
	for seed := range uint64(2000) {
		m := mutator{rand.New(rand.NewPCG(seed, *seedFlag))}
		want := manifest.Clone(documents[0].Object())
		var paths []manifest.Path
		for range 1 + m.IntN(4) {
			paths = append(paths, m.change(want))
		}
		got, err := yamledit.Update([]byte(awkward), 0, want, nil)
		if err != nil {
			t.Errorf("seed %d, %v: %v", seed, paths, err)
			continue
		}
		checkMeaning(t, documents, 0, want, got)
	}
}

func FuzzUpdate(f *testing.F) {
	for _, seed := range []string{awkward, "a: 1\n---\n- b\n---\nc: [d]\n", "\ufeff{\"a\": [1, {}]}\r\n"} {
		f.Add([]byte(seed), uint64(1))
	}
	f.Fuzz(func(t *testing.T, src []byte, seed uint64) {
		documents, err := manifest.Parse(src)
		if err != nil || len(documents) == 0 {
			return
		}
		m := mutator{rand.New(rand.NewPCG(seed, 0))}
		document := pick(m, documents)
		if got, err := yamledit.RemoveDocument(src, document.Index); err == nil && len(parse(t, string(got))) != len(documents)-1 {
			t.Errorf("the document is still there:\n%s", got)
		}
		if document.Object() == nil {
			return
		}
		want := manifest.Clone(document.Object())
		m.change(want)
		if got, err := yamledit.Update(src, document.Index, want, nil); err == nil {
			checkMeaning(t, documents, document.Index, want, got)
		}
	})
}
