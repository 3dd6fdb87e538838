package source

import (
	"testing"

	"github.com/claimdesk/claimdesk/manifest"
)

func FuzzPackage(f *testing.F) {
	f.Add([]byte("apiVersion: meta.pkg.crossplane.io/v1\nkind: Configuration\nspec:\n  dependsOn: [{configuration: a, version: v1}, {kind: Configuration, package: b}, 1]\n---\na: b\n"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		var p Package
		if p.read(stream) != nil {
			return
		}
		for _, file := range p.Files {
			if _, err := manifest.Parse(file.Data); err != nil {
				t.Errorf("%q was kept: %v", file.Data, err)
			}
		}
		for _, need := range p.Needs {
			if need.Repository == "" {
				t.Errorf("%q needs a package without a name", stream)
			}
		}
	})
}
