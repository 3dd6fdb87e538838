// Package builtin runs three common composition functions in this process, so that simple platforms
// need no servers. Each gives what the real function gives for a composite that nothing was composed for
// yet, leaving out readiness, conditions and connection details. It returns ErrUnsupported rather than
// guess. None reads the environment, a file or the network, or changes its request.
package builtin

import (
	"context"
	"errors"
	"fmt"
	"math"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"
	"sigs.k8s.io/json"

	"github.com/claimdesk/claimdesk/manifest"
)

// ErrUnsupported reports a use that needs the real function. Any other error is one that it would have too.
var ErrUnsupported = errors.New("the built-in function does not support this")

// Function is one call of Crossplane's protocol.
type Function func(context.Context, *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error)

// Functions returns the built-ins, by the names of the packages that they stand for.
func Functions() map[string]Function {
	return map[string]Function{
		"function-go-templating":       newTemplating().run,
		"function-environment-configs": environmentConfigs,
		"function-auto-ready":          autoReady,
	}
}

// autoReady only copies readiness from live resources, and a preview has none.
func autoReady(_ context.Context, request *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	return unchanged(request), nil
}

func unchanged(request *fnv1.RunFunctionRequest) *fnv1.RunFunctionResponse {
	return &fnv1.RunFunctionResponse{Desired: request.GetDesired(), Context: request.GetContext()}
}

// decode refuses unknown fields, since a later version of the function may give them a meaning.
func decode[T any](from *structpb.Struct) (T, error) {
	var into T
	data, err := from.MarshalJSON()
	if err != nil {
		return into, err
	}
	unknown, err := json.UnmarshalStrict(data, &into, json.DisallowUnknownFields)
	if err == nil && len(unknown) > 0 {
		err = fmt.Errorf("%w: %w", ErrUnsupported, unknown[0])
	}
	return into, err
}

// header is what every input may have, and no result depends on.
type header struct {
	APIVersion string          `json:"apiVersion"`
	Kind       string          `json:"kind"`
	Metadata   manifest.Object `json:"metadata"`
	TTL        string          `json:"ttl"`
}

// Object reads a struct as Kubernetes reads JSON: whole numbers are integers.
func Object(from *structpb.Struct) manifest.Object {
	object := make(manifest.Object, len(from.GetFields()))
	for key, field := range from.GetFields() {
		object[key] = valueOf(field)
	}
	return object
}

func valueOf(from *structpb.Value) any {
	switch typed := from.GetKind().(type) {
	case *structpb.Value_StructValue:
		return Object(typed.StructValue)
	case *structpb.Value_ListValue:
		list := make([]any, len(typed.ListValue.GetValues()))
		for i, item := range typed.ListValue.GetValues() {
			list[i] = valueOf(item)
		}
		return list
	case *structpb.Value_NumberValue:
		if n := typed.NumberValue; n == math.Trunc(n) && math.Abs(n) < math.MaxInt64 {
			return int64(n)
		}
	}
	return from.AsInterface()
}

// Selector asks for a resource by name or, without one, for those with some labels.
func Selector(apiVersion, kind, namespace, name string, labels map[string]string) *fnv1.ResourceSelector {
	selector := &fnv1.ResourceSelector{ApiVersion: apiVersion, Kind: kind, Match: &fnv1.ResourceSelector_MatchName{MatchName: name}}
	if name == "" {
		selector.Match = &fnv1.ResourceSelector_MatchLabels{MatchLabels: &fnv1.MatchLabels{Labels: labels}}
	}
	if namespace != "" {
		selector.Namespace = &namespace
	}
	return selector
}
