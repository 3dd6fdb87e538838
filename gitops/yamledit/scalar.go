package yamledit

import (
	"fmt"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/claimdesk/claimdesk/manifest"
)

const quoteStyles = yaml.SingleQuotedStyle | yaml.DoubleQuotedStyle

// editScalar returns the new text of a scalar that is not a block, with its anchor.
func (e *editor) editScalar(n *node, old, want any, at place) string {
	e.define(n, want)
	was, wasText := old.(string)
	text, isText := want.(string)
	properties := e.src[n.start:n.body]
	// Only !!str and a file's own tags say nothing that the new value could contradict.
	if tag := n.ShortTag(); n.body == n.end || n.Style&yaml.TaggedStyle != 0 && (!isText || tag != "!!str" && strings.HasPrefix(tag, "!!")) {
		properties = ""
		if n.Anchor != "" {
			properties = "&" + n.Anchor + " "
		}
	}
	if !isText {
		return properties + manifest.Scalar(want)
	}
	written := e.quote(text, n.Style, at.block)
	if raw := e.src[n.body:n.end]; wasText && !e.cautious && (hasBreak(raw) || strings.Contains(raw, `\`)) {
		written = keepWrapping(raw, e.quote(was, n.Style, at.block), written)
	}
	return properties + written
}

// chosenQuoting returns the quotes of a scalar that could have done without them.
func chosenQuoting(n *node) yaml.Style {
	if n.Style&quoteStyles == 0 || !suitsPlain(n.Value, true) {
		return 0
	}
	return n.Style & quoteStyles
}

// quote spells text on one line, in the preferred quoting where that is exact.
func (e *editor) quote(text string, preferred yaml.Style, block bool) string {
	switch {
	case e.style.json || preferred&yaml.DoubleQuotedStyle != 0 || strings.ContainsFunc(text, needsEscape):
		return doubleQuoted(text)
	case preferred&yaml.SingleQuotedStyle != 0:
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	case suitsPlain(text, block):
		return text
	default:
		return doubleQuoted(text)
	}
}

func suitsPlain(text string, block bool) bool {
	if !block && (strings.ContainsAny(text, ",[]{}?") || strings.HasPrefix(text, ":")) {
		return false
	}
	encoded, err := manifest.Encode(text, nil)
	return err == nil && string(encoded) == text+"\n"
}

func needsEscape(r rune) bool {
	return unicode.IsControl(r) || r == '\u2028' || r == '\u2029' || r == '\ufeff' || r == '\ufffe' || r == '\uffff'
}

// doubleQuoted uses only the escapes that YAML and JSON share.
func doubleQuoted(text string) string {
	var out strings.Builder
	out.WriteByte('"')
	for _, r := range text {
		if i := strings.IndexRune("\"\\\n\r\t", r); i >= 0 {
			out.WriteString(`\` + `"\nrt`[i:i+1])
		} else if needsEscape(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	out.WriteByte('"')
	return out.String()
}

// suitsBlockScalar reports whether new text reads best, and exactly, as a literal block.
func (e *editor) suitsBlockScalar(text string) bool {
	return !e.cautious && strings.Contains(text, "\n") && fitsBlock(text) && !isWhite(text[0]) && !strings.HasSuffix(text, "\n\n")
}

func fitsBlock(text string) bool {
	return !isBlank(text) && !strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && r != '\t' && needsEscape(r) })
}

func finalNewlines(text string) int { return len(text) - len(strings.TrimRight(text, "\n")) }

// chomping returns the indicator that gives a block scalar the final line breaks of text.
func chomping(text string) string { return [...]string{"-", "", "+"}[min(finalNewlines(text), 2)] }

// blockHeader returns a block scalar's indicators, such as |-.
func (e *editor) blockHeader(n *node) string {
	rest := e.src[n.body:]
	return rest[:len(rest)-len(strings.TrimLeft(rest, "|>+-123456789"))]
}

// editBlockScalar returns the new text of a block scalar from its header on, if its style can hold text.
func (e *editor) editBlockScalar(n *node, old any, text string) (string, bool) {
	was, _ := old.(string)
	header := e.blockHeader(n)
	firstLine := strings.TrimLeft(text, "\n")
	if !fitsBlock(text) || !fitsBlock(was) || n.Style&yaml.TaggedStyle != 0 && n.ShortTag() != "!!str" ||
		isWhite(firstLine[0]) && !strings.ContainsAny(header, "123456789") {
		return "", false
	}
	start := nextLine(e.src, n.body)
	rest, raw := e.src[n.body+len(header):start], e.src[start:n.end]
	if finalNewlines(text) != finalNewlines(was) {
		header = strings.NewReplacer("+", "", "-", "").Replace(header) + chomping(text)
	}
	indent, folded := indentOfText(raw)-indentOfText(was), n.Style&yaml.FoldedStyle != 0
	return header + rest + keepWrapping(raw, e.blockLines(was, indent, folded), e.blockLines(text, indent, folded)), true
}

// indentOfText returns the indentation of the first line that is not blank.
func indentOfText(text string) int {
	return indentOf(text[lineStart(text, len(text)-len(strings.TrimLeft(text, whiteSpace))):])
}

// blockLines spells the content of a block scalar, without its last line end.
func (e *editor) blockLines(text string, indent int, folded bool) string {
	var out strings.Builder
	foldable := false
	for i, line := range strings.Split(strings.TrimSuffix(text, "\n"), "\n") {
		if i > 0 {
			out.WriteString(e.style.eol)
		}
		if line == "" {
			continue
		}
		// Folding takes away one break between two lines that are not indented further.
		if folded && foldable && !isWhite(line[0]) {
			out.WriteString(e.style.eol)
		}
		foldable = !isWhite(line[0])
		out.WriteString(spaces(indent) + line)
	}
	return out.String()
}

// keepWrapping returns updated with the white space and escapes of raw wherever it has not changed.
// The texts old and updated are spelt as this package would; raw is how the file spells old.
func keepWrapping(raw, old, updated string) string {
	rawRuns, oldRuns, newRuns := runs(raw), runs(old), runs(updated)
	if len(rawRuns) != len(oldRuns) {
		return updated
	}
	for j, i := range matchInOrder(oldRuns, newRuns).from {
		if i != added {
			newRuns[j] = rawRuns[i]
		}
	}
	return strings.Join(newRuns, "")
}

// runs splits text into words and the white space between them.
func runs(text string) []string {
	var parts []string
	start := 0
	for i := 1; i <= len(text); i++ {
		if i == len(text) || isWhite(text[i]) != isWhite(text[start]) {
			parts, start = append(parts, text[start:i]), i
		}
	}
	return parts
}
