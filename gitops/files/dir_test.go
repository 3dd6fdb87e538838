package files_test

import (
	"errors"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/manifest"
)

func sample(t *testing.T) *files.Dir {
	t.Helper()
	tree, err := files.Read(fstest.MapFS{
		".git/config": {Data: []byte("x")},
		"a/b/c.yaml":  {Data: []byte("c")},
		"d/e.yaml":    {Data: []byte("e")},
		"empty":       {Mode: fs.ModeDir},
		"link":        {Data: []byte("a"), Mode: fs.ModeSymlink},
		"large.yaml":  {Data: make([]byte, manifest.MaxFileBytes+1)},
	})
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

func contents(tree *files.Dir) map[string]string {
	found := map[string]string{}
	for name, file := range tree.Under(".") {
		data, err := file.Bytes()
		if found[name] = string(data); err != nil {
			found[name] = err.Error()
		}
	}
	return found
}

func TestWithLeavesTheOriginalAndSharesTheRest(t *testing.T) {
	before := sample(t)
	after, err := before.With(files.Change{Path: "a/b/c.yaml", Delete: true}, files.Change{Path: "b/new.yaml", Data: []byte("new")})
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]string{"a/b/c.yaml": "c", "d/e.yaml": "e", "link": files.ErrNotFollowed.Error(), "large.yaml": manifest.ErrTooLarge.Error()}
	if diff := cmp.Diff(want, contents(before)); diff != "" {
		t.Errorf("before (-want +got):\n%s", diff)
	}
	delete(want, "a/b/c.yaml")
	want["b/new.yaml"] = "new"
	if diff := cmp.Diff(want, contents(after)); diff != "" {
		t.Errorf("after (-want +got):\n%s", diff)
	}
	if after.Dir("a") != nil || after.Dir("empty") != nil || after.Dir("d") != before.Dir("d") {
		t.Error("an empty folder stayed, or an untouched one was copied")
	}
}

func TestWithRefusesUnsafePaths(t *testing.T) {
	tree := sample(t)
	for _, name := range []string{"", ".", "../x", "/x", "a//x", "a/./x", `a\x`, "a/\nx", ".git/x", "a/.GIT./x", strings.Repeat("x", 256), "a/b", "d/e.yaml/x"} {
		if _, err := tree.With(files.Change{Path: name}); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
	for _, name := range []string{"link", "link/x"} {
		if _, err := tree.With(files.Change{Path: name}); !errors.Is(err, files.ErrNotFollowed) {
			t.Errorf("%q: got %v", name, err)
		}
	}
}

func TestWithin(t *testing.T) {
	for _, test := range []struct {
		name, folder string
		want         bool
	}{{"a/b", "a", true}, {"a", "a", true}, {"a", ".", true}, {"ab", "a", false}, {"a", "a/b", false}} {
		if got := files.Within(test.name, test.folder); got != test.want {
			t.Errorf("Within(%q, %q) = %v", test.name, test.folder, got)
		}
	}
}

func TestDerivedRunsOnceForEachType(t *testing.T) {
	file, calls := files.New("", nil), 0
	count := func(*files.File) *int {
		calls++
		return new(calls)
	}
	first := files.Derived(file, count)
	text := files.Derived(file, func(*files.File) *string { return new("text") })
	if files.Derived(file, count) != first || calls != 1 || *text != "text" {
		t.Errorf("got %d calls and the text %q", calls, *text)
	}
}
