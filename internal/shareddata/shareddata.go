// Package shareddata finds the real-world test data that is kept beside the checkout, in ../shared/data.
package shareddata

import (
	"os"
	"path/filepath"
	"testing"
)

// Path returns the absolute path of a file or folder of the shared data.
// Without the data the test is skipped, except in CI, where it fails.
func Path(tb testing.TB, parts ...string) string {
	tb.Helper()
	root := filepath.Join(filepath.Dir(ModuleRoot(tb)), "shared", "data")
	if _, err := os.Stat(root); err != nil {
		if os.Getenv("CI") == "true" {
			tb.Fatalf("CI needs the shared test data: %v", err)
		}
		tb.Skipf("no shared test data: %v", err)
	}
	return filepath.Join(append([]string{root}, parts...)...)
}

// ModuleRoot returns the checkout's top folder.
func ModuleRoot(tb testing.TB) string {
	tb.Helper()
	dir, err := os.Getwd()
	if err != nil {
		tb.Fatal(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	tb.Fatal("the test does not run inside the module")
	return ""
}
