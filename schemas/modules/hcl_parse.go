package modules

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"

	"github.com/claimdesk/claimdesk/manifest"
)

const (
	maxFileBytes = 1 << 20
	// maxOperators bounds one file, since HCL parses and evaluates a chain of them by recursion.
	maxOperators = 10_000
)

func parseFile(file File) (hcl.Body, error) {
	if len(file.Data) > maxFileBytes {
		return nil, fmt.Errorf("%s is larger than the limit of 1 MiB", file.Name)
	}
	data := bytes.TrimPrefix(file.Data, []byte("\ufeff"))
	if strings.HasSuffix(file.Name, ".json") {
		if jsonDepth(string(data)) > manifest.MaxDepth {
			return nil, fmt.Errorf("%s: %w", file.Name, manifest.ErrTooDeep)
		}
		// HCL's own parser reads on past a fault, and so deeper than jsonDepth has looked.
		if !json.Valid(data) {
			return nil, fmt.Errorf("%s is not valid JSON", file.Name)
		}
		parsed, diagnostics := hcljson.Parse(data, file.Name)
		return parsed.Body, faultOf(diagnostics)
	}
	if err := checkTokens(hclsyntax.LexConfig(data, file.Name, hcl.InitialPos)); err != nil {
		return nil, err
	}
	parsed, diagnostics := hclsyntax.ParseConfig(data, file.Name, hcl.InitialPos)
	return parsed.Body, faultOf(diagnostics)
}

// checkTokens refuses what would take the parser too deep.
func checkTokens(tokens hclsyntax.Tokens, diagnostics hcl.Diagnostics) error {
	closers := map[hclsyntax.TokenType]hclsyntax.TokenType{
		hclsyntax.TokenOBrace: hclsyntax.TokenCBrace, hclsyntax.TokenOBrack: hclsyntax.TokenCBrack, hclsyntax.TokenOParen: hclsyntax.TokenCParen,
		hclsyntax.TokenTemplateInterp: hclsyntax.TokenTemplateSeqEnd, hclsyntax.TokenTemplateControl: hclsyntax.TokenTemplateSeqEnd,
	}
	recursive := []hclsyntax.TokenType{
		hclsyntax.TokenBang, hclsyntax.TokenMinus, hclsyntax.TokenPlus, hclsyntax.TokenStar, hclsyntax.TokenSlash, hclsyntax.TokenPercent,
		hclsyntax.TokenQuestion, hclsyntax.TokenAnd, hclsyntax.TokenOr, hclsyntax.TokenEqualOp, hclsyntax.TokenNotEqual, hclsyntax.TokenLessThan,
		hclsyntax.TokenLessThanEq, hclsyntax.TokenGreaterThan, hclsyntax.TokenGreaterThanEq, hclsyntax.TokenTemplateControl, hclsyntax.TokenOBrack,
	}
	var open []hclsyntax.TokenType
	operators := 0
	for _, token := range tokens {
		if closer, opens := closers[token.Type]; opens {
			open = append(open, closer)
		} else if len(open) > 0 && open[len(open)-1] == token.Type {
			open = open[:len(open)-1]
		}
		if slices.Contains(recursive, token.Type) {
			operators++
		}
		switch {
		case len(open) > manifest.MaxDepth:
			return faultAt(token.Range, "%v", manifest.ErrTooDeep)
		case operators > maxOperators:
			return faultAt(token.Range, "the file has more operators than the limit of %d", maxOperators)
		case token.Type == hclsyntax.TokenNumberLit && hugeNumber.Match(token.Bytes):
			return faultAt(token.Range, "the number is too large")
		}
	}
	return faultOf(diagnostics)
}

// native returns an expression in HCL's own syntax. In a JSON file it stands in a string: as a template or, if bare, as it is.
func native(expression hcl.Expression, bare bool) (hclsyntax.Expression, error) {
	if own, isNative := expression.(hclsyntax.Expression); isNative {
		return own, nil
	}
	at := expression.Range()
	value, diagnostics := expression.Value(nil) // without a scope, JSON's strings are taken literally
	if diagnostics.HasErrors() || value.Type() != cty.String || value.IsNull() {
		return &hclsyntax.LiteralValueExpr{Val: value, SrcRange: at}, faultOf(diagnostics)
	}
	lex, parse := hclsyntax.LexTemplate, hclsyntax.ParseTemplate
	if bare {
		lex, parse = hclsyntax.LexExpression, hclsyntax.ParseExpression
	}
	if err := checkTokens(lex([]byte(value.AsString()), at.Filename, at.Start)); err != nil {
		return nil, err
	}
	parsed, diagnostics := parse([]byte(value.AsString()), at.Filename, at.Start)
	return parsed, faultOf(diagnostics)
}

// constant evaluates an expression that may refer to nothing.
func (m *meter) constant(expression hcl.Expression) (cty.Value, error) {
	var scope *hcl.EvalContext
	if own, isNative := expression.(hclsyntax.Expression); isNative {
		expression, scope = instrument(own), m.scope().Parent()
		scope.Functions = nil
	}
	value, diagnostics := expression.Value(scope)
	switch {
	case !m.charge(value):
		return value, faultAt(expression.Range(), "%v", errTooMuchWork)
	case !diagnostics.HasErrors() && !value.IsWhollyKnown():
		return value, faultAt(expression.Range(), "functions may not be called here")
	}
	return value, faultOf(diagnostics)
}

func faultAt(at hcl.Range, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", at.Filename, at.Start.Line, fmt.Sprintf(format, args...))
}

// faultOf returns the first error, if there is one.
func faultOf(diagnostics hcl.Diagnostics) error {
	for _, d := range diagnostics {
		if d.Severity == hcl.DiagError {
			return faultAt(*cmp.Or(d.Subject, &hcl.Range{}), "%s: %.300s", d.Summary, d.Detail)
		}
	}
	return nil
}
