// Package composetest writes Compositions for tests, and serves functions on loopback.
package composetest

import (
	"context"
	"fmt"
	"net"
	"strings"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc"

	"github.com/claimdesk/claimdesk/schemas/compose/builtin"
)

// Composition returns one for a kind of test.example.org/v1, with a template step.
// The template has the composite as $xr, and Resource writes its documents.
func Composition(name, kind string, template ...string) string {
	return fmt.Sprintf(`---
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: %s, labels: {flavour: %[1]s}}
spec:
  compositeTypeRef: {apiVersion: test.example.org/v1, kind: %s}
  pipeline:
    - step: resources
      functionRef: {name: function-go-templating}
      input: {apiVersion: gotemplating.fn.crossplane.io/v1beta1, kind: GoTemplate, source: Inline, inline: {template: %q}}
`, name, kind, "{{ $xr := .observed.composite.resource }}"+strings.Join(template, ""))
}

// Resource returns a template's document for a resource with a key, of a type such as "v1 Secret", with more YAML after its metadata.
func Resource(key, typeName, rest string) string {
	apiVersion, kind, _ := strings.Cut(typeName, " ")
	return fmt.Sprintf("\n---\napiVersion: %s\nkind: %s\nmetadata:\n  annotations: { {{ setResourceNameAnnotation %q }} }\n%s\n", apiVersion, kind, key, rest)
}

type service struct {
	fnv1.UnimplementedFunctionRunnerServiceServer
	function builtin.Function
}

func (s service) RunFunction(ctx context.Context, request *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	return s.function(ctx, request)
}

// Serve serves a function until the test ends, and returns its address.
func Serve(tb testing.TB, function builtin.Function, options ...grpc.ServerOption) string {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		tb.Fatal(err)
	}
	server := grpc.NewServer(options...)
	fnv1.RegisterFunctionRunnerServiceServer(server, service{function: function})
	go func() { _ = server.Serve(listener) }() // ends with Stop
	tb.Cleanup(server.Stop)
	return listener.Addr().String()
}
