package compose_test

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas"
	"github.com/claimdesk/claimdesk/schemas/compose"
)

// xrd defines a kind of test.example.org/v1 with any spec, whose size is small by default. More goes into the XRD's spec.
func xrd(version, kind, more string) string {
	return strings.NewReplacer("VERSION", version, "KIND", kind, "PLURAL", strings.ToLower(kind)+"s", "MORE", more).Replace(`---
apiVersion: apiextensions.crossplane.io/VERSION
kind: CompositeResourceDefinition
metadata: {name: PLURAL.test.example.org}
spec:
  group: test.example.org
  names: {kind: KIND, plural: PLURAL}
  MORE
  versions:
    - name: v1
      served: true
      referenceable: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, properties: {size: {type: string, default: small}, values: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`)
}

func parse(tb testing.TB, text string) []manifest.Object {
	tb.Helper()
	documents, err := manifest.Parse([]byte(text))
	if err != nil {
		tb.Fatal(err)
	}
	var objects []manifest.Object
	for _, document := range documents {
		objects = append(objects, document.Object())
	}
	return objects
}

// clusterOf makes a cluster that holds some YAML documents.
func clusterOf(tb testing.TB, documents ...string) *compose.Cluster {
	tb.Helper()
	text := strings.Join(documents, "\n---\n")
	objects, catalog := parse(tb, text), schemas.NewCatalog(schemas.Define(tb.Context(), "test", []byte(text)))
	if problems := catalog.Problems(); len(problems) > 0 {
		tb.Fatal(problems)
	}
	lookup := func(kind schema.GroupKind, keep func(manifest.Object) bool) []manifest.Object {
		return slices.DeleteFunc(slices.Clone(objects), func(o manifest.Object) bool { return compose.KindOf(o) != kind || keep != nil && !keep(o) })
	}
	return compose.NewCluster(catalog, lookup(schema.GroupKind{Group: "apiextensions.crossplane.io", Kind: "CompositeResourceDefinition"}, nil), lookup)
}

func engineOf(tb testing.TB, options compose.Options) *compose.Engine {
	tb.Helper()
	engine, err := compose.NewEngine(options)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(engine.Close)
	return engine
}

// resource returns one named shop in the namespace team.
func resource(tb testing.TB, kind, spec string) manifest.Object {
	return parse(tb, "{apiVersion: test.example.org/v1, kind: "+kind+", metadata: {name: shop, namespace: team, labels: {a: b, app.kubernetes.io/name: c}}, spec: {"+spec+"}}")[0]
}

// render previews an App with the built-ins.
func render(tb testing.TB, spec string, documents ...string) compose.Result {
	tb.Helper()
	return engineOf(tb, compose.Options{}).Render(tb.Context(), clusterOf(tb, documents...), resource(tb, "App", spec))
}

func keysOf(result compose.Result) []string {
	var keys []string
	for _, each := range result.Resources {
		keys = append(keys, each.Key)
	}
	return keys
}

func want(tb testing.TB, result compose.Result, status compose.Status, note string) {
	tb.Helper()
	if notes := strings.Join(result.Notes, "\n"); result.Status != status || !strings.Contains(notes, note) || note == "" && notes != "" {
		tb.Fatalf("got the status %d with %q, want %d with %q", result.Status, notes, status, note)
	}
}
