package flux

import (
	"errors"
	"strings"

	"github.com/fluxcd/pkg/envsubst/parse"
)

const (
	// maxMarks bounds the escapes and variables of one resource: Flux's parser copies the whole text for each escape.
	maxMarks = 2000
	// maxVariableBytes bounds the search for the end of a variable.
	maxVariableBytes = 4096
)

func holdsDollar(text string) bool { return strings.Contains(text, "$") }

// holdsMark reports whether text has an escape or the start of a variable.
func holdsMark(text string) bool { return strings.Contains(text, "$$") || strings.Contains(text, "${") }

// hasTooManyMarks reports whether a value is past maxMarks.
func hasTooManyMarks(value any) bool {
	marks := 0
	return anyText(value, func(text string) bool {
		marks += strings.Count(text, "$$") + strings.Count(text, "${")
		return marks > maxMarks
	})
}

// variableAt returns the variable that text starts with, such as ${a} or ${a:=${b}}, or "".
func variableAt(text string) string {
	if !strings.HasPrefix(text, "${") {
		return ""
	}
	depth := 0
	for i := 1; i < min(len(text), maxVariableBytes); i++ {
		switch {
		case text[i] == '{' && text[i-1] == '$':
			depth++
		case text[i] == '}' && depth > 1:
			depth--
		case text[i] == '}':
			if _, err := parse.Parse(text[:i+1]); err != nil {
				return ""
			}
			return text[:i+1]
		}
	}
	return ""
}

// readStored goes through text as Flux does. It calls literal for what arrives as it is, and variable for each variable.
func readStored(stored string, literal, variable func(string)) {
	for {
		i := strings.IndexByte(stored, '$')
		if i < 0 {
			literal(stored)
			return
		}
		literal(stored[:i])
		if expression := variableAt(stored[i:]); expression != "" {
			variable(expression)
			stored = stored[i+len(expression):]
		} else {
			literal("$")
			stored = strings.TrimPrefix(stored[i+1:], "$")
		}
	}
}

func variablesIn(stored string) []string {
	var found []string
	readStored(stored, func(string) {}, func(expression string) { found = append(found, expression) })
	return found
}

// unescape gives the text as a requester reads it: escapes removed, variables left.
func unescape(stored string) string {
	if !strings.Contains(stored, "$$") {
		return stored
	}
	var typed strings.Builder
	write := func(text string) { typed.WriteString(text) }
	readStored(stored, write, write)
	return typed.String()
}

// escape spells typed text so that only the accepted variables are replaced. A lone $ means nothing to Flux, and stays.
func escape(typed string, accept func(expression string) bool) string {
	var stored strings.Builder
	for i := 0; i < len(typed); i++ {
		if typed[i] == '$' {
			if expression := variableAt(typed[i:]); expression != "" && accept(expression) {
				stored.WriteString(expression)
				i += len(expression) - 1
				continue
			}
			if rest := typed[i+1:]; strings.HasPrefix(rest, "$") || strings.HasPrefix(rest, "{") || i > 0 && typed[i-1] == '$' {
				stored.WriteByte('$')
			}
		}
		stored.WriteByte(typed[i])
	}
	return stored.String()
}

// syntaxError parses the variables of one text on its own.
func syntaxError(text string) error {
	if !strings.Contains(text, "${") || hasTooManyMarks(text) {
		return nil
	}
	_, err := parse.Parse(text)
	return err
}

// hasBadVariable finds the mistakes that fail whatever text follows them.
func hasBadVariable(text string) bool {
	err := syntaxError(text)
	return errors.Is(err, parse.ErrParseVariableName) || errors.Is(err, parse.ErrMissingClosingBrace)
}
