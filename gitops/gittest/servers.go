package gittest

import (
	"crypto/ed25519"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gliderlabs/ssh"
	gossh "golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"
)

// Handler serves the repository at /repo.git with git http-backend, to those who give token as their password.
func (r *Repository) Handler(token string) http.Handler {
	r.tb.Helper()
	backend := &cgi.Handler{
		Path: must(r.tb)(exec.LookPath("git")), Args: []string{"http-backend"}, Root: "/repo.git", Stderr: io.Discard,
		Env: append(environment(), "GIT_PROJECT_ROOT="+r.Dir, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=test"),
	}
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if _, password, _ := request.BasicAuth(); password != token {
			w.Header().Set("WWW-Authenticate", "Basic")
			// Some servers echo what they were sent; clients must not pass it on.
			http.Error(w, "bad credentials: "+password+" in "+request.Header.Get("Authorization"), http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(w, request)
	})
}

// ServePlain serves the repository over plain HTTP, and returns its URL.
func (r *Repository) ServePlain(token string) string {
	server := httptest.NewServer(r.Handler(token))
	r.tb.Cleanup(server.Close)
	return server.URL + "/repo.git"
}

// ServeHTTPS returns the repository's URL and a client that trusts the server's private CA.
func (r *Repository) ServeHTTPS(token string) (string, *http.Client) {
	server := httptest.NewTLSServer(r.Handler(token))
	r.tb.Cleanup(server.Close)
	return server.URL + "/repo.git", server.Client()
}

// SSH is what a client needs to reach an SSH server.
type SSH struct {
	URL, Address   string
	Key            []byte
	KnownHostsFile string
}

// ServeSSH serves the repository to the holder of one new key.
func (r *Repository) ServeSSH() SSH {
	r.tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		r.tb.Fatal(err)
	}
	_, host := NewSSHKey(r.tb)
	key, client := NewSSHKey(r.tb)
	server := &ssh.Server{
		Handler:          r.runService,
		HostSigners:      []ssh.Signer{host},
		PublicKeyHandler: func(_ ssh.Context, offered ssh.PublicKey) bool { return ssh.KeysEqual(offered, client.PublicKey()) },
	}
	go func() { _ = server.Serve(listener) }() // It returns once closed.
	r.tb.Cleanup(func() { _, _ = server.Close(), listener.Close() })
	address := listener.Addr().String()
	return SSH{URL: "ssh://git@" + address + "/repo.git", Address: address, Key: key, KnownHostsFile: KnownHosts(r.tb, address, host.PublicKey())}
}

func (r *Repository) runService(session ssh.Session) {
	service, _, _ := strings.Cut(session.RawCommand(), " ")
	if service != "git-upload-pack" && service != "git-receive-pack" {
		_ = session.Exit(1)
		return
	}
	command := exec.CommandContext(session.Context(), "git", strings.TrimPrefix(service, "git-"), r.Dir)
	command.Env, command.Stdout, command.Stderr = environment(), session, session.Stderr()
	input, err := command.StdinPipe()
	if err == nil {
		go func() { _, _ = io.Copy(input, session); _ = input.Close() }()
		err = command.Run()
	}
	if err != nil {
		_ = session.Exit(1)
	}
}

// NewSSHKey returns a new private key, in OpenSSH's format and ready to use.
func NewSSHKey(tb testing.TB) ([]byte, gossh.Signer) {
	tb.Helper()
	_, private, _ := ed25519.GenerateKey(nil) // Only a given source of randomness can fail.
	block, err := gossh.MarshalPrivateKey(private, "")
	if err != nil {
		tb.Fatal(err)
	}
	key := pem.EncodeToMemory(block)
	signer, err := gossh.ParsePrivateKey(key)
	if err != nil {
		tb.Fatal(err)
	}
	return key, signer
}

// KnownHosts writes a known_hosts file with one entry, and returns its path.
func KnownHosts(tb testing.TB, address string, key gossh.PublicKey) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "known_hosts")
	write(tb, path, knownhosts.Line([]string{address}, key)+"\n")
	return path
}
