package gitops

import (
	"testing"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/gitops/gittest"
)

const plantedToken = "planted-git-token"

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func newServer(tb testing.TB) *gittest.Repository {
	return gittest.New(tb, map[string]string{"apps/a.yaml": "a: 1\n", "apps/b.yaml": "b: 1\n", "apps.yaml": "c: 1\n", "infra/d.yaml": "d: 1\n"})
}

func open(tb testing.TB, config Config) *Repository {
	tb.Helper()
	config.Branch = gittest.Branch
	if config.Dir == "" {
		config.Dir = tb.TempDir()
	}
	r, err := Open(tb.Context(), config)
	check(tb, err)
	return r
}

func fetch(tb testing.TB, r *Repository) Commit {
	tb.Helper()
	head, err := r.Fetch(tb.Context())
	check(tb, err)
	return head
}

// build writes the request's id into one file.
func build(tb testing.TB, r *Repository, parent Commit, path, id string) Commit {
	tb.Helper()
	commit, err := r.Build(parent, Draft{
		Changes: []files.Change{{Path: path, Data: []byte("request: " + id + "\n")}},
		Subject: "Write " + path, Author: Person{Name: "dev-a", Email: "dev-a@example.org"}, RequestID: id,
	})
	check(tb, err)
	return commit
}

func landed(tb testing.TB, r *Repository, head Commit, id string) string {
	tb.Helper()
	commit, err := r.Landed(tb.Context(), head, id)
	check(tb, err)
	return commit
}
