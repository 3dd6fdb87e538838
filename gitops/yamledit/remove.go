package yamledit

import (
	"slices"
	"strings"
)

// RemoveDocument returns src without a document, its separator and its comments. The index is the
// document's manifest.Document.Index. The file's header comment stays if other documents do; if none
// does, the result is empty.
func RemoveDocument(src []byte, index int) ([]byte, error) {
	f, err := open(src, index)
	if err != nil {
		return nil, err
	}
	if len(f.documents) == 1 {
		return []byte{}, nil
	}
	text := f.text
	content := lineOffsets(text, f.documents[index].Line)[0]
	start, separated := documentStart(text, content)
	end := documentEnd(text, content)
	kept := commentsForNext(text, content, end)
	// The first document may have no separator before it. The one after it then has nothing to separate.
	after := text[end:]
	if line := after[:nextLine(after, 0)]; !separated && strings.TrimRight(line, whiteSpace) == "---" {
		after = after[len(line):]
	}
	return f.checked(text[:start]+kept+after, slices.Delete(f.documents, index, index+1))
}

// documentStart returns where the document whose content begins on the line at content starts,
// and whether it does so with a separator.
func documentStart(text string, content int) (start int, separated bool) {
	for pos := content; ; pos = previousLine(text, pos) {
		if startsWithMarker(strings.TrimPrefix(text[pos:], byteOrderMark), "---") {
			return directivesAbove(text, pos), true
		}
		if pos == 0 {
			break
		}
	}
	// A comment that opens the file is its header, even with no blank line under it.
	if above := commentsAbove(text, 0, content); !isBlank(text[:above]) {
		return above, false
	}
	return content, false
}

func directivesAbove(text string, pos int) int {
	for pos > 0 && text[previousLine(text, pos)] == '%' {
		pos = previousLine(text, pos)
	}
	return pos
}

func documentEnd(text string, content int) int {
	for pos := nextLine(text, content); pos < len(text); pos = nextLine(text, pos) {
		switch line := strings.TrimPrefix(text[pos:], byteOrderMark); {
		case startsWithMarker(line, "---"):
			return directivesAbove(text, pos)
		case startsWithMarker(line, "..."):
			return nextLine(text, pos)
		}
	}
	return len(text)
}

// commentsForNext returns the comments that stand apart from a document and right above the next
// separator, since they are likely to be about the document below.
func commentsForNext(text string, content, end int) string {
	above := commentsAbove(text, content, end)
	if end == len(text) || above == end || text[above] != '#' || !isBlank(text[previousLine(text, above):above]) {
		return ""
	}
	return text[above:end]
}
