//go:build e2e

package components

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"testing"
)

// NodeModules returns the folder of the npm packages of e2e/backstage/backend.
func NodeModules(tb testing.TB) string {
	tb.Helper()
	dir := filepath.Join(os.Getenv("CLAIMDESK_TOOLS"), "backstage", "node_modules")
	if _, err := os.Stat(dir); err != nil {
		tb.Fatalf(`%v; run the tests with "task e2e", which installs Backstage`, err)
	}
	return dir
}

// StartBackstage runs a Backstage backend from its files, which hold index.cjs and an app-config.yaml that makes it listen at url.
// It returns the id of the process.
func StartBackstage(tb testing.TB, url string, contents map[string]string) int {
	tb.Helper()
	home := newHome(tb)
	for name, text := range contents {
		home.write(name, text)
	}
	check(tb, os.Symlink(NodeModules(tb), filepath.Join(home.dir, "node_modules")))
	return home.serve(func() error {
		response, err := http.Get(url + "/.backstage/health/v1/readiness")
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return errors.New(response.Status)
		}
		return nil
	}, "node", "--no-node-snapshot", "index.cjs")
}
