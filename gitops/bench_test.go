package gitops

import (
	"fmt"
	"strings"
	"testing"

	"github.com/claimdesk/claimdesk/gitops/gittest"
)

const benchFiles = 10_000

// overLayouts runs a benchmark on 10,000 files in 100 folders, and in a single one.
func overLayouts(b *testing.B, run func(b *testing.B, server *gittest.Repository)) {
	for _, folders := range []int{100, 1} {
		b.Run(fmt.Sprint("folders=", folders), func(b *testing.B) {
			content := map[string]string{}
			for i := range benchFiles {
				content[fmt.Sprintf("apps/team-%d/app-%d.yaml", i%folders, i)] = fmt.Sprintf(
					"apiVersion: example.org/v1\nkind: App\nmetadata:\n  name: app-%d\nspec:\n  image: example.org/app:%d\n  replicas: 2\n", i, i)
			}
			run(b, gittest.New(b, content))
		})
	}
}

func BenchmarkFirstFetch(b *testing.B) {
	overLayouts(b, func(b *testing.B, server *gittest.Repository) {
		for b.Loop() {
			fetch(b, open(b, Config{URL: server.Dir}))
		}
	})
}

func BenchmarkFetchUnmoved(b *testing.B) {
	r := open(b, Config{URL: newServer(b).Dir})
	fetch(b, r)
	for b.Loop() {
		fetch(b, r)
	}
}

func BenchmarkFetchOneFile(b *testing.B) {
	overLayouts(b, func(b *testing.B, server *gittest.Repository) {
		r := open(b, Config{URL: server.Dir})
		fetch(b, r)
		for i := 0; b.Loop(); i++ {
			b.StopTimer()
			server.Commit("main", "Edit", map[string]string{"apps/team-0/app-0.yaml": fmt.Sprint("version: ", i)})
			b.StartTimer()
			fetch(b, r)
		}
	})
}

func BenchmarkBuild200AndPush(b *testing.B) {
	overLayouts(b, func(b *testing.B, server *gittest.Repository) {
		r := open(b, Config{URL: server.Dir})
		head := fetch(b, r)
		for round := 0; b.Loop(); round++ {
			tip := head
			for i := range 200 {
				id := fmt.Sprint(round, "-", i)
				tip = build(b, r, tip, "apps/team-0/new-"+id+".yaml", id)
			}
			check(b, r.Push(b.Context(), "main", head.ID, tip))
			head = tip
		}
	})
}

// BenchmarkLongHistory reads 10,000 commits, for a file that only the first of them touched.
func BenchmarkLongHistory(b *testing.B) {
	server := newServer(b)
	var script strings.Builder
	script.WriteString("reset refs/heads/main\nfrom " + server.Head("main") + "\n")
	for i := range 10_000 {
		fmt.Fprintf(&script, "commit refs/heads/main\ncommitter A <a@example.org> %d +0000\ndata <<END\nEdit\n\n%s%d\nEND\n", 1_700_000_000+i, requestTrailer, i)
		fmt.Fprintf(&script, "M 100644 inline apps/team-%d/app-%d.yaml\ndata <<END\nversion: %d\nEND\n", i%20, i%1000, i)
	}
	_, err := gittest.Run(server.Dir, script.String(), "fast-import", "--quiet")
	check(b, err)
	config := Config{URL: server.Dir, Dir: b.TempDir()}
	r := open(b, config)
	head := fetch(b, r)
	history := func(b *testing.B, r *Repository) {
		_, err := r.History(b.Context(), head, "apps/a.yaml", 20)
		check(b, err)
	}
	history(b, r)
	b.Run("first History after a start", func(b *testing.B) {
		for b.Loop() {
			history(b, open(b, config))
		}
	})
	b.Run("History", func(b *testing.B) {
		for b.Loop() {
			history(b, r)
		}
	})
	b.Run("Landed", func(b *testing.B) {
		for b.Loop() {
			landed(b, r, head, "9900")
			landed(b, r, head, "absent")
		}
	})
}
