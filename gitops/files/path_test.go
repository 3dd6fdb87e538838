package files_test

import (
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/claimdesk/claimdesk/gitops/files"
)

func FuzzCheckPath(f *testing.F) {
	for _, seed := range []string{"apps/a.yaml", "a/../../b", "a/.GIT/config", `a\..\b`, "/a", "a//b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if files.CheckPath(name) != nil {
			return
		}
		if !filepath.IsLocal(name) || path.Clean(name) != name || strings.ContainsAny(name, "\\\x00\n") || strings.Contains("/"+strings.ToLower(name)+"/", "/.git/") {
			t.Errorf("%q was accepted", name)
		}
	})
}
