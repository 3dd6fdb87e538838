//go:build e2e

package components

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/claimdesk/claimdesk/internal/shareddata"
)

// StartKubernetes starts a kube-apiserver with no controllers, and returns an administrator's access to it.
// envtest runs it as the test's own user.
func StartKubernetes(tb testing.TB) *rest.Config {
	tb.Helper()
	return StartKubernetesWith(tb, func(*envtest.Environment) {}).Config
}

// StartKubernetesWith is StartKubernetes for a test that sets the server up itself, or stops and starts it.
func StartKubernetesWith(tb testing.TB, adjust func(*envtest.Environment)) *envtest.Environment {
	tb.Helper()
	// Without a logger, controller-runtime prints a stack trace in place of its first message.
	log.SetLogger(log.Log.WithSink(log.NullLogSink{}))
	environment := &envtest.Environment{
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: patience,
		ControlPlaneStopTimeout:  patience,
		ControlPlane: envtest.ControlPlane{
			APIServer: &envtest.APIServer{Path: Program(tb, "kube-apiserver")},
			Etcd:      &envtest.Etcd{Path: buildEtcd(tb)},
		},
	}
	adjust(environment)
	_, err := environment.Start()
	check(tb, err)
	tb.Cleanup(func() { check(tb, environment.Stop()) })
	return environment
}

// buildEtcd takes etcd from tools/etcd and not from PATH, where conda-forge's may be too old for watches.
func buildEtcd(tb testing.TB) string {
	tb.Helper()
	command := exec.CommandContext(tb.Context(), "go", "tool", "-n", "server")
	command.Dir, command.Stderr = filepath.Join(shareddata.ModuleRoot(tb), "tools", "etcd"), os.Stderr
	path, err := command.Output()
	check(tb, err)
	return strings.TrimSpace(string(path))
}
