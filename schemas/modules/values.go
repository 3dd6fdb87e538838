package modules

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas"
)

// convert gives a value the input's type and the defaults of its optional attributes, as OpenTofu does.
func (in *input) convert(m *meter, value cty.Value) (cty.Value, error) {
	if !m.charge(value) {
		return value, errTooMuchWork
	}
	if in.defaults != nil && !value.IsNull() {
		if value = in.defaults.Apply(value); !m.charge(value) {
			return value, errTooMuchWork
		}
	}
	value, err := convert.Convert(value, in.kind)
	if err == nil && !m.charge(value) {
		err = errTooMuchWork
	}
	return value, err
}

// reading turns what a manifest gives an input into a value. On the way it says where that does not fit the type,
// which the library does not for every fault.
type reading struct {
	schemas.Findings
	whole   bool
	unknown []manifest.Path
}

func (r *reading) value(at manifest.Path, given any, want cty.Type) cty.Value {
	if slices.ContainsFunc(r.unknown, func(path manifest.Path) bool { return slices.Equal(path, at) }) {
		return cty.DynamicVal
	}
	var value cty.Value
	switch typed := given.(type) {
	case manifest.Object:
		return r.mapping(at, typed, want)
	case []any:
		return r.list(at, typed, want)
	case string:
		value = cty.StringVal(typed)
	case bool:
		value = cty.BoolVal(typed)
	case int64:
		value = cty.NumberIntVal(typed)
	case float64:
		// OpenTofu reads the decimal digits, and not the nearest binary fraction.
		value, _ = cty.ParseNumberVal(strconv.FormatFloat(typed, 'g', -1, 64))
	}
	if value == cty.NilVal {
		return cty.NullVal(cty.DynamicPseudoType)
	}
	if want == cty.Number && isHugeNumber(value) {
		r.Add(schemas.Errorf(at, "%s is too large a number.", schemas.Subject(at)))
	} else if converted, err := convert.Convert(value, want); err != nil || r.whole && want == cty.Number && !converted.AsBigFloat().IsInt() {
		r.mismatch(at, want)
	}
	return value
}

func (r *reading) mismatch(at manifest.Path, want cty.Type) {
	words := "a set of fields"
	switch {
	case want == cty.String:
		words = "text"
	case want == cty.Bool:
		words = "true or false"
	case want == cty.Number && r.whole:
		words = "a whole number"
	case want == cty.Number:
		words = "a number"
	case want.IsTupleType():
		words = "a list of " + strconv.Itoa(want.Length()) + " items"
	case isSequence(want):
		words = "a list"
	}
	r.Add(schemas.Errorf(at, "%s must be %s.", schemas.Subject(at), words))
}

func (r *reading) list(at manifest.Path, given []any, want cty.Type) cty.Value {
	if want != cty.DynamicPseudoType && (!isSequence(want) || want.IsTupleType() && want.Length() != len(given)) {
		r.mismatch(at, want)
		return cty.DynamicVal
	}
	items := make([]cty.Value, len(given))
	for i, item := range given {
		itemType := cty.DynamicPseudoType
		if want.IsTupleType() {
			itemType = want.TupleElementType(i)
		} else if want.IsCollectionType() {
			itemType = want.ElementType()
		}
		items[i] = r.value(at.Item(i), item, itemType)
	}
	return cty.TupleVal(items)
}

func (r *reading) mapping(at manifest.Path, given manifest.Object, want cty.Type) cty.Value {
	var declared []string
	if want.IsObjectType() {
		declared = slices.Sorted(maps.Keys(want.AttributeTypes()))
	} else if want != cty.DynamicPseudoType && !want.IsMapType() {
		r.mismatch(at, want)
		return cty.DynamicVal
	}
	fields := make(map[string]cty.Value, len(given))
	for _, key := range slices.Sorted(maps.Keys(given)) {
		fieldType := cty.DynamicPseudoType
		switch {
		case want.IsMapType():
			fieldType = want.ElementType()
		case slices.Contains(declared, key):
			fieldType = want.AttributeType(key)
		case want.IsObjectType() && !r.Full():
			r.Add(schemas.Warningf(at.Key(key), "%s is not a field here, so the module ignores it%s", schemas.Subject(at.Key(key)), cmp.Or(schemas.Suggest(key, declared), ".")))
		}
		fields[key] = r.value(at.Key(key), given[key], fieldType)
	}
	for _, key := range declared {
		if _, set := given[key]; !set && !want.AttributeOptional(key) {
			r.Add(schemas.Errorf(at.Key(key), "%s is required.", key))
		}
	}
	return cty.ObjectVal(fields)
}

// read returns the input's value for what a manifest gives it, or an unknown one if that does not fit.
func (in *input) read(m *meter, given any, unknown []manifest.Path) (cty.Value, schemas.Findings) {
	at, r := inputPath(in.name), reading{whole: in.whole, unknown: unknown}
	value := r.value(at, given, in.kind)
	if !r.Valid() {
		return cty.DynamicVal, r.Findings
	}
	value, err := in.convert(m, value)
	switch {
	case errors.Is(err, errTooMuchWork):
		r.Add(schemas.Errorf(at, "%s is larger than the limit of what can be checked.", in.name))
	case err != nil:
		r.Add(schemas.Errorf(at, "%s does not fit its type: %.300v.", in.name, err))
	case in.nullable || !value.IsNull():
		return value, r.Findings
	case in.required():
		r.Add(schemas.Errorf(at, "%s is required, and may not be null.", in.name))
	default:
		return in.fallback, r.Findings
	}
	return cty.DynamicVal, r.Findings
}

func inputPath(name string) manifest.Path { return manifest.Keys("spec", name) }

// plain turns a value into a manifest's. What is null or unknown is left out of objects, and is nil elsewhere.
func plain(value cty.Value) any {
	switch kind := value.Type(); {
	case !value.IsKnown() || value.IsNull():
		return nil
	case kind == cty.String:
		return value.AsString()
	case kind == cty.Bool:
		return value.True()
	case kind == cty.Number:
		if whole, accuracy := value.AsBigFloat().Int64(); accuracy == big.Exact && value.AsBigFloat().IsInt() {
			return whole
		}
		number, _ := value.AsBigFloat().Float64()
		return max(-math.MaxFloat64, min(number, math.MaxFloat64))
	case isSequence(kind):
		items := []any{}
		for _, item := range value.AsValueSlice() {
			items = append(items, plain(item))
		}
		return items
	}
	fields := manifest.Object{}
	for key, field := range value.AsValueMap() {
		if content := plain(field); content != nil {
			fields[key] = content
		}
	}
	return fields
}
