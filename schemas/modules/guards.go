package modules

import (
	"encoding/json"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/claimdesk/claimdesk/manifest"
)

// maxProduct bounds the bytes that one function may make or compare.
const maxProduct = 16 << 20

var (
	wideVerb    = regexp.MustCompile(`%[-+# .\[\]0-9]*[0-9]{3}`)
	numericVerb = regexp.MustCompile(`%[-+# .\[\]0-9]*[bdoxXeEfgG]`)
	hugeInJSON  = regexp.MustCompile(`[0-9][eE][-+]?0*[1-9][0-9]{3,}\s*($|[,\]}])`)
)

// guardedFunctions replaces the functions that can do much work on small arguments with ones that ask the meter first.
func (m *meter) guardedFunctions() map[string]function.Function {
	guarded := map[string]function.Function{}
	for name, explodes := range guards() {
		inner := functions()[name]
		guarded[name] = function.New(&function.Spec{
			Params: inner.Params(), VarParam: inner.VarParam(), Type: function.StaticReturnType(cty.DynamicPseudoType),
			Impl: func(arguments []cty.Value, _ cty.Type) (cty.Value, error) {
				if explodes(arguments) {
					m.exhaust()
				}
				if !m.charge(cty.TupleVal(arguments)) {
					return cty.DynamicVal, nil
				}
				return inner.Call(arguments)
			},
		})
	}
	return guarded
}

// guards say, by function, which arguments are too much for it. The meter would see the result too late.
var guards = sync.OnceValue(func() map[string]func([]cty.Value) bool {
	all := map[string]func([]cty.Value) bool{
		"format": formatExplodes, "formatlist": formatExplodes, "setproduct": productExplodes, "sum": holdsHugeNumber, "parseint": holdsHugeNumber,
		"join": multiplies, "trim": multiplies, "regex": searchExplodes, "regexall": searchExplodes,
		"replace": func(arguments []cty.Value) bool {
			pattern, isPattern := patternIn(textOf(arguments[1]))
			return multiplies(arguments) || isPattern && searchExplodes([]cty.Value{cty.StringVal(pattern), arguments[0]})
		},
		// It compares each item with every other.
		"distinct": func(arguments []cty.Value) bool { return arguments[0].LengthInt() > 1000 },
		"jsondecode": func(arguments []cty.Value) bool {
			text := textOf(arguments[0])
			return hugeInJSON.MatchString(text) || jsonDepth(text) > manifest.MaxDepth
		},
	}
	// These get numbers that HCL has made of text, which the meter has not seen as numbers.
	for name, each := range functions() {
		if rest := each.VarParam(); rest != nil && rest.Type == cty.Number || slices.ContainsFunc(each.Params(), func(p function.Parameter) bool { return p.Type == cty.Number }) {
			all[name] = func([]cty.Value) bool { return false }
		}
	}
	return all
})

func textOf(value cty.Value) string {
	if value.Type() != cty.String || !value.IsKnown() || value.IsNull() {
		return ""
	}
	return value.AsString()
}

// jsonDepth is how deep some JSON nests, as far as it can be read.
func jsonDepth(text string) (deepest int) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	for depth := 0; deepest <= manifest.MaxDepth; deepest = max(deepest, depth) {
		switch token, err := decoder.Token(); {
		case err != nil:
			return deepest
		case token == json.Delim('[') || token == json.Delim('{'):
			depth++
		case token == json.Delim(']') || token == json.Delim('}'):
			depth--
		}
	}
	return deepest
}

func holdsHugeNumber(arguments []cty.Value) bool {
	for _, part := range cty.DeepValues(cty.TupleVal(arguments)) {
		if isHugeNumber(part) {
			return true
		}
	}
	return false
}

func formatExplodes(arguments []cty.Value) bool {
	layout := textOf(arguments[0])
	return wideVerb.MatchString(layout) || numericVerb.MatchString(layout) && holdsHugeNumber(arguments) || multiplies(arguments)
}

// multiplies reports whether the two largest arguments are too much, were each part of one to meet all of the other.
func multiplies(arguments []cty.Value) bool {
	sizes := []int{1, 1}
	for _, argument := range arguments {
		size := 0
		for _, part := range cty.DeepValues(argument) {
			size += 1 + len(textOf(part))
		}
		sizes = append(sizes, size)
	}
	slices.Sort(sizes)
	return sizes[len(sizes)-1]*sizes[len(sizes)-2] > maxProduct
}

// searchExplodes judges a pattern and a text. Compiling costs about as much as searching a thousand bytes.
func searchExplodes(arguments []cty.Value) bool {
	if multiplies(arguments) {
		return true
	}
	pattern, err := syntax.Parse(textOf(arguments[0]), syntax.Perl)
	return err == nil && expandedSize(pattern)*(1000+len(textOf(arguments[1]))) > 4*maxProduct
}

// expandedSize counts a pattern's parts with each x{n} written out, as it is when compiled.
func expandedSize(pattern *syntax.Regexp) int {
	size := 0
	for _, part := range pattern.Sub {
		size += expandedSize(part)
	}
	if pattern.Op == syntax.OpLiteral {
		size = len(pattern.Rune)
	}
	return max(1, size) * max(1, pattern.Min, pattern.Max)
}

func productExplodes(arguments []cty.Value) bool {
	product := 1
	for _, argument := range arguments {
		if argument.IsKnown() && !argument.IsNull() && argument.CanIterateElements() {
			if product *= max(1, argument.LengthInt()); product > maxWork/100 {
				return true
			}
		}
	}
	return false
}
