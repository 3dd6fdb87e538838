package flux

import (
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/claimdesk/claimdesk/manifest"
)

func TestALibrarysPanicBecomesAnError(t *testing.T) {
	_, substituted := evaluate("${a:1:9223372036854775807}", func(string) (string, bool) { return "abc", true })
	const previous = "internal.config.kubernetes.io/previous"
	_, built := job{Settings: types.Kustomization{NamePrefix: "b"}}.run(manifest.Object{
		"apiVersion": "example.org/v1", "kind": "Widget",
		"metadata": manifest.Object{"name": "a", "annotations": manifest.Object{previous + "Names": "a,b,c", previous + "Kinds": "A"}},
	})
	for library, err := range map[string]error{"envsubst": substituted, "kustomize": built} {
		if err == nil || !strings.Contains(err.Error(), "the build stopped") {
			t.Errorf("%s gave %v", library, err)
		}
	}
}
