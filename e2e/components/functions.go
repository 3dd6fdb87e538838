//go:build e2e

package components

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/claimdesk/claimdesk/internal/shareddata"
)

// crossplaneTool returns the path of a program of a tool module, which is built with the Go that the module names.
func crossplaneTool(tb testing.TB, module, name string) string {
	tb.Helper()
	command := exec.CommandContext(tb.Context(), "go", "-C", filepath.Join(shareddata.ModuleRoot(tb), "tools", module), "tool", "-n", name)
	command.Env, command.Stderr = append(os.Environ(), "GOTOOLCHAIN=auto", "CGO_ENABLED=0"), tb.Output()
	path, err := command.Output()
	check(tb, err)
	return strings.TrimSpace(string(path))
}

// RenderEngine returns the path of Crossplane's own render engine.
func RenderEngine(tb testing.TB) string { return crossplaneTool(tb, "render", "render") }

// Functions starts the real go-templating, environment-configs and patch-and-transform functions without TLS,
// and returns their gRPC addresses by name. Each opens a metrics port on every interface that it has,
// so it gets a network namespace of its own, and is reached through a Unix socket.
func Functions(tb testing.TB) map[string]string {
	tb.Helper()
	dir, err := os.MkdirTemp("", "functions-") // tb.TempDir can be too long for a socket's path.
	check(tb, err)
	tb.Cleanup(func() { _ = os.RemoveAll(dir) })
	addresses := map[string]string{}
	for name, module := range map[string]string{
		"function-go-templating": "functions", "function-environment-configs": "functions", "function-patch-and-transform": "render",
	} {
		socket := filepath.Join(dir, name)
		command := exec.Command(crossplaneTool(tb, module, name), "--insecure", "--network=unix", "--address="+socket)
		command.Env, command.SysProcAttr = []string{}, &syscall.SysProcAttr{
			Pdeathsig: syscall.SIGKILL, Cloneflags: syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
		}
		if err := command.Start(); err != nil {
			tb.Fatalf("start %s in a network namespace: %v", name, err)
		}
		tb.Cleanup(func() {
			_ = command.Process.Kill()
			_ = command.Wait() // Being killed is its only way to end.
		})
		Eventually(tb, func() error {
			connection, err := net.Dial("unix", socket)
			if err != nil {
				return err
			}
			return connection.Close()
		})
		addresses[name] = "unix://" + socket
	}
	return addresses
}
