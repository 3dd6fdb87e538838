package schemas

import (
	"context"
	"slices"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/parser"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	apicel "k8s.io/apiserver/pkg/cel"
	celcommon "k8s.io/apiserver/pkg/cel/common"

	"github.com/claimdesk/claimdesk/manifest"
)

// rules runs a kind's CEL with the API server's own validator.
//
// That validator copies all of an object's property schemas each time a rule reads one of them.
// So, once the rules are compiled, each is left with the schemas of only the fields that it names.
type rules struct {
	schema    *schema.Structural
	validator *cel.Validator
}

func newRules(s *schema.Structural) rules {
	validator := cel.NewValidator(s, true, celconfig.PerCallLimit)
	narrowSchemas(validator)
	return rules{s, validator}
}

// check adds the rules' errors. As on the server, they do not run on an object of the wrong shape.
func (r rules) check(ctx context.Context, errs field.ErrorList, object, old manifest.Object) field.ErrorList {
	misshapen := slices.ContainsFunc(errs, func(err *field.Error) bool {
		return slices.Contains([]field.ErrorType{
			field.ErrorTypeNotSupported, field.ErrorTypeRequired, field.ErrorTypeTooLong, field.ErrorTypeTooMany, field.ErrorTypeTypeInvalid,
		}, err.Type)
	})
	if r.validator == nil || misshapen {
		return errs
	}
	var options []cel.Option
	if old != nil {
		options = append(options, cel.WithRatcheting(celcommon.NewCorrelatedObject(object, old, &model.Structural{Structural: r.schema})))
	}
	failed, _ := r.validator.Validate(ctx, nil, r.schema, object, old, celconfig.RuntimeCELCostBudget, options...)
	return append(errs, failed...)
}

// withoutRules copies a schema for the checks that come before CEL.
func withoutRules(s *schema.Structural) *schema.Structural {
	s = s.DeepCopy()
	(&schema.Visitor{
		Structural:            func(s *schema.Structural) bool { s.XValidations = nil; return true },
		NestedValueValidation: func(v *schema.NestedValueValidation) bool { v.XValidations = nil; return true },
	}).Visit(s)
	return s
}

func narrowSchemas(v *cel.Validator) {
	if v == nil {
		return
	}
	narrowSchemas(v.Items)
	narrowSchemas(v.AdditionalProperties)
	for name, nested := range v.Properties {
		narrowSchemas(&nested)
		v.Properties[name] = nested
	}
	var paths [][]string
	for _, rule := range v.Schema.XValidations {
		paths = append(paths, pathsRead(rule.Rule)...)
		if rule.MessageExpression != "" {
			paths = append(paths, pathsRead(rule.MessageExpression)...)
		}
	}
	v.Schema = narrowed(v.Schema, paths)
}

// pathsRead lists the chains of field names that an expression follows from self or oldSelf.
// Whatever it does with the end of a chain, it may need all of that value.
func pathsRead(expression string) [][]string {
	everything := [][]string{nil}
	reader, err := parser.NewParser(parser.EnableOptionalSyntax(true))
	if err != nil {
		return everything
	}
	parsed, failed := reader.Parse(common.NewTextSource(expression))
	if len(failed.GetErrors()) > 0 {
		return everything
	}
	var paths [][]string
	for _, node := range ast.MatchDescendants(ast.NavigateAST(parsed), ast.KindMatcher(ast.IdentKind)) {
		if name := node.AsIdent(); name != "self" && name != "oldSelf" && name != ".self" && name != ".oldSelf" {
			continue
		}
		var path []string
		for parent, found := node.Parent(); found && parent.Kind() == ast.SelectKind; parent, found = parent.Parent() {
			name, ok := apicel.Unescape(parent.AsSelect().FieldName())
			if !ok {
				break
			}
			path = append(path, name)
		}
		paths = append(paths, path)
	}
	return paths
}

func narrowed(s *schema.Structural, paths [][]string) *schema.Structural {
	below := map[string][][]string{}
	for _, path := range paths {
		if len(path) == 0 {
			return s
		}
		below[path[0]] = append(below[path[0]], path[1:])
	}
	if len(s.Properties) == 0 {
		return s
	}
	narrow := *s
	narrow.Properties = make(map[string]schema.Structural, len(below))
	for name, rest := range below {
		if property, found := s.Properties[name]; found {
			narrow.Properties[name] = *narrowed(&property, rest)
		}
	}
	return &narrow
}
