// Package schematest gives tests a kind with every sort of field, and loads others from disk.
package schematest

import (
	_ "embed"
	"os"
	"path/filepath"
	"testing"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas"
)

// WidgetXRD defines the kind Widget.
//
//go:embed widget.yaml
var WidgetXRD string

// Widget returns the kind that WidgetXRD defines.
func Widget(tb testing.TB) *schemas.Kind {
	tb.Helper()
	defined := schemas.Define(tb.Context(), "widget.yaml", []byte(WidgetXRD))
	if len(defined.Problems) > 0 {
		tb.Fatal(defined.Problems)
	}
	return defined.Kinds[0]
}

// WidgetWith returns a Widget whose spec is the given YAML.
func WidgetWith(tb testing.TB, spec string) manifest.Object {
	tb.Helper()
	value, err := manifest.ParseTyped(spec)
	if err != nil {
		tb.Fatal(err)
	}
	return manifest.Object{"apiVersion": "test.example.org/v1", "kind": "Widget", "metadata": manifest.Object{"name": "one"}, "spec": value}
}

// Load reads the definitions in the files that match a pattern.
func Load(tb testing.TB, pattern string) *schemas.Catalog {
	tb.Helper()
	var all []schemas.Definitions
	each(tb, pattern, func(path string, data []byte) { all = append(all, schemas.Define(tb.Context(), path, data)) })
	return schemas.NewCatalog(all...)
}

// Objects reads the resources in the files that match a pattern.
func Objects(tb testing.TB, pattern string) []manifest.Object {
	tb.Helper()
	var objects []manifest.Object
	each(tb, pattern, func(path string, data []byte) {
		documents, err := manifest.Parse(data)
		if err != nil {
			tb.Fatalf("%s: %v", path, err)
		}
		for _, document := range documents {
			objects = append(objects, document.Object())
		}
	})
	return objects
}

// KindOf returns a resource's kind.
func KindOf(tb testing.TB, catalog *schemas.Catalog, object manifest.Object) *schemas.Kind {
	tb.Helper()
	id := manifest.Identify(object)
	kind, err := catalog.Find(id.APIVersion, id.Kind)
	if err != nil {
		tb.Fatal(err)
	}
	return kind
}

func each(tb testing.TB, pattern string, visit func(path string, data []byte)) {
	tb.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		tb.Fatalf("no file matches %s: %v", pattern, err)
	}
	for _, path := range paths {
		data, err := os.ReadFile(filepath.Clean(path))
		if err != nil {
			tb.Fatal(err)
		}
		visit(path, data)
	}
}
