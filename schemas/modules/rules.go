package modules

import (
	"cmp"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas"
)

// evaluation runs a module's validation blocks on the values of its inputs.
type evaluation struct {
	program *Program
	meter   *meter
	scope   *hcl.EvalContext
	values  map[string]cty.Value
	locals  map[string]cty.Value
	depth   int
}

func (p *Program) checkRules(m *meter, values map[string]cty.Value) (findings schemas.Findings) {
	e := &evaluation{program: p, meter: m, values: values, locals: map[string]cty.Value{}}
	for _, in := range p.inputs {
		for _, each := range in.rules {
			if m.spent() {
				return findings // it was reported where it happened
			}
			findings.Add(e.check(in, each)...)
		}
	}
	return findings
}

func (e *evaluation) check(in *input, r rule) []schemas.Finding {
	at := inputPath(in.name)
	result, failure, waits := e.evaluate(r.condition)
	message, messageFailure, _ := e.evaluate(r.message)
	text := "The module does not accept this value for " + in.name + "."
	if message, err := convert.Convert(message, cty.String); err == nil && messageFailure == nil {
		text = cmp.Or(strings.TrimSpace(textOf(message)), text)
	}
	holds, err := convert.Convert(result, cty.Bool)
	switch {
	case e.meter.spent():
		return []schemas.Finding{schemas.Errorf(at, "The module's rule for %s cannot be checked: %v.", in.name, errTooMuchWork)}
	case failure != nil:
		return []schemas.Finding{schemas.Errorf(at, "%.1000s (The rule fails on this value: %s.)", text, strings.ToLower(failure.Summary))}
	case err != nil || holds.IsNull() || holds.IsKnown() && holds.False():
		return []schemas.Finding{schemas.Errorf(at, "%.1000s", text)}
	case messageFailure != nil:
		// OpenTofu works the message out even where the condition holds.
		return []schemas.Finding{schemas.Errorf(at, "The message of the module's rule for %s fails on this value: %s.", in.name, strings.ToLower(messageFailure.Summary))}
	case !holds.IsKnown() && !waits:
		return []schemas.Finding{schemas.Warningf(at, "A rule for %s needs more than the inputs, so only the plan will check it: %.1000s", in.name, text)}
	}
	return nil
}

// evaluate also reports whether the expression reads an input that is not known, which is told of elsewhere.
func (e *evaluation) evaluate(expression hclsyntax.Expression) (value cty.Value, failure *hcl.Diagnostic, waits bool) {
	if e.scope == nil {
		e.scope = e.meter.scope()
	}
	scope, inputs, locals := e.scope.NewChild(), map[string]cty.Value{}, map[string]cty.Value{}
	scope.Variables = map[string]cty.Value{}
	for _, reference := range expression.Variables() {
		name := attributeOf(reference)
		switch given, declared := e.values[name]; {
		case reference.RootName() == "local":
			locals[name] = e.local(name)
		case reference.RootName() != "var":
			scope.Variables[reference.RootName()] = cty.DynamicVal
		case declared:
			inputs[name], waits = given, waits || !given.IsWhollyKnown()
		}
	}
	scope.Variables["var"], scope.Variables["local"] = cty.ObjectVal(inputs), cty.ObjectVal(locals)
	value, diagnostics := expression.Value(scope)
	for _, diagnostic := range diagnostics {
		if diagnostic.Severity == hcl.DiagError {
			return cty.DynamicVal, diagnostic, waits
		}
	}
	return value, nil, waits
}

// local is unknown where it cannot be worked out, as when it refers to itself.
func (e *evaluation) local(name string) cty.Value {
	if _, begun := e.locals[name]; !begun {
		e.locals[name] = cty.DynamicVal
		if expression := e.program.locals[name]; expression != nil && e.depth < manifest.MaxDepth {
			e.depth++
			e.locals[name], _, _ = e.evaluate(expression)
			e.depth--
		}
	}
	return e.locals[name]
}
