// Package portaltest starts a whole portal in the test's process, on a repository of its own, and calls it as users do.
package portaltest

import (
	"bytes"
	"context"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/auth/issuer"
	"github.com/claimdesk/claimdesk/gitops"
	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/gitops/gittest"
	"github.com/claimdesk/claimdesk/portal/server"
	"github.com/claimdesk/claimdesk/schemas/schematest"
)

// Config is the claimdesk.yaml of Files. Its targets are dev (no review), prod and other.
const Config = `version: 1
schemas: [{path: apis}]
admins: [platform]
targets:
  - {name: dev, path: apps/dev, namespace: dev, owners: [team-a], review: none, metadata: [cost-centre]}
  - {name: prod, path: apps/prod, namespace: prod, owners: [team-a], reviewers: [leads]}
  - {name: other, path: apps/other, namespace: other, owners: [team-b]}
`

// Files returns a small Flux repository that offers schematest's Widget. Each target holds a Widget named one.
func Files() map[string]string {
	all := map[string]string{
		"claimdesk.yaml":   Config,
		"apis/widget.yaml": schematest.WidgetXRD,
		"clusters/main/apps.yaml": `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec: {interval: 1m, path: ./apps, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}
`,
		"apps/kustomization.yaml": "resources: [dev, prod, other]\n",
	}
	for _, target := range []string{"dev", "prod", "other"} {
		all["apps/"+target+"/kustomization.yaml"] = "resources:\n  - one.yaml\n"
		all["apps/"+target+"/one.yaml"] = "apiVersion: test.example.org/v1\nkind: Widget\nmetadata:\n  name: one\n  namespace: " + target +
			"\nspec:\n  size: small # enough for now\n  replicas: 1\n"
	}
	return all
}

// Copy makes a repository of a folder, with some files replaced.
func Copy(tb testing.TB, source fs.FS, overrides ...files.Change) *gittest.Repository {
	tb.Helper()
	dir := filepath.Join(tb.TempDir(), "repo.git")
	if err := gitops.Create(dir, gittest.Branch, source, overrides, gitops.Person{Name: "Platform", Email: "platform@example.org"}); err != nil {
		tb.Fatal(err)
	}
	return gittest.At(tb, dir)
}

// User returns one of the test's people: dev-a and dev-a2 (team-a), dev-b (team-b), lead and lead2 (leads),
// admin and admin-b (platform). Any other name is in no group.
func User(name string) auth.User {
	groups := map[string][]string{
		"dev-a": {"team-a"}, "dev-a2": {"team-a"}, "dev-b": {"team-b"}, "lead": {"leads"}, "lead2": {"leads"}, "admin": {"platform"}, "admin-b": {"platform"},
	}
	return auth.User{ID: name, Name: name, Email: name + "@example.org", Groups: groups[name]}
}

// Portal is a running portal.
type Portal struct {
	tb       testing.TB
	URL      string
	Repo     *gittest.Repository
	Issuer   *issuer.Issuer
	Server   *server.Server
	Settings server.Settings
	// Stop ends the portal. Start, with the same Settings, carries on from its data.
	Stop func()

	log lockedBuffer
}

// Start runs a portal on a repository until the test ends. Each adjust may change its settings.
func Start(tb testing.TB, repo *gittest.Repository, adjust ...func(*server.Settings)) *Portal {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(tb, err)
	p := &Portal{tb: tb, URL: "http://" + listener.Addr().String(), Repo: repo}
	p.Issuer, err = issuer.New(make([]byte, 32))
	must(tb, err)
	p.Settings = server.Settings{
		DataDir: tb.TempDir(), Poll: 100 * time.Millisecond, RepoURL: repo.Dir, Branch: gittest.Branch,
		CommitterName: "Claimdesk", CommitterEmail: "claimdesk@example.org", Issuer: auth.Issuer{URL: issuer.URL, Audience: issuer.Audience},
	}
	for _, change := range adjust {
		change(&p.Settings)
	}
	p.Settings.BaseURL = p.URL
	ctx, cancel := context.WithCancel(context.Background())
	var closer func()
	p.Server, closer, err = server.Open(ctx, p.Settings, p, slog.New(slog.NewTextHandler(&p.log, nil)))
	must(tb, err)
	must(tb, p.Server.Portal.Refresh(ctx))
	router := p.Server.Router()
	done := make(chan error, 1)
	go func() { done <- p.Server.Run(ctx, listener, router) }()
	p.Stop = sync.OnceFunc(func() {
		http.DefaultClient.CloseIdleConnections()
		cancel()
		if err := <-done; err != nil {
			tb.Error(err)
		}
		if closer(); tb.Failed() {
			tb.Logf("the portal's log:\n%s", p.Log())
		}
	})
	tb.Cleanup(p.Stop)
	return p
}

// RoundTrip sends the portal's calls to its issuer, or else to the test's own servers.
func (p *Portal) RoundTrip(r *http.Request) (*http.Response, error) {
	if "https://"+r.URL.Host == issuer.URL {
		return p.Issuer.RoundTrip(r)
	}
	return http.DefaultTransport.RoundTrip(r)
}

// Push commits files as a person would, and returns once the portal has read them. An empty text deletes its file.
func (p *Portal) Push(contents map[string]string) {
	p.tb.Helper()
	p.Repo.Commit(gittest.Branch, "Change by hand", contents)
	must(p.tb, p.Server.Portal.Refresh(p.tb.Context()))
}

// File returns a file of the branch, without its last line break.
func (p *Portal) File(path string) string { return p.Repo.Git("show", gittest.Branch+":"+path) }

// Log returns all that the portal has logged.
func (p *Portal) Log() string {
	p.log.Lock()
	defer p.log.Unlock()
	return p.log.buffer.String()
}

type lockedBuffer struct {
	sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.Lock()
	defer b.Unlock()
	return b.buffer.Write(data)
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Eventually waits until a condition holds, and fails the test if that takes over a minute.
func Eventually(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting until %s", what)
		}
	}
}
