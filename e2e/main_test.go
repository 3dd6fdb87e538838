//go:build e2e

// Package e2e_test runs the built program against real components.
package e2e_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"

	"github.com/claimdesk/claimdesk/e2e/components"
	"github.com/claimdesk/claimdesk/portal/portaltest"
)

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "claimdesk-e2e-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "claimdesk")
	if output, err := exec.Command("go", "build", "-o", binary, "../cmd/claimdesk").CombinedOutput(); err != nil {
		panic(string(output))
	}
	m.Run()
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// program is a claimdesk process that can be killed and started again on the same data.
type program struct {
	tb            testing.TB
	URL, Dir, log string
	args, env     []string

	mutex   sync.Mutex
	process *exec.Cmd
}

func newProgram(tb testing.TB, command string) *program {
	address := components.FreeAddress(tb)
	p := &program{tb: tb, URL: "http://" + address, Dir: tb.TempDir(), log: filepath.Join(tb.TempDir(), "log")}
	p.args = []string{command, "--listen", address, "--data-dir", p.Dir}
	if command == "serve" {
		p.args = append(p.args, "--base-url", p.URL)
	}
	tb.Cleanup(func() {
		if p.kill(); tb.Failed() {
			// A crash is at the end, and the calls that went well would bury it.
			log := regexp.MustCompile(`(?m)^.*"status":2\d\d,.*\n`).ReplaceAllString(p.output(), "")
			tb.Logf("the log of %s:\n%.20000s", p.URL, log)
		}
	})
	return p
}

func (p *program) output() string {
	data, _ := os.ReadFile(p.log)
	return string(data)
}

// launch starts the process unless it runs.
func (p *program) launch() error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.process != nil {
		return nil
	}
	log, err := os.OpenFile(p.log, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	p.process = exec.Command(binary, p.args...)
	p.process.Env, p.process.Stdout, p.process.Stderr = append(os.Environ(), p.env...), log, log
	return p.process.Start()
}

func (p *program) start(args ...string) *program {
	p.tb.Helper()
	p.args = append(p.args, args...)
	must(p.tb, p.launch())
	components.Eventually(p.tb, func() error {
		response, err := http.Get(p.URL + "/readyz")
		if err == nil && response.Body.Close() == nil && response.StatusCode != http.StatusOK {
			return errors.New(response.Status)
		}
		return err
	})
	return p
}

// kill ends the process with no chance to clean up.
func (p *program) kill() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.process != nil && p.process.Process != nil {
		_ = p.process.Process.Kill()
		_ = p.process.Wait()
	}
	p.process = nil
}

// startIssuer serves an issuer of bearer tokens. It returns the server's flags for it, and clients for portaltest's users.
func startIssuer(tb testing.TB) ([]string, func(p *program, user string) portaltest.Client) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(tb, err)
	provider := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "only", Algorithm: oidc.ES256}}, Algorithms: []string{oidc.ES256}}
	server := httptest.NewServer(provider)
	tb.Cleanup(server.Close)
	provider.SetIssuer(server.URL)
	return []string{"--oidc-issuer", server.URL, "--oidc-client-id", "claimdesk"}, func(p *program, user string) portaltest.Client {
		claims := fmt.Sprintf(`{"iss": %q, "aud": "claimdesk", "sub": %q, "groups": [%q], "exp": %d}`, server.URL, user, portaltest.User(user).Groups[0], time.Now().Add(time.Hour).Unix())
		return portaltest.Client{TB: tb, URL: p.URL, Token: oidctest.SignIDToken(key, "only", oidc.ES256, claims)}
	}
}
