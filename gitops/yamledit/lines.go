package yamledit

import "strings"

const (
	blanks     = " \t"
	lineBreaks = "\r\n"
	whiteSpace = blanks + lineBreaks
)

func isWhite(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

func isBlank(text string) bool { return strings.TrimLeft(text, whiteSpace) == "" }

func isComment(line string) bool { return strings.HasPrefix(strings.TrimLeft(line, blanks), "#") }

func hasBreak(text string) bool { return strings.ContainsAny(text, lineBreaks) }

func endsLine(text string) bool { return len(trimLineEnd(text)) < len(text) }

func trimLineEnd(text string) string {
	return strings.TrimSuffix(strings.TrimSuffix(text, "\n"), "\r")
}

func spaces(count int) string { return strings.Repeat(" ", max(count, 0)) }

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// lineStart returns where the line that holds pos begins.
func lineStart(text string, pos int) int { return strings.LastIndexAny(text[:pos], lineBreaks) + 1 }

// lineEnd returns where the line that holds pos stops, before its line break.
func lineEnd(text string, pos int) int {
	if i := strings.IndexAny(text[pos:], lineBreaks); i >= 0 {
		return pos + i
	}
	return len(text)
}

// nextLine returns where the line after the one that holds pos begins.
func nextLine(text string, pos int) int {
	end := lineEnd(text, pos)
	if strings.HasPrefix(text[end:], "\r\n") {
		return end + 2
	}
	return min(end+1, len(text))
}

// previousLine returns where the line before the one that begins at pos begins.
func previousLine(text string, pos int) int { return lineStart(text, len(trimLineEnd(text[:pos]))) }

// commentsAbove returns where the run of comment lines that ends at pos begins, no earlier than floor.
func commentsAbove(text string, floor, pos int) int {
	for pos > floor {
		above := previousLine(text, pos)
		if above < floor || !isComment(text[above:pos]) {
			break
		}
		pos = above
	}
	return pos
}

// lineEndNear returns the line break after pos, or the one before it on an unended last line.
func lineEndNear(text string, pos int) string {
	if lineEnd(text, pos) == len(text) {
		pos = previousLine(text, lineStart(text, pos))
	}
	if eol := text[lineEnd(text, pos):nextLine(text, pos)]; eol != "" {
		return eol
	}
	return "\n"
}

// lineOffsets returns where each of the rising line numbers begins. It counts as the YAML parser does.
func lineOffsets(text string, lines ...int) []int {
	offsets := make([]int, len(lines))
	pos, line := 0, 1
	for i, wanted := range lines {
		for ; line < wanted; line++ {
			pos = afterParserBreak(text, pos)
		}
		offsets[i] = pos
	}
	return offsets
}

func afterParserBreak(text string, pos int) int {
	for i, r := range text[pos:] {
		switch r {
		case '\r', '\n':
			return nextLine(text, pos+i)
		case '\u0085', '\u2028', '\u2029':
			return pos + i + len(string(r))
		}
	}
	return len(text)
}

// skipTrivia returns the first position from pos that is neither white space nor in a comment.
func skipTrivia(text string, pos int) int {
	for pos < len(text) {
		switch {
		case isWhite(text[pos]):
			pos++
		case text[pos] == '#':
			pos = lineEnd(text, pos)
		case strings.HasPrefix(text[pos:], byteOrderMark):
			pos += len(byteOrderMark)
		default:
			return pos
		}
	}
	return pos
}

// startsWithMarker reports whether text begins with an indicator such as --- that stands by itself.
func startsWithMarker(text, marker string) bool {
	rest, found := strings.CutPrefix(text, marker)
	return found && (rest == "" || isWhite(rest[0]))
}
