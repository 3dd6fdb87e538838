package main

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/claimdesk/claimdesk/gitops/flux/fluxtest"
	"github.com/claimdesk/claimdesk/gitops/gittest"
	"github.com/claimdesk/claimdesk/internal/shareddata"
	"github.com/claimdesk/claimdesk/portal/portaltest"
	"github.com/claimdesk/claimdesk/portal/request"
)

func execute(t *testing.T, stdin string, args ...string) (code int, stdout, stderr string) {
	var out, errs strings.Builder
	code = run(t.Context(), args, strings.NewReader(stdin), &out, &errs)
	return code, out.String(), errs.String()
}

func folderOf(t *testing.T, contents map[string]string) string {
	return fluxtest.Write(t, fluxtest.Tree(contents))
}

func TestValidateAgreesWithEveryRecordedVerdict(t *testing.T) {
	recorded, err := os.ReadFile(shareddata.Path(t, "ogenki/verdicts.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	var claims strings.Builder
	var want []bool
	for line := range strings.Lines(string(recorded)) {
		var verdict struct {
			Valid bool
			Claim json.RawMessage
		}
		if err := json.Unmarshal([]byte(line), &verdict); err != nil {
			t.Fatal(err)
		}
		claims.WriteString("---\n" + string(verdict.Claim) + "\n")
		want = append(want, verdict.Valid)
	}
	code, stdout, stderr := execute(t, claims.String(), "validate", "--schemas", shareddata.Path(t, "ogenki/repo/apis"), "--output", "json", "-")
	var got []struct{ Valid bool }
	if err := json.Unmarshal([]byte(stdout), &got); err != nil || code != 1 || len(got) != 800 {
		t.Fatalf("exit %d with %d results: %v %s", code, len(got), err, stderr)
	}
	for i := range want {
		if got[i].Valid != want[i] {
			t.Errorf("line %d: got valid %v", i+1, got[i].Valid)
		}
	}
}

func TestExitCodes(t *testing.T) {
	t.Chdir(folderOf(t, portaltest.Files()))
	good := portaltest.Files()["apps/dev/one.yaml"]
	for _, c := range []struct {
		stdin, args string
		code        int
		says        string
	}{
		{"", "validate apps/dev/one.yaml", 0, "Widget one is valid"},
		{good + "  replcas: 2\n", "validate --schemas apis -", 1, "spec.replcas: replcas is not a field here; did you mean replicas?"},
		{"a: [", "validate -", 1, "not valid YAML"},
		{strings.Replace(good, "/v1", "/v2", 1), "validate -", 1, "is served as test.example.org/v1"},
		{"", "validate missing.yaml", 2, "missing.yaml"},
		{"", "validate --schemas apps apps", 2, "no usable XRD"},
		{"", "init", 0, "path: apps/prod\n    namespace: prod"},
		{"", "init apis", 2, "nothing here would be applied"},
		{"", "serve", 2, "--repo-url is required"},
		{"", "demo --listen 192.0.2.1:7777", 2, "loopback only"},
	} {
		if code, stdout, stderr := execute(t, c.stdin, strings.Fields(c.args)...); code != c.code || !strings.Contains(stdout+stderr, c.says) {
			t.Errorf("%s: exit %d: %s%s", c.args, code, stdout, stderr)
		}
	}
}

func TestInitTakesOverAppWizardsStacks(t *testing.T) {
	_, stdout, stderr := execute(t, "", "init", shareddata.Path(t, "ogenki/repo"))
	for _, want := range []string{"roots: [clusters/mycluster-0]", "- path: apis", "App: apps/platform/app-wizard/ui-hints.yaml", "path: apps/demo\n    namespace: demo"} {
		if !strings.Contains(stdout, want) {
			t.Errorf("want %q in:\n%s%s", want, stdout, stderr)
		}
	}
}

func TestSettingsComeFromFlagsThenVariablesAndSecretsFromFiles(t *testing.T) {
	t.Setenv("CLAIMDESK_BRANCH", "from-variable")
	t.Setenv("CLAIMDESK_FORGE", "from-variable")
	t.Setenv("CLAIMDESK_FORGE_TOKEN_FILE", filepath.Join(folderOf(t, map[string]string{"token": "from-file\r\n"}), "token"))
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	read := settingsFrom(flags)
	if err := flags.Parse([]string{"--forge", "from-flag"}); err != nil {
		t.Fatal(err)
	}
	if got, err := read(); err != nil || got.Branch != "from-variable" || got.Forge != "from-flag" || got.ForgeToken != "from-file" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestADatabaseOtherThanSQLiteIsNeverTakenForAFile(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range []struct{ url, args, says string }{
		{"host=db password=planted", "serve", "must start with postgres://"},
		{"postgres://u:planted@db.invalid/a", "backup copy.db", "pg_dump"},
	} {
		t.Setenv("CLAIMDESK_DATABASE_URL", c.url)
		if code, _, stderr := execute(t, "", strings.Fields(c.args)...); code != 2 || !strings.Contains(stderr, c.says) || strings.Contains(stderr, "planted") {
			t.Errorf("%s: exit %d: %s", c.args, code, stderr)
		}
	}
}

// startDemo runs the demo until stop is called, and returns clients for its users.
func startDemo(t *testing.T, dataDir string, args ...string) (as func(user string) portaltest.Client, stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	greeting, out := io.Pipe()
	done := make(chan int)
	go func() {
		code := run(ctx, append([]string{"demo", "--listen", "127.0.0.1:0", "--data-dir", dataDir}, args...), nil, out, t.Output())
		_ = out.Close()
		done <- code
	}()
	line := make([]byte, 4096)
	n, _ := greeting.Read(line)
	var tokens map[string]string
	if text, err := os.ReadFile(filepath.Join(dataDir, "tokens.json")); err != nil || json.Unmarshal(text, &tokens) != nil {
		t.Fatalf("no tokens: %v", err)
	}
	address := regexp.MustCompile(`http://\S+`).FindString(string(line[:n]))
	return func(user string) portaltest.Client {
			return portaltest.Client{TB: t, URL: address, Token: tokens[user]}
		}, func() {
			http.DefaultClient.CloseIdleConnections()
			if cancel(); <-done != 0 {
				t.Error("the demo did not end cleanly")
			}
		}
}

func TestTheDemoHasARequestWaitingAndCarriesOnAfterARestart(t *testing.T) {
	dir := t.TempDir()
	as, stop := startDemo(t, dir)
	as("admin").Get("problems").Want(http.StatusOK, `"items":[]`)
	stop()
	as, stop = startDemo(t, dir)
	defer stop()
	waiting := as("dev-a").Get("requests?view=mine").Items
	if len(waiting) != 1 {
		t.Fatalf("%d requests wait", len(waiting))
	}
	as("admin").Approve(waiting[0].ID)
	as("dev-a").Await(waiting[0].ID, request.Merged)

	rebound, _ := http.NewRequest(http.MethodGet, as("admin").URL+"/auth/signin", nil)
	rebound.Host = "attacker.invalid"
	if response, err := http.DefaultTransport.RoundTrip(rebound); err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusMisdirectedRequest {
		t.Errorf("another host name got %v, %v", response, err)
	}
}

func TestTheDemoDraftsAConfigForARepositoryWithoutOneAndFollowsPushes(t *testing.T) {
	contents := portaltest.Files()
	delete(contents, "claimdesk.yaml")
	from, dir := folderOf(t, contents), t.TempDir()
	as, stop := startDemo(t, dir, "--from", from)
	defer stop()
	as("dev-a").Submit(portaltest.Create("apps-prod", "two", `{"size": "small"}`))
	gittest.At(t, filepath.Join(dir, "repo.git")).Commit("main", "By hand", map[string]string{"apps/dev/one.yaml": contents["apps/dev/one.yaml"] + "  note: pushed\n"})
	portaltest.Eventually(t, "the push shows", func() bool { return as("dev-a").Get("resources/apps-dev/Widget/one").Spec["note"] == "pushed" })
	if _, err := os.Stat(filepath.Join(from, "claimdesk.yaml")); err == nil {
		t.Error("the demo wrote to the folder that it copied")
	}
}
