package modules

import (
	"encoding/base64"
	"errors"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// functions are those of OpenTofu's that compute only from their arguments. None reads a file, the environment,
// the clock or the network.
var functions = sync.OnceValue(func() map[string]function.Function {
	anything := cty.DynamicPseudoType
	return map[string]function.Function{
		"abs": stdlib.AbsoluteFunc, "ceil": stdlib.CeilFunc, "floor": stdlib.FloorFunc, "log": stdlib.LogFunc, "max": stdlib.MaxFunc,
		"min": stdlib.MinFunc, "parseint": stdlib.ParseIntFunc, "pow": stdlib.PowFunc, "signum": stdlib.SignumFunc, "sum": fixed(sum, anything),

		"chomp": stdlib.ChompFunc, "format": stdlib.FormatFunc, "formatlist": stdlib.FormatListFunc, "join": stdlib.JoinFunc,
		"lower": stdlib.LowerFunc, "upper": stdlib.UpperFunc, "title": stdlib.TitleFunc, "regex": stdlib.RegexFunc, "regexall": stdlib.RegexAllFunc,
		"split": stdlib.SplitFunc, "strrev": stdlib.ReverseFunc, "substr": stdlib.SubstrFunc, "trim": stdlib.TrimFunc,
		"trimprefix": stdlib.TrimPrefixFunc, "trimsuffix": stdlib.TrimSuffixFunc, "trimspace": stdlib.TrimSpaceFunc,
		"startswith": textTest(strings.HasPrefix), "endswith": textTest(strings.HasSuffix), "strcontains": textTest(strings.Contains),
		"replace": fixed(replace, cty.String, cty.String, cty.String),

		"chunklist": stdlib.ChunklistFunc, "coalescelist": stdlib.CoalesceListFunc, "compact": stdlib.CompactFunc, "concat": stdlib.ConcatFunc,
		"contains": stdlib.ContainsFunc, "distinct": stdlib.DistinctFunc, "element": stdlib.ElementFunc, "flatten": stdlib.FlattenFunc,
		"keys": stdlib.KeysFunc, "values": stdlib.ValuesFunc, "merge": stdlib.MergeFunc, "range": stdlib.RangeFunc, "reverse": stdlib.ReverseListFunc,
		"setintersection": stdlib.SetIntersectionFunc, "setproduct": stdlib.SetProductFunc, "setsubtract": stdlib.SetSubtractFunc,
		"setunion": stdlib.SetUnionFunc, "slice": stdlib.SliceFunc, "sort": stdlib.SortFunc, "zipmap": stdlib.ZipmapFunc,
		"alltrue": fixed(allTrue, cty.List(cty.Bool)), "anytrue": fixed(anyTrue, cty.List(cty.Bool)), "length": fixed(length, anything),
		"index": fixed(index, anything, anything), "one": fixed(one, anything), "coalesce": variadic(coalesce), "lookup": variadic(lookup),

		"can": tryfunc.CanFunc, "try": tryfunc.TryFunc, "sensitive": variadic(itself), "nonsensitive": variadic(itself),
		"tobool": stdlib.MakeToFunc(cty.Bool), "tonumber": stdlib.MakeToFunc(cty.Number), "tostring": stdlib.MakeToFunc(cty.String),
		"tolist": stdlib.MakeToFunc(cty.List(anything)), "toset": stdlib.MakeToFunc(cty.Set(anything)), "tomap": stdlib.MakeToFunc(cty.Map(anything)),

		"jsondecode": stdlib.JSONDecodeFunc, "jsonencode": stdlib.JSONEncodeFunc, "csvdecode": stdlib.CSVDecodeFunc,
		"base64decode": fixed(base64Decode, cty.String), "base64encode": fixed(base64Encode, cty.String),
		"formatdate": stdlib.FormatDateFunc, "timeadd": stdlib.TimeAddFunc,

		"cidrhost": fixed(cidrHost, cty.String, cty.Number), "cidrnetmask": fixed(cidrNetmask, cty.String),
		"cidrsubnet": fixed(cidrSubnet, cty.String, cty.Number, cty.Number), "cidrcontains": fixed(cidrContains, cty.String, cty.String),
	}
})

func isOffered(name string) bool {
	_, offered := functions()[name]
	return offered
}

type implementation func(arguments []cty.Value) (cty.Value, error)

// fixed makes a function of arguments that are not null. It runs only once they are wholly known.
func fixed(run implementation, types ...cty.Type) function.Function {
	spec := specOf(run)
	for _, each := range types {
		spec.Params = append(spec.Params, function.Parameter{Name: "value", Type: each})
	}
	return function.New(spec)
}

// variadic makes a function of any arguments, null ones among them.
func variadic(run implementation) function.Function {
	spec := specOf(run)
	spec.Params = []function.Parameter{{Name: "value", Type: cty.DynamicPseudoType, AllowNull: true, AllowDynamicType: true}}
	spec.VarParam = &spec.Params[0]
	return function.New(spec)
}

func specOf(run implementation) *function.Spec {
	return &function.Spec{Type: function.StaticReturnType(cty.DynamicPseudoType), Impl: func(arguments []cty.Value, _ cty.Type) (cty.Value, error) {
		if !cty.TupleVal(arguments).IsWhollyKnown() {
			return cty.DynamicVal, nil
		}
		return run(arguments)
	}}
}

func textTest(test func(text, part string) bool) function.Function {
	return fixed(func(arguments []cty.Value) (cty.Value, error) {
		return cty.BoolVal(test(arguments[0].AsString(), arguments[1].AsString())), nil
	}, cty.String, cty.String)
}

func itself(arguments []cty.Value) (cty.Value, error) { return arguments[0], nil }

func isTrue(value cty.Value) bool { return !value.IsNull() && value.True() }

func allTrue(arguments []cty.Value) (cty.Value, error) {
	return cty.BoolVal(!slices.ContainsFunc(arguments[0].AsValueSlice(), func(value cty.Value) bool { return !isTrue(value) })), nil
}

func anyTrue(arguments []cty.Value) (cty.Value, error) {
	return cty.BoolVal(slices.ContainsFunc(arguments[0].AsValueSlice(), isTrue)), nil
}

func length(arguments []cty.Value) (cty.Value, error) {
	switch value := arguments[0]; {
	case value.Type() == cty.String:
		return stdlib.Strlen(value)
	case value.CanIterateElements():
		return cty.NumberIntVal(int64(value.LengthInt())), nil
	}
	return cty.NilVal, errors.New("it needs text or a collection")
}

func isSequence(t cty.Type) bool { return t.IsListType() || t.IsSetType() || t.IsTupleType() }

func index(arguments []cty.Value) (cty.Value, error) {
	if kind := arguments[0].Type(); kind.IsListType() || kind.IsTupleType() {
		if i := slices.IndexFunc(arguments[0].AsValueSlice(), func(item cty.Value) bool { return item.Equals(arguments[1]).True() }); i >= 0 {
			return cty.NumberIntVal(int64(i)), nil
		}
	}
	return cty.NilVal, errors.New("it needs a list that holds the value")
}

func one(arguments []cty.Value) (cty.Value, error) {
	switch list := arguments[0]; {
	case !isSequence(list.Type()) || list.LengthInt() > 1:
		return cty.NilVal, errors.New("it needs a list of at most one item")
	case list.LengthInt() == 1:
		return list.AsValueSlice()[0], nil
	}
	return cty.NullVal(cty.DynamicPseudoType), nil
}

func sum(arguments []cty.Value) (cty.Value, error) {
	if !isSequence(arguments[0].Type()) || arguments[0].LengthInt() == 0 {
		return cty.NilVal, errors.New("it needs a list that is not empty")
	}
	total := cty.Zero
	for _, item := range arguments[0].AsValueSlice() {
		number, err := convert.Convert(item, cty.Number)
		if err != nil || number.IsNull() {
			return cty.NilVal, errors.New("it needs numbers")
		}
		total = total.Add(number)
	}
	return total, nil
}

func coalesce(arguments []cty.Value) (cty.Value, error) {
	types := make([]cty.Type, len(arguments))
	for i, argument := range arguments {
		types[i] = argument.Type()
	}
	common, _ := convert.UnifyUnsafe(types)
	if common == cty.NilType {
		return cty.NilVal, errors.New("its arguments must have one type")
	}
	for _, argument := range arguments {
		if value, err := convert.Convert(argument, common); err == nil && !value.IsNull() && !value.RawEquals(cty.StringVal("")) {
			return value, nil
		}
	}
	return cty.NilVal, errors.New("every argument is null or empty")
}

func lookup(arguments []cty.Value) (cty.Value, error) {
	from := arguments[0]
	if len(arguments) < 2 || len(arguments) > 3 || from.IsNull() || !from.Type().IsMapType() && !from.Type().IsObjectType() {
		return cty.NilVal, errors.New("it needs a map, a key and at most one default")
	}
	key, err := convert.Convert(arguments[1], cty.String)
	if err != nil || key.IsNull() {
		return cty.NilVal, errors.New("the key must be text")
	}
	fallback := arguments[2:]
	if len(fallback) == 1 && from.Type().IsMapType() {
		converted, err := convert.Convert(fallback[0], from.Type().ElementType())
		if err != nil {
			return cty.NilVal, errors.New("the default must have the type of the map's values")
		}
		fallback = []cty.Value{converted}
	}
	if value, found := from.AsValueMap()[key.AsString()]; found {
		return value, nil
	}
	if len(fallback) == 0 {
		return cty.NilVal, errors.New("the key is not there")
	}
	return fallback[0], nil
}

// patternIn returns what replace looks for as a regular expression, if that stands between slashes.
func patternIn(sought string) (pattern string, found bool) {
	pattern, opens := strings.CutPrefix(sought, "/")
	pattern, closes := strings.CutSuffix(pattern, "/")
	return pattern, opens && closes
}

func replace(arguments []cty.Value) (cty.Value, error) {
	if pattern, found := patternIn(arguments[1].AsString()); found {
		return stdlib.RegexReplace(arguments[0], cty.StringVal(pattern), arguments[2])
	}
	return stdlib.Replace(arguments[0], arguments[1], arguments[2])
}

func base64Decode(arguments []cty.Value) (cty.Value, error) {
	data, err := base64.StdEncoding.DecodeString(arguments[0].AsString())
	if err != nil || !utf8.Valid(data) {
		return cty.NilVal, errors.New("it is not text in base64")
	}
	return cty.StringVal(string(data)), nil
}

func base64Encode(arguments []cty.Value) (cty.Value, error) {
	return cty.StringVal(base64.StdEncoding.EncodeToString([]byte(arguments[0].AsString()))), nil
}
