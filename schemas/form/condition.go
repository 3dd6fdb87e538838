package form

import (
	"errors"
	"fmt"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas"
)

const (
	// conditionCost bounds one evaluation, which runs at every keystroke.
	conditionCost = 10_000
	// maxRounds bounds a chain of conditions that each read a field which another one hides.
	maxRounds = 8
)

// condition is a compiled showWhen, with the hint keys of the fields that it reads.
type condition struct {
	program cel.Program
	reads   []string
}

// Compile prepares the hints' conditions, and returns what is wrong with them by their field's key.
func (h Hints) Compile() map[string]error {
	faults := map[string]error{}
	for key, hint := range h.Fields {
		if hint.ShowWhen == "" {
			continue
		}
		var err error
		if hint.condition, err = compile(key, hint.ShowWhen); err != nil {
			faults[key] = err
		}
		h.Fields[key] = hint
	}
	return faults
}

func compile(key, source string) (*condition, error) {
	env, err := cel.NewEnv(cel.Variable(rootName, cel.DynType), cel.Variable("self", cel.DynType), cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true))
	if err != nil {
		return nil, err
	}
	checked, issues := env.Compile(source)
	if issues.Err() != nil {
		return nil, errors.New(issues.Errors()[0].Message)
	}
	if result := checked.OutputType(); !result.IsExactType(cel.BoolType) && !result.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("the condition must give true or false, not %s", result)
	}
	c, roots := &condition{}, map[string]string{rootName: "", "self": key[:max(strings.LastIndex(key, "."), 0)]}
	ast.PreOrderVisit(checked.NativeRep().Expr(), ast.NewExprVisitor(func(part ast.Expr) {
		path := ""
		for ; part.Kind() == ast.SelectKind; part = part.AsSelect().Operand() {
			path = "." + part.AsSelect().FieldName() + path
		}
		if root, known := roots[part.AsIdent()]; known && path != "" {
			c.reads = append(c.reads, hintKeyOf(root, path[1:]))
		}
	}))
	c.program, err = env.Program(checked, cel.CostLimit(conditionCost))
	return c, err
}

// holds is false where the condition reads a field that is not set. Any other fault shows the field.
func (c *condition) holds(spec, self any) bool {
	result, _, err := c.program.Eval(map[string]any{rootName: spec, "self": self})
	if err != nil {
		return !strings.HasPrefix(err.Error(), "no such key")
	}
	return result != types.False
}

// Follow makes the form take its hints' widgets and conditions. Original is the spec being edited, or nil.
// A value that the resource came with is never hidden: where its condition is false, there is a warning instead.
func (f *Form) Follow(hints Hints, original manifest.Object) []schemas.Finding {
	f.hints = hints
	var conditional []node
	f.top().walk(hints.active(), func(n node) {
		if n.isRow {
			return
		}
		hint := hints.Fields[n.hintKey]
		n.takeWidget(hint.Widget)
		if hint.condition != nil && !isRequired(n.field) {
			_, existed := n.path[1:].Lookup(original)
			n.in.given, n.in.dormant = n.in.given || existed, false
			conditional = append(conditional, n)
		}
	})
	for round := 0; len(conditional) > 0 && round < maxRounds; round++ {
		if warnings, settled := f.applyConditions(conditional); settled {
			return warnings
		}
	}
	// Conditions that contradict each other hide nothing.
	for _, n := range conditional {
		n.in.dormant = false
	}
	return nil
}

// applyConditions judges each condition once, and reports whether that changed nothing.
func (f *Form) applyConditions(conditional []node) (warnings []schemas.Finding, settled bool) {
	spec, _ := f.Spec()
	defaulting.Default(spec, f.spec.Schema)
	settled = true
	for _, n := range conditional {
		parent := n.path[1 : len(n.path)-1]
		self, set := parent.Lookup(spec)
		if !set {
			self = manifest.Object{}
			defaulting.Default(self, f.spec.At(parent).Schema)
		}
		holds := f.hints.Fields[n.hintKey].condition.holds(spec, self)
		if !holds && n.in.given && n.in.isSet() {
			warnings = append(warnings, schemas.Warningf(n.path, "%s is not meant for these settings. It keeps its value until you clear it.", schemas.Subject(n.path)))
		}
		if dormant := !holds && !n.in.given; dormant != n.in.dormant {
			n.in.dormant, settled = dormant, false
		}
	}
	return warnings, settled
}

func (n node) takeWidget(hinted string) {
	switch widget := n.in.widgetOf(n.field); {
	case hinted == textareaHint && widget == Text:
		n.in.widget = Lines
	case hinted == yamlHint && widget != YAML:
		var r reader
		value, set := r.read(n.path, n.field, n.in, false)
		if set && r.findings.Valid() {
			*n.in = input{widget: YAML, text: yamlText(value), given: n.in.given}
		} else if !n.in.isSet() {
			n.in.widget = YAML
		}
	}
}
