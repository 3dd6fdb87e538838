//go:build e2e

// Package components starts the real programs that end-to-end tests run against, on Linux. Each
// listens on a free loopback port and is stopped when the test ends. A missing program fails the
// test; "task tools" installs them all.
package components

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

const (
	// patience is generous, as tests of several packages share the machine.
	patience = 2 * time.Minute
	nobody   = 65534
)

// FreeAddress returns a loopback host and port that nothing listens on.
func FreeAddress(tb testing.TB) string {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(tb, err)
	defer listener.Close()
	return listener.Addr().String()
}

// Program returns the path of a program on PATH.
func Program(tb testing.TB, name string) string {
	tb.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		tb.Fatalf(`%v; run the tests with "task e2e", which installs it`, err)
	}
	return path
}

// Eventually retries until try succeeds, and fails the test with its last error if it never does.
func Eventually(tb testing.TB, try func() error) {
	tb.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(100 * time.Millisecond) {
		err := try()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			tb.Fatalf("still failing after %s: %v", patience, err)
		}
	}
}

// home is a folder in which programs run, as an unprivileged user if the test runs as root.
type home struct {
	tb  testing.TB
	dir string
}

func newHome(tb testing.TB) home {
	tb.Helper()
	dir, err := os.MkdirTemp("", "claimdesk-e2e-*") // Another user cannot enter tb.TempDir.
	check(tb, err)
	tb.Cleanup(func() { _ = os.RemoveAll(dir) })
	h := home{tb: tb, dir: dir}
	h.handOver(dir)
	return h
}

func (h home) handOver(path string) {
	h.tb.Helper()
	if os.Geteuid() == 0 {
		check(h.tb, os.Chown(path, nobody, nobody))
	}
}

func (h home) write(name, text string) string {
	h.tb.Helper()
	path := filepath.Join(h.dir, name)
	check(h.tb, os.WriteFile(path, []byte(text), 0o600))
	h.handOver(path)
	return path
}

func (h home) command(ctx context.Context, name string, args ...string) *exec.Cmd {
	h.tb.Helper()
	command := exec.CommandContext(ctx, Program(h.tb, name), args...)
	command.Dir, command.Env = h.dir, []string{"HOME=" + h.dir, "PATH=" + os.Getenv("PATH")}
	// A test that times out runs no cleanup.
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if os.Geteuid() == 0 {
		command.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return command
}

func (h home) run(name string, args ...string) {
	h.tb.Helper()
	if output, err := h.command(h.tb.Context(), name, args...).CombinedOutput(); err != nil {
		h.tb.Fatalf("%s: %v\n%s", name, err, output)
	}
}

// serve starts a server, waits until it is ready, and returns its process id. If the test fails, it shows the end of the server's log.
func (h home) serve(ready func() error, name string, args ...string) int {
	h.tb.Helper()
	log, err := os.Create(filepath.Join(h.dir, name+".log"))
	check(h.tb, err)
	defer log.Close()
	// Not the test's context, which ends before the cleanups that still use the server.
	ctx, stop := context.WithCancel(context.Background())
	exited := make(chan struct{})
	command := h.command(ctx, name, args...)
	command.Stdout, command.Stderr, command.WaitDelay = log, log, 5*time.Second
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	h.tb.Cleanup(stop)
	check(h.tb, command.Start())
	go func() {
		_ = command.Wait() // Being stopped is its only way to end well.
		close(exited)
	}()
	h.tb.Cleanup(func() {
		stop()
		<-exited
		if text, err := os.ReadFile(log.Name()); err == nil && h.tb.Failed() {
			h.tb.Logf("%s's log ends:\n%s", name, text[max(0, len(text)-4000):])
		}
	})
	Eventually(h.tb, func() error {
		select {
		case <-exited:
			h.tb.Fatalf("%s stopped before it was ready", name)
		default:
		}
		return ready()
	})
	return command.Process.Pid
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
