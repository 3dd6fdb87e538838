package gitops

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/claimdesk/claimdesk/gitops/gittest"
)

func TestLanded(t *testing.T) {
	server := newServer(t)
	r := open(t, Config{URL: server.Dir})
	base := fetch(t, r)
	request := build(t, r, base, "x.yaml", "r1")
	if landed(t, r, build(t, r, request, "y.yaml", "r3"), "r1") != request.ID || landed(t, r, base, "r1") != "" {
		t.Error("a built commit counts only in its own history")
	}
	check(t, r.Push(t.Context(), "topic", "", request))
	server.Commit("main", "Mention\n\nSee Claimdesk-Request: r2\nClaimdesk-Request: r10", nil)
	server.Git("update-ref", "refs/heads/main", server.Git("commit-tree", "-p", "main", "-p", "topic", "-m", "Merge\n\nClaimdesk-Request: r1", "topic^{tree}"))
	merged := fetch(t, r)
	if got := landed(t, r, merged, "r1"); got != request.ID || landed(t, r, merged, "r2") != "" {
		t.Errorf("through a merge, r1 landed as %q, want %s", got, request.ID)
	}

	server.Git("update-ref", "refs/heads/main", base.ID)
	server.Commit("main", "Rewrite", nil)
	if got := landed(t, r, fetch(t, r), "r1"); got != "" || landed(t, r, merged, "r1") != request.ID {
		t.Errorf("after a rewrite, r1 landed as %q", got)
	}
	squash := server.Commit("main", "Squash\r\n\r\nClaimdesk-Request: r1\r\n\r\nCo-authored-by: x", nil)
	if got := landed(t, r, fetch(t, r), "r1"); got != squash {
		t.Errorf("after a squash, r1 landed as %q, want %s", got, squash)
	}
}

func TestContains(t *testing.T) {
	server := newServer(t)
	r := open(t, Config{URL: server.Dir})
	base, unknown := fetch(t, r).ID, strings.Repeat("1", 40)
	topic := server.Commit("topic", "Only on the server", nil)
	server.Commit("main", "Next", nil)
	head := fetch(t, r).ID
	for _, test := range []struct {
		descendant, ancestor string
		want                 bool
		err                  error
	}{
		{head, head, true, nil}, {head, base, true, nil}, {base, head, false, nil}, {head, unknown, false, nil},
		{topic, base, true, nil}, {topic, head, false, nil}, {unknown, base, false, ErrNotFound},
	} {
		if got, err := r.Contains(t.Context(), test.descendant, test.ancestor); got != test.want || !errors.Is(err, test.err) {
			t.Errorf("%+v gave %v, %v", test, got, err)
		}
	}
}

func TestHistoryEntries(t *testing.T) {
	server := newServer(t)
	r := open(t, Config{URL: server.Dir})
	base := fetch(t, r)
	edit := build(t, r, base, "apps/a.yaml", "r1")
	if unpushed, err := r.History(t.Context(), edit, "apps/a.yaml", 5); len(unpushed) != 2 {
		t.Errorf("before the push, the history is %v, %v", unpushed, err)
	}
	check(t, r.Push(t.Context(), "main", base.ID, build(t, r, edit, "apps/b.yaml", "r2")))
	deletion := server.Commit("main", "Remove\n\nIt is unused.", map[string]string{"apps/a.yaml": ""})
	got, err := r.History(t.Context(), fetch(t, r), "apps/a.yaml", 2)
	check(t, err)
	want := []LogEntry{
		{ID: deletion, Subject: "Remove", Author: Person{"A Person", "person@example.org"}},
		{ID: edit.ID, Subject: "Write apps/a.yaml", Author: Person{"dev-a", "dev-a@example.org"}, RequestID: "r1", Blob: edit.Tree.File("apps/a.yaml").Hash()},
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreFields(LogEntry{}, "When")); diff != "" || got[0].When.IsZero() {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestHistoryAgreesWithGitLog(t *testing.T) {
	paths := []string{"a", "a.b", "d/a", "d/e/f", "d-x/a", "z"}
	for seed := range uint64(4) {
		random, server := rand.New(rand.NewPCG(seed, 1)), gittest.New(t, nil)
		var script strings.Builder
		for i := 1; i <= 150; i++ {
			fmt.Fprintf(&script, "commit refs/heads/main\nmark :%d\ncommitter A <a@example.org> %d +0000\ndata 1\nx\n", i, 1_700_000_000+i)
			if i > 1 {
				fmt.Fprintf(&script, "from :%d\n", max(1, i-1-random.IntN(3)))
			}
			if i > 8 && random.IntN(3) == 0 {
				fmt.Fprintf(&script, "merge :%d\n", i-4-random.IntN(4))
			}
			for range random.IntN(3) {
				if path := paths[random.IntN(len(paths))]; random.IntN(4) == 0 {
					fmt.Fprintf(&script, "D %s\n", path)
				} else {
					fmt.Fprintf(&script, "M 100644 inline %s\ndata 1\n%d\n", path, random.IntN(4))
				}
			}
			for file := 0; i%25 == 0 && file < 2*maxFilterPaths; file++ {
				fmt.Fprintf(&script, "M 100644 inline bulk/%d\ndata 3\n%03d\n", file, i)
			}
		}
		_, err := gittest.Run(server.Dir, script.String(), "fast-import", "--quiet", "--force")
		check(t, err)
		r := open(t, Config{URL: server.Dir})
		head := fetch(t, r)
		for _, path := range append(paths, "bulk/99", "missing") {
			entries, err := r.History(t.Context(), head, path, 1000)
			check(t, err)
			got := []string{}
			for _, entry := range entries {
				got = append(got, entry.ID)
			}
			slices.Sort(got)
			want := strings.Fields(server.Git("log", "--format=%H", "main", "--", path))
			slices.Sort(want)
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("seed %d, %s (-git +ours):\n%s", seed, path, diff)
			}
		}
	}
}
