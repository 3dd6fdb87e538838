package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestBackstageCommands(t *testing.T) {
	const token = "feed-token-only-for-these-tests"
	t.Setenv("CLAIMDESK_BACKSTAGE_FEED_TOKEN", token)
	dir := folderOf(t, map[string]string{"backstage.yaml": "feedGroups: [team-b]\n", "misspelt.yaml": "feedGroup: [team-b]\n"})
	as, stop := startDemo(t, t.TempDir(), "--backstage-config", filepath.Join(dir, "backstage.yaml"))
	defer stop()
	address := as("admin").URL
	t.Setenv("CLAIMDESK_BASE_URL", address)

	code, stdout, stderr := execute(t, "", "backstage", "config")
	if code != 0 || !strings.Contains(stdout, `target: "`+address+`/backstage"`) || strings.Contains(stdout, token) {
		t.Errorf("config gave %d: %s%s", code, stdout, stderr)
	}
	code, _, stderr = execute(t, "", "backstage", "export", dir)
	text, err := os.ReadFile(filepath.Join(dir, "resources.yaml"))
	if code != 0 || err != nil || !strings.Contains(string(text), "clicks_queue_data-prod") || strings.Contains(string(text), "shop") {
		t.Errorf("export gave %d, %v: %s%s", code, err, stderr, text)
	}
	code, _, stderr = execute(t, "", "serve", "--backstage-config", filepath.Join(dir, "misspelt.yaml"))
	if code != 2 || !strings.Contains(stderr, `unknown field "feedGroup"`) {
		t.Errorf("a misspelt key gave %d: %s", code, stderr)
	}
}
