package policy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
)

// timeLimit backs up the cost limit: cel-go's own counting of cost takes time that grows with the
// square of a list's length.
const timeLimit = time.Second

// expression is compiled CEL, with what its text says about the changes it is meant for.
type expression struct {
	source string
	// traced also records the value of every part, which is slower.
	program, traced cel.Program
	// reads holds the variables used, comparedToNull those tested against null, and literals the quoted texts.
	reads, comparedToNull, literals map[string]bool
}

func compile(env *cel.Env, source, wanted string, results ...*cel.Type) (*expression, error) {
	if strings.TrimSpace(source) == "" {
		return nil, errors.New("an expression that gives " + wanted + " is needed")
	}
	checked, issues := env.Compile(source)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		message := strings.TrimSuffix(first.Message, " (in container '')")
		return nil, fmt.Errorf("%s, at %d:%d of the expression", message, first.Location.Line(), first.Location.Column()+1)
	}
	if result := checked.OutputType(); !result.IsExactType(cel.DynType) && !slices.ContainsFunc(results, func(t *cel.Type) bool { return t.IsExactType(result) }) {
		return nil, fmt.Errorf("the expression must give %s, not %s", wanted, result)
	}
	e := &expression{source: source, reads: map[string]bool{}, comparedToNull: map[string]bool{}, literals: map[string]bool{}}
	ast.PreOrderVisit(checked.NativeRep().Expr(), ast.NewExprVisitor(e.note))
	interruptible := cel.InterruptCheckFrequency(celconfig.CheckFrequency)
	var err error
	if e.program, err = env.Program(checked, interruptible); err != nil {
		return nil, err
	}
	e.traced, err = env.Program(checked, interruptible, cel.EvalOptions(cel.OptTrackState))
	return e, err
}

func (e *expression) note(part ast.Expr) {
	if text, isText := part.AsLiteral().(types.String); isText {
		e.literals[string(text)] = true
	}
	if part.Kind() == ast.IdentKind {
		e.reads[part.AsIdent()] = true
	}
	if call := part.AsCall(); call.FunctionName() == operators.Equals || call.FunctionName() == operators.NotEquals {
		for i, operand := range call.Args() {
			if other := call.Args()[1-i]; operand.Kind() == ast.IdentKind && other.AsLiteral() == types.NullValue {
				e.comparedToNull[operand.AsIdent()] = true
			}
		}
	}
}

// reason is a failure in our own words, which hold no value of the change.
type reason string

func (r reason) Error() string { return string(r) }

// absent stands for a variable that this action does not have, such as a delete's object.
type absent string

func (a absent) Error() string { return string(a) }

// variables are the values that expressions see. An error among them fails whatever needs it.
type variables map[string]any

type activation struct {
	variables      variables
	comparedToNull map[string]bool
}

func (a activation) ResolveName(name string) (any, bool) {
	value, found := a.variables[name]
	err, failed := value.(error)
	switch {
	case !failed:
		return value, found
	case a.comparedToNull[name] && isAbsent(err):
		return types.NullValue, true
	default:
		return types.WrapErr(err), true
	}
}

func (activation) Parent() interpreter.Activation { return nil }

func isAbsent(err error) bool { return errors.As(err, new(absent)) }

// eval fails with an absent, if nothing else went wrong, or with a reason.
func (e *expression) eval(vars variables) (ref.Val, error) {
	input := activation{vars, e.comparedToNull}
	ctx, cancel := context.WithTimeout(context.Background(), timeLimit)
	defer cancel()
	value, _, err := e.program.ContextEval(ctx, input)
	if err == nil {
		return value, nil
	}
	if !isAbsent(err) {
		return nil, e.explain(err)
	}
	// Of several errors CEL reports one, so an absent variable could hide a real failure.
	_, details, _ := e.traced.ContextEval(ctx, input)
	if ctx.Err() != nil {
		return nil, e.explain(ctx.Err())
	}
	for _, id := range slices.Sorted(slices.Values(details.State().IDs())) {
		part, _ := details.State().Value(id)
		if failure, failed := part.(*types.Err); failed && !isAbsent(failure) {
			return nil, e.explain(failure)
		}
	}
	return nil, err
}

// explain rewords CEL's errors, which quote the values that they fail on.
func (e *expression) explain(err error) reason {
	if known, ok := errors.AsType[reason](err); ok {
		return known
	}
	message := err.Error()
	key, missing := strings.CutPrefix(message, "no such key: ")
	switch {
	case errors.As(err, new(interpreter.EvalCancelledError)) || errors.Is(err, context.DeadlineExceeded):
		return "it takes more work than the limit allows"
	case missing && key != "" && strings.Contains(e.source, key):
		return reason("the field " + key + " is not set")
	case missing:
		return "a key that it looks up is not there"
	case strings.HasPrefix(message, "index out of"):
		return "a list is shorter than it expects"
	case strings.HasPrefix(message, "no such overload"):
		return "a value has another type than it expects, such as a whole number where a decimal is needed"
	default:
		return "a function or operator cannot use the value that it was given"
	}
}
