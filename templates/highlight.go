package templates

import (
	"regexp"
	"strings"
)

// maxHighlighted is the size past which YAML is shown plain, to keep pages quick.
const maxHighlighted = 64 << 10

var (
	// yamlLine splits a line into its indentation with any dashes, a key, and the rest.
	yamlLine = regexp.MustCompile(`^([ \t]*(?:- +)*)(?:("[^"]*"|'[^']*'|[^\s#"'{\[][^#]*?)(:(?:\s+|$)))?`)
	constant = regexp.MustCompile(`^(?:true|false|null|-?[0-9]+(?:\.[0-9]+)?)$`)
)

// span is a run of text with the class that colours it.
type span struct{ class, text string }

// highlightYAML colours keys, constants and comments, line by line. It runs at every keystroke,
// where a general lexer takes longer than validation. Its spans always add up to the text.
func highlightYAML(text string) []span {
	if len(text) > maxHighlighted {
		return []span{{text: text}}
	}
	var spans []span
	blockIndent := -1
	for line := range strings.Lines(text) {
		if indent := len(line) - len(strings.TrimLeft(line, " ")); blockIndent >= 0 && (indent >= blockIndent || strings.TrimSpace(line) == "") {
			spans = append(spans, span{text: line})
			continue
		}
		parts := yamlLine.FindStringSubmatch(line)
		value, comment := cutComment(line[len(parts[0]):])
		if blockIndent = -1; strings.HasPrefix(value, "|") || strings.HasPrefix(value, ">") {
			blockIndent = len(parts[1]) + min(len(parts[2]), 1)
		}
		spans = append(spans, span{text: parts[1]}, span{"key", parts[2]}, span{text: parts[3]},
			span{classIf(constant.MatchString(strings.TrimSpace(value)), "constant"), value}, span{"comment", comment})
	}
	return spans
}

func cutComment(rest string) (value, comment string) {
	from := 0
	if strings.HasPrefix(rest, "#") {
		return "", rest
	} else if strings.HasPrefix(rest, `"`) || strings.HasPrefix(rest, "'") {
		from = strings.Index(rest[1:], rest[:1]) + 1
	}
	if i := strings.Index(rest[from:], " #"); i >= 0 {
		return rest[:from+i], rest[from+i:]
	}
	return rest, ""
}

// diffLines splits a unified diff, leaving out the two lines that name its file.
func diffLines(diff string) []span {
	var lines []span
	for line := range strings.Lines(diff) {
		class := map[byte]string{'+': "added", '-': "removed", '@': "hunk", '\\': "hunk"}[line[0]]
		lines = append(lines, span{class, strings.TrimRight(line, "\r\n")})
	}
	return lines[min(2, len(lines)):]
}
