package yamledit

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/claimdesk/claimdesk/manifest"
)

// blockValue returns the new text of a block entry, from its colon or dash to the end of its lines.
func (e *editor) blockValue(path manifest.Path, item *entry, old, want any) string {
	n := item.value
	if e.holds(n, old, want) && !e.swallowsBlankLines(n) {
		return e.src[item.mark:item.to]
	}
	if n.isBlockCollection() && sameKind(n, want) && !isEmptyCollection(want) {
		return e.blockCollection(path, item, old, want)
	}
	text, isText := want.(string)
	if isText && n.isBlockScalar() && !e.cautious {
		if edited, ok := e.editBlockScalar(n, old, text); ok {
			e.define(n, want)
			return e.src[item.mark:n.body] + edited + e.src[n.end:item.to]
		}
	}
	if e.staysInline(n, old, want) {
		lead := e.src[item.mark:n.start]
		if lead == "" {
			lead = " "
		}
		return lead + e.inline(path, n, old, want, place{indent: spaces(item.column), block: true}) + e.src[n.end:item.to]
	}
	return e.replace(path, item, want)
}

// swallowsBlankLines reports whether a block scalar must be quoted, in case a blank line comes to follow it.
func (e *editor) swallowsBlankLines(n *node) bool {
	if !e.cautious {
		return false
	}
	if n.isBlockCollection() {
		return e.swallowsBlankLines(n.entries[len(n.entries)-1].value)
	}
	return n.isBlockScalar() && strings.Contains(e.blockHeader(n), "+")
}

// staysInline reports whether the value was, and will be, written without lines of its own.
func (e *editor) staysInline(n *node, old, want any) bool {
	if n.isBlockCollection() || n.isBlockScalar() {
		return false
	}
	if text, isText := want.(string); isText {
		was, _ := old.(string)
		return !e.suitsBlockScalar(text) || n.Style&yaml.DoubleQuotedStyle != 0 && strings.Contains(was, "\n")
	}
	if !isCollection(want) || isEmptyCollection(want) {
		return true
	}
	// An empty [] or {} is the only way to write one, so it shows no liking for flow style.
	return n.isFlow() && (len(n.entries) > 0 || hasBreak(e.src[n.body:n.end]))
}

func (e *editor) blockCollection(path manifest.Path, parent *entry, old, want any) string {
	n := parent.value
	column := n.entries[0].column
	pieces := e.pieces(path, n, old, want, entryWriter{
		rewrite: func(path manifest.Path, index int, old, want any) string {
			item := n.entries[index]
			return spaces(column) + e.src[item.start:item.mark] + e.blockValue(path, item, old, want)
		},
		create: func(path manifest.Path, want any, quoting yaml.Style) string {
			return e.newBlockEntry(path, want, column, quoting)
		},
	})
	start := e.startOfEntries(parent)
	return attach(e.src[parent.mark:start], e.arrange(n, start, pieces)) + e.src[n.entries[len(n.entries)-1].to:parent.to]
}

// startOfEntries returns where a block collection's entries and their comments begin.
func (e *editor) startOfEntries(parent *entry) int {
	body := parent.value.body
	if line := lineStart(e.src, body); line >= parent.mark {
		return commentsAbove(e.src, parent.mark, line)
	}
	return body
}

// attach joins a collection's lines to what leads them. Where the lead stops in the middle of a
// line, as a dash does, it takes the place of the first line's indentation.
func attach(lead, lines string) string {
	if lead == "" || endsLine(lead) {
		return lead + lines
	}
	lines = strings.TrimLeft(lines, blanks)
	if lineEnd(lines, 0) == 0 {
		lead = strings.TrimRight(lead, blanks)
	}
	return lead + lines
}

// arrange sets pieces among a block collection's comments and blank lines. An entry takes along the
// comments right above it when it moves. Everything else between entries keeps its place.
func (e *editor) arrange(n *node, start int, pieces []piece) string {
	kept := make([]bool, len(n.entries))
	for _, p := range pieces {
		if p.old != added {
			kept[p.old] = true
		}
	}
	between := func(index int) (loose, above string) {
		from := start
		if index > 0 {
			from = n.entries[index-1].to
		}
		to := max(from, lineStart(e.src, n.entries[index].start))
		split := commentsAbove(e.src, from, to)
		return e.src[from:split], e.src[split:to]
	}
	var out strings.Builder
	slot := 0
	passRemoved := func() {
		for ; slot < len(kept) && !kept[slot]; slot++ {
			loose, above := between(slot)
			out.WriteString(loose + above + e.commentsLeftBy(n.entries[slot]))
		}
	}
	for _, p := range pieces {
		if p.old != added {
			passRemoved()
			loose, _ := between(slot)
			_, above := between(p.old)
			out.WriteString(loose + above)
			slot++
		}
		out.WriteString(p.text)
	}
	passRemoved()
	return out.String()
}

// commentsLeftBy returns the comments under a removed entry that cannot be part of its value.
func (e *editor) commentsLeftBy(item *entry) string {
	if e.cautious || item.value.isBlockCollection() {
		return ""
	}
	return e.src[nextLine(e.src, item.value.end):item.to]
}

// replace writes a value of another shape in an entry, keeping the comments around the old one.
func (e *editor) replace(path manifest.Path, item *entry, want any) string {
	n := item.value
	// The rest of the entry's first line, and the comment lines that follow it.
	var rest string
	lead := strings.TrimRight(e.src[item.mark:n.start], whiteSpace)
	switch {
	case n.isBlockCollection():
		start := e.startOfEntries(item)
		switch {
		case lineStart(e.src, start) < item.mark:
			rest = e.style.eol
		case n.start < n.body:
			rest = lead + e.src[n.propertiesEnd:max(start, n.propertiesEnd)]
		default:
			rest = e.src[item.mark:start]
		}
		rest += e.arrange(n, start, nil) + e.src[n.entries[len(n.entries)-1].to:item.to]
	case n.isBlockScalar():
		rest = lead + e.src[n.body+len(e.blockHeader(n)):nextLine(e.src, n.body)] + e.src[nextLine(e.src, n.end):item.to]
	default:
		rest = lead + e.src[n.end:item.to]
	}
	split := nextLine(rest, 0)
	return e.newBlockValue(path, want, item.column, 0, rest[:split]) + rest[split:]
}

// newBlockEntry spells the entry that path ends in, as whole lines.
func (e *editor) newBlockEntry(path manifest.Path, value any, column int, quoting yaml.Style) string {
	lead := "-"
	if step := path[len(path)-1]; !step.IsIndex {
		lead = e.quote(step.Key, 0, true) + ":"
	}
	return spaces(column) + lead + e.newBlockValue(path, value, column, quoting, e.style.eol)
}

// newBlockValue spells what follows the colon or dash of an entry at column, whose first line ends in note.
func (e *editor) newBlockValue(path manifest.Path, value any, column int, quoting yaml.Style, note string) string {
	isItem := path[len(path)-1].IsIndex
	indent := e.style.mappingIndent
	if isItem {
		indent = e.style.itemIndent
	}
	if text, isText := value.(string); isText && e.suitsBlockScalar(text) {
		return " |" + chomping(text) + note + e.blockLines(text, column+indent, false) + e.style.eol
	}
	if !isCollection(value) || isEmptyCollection(value) {
		return " " + e.newInline(path, value, place{block: true}, quoting) + note
	}
	var lines strings.Builder
	switch typed := value.(type) {
	case manifest.Object:
		for _, key := range e.orderedKeys(path, typed) {
			lines.WriteString(e.newBlockEntry(path.Key(key), typed[key], column+indent, 0))
		}
	case []any:
		if !isItem {
			indent = e.style.listIndent
		}
		for i, child := range typed {
			lines.WriteString(e.newBlockEntry(path.Item(i), child, column+indent, 0))
		}
	}
	if isItem && isBlank(note) {
		return attach(spaces(indent-len("-")), lines.String())
	}
	return note + lines.String()
}

func isCollection(value any) bool {
	switch value.(type) {
	case manifest.Object, []any:
		return true
	default:
		return false
	}
}

func isEmptyCollection(value any) bool {
	fields, _ := value.(manifest.Object)
	items, _ := value.([]any)
	return isCollection(value) && len(fields)+len(items) == 0
}
