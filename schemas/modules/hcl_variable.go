package modules

import (
	"errors"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/claimdesk/claimdesk/manifest"
)

// declaration is a variable block, with what override files make of it.
type declaration struct {
	name string
	*hcl.BodyContent
}

type declarations []declaration

func (all *declarations) add(block *hcl.Block, overrides bool) error {
	schema := attributeSchema("type", "default", "description", "sensitive", "ephemeral", "nullable", "deprecated")
	schema.Blocks = blockSchema(0, "validation").Blocks
	content, _, diagnostics := block.Body.PartialContent(schema)
	name := block.Labels[0]
	switch i := slices.IndexFunc(*all, func(d declaration) bool { return d.name == name }); {
	case !hclsyntax.ValidIdentifier(name):
		return faultAt(block.DefRange, "%.80q is not a name for a variable", name)
	case i >= 0 && overrides:
		maps.Copy((*all)[i].Attributes, content.Attributes)
	case i >= 0:
		return faultAt(block.DefRange, "the variable %s is declared twice", name)
	case overrides:
		return faultAt(block.DefRange, "there is no variable %s to override", name)
	case len(*all) == maxInputs:
		return faultAt(block.DefRange, "there are more variables than the limit of %d", maxInputs)
	default:
		*all = append(*all, declaration{name, content})
	}
	return faultOf(diagnostics)
}

func (d declaration) input(m *meter) (*input, error) {
	var faults []error
	setting := func(name string, fallback cty.Value) cty.Value {
		attribute := d.Attributes[name]
		if attribute == nil {
			return fallback
		}
		value, err := m.constant(attribute.Expr)
		if err == nil {
			if value, err = convert.Convert(value, fallback.Type()); err == nil && !value.IsNull() {
				return value
			}
			err = faultAt(attribute.Range, "%s must be a %s", name, fallback.Type().FriendlyName())
		}
		faults = append(faults, err)
		return fallback
	}
	in := &input{
		name: d.name, kind: cty.DynamicPseudoType, nullable: setting("nullable", cty.True).True(),
		description: setting("description", cty.StringVal("")).AsString(), deprecation: setting("deprecated", cty.StringVal("")).AsString(),
		// An ephemeral value is one that must not be stored, so it may not go into Git either.
		sensitive: setting("sensitive", cty.False).True() || setting("ephemeral", cty.False).True(),
	}
	err := errors.Join(faults...)
	if attribute := d.Attributes["type"]; err == nil && attribute != nil {
		err = in.readType(m, attribute.Expr)
	}
	if attribute := d.Attributes["default"]; err == nil && attribute != nil {
		if in.fallback, err = in.constant(m, attribute.Expr); err == nil && !in.nullable && in.fallback.IsNull() {
			err = faultAt(attribute.Range, "the default of %s is null, although it is not nullable", in.name)
		}
	}
	for _, block := range d.Blocks {
		if err == nil {
			err = in.readRule(block)
		}
	}
	return in, err
}

func (in *input) readType(m *meter, written hcl.Expression) error {
	expression, err := native(written, true)
	if err != nil {
		return err
	}
	switch hcl.ExprAsKeyword(expression) {
	case "list":
		in.kind = cty.List(cty.DynamicPseudoType)
		return nil
	case "map":
		in.kind = cty.Map(cty.DynamicPseudoType)
		return nil
	}
	// The library would evaluate the defaults of optional attributes without a bound.
	_ = hclsyntax.VisitAll(expression, func(node hclsyntax.Node) hcl.Diagnostics { // faults are kept in err
		if call, isCall := node.(*hclsyntax.FunctionCallExpr); isCall && err == nil && call.Name == "optional" && len(call.Args) == 2 {
			literal := &hclsyntax.LiteralValueExpr{SrcRange: call.Args[1].Range()}
			literal.Val, err = m.constant(call.Args[1])
			call.Args[1] = literal
		}
		return nil
	})
	if err != nil {
		return err
	}
	var diagnostics hcl.Diagnostics
	in.kind, in.defaults, diagnostics = typeexpr.TypeConstraintWithDefaults(expression)
	return faultOf(diagnostics)
}

// constant reads a value that the module itself gives the input.
func (in *input) constant(m *meter, expression hcl.Expression) (cty.Value, error) {
	value, err := m.constant(expression)
	if err != nil {
		return value, err
	}
	if value, err = in.convert(m, value); err != nil {
		return value, faultAt(expression.Range(), "the value does not fit the type of %s: %v", in.name, err)
	}
	return value, nil
}

func (in *input) readRule(block *hcl.Block) error {
	schema := attributeSchema("condition", "error_message")
	schema.Attributes[0].Required, schema.Attributes[1].Required = true, true
	content, diagnostics := block.Body.Content(schema)
	if err := faultOf(diagnostics); err != nil {
		return err
	}
	condition, conditionErr := native(content.Attributes["condition"].Expr, false)
	message, err := native(content.Attributes["error_message"].Expr, false)
	if err := errors.Join(conditionErr, err); err != nil {
		return err
	}
	if choices := in.choicesIn(condition); choices != nil {
		in.choices = choices
	}
	in.rules = append(in.rules, rule{instrument(condition), instrument(message)})
	return nil
}

// choicesIn reads a condition of the form contains(["a", "b"], var.name).
func (in *input) choicesIn(condition hclsyntax.Expression) []any {
	call, isCall := condition.(*hclsyntax.FunctionCallExpr)
	if !isCall || call.Name != "contains" || len(call.Args) != 2 || !in.kind.IsPrimitiveType() {
		return nil
	}
	list, isList := call.Args[0].(*hclsyntax.TupleConsExpr)
	subject, isReference := call.Args[1].(*hclsyntax.ScopeTraversalExpr)
	if !isList || !isReference || len(subject.Traversal) != 2 || subject.Traversal.RootName() != "var" || attributeOf(subject.Traversal) != in.name {
		return nil
	}
	var choices []any
	for _, item := range list.Exprs {
		if template, isTemplate := item.(*hclsyntax.TemplateExpr); isTemplate && len(template.Parts) == 1 {
			item = template.Parts[0]
		}
		literal, isLiteral := item.(*hclsyntax.LiteralValueExpr)
		if !isLiteral || literal.Val.Type() != in.kind {
			return nil
		}
		if choice := plain(literal.Val); !slices.ContainsFunc(choices, func(other any) bool { return manifest.Equal(other, choice) }) {
			choices = append(choices, choice)
		}
	}
	return choices
}

// attributeOf returns the name in var.name or local["name"], or "".
func attributeOf(reference hcl.Traversal) string {
	if len(reference) > 1 {
		switch step := reference[1].(type) {
		case hcl.TraverseAttr:
			return step.Name
		case hcl.TraverseIndex:
			return textOf(step.Key)
		}
	}
	return ""
}
