//go:build e2e

package components

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/claimdesk/claimdesk/internal/shareddata"
)

// CrossplaneCRDs returns the folder of Crossplane's own CRDs, in the version that tools/render pins.
func CrossplaneCRDs(tb testing.TB) string {
	tb.Helper()
	command := exec.CommandContext(tb.Context(), "go", "-C", filepath.Join(shareddata.ModuleRoot(tb), "tools", "render"), "mod", "download", "-json", "github.com/crossplane/crossplane/v2")
	command.Env, command.Stderr = append(os.Environ(), "GOTOOLCHAIN=auto"), tb.Output()
	output, err := command.Output()
	check(tb, err)
	var module struct{ Dir string }
	check(tb, json.Unmarshal(output, &module))
	return filepath.Join(module.Dir, "cluster", "crds")
}
