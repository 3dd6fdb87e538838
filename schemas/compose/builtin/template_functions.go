package builtin

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"text/template"

	"github.com/Masterminds/sprig/v3"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/claimdesk/claimdesk/manifest"
)

// templateFunctions are sprig's and the function's own, each within the limits.
func templateFunctions() template.FuncMap {
	functions := sprig.TxtFuncMap()
	// The real function lacks these too.
	delete(functions, "env")
	delete(functions, "expandenv")
	// These use the network or the cluster's Secrets, or take seconds and cannot be stopped.
	for _, name := range strings.Fields(`getHostByName getCredentialData genPrivateKey genCA genCAWithKey
		genSelfSignedCert genSelfSignedCertWithKey genSignedCert genSignedCertWithKey`) {
		functions[name] = func(...any) (string, error) { return "", ErrUnsupported }
	}
	addOwnFunctions(functions)
	functions["print"], functions["printf"], functions["println"] = fmt.Sprint, fmt.Sprintf, fmt.Sprintln
	for name, function := range functions {
		functions[name] = bounded(name, reflect.ValueOf(function))
	}
	return functions
}

func addOwnFunctions(functions template.FuncMap) {
	functions["include"] = func(string, any) string { return "" } // Each run puts its own here.
	functions["setResourceNameAnnotation"] = func(name string) string { return nameAnnotation + ": " + name }
	functions["randomChoice"] = func(choices ...string) string { return choices[rand.IntN(len(choices))] } //nolint:gosec // It is only a preview.
	functions["toYaml"] = func(value any) (string, error) {
		text, err := yaml.Marshal(value)
		return string(text), err
	}
	functions["fromYaml"] = func(text string) (value any, err error) {
		err = yaml.Unmarshal([]byte(text), &value)
		return value, err
	}
	mapping := func(data manifest.Object, keys ...string) manifest.Object {
		return manifest.Clone(manifest.Mapping(data, keys...))
	}
	functions["getCompositeResource"] = func(data manifest.Object) manifest.Object { return mapping(data, "observed", "composite", "resource") }
	functions["getComposedResource"] = func(data manifest.Object, name string) manifest.Object {
		return mapping(data, "observed", "resources", name, "resource")
	}
	functions["getComposedConnectionDetails"] = func(data manifest.Object, name string) manifest.Object {
		return mapping(data, "observed", "resources", name, "connectionDetails")
	}
	items := func(data manifest.Object, keys ...string) []any {
		return manifest.List(mapping(data, keys...), "items")
	}
	functions["getExtraResources"] = func(data manifest.Object, name string) []any { return items(data, "requiredResources", name) }
	functions["getExtraResourcesFromContext"] = func(data manifest.Object, name string) []any {
		return items(data, "context", extraResourcesKey, name)
	}
	functions["getResourceCondition"] = func(conditionType string, resource manifest.Object) xpv2.Condition {
		status := manifest.Mapping(resource, "resource", "status")
		if status == nil {
			status = manifest.Mapping(resource, "status")
		}
		var conditions xpv2.ConditionedStatus
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(status, &conditions) // then the condition is Unknown
		return conditions.GetCondition(xpv2.ConditionType(conditionType))
	}
}

// bounded refuses a call that would make too much, or did. A template turns the panic into its error.
func bounded(name string, function reflect.Value) any {
	call := function.Call
	if function.Type().IsVariadic() {
		call = function.CallSlice
	}
	return reflect.MakeFunc(function.Type(), func(args []reflect.Value) []reflect.Value {
		checkSize(foresee(name, args))
		results := call(args)
		result := results[0]
		if result.Kind() == reflect.Interface {
			result = result.Elem()
		}
		if result.Kind() == reflect.String {
			checkSize(float64(result.Len()), 0)
		} else if result.Kind() == reflect.Slice {
			checkSize(0, float64(result.Len()))
		}
		return results
	}).Interface()
}

func checkSize(text, items float64) {
	if text > maxText {
		panic(pastLimit("a text past the limit of 4 MiB"))
	}
	if items > maxItems {
		panic(pastLimit("a list past the limit of 100,000 items"))
	}
}

// foresee tells how much the functions make whose result can be far larger than their arguments.
func foresee(name string, args []reflect.Value) (text, items float64) {
	number := func(i int) float64 { return float64(args[i].Int()) }
	length := func(i int) float64 { return float64(args[i].Len()) }
	switch name {
	case "until":
		items = math.Abs(number(0))
	case "untilStep":
		items = math.Abs((number(1) - number(0)) / number(2))
		if number(2) == 0 {
			items = 0
		}
	case "seq":
		if bounds := args[0].Interface().([]int); len(bounds) == 1 {
			items = math.Abs(float64(bounds[0]))
		} else if len(bounds) > 1 {
			items = math.Abs(float64(bounds[len(bounds)-1]) - float64(bounds[0]))
		}
	case "randAlpha", "randAlphaNum", "randAscii", "randNumeric", "randBytes":
		items = number(0)
	case "repeat":
		text = number(0) * length(1)
	case "indent", "nindent":
		text = number(0) * float64(1+strings.Count(args[1].String(), "\n"))
	case "replace":
		text = length(1) * float64(strings.Count(args[2].String(), args[0].String()))
	}
	return text, items
}
