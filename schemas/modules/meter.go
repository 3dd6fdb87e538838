package modules

import (
	"errors"
	"reflect"
	"regexp"
	"time"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

const (
	// maxWork bounds one verdict, or the reading of one module, in the units of meter.charge.
	maxWork = 1_000_000
	// maxParts bounds one value. To find one type for its collections, each part may be compared with every other.
	maxParts = 10_000
	// timeLimit backs maxWork up.
	timeLimit = 5 * time.Second
	// maxExponent is a little above a float64's. Printing or adding a number takes time that grows with its exponent.
	maxExponent = 1100
	// meterName cannot be written in HCL, so no expression can reach the meter.
	meterName = "(meter)"
)

var errTooMuchWork = errors.New("it takes more work than the limit allows")

// meter counts the work of evaluation, which HCL itself does not bound.
type meter struct {
	left     int
	deadline time.Time
}

func newMeter() *meter { return &meter{left: maxWork, deadline: time.Now().Add(timeLimit)} }

func (m *meter) spent() bool { return m.left < 0 }

func (m *meter) exhaust() { m.left = -1 }

// charge counts a value, and reports whether there was room for it.
func (m *meter) charge(value cty.Value) bool {
	if m.count(value) > maxParts {
		m.exhaust()
	}
	return !m.spent()
}

func (m *meter) count(value cty.Value) (parts int) {
	m.left--
	switch kind := value.Type(); {
	case m.spent() || !value.IsKnown() || value.IsNull():
	case kind == cty.String:
		m.left -= len(value.AsString()) / 32
	case kind == cty.Number:
		if exponent := value.AsBigFloat().MantExp(nil); exponent > maxExponent || exponent < -maxExponent {
			m.exhaust()
		}
	case value.CanIterateElements():
		// Converting a collection compares each element's type with every other's.
		length := value.LengthInt()
		m.left -= length * length / 100
		for elements := value.ElementIterator(); !m.spent() && elements.Next(); {
			_, element := elements.Element()
			parts += m.count(element)
		}
	}
	return parts + 1
}

var hugeNumber = regexp.MustCompile(`^[-+]?[0-9_.]+[eEpP][-+]?0*[1-9][0-9_]{3,}$|^[-+]?[0-9_.]{1000}`)

// isHugeNumber reports text that would be past maxExponent, were it read as a number.
func isHugeNumber(value cty.Value) bool {
	return value.Type() == cty.String && value.IsKnown() && !value.IsNull() && hugeNumber.MatchString(value.AsString())
}

var meterType = cty.Capsule("meter", reflect.TypeFor[meter]())

// scope is where expressions are evaluated under the meter. Variables may be added to it.
func (m *meter) scope() *hcl.EvalContext {
	shared := &hcl.EvalContext{Variables: map[string]cty.Value{meterName: cty.CapsuleVal(meterType, m)}, Functions: functions()}
	scope := shared.NewChild()
	scope.Variables, scope.Functions = map[string]cty.Value{}, m.guardedFunctions()
	return scope
}

// metered is an expression that charges for its value. Once the meter is spent, every value is unknown.
type metered struct {
	*hclsyntax.ParenthesesExpr
	// numeric marks an operand that text is converted to a number for.
	numeric bool
	// opaque marks the call of a function that is not offered here, such as file.
	opaque bool
	// keyOf is set on an index, which is converted to a number only if this is a list.
	keyOf hclsyntax.Expression
}

func (e metered) becomesNumber(scope *hcl.EvalContext) bool {
	if e.keyOf == nil {
		return e.numeric
	}
	collection, _ := e.keyOf.Value(scope) // the index expression reports its faults
	return isSequence(collection.Type())
}

func (e metered) Value(scope *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	root := scope
	for root.Parent() != nil {
		root = root.Parent()
	}
	m := root.Variables[meterName].EncapsulatedValue().(*meter)
	if time.Now().After(m.deadline) {
		m.exhaust()
	}
	if m.spent() || e.opaque {
		return cty.DynamicVal, nil
	}
	value, diagnostics := e.Expression.Value(scope)
	if isHugeNumber(value) && e.becomesNumber(scope) {
		m.exhaust()
	}
	if !m.charge(value) {
		return cty.DynamicVal, nil
	}
	return value, diagnostics
}

// instrument rewrites an expression so that each of its parts is metered.
func instrument(expression hclsyntax.Expression) hclsyntax.Expression {
	wrap := func(numeric bool, parts ...*hclsyntax.Expression) {
		for _, part := range parts {
			if *part != nil {
				call, isCall := (*part).(*hclsyntax.FunctionCallExpr)
				*part = metered{&hclsyntax.ParenthesesExpr{Expression: *part, SrcRange: (*part).Range()}, numeric, isCall && !isOffered(call.Name), nil}
			}
		}
	}
	wrapEach := func(parts []hclsyntax.Expression) {
		for i := range parts {
			wrap(false, &parts[i])
		}
	}
	wrap(false, &expression)
	_ = hclsyntax.VisitAll(expression, func(node hclsyntax.Node) hcl.Diagnostics { // the visitor finds no fault
		switch e := node.(type) {
		case *hclsyntax.ParenthesesExpr:
			wrap(false, &e.Expression)
		case *hclsyntax.ForExpr:
			wrap(false, &e.CollExpr, &e.KeyExpr, &e.ValExpr, &e.CondExpr)
		case *hclsyntax.BinaryOpExpr:
			wrap(e.Op.Impl.Params()[0].Type == cty.Number, &e.LHS, &e.RHS)
		case *hclsyntax.UnaryOpExpr:
			wrap(true, &e.Val)
		case *hclsyntax.ConditionalExpr:
			wrap(false, &e.Condition, &e.TrueResult, &e.FalseResult)
		case *hclsyntax.IndexExpr:
			wrap(false, &e.Collection, &e.Key)
			key := e.Key.(metered)
			key.keyOf = e.Collection
			e.Key = key
		case *hclsyntax.RelativeTraversalExpr:
			wrap(false, &e.Source)
		case *hclsyntax.SplatExpr:
			wrap(false, &e.Source)
		case *hclsyntax.TemplateWrapExpr:
			wrap(false, &e.Wrapped)
		case *hclsyntax.FunctionCallExpr:
			wrapEach(e.Args)
		case *hclsyntax.TemplateExpr:
			wrapEach(e.Parts)
		case *hclsyntax.TupleConsExpr:
			wrapEach(e.Exprs)
		case *hclsyntax.ObjectConsExpr:
			for i := range e.Items {
				wrap(false, &e.Items[i].KeyExpr, &e.Items[i].ValueExpr)
			}
		}
		return nil
	})
	return expression
}
