package gitops_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/claimdesk/claimdesk/gitops"
	"github.com/claimdesk/claimdesk/gitops/gittest"
)

func TestReadPinned(t *testing.T) {
	repo := gittest.New(t, map[string]string{"a.yaml": "first"})
	repo.Git("tag", "light", "main")
	second := repo.Commit("main", "Second", map[string]string{"a.yaml": "second"})
	repo.Git("-c", "user.name=T", "-c", "user.email=t@example.org", "tag", "-m", "Release", "annotated", "main")
	untagged := repo.Commit("main", "Third", map[string]string{"a.yaml": "third"})
	repo.Commit("main", "Fourth", map[string]string{"a.yaml": "fourth"})
	url := repo.ServePlain("token")
	own := gitops.Config{URL: url + "-flux", Token: func(context.Context) (string, string, error) { return "git", "token", nil }}
	elsewhere := gitops.Config{URL: repo.ServePlain("token"), Token: own.Token}
	for _, test := range []struct {
		own            gitops.Config
		url, ref, want string
	}{
		{own, url, "light", "first"},
		{own, url, "annotated", "second"},
		{own, url, second, "second"},
		{own, url, untagged, "third"},
		{own, url, "main", "a branch will not do"},
		{elsewhere, url, "light", "authentication required"},
		{own, repo.Dir, "light", "must use https or ssh"},
		{gitops.Config{URL: t.TempDir()}, repo.Dir, untagged, "third"},
	} {
		commit, err := gitops.ReadPinned(t.Context(), test.own, test.url, test.ref)
		got := fmt.Sprint(err)
		if err == nil {
			data, _ := commit.Tree.File("a.yaml").Bytes()
			got = string(data)
		}
		if !strings.Contains(got, test.want) {
			t.Errorf("%s at %s: got %q, want %q", test.url, test.ref, got, test.want)
		}
	}
}
