package yamledit

import (
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/claimdesk/claimdesk/manifest"
)

// place is where an inline value stands.
type place struct {
	// indent is that of the line on which the value starts.
	indent string
	// block is set outside any brackets, where commas and brackets are ordinary text.
	block bool
	// crowded is set where the value shares its line with its neighbours.
	crowded bool
}

// inline returns the new text of a node that is an alias, a flow collection or a scalar without a block.
func (e *editor) inline(path manifest.Path, n *node, old, want any, at place) string {
	if e.holds(n, old, want) {
		return e.src[n.start:n.end]
	}
	if n.Kind == yaml.ScalarNode && !isCollection(want) {
		return e.editScalar(n, old, want, at)
	}
	if opener, _ := brackets(n); sameKind(n, want) && e.src[n.body] == opener && (len(n.entries) > 0 || !e.style.json) {
		return e.src[n.start:n.body] + e.flowCollection(path, n, old, want, at)
	}
	return e.newInline(path, want, at, 0)
}

// newInline spells a value in flow style.
func (e *editor) newInline(path manifest.Path, value any, at place, quoting yaml.Style) string {
	inner, edge, gap := place{indent: at.indent, crowded: true}, "", e.flowSpace()
	closing := ""
	if e.style.jsonIndent != "" && !at.crowded && !isEmptyCollection(value) {
		inner = place{indent: at.indent + e.style.jsonIndent}
		edge, closing = e.style.eol+inner.indent, e.style.eol+at.indent
		gap = edge
	}
	var parts []string
	switch typed := value.(type) {
	case manifest.Object:
		for _, key := range e.orderedKeys(path, typed) {
			parts = append(parts, e.newFlowEntry(path.Key(key), typed[key], inner, 0))
		}
		return "{" + edge + strings.Join(parts, ","+gap) + closing + "}"
	case []any:
		for i, item := range typed {
			parts = append(parts, e.newFlowEntry(path.Item(i), item, inner, 0))
		}
		return "[" + edge + strings.Join(parts, ","+gap) + closing + "]"
	case string:
		return e.quote(typed, quoting, at.block)
	default:
		return manifest.Scalar(value)
	}
}

func (e *editor) newFlowEntry(path manifest.Path, value any, at place, quoting yaml.Style) string {
	text := e.newInline(path, value, at, quoting)
	if step := path[len(path)-1]; !step.IsIndex {
		return e.quote(step.Key, 0, false) + ":" + e.flowSpace() + text
	}
	return text
}

func (e *editor) flowSpace() string {
	if e.style.tight {
		return ""
	}
	return " "
}

// surround is the text around one entry of a flow collection.
type surround struct {
	// above holds the comment lines before the entry, and space the white space that leads to it.
	above, space string
	// beforeComma lies between the entry and its comma, and note is the comment on its line.
	beforeComma, note string
}

// flowLayout is all the text of a flow collection apart from its entries and commas.
type flowLayout struct {
	// opening is the comment beside the opening bracket, and closing leads to the closing one.
	opening, closing string
	entries          []surround
	trailingComma    bool
}

func (e *editor) flowLayout(n *node) flowLayout {
	layout := flowLayout{entries: make([]surround, len(n.entries))}
	from, note := n.body+1, &layout.opening
	for i, item := range n.entries {
		around := &layout.entries[i]
		*note, around.space = cutNote(e.src[from:item.start])
		if strings.Contains(around.space, "#") {
			split := len(strings.TrimRight(around.space, whiteSpace))
			split = lineEnd(around.space, split)
			around.above, around.space = around.space[:split], around.space[split:]
		}
		from, note = item.value.end, &around.note
		comma := skipTrivia(e.src, from)
		if layout.trailingComma = e.src[comma] == ','; layout.trailingComma {
			around.beforeComma, from = e.src[from:comma], comma+1
		}
	}
	*note, layout.closing = cutNote(e.src[from : n.end-1])
	return layout
}

// cutNote splits off the comment on the first line of the text between two tokens.
func cutNote(text string) (note, rest string) {
	if !isComment(text) {
		return "", text
	}
	end := lineEnd(text, 0)
	return text[:end], text[end:]
}

func (e *editor) flowCollection(path manifest.Path, n *node, old, want any, at place) string {
	layout := e.flowLayout(n)
	first, later := "", e.flowSpace()
	if count := len(layout.entries); count > 0 {
		if first = layout.entries[0].space; count > 1 || hasBreak(first) {
			later = layout.entries[count-1].space
		}
	} else if hasBreak(layout.closing) {
		first = e.style.eol + at.indent + spaces(e.style.mappingIndent)
		later = first
	}
	// Only the last line break leads to the entry; blank lines before it are not a habit to copy.
	if hasBreak(later) {
		later = e.style.eol + later[lineStart(later, len(later)):]
	}
	placeAfter := func(space string) place {
		if !hasBreak(space) {
			return place{indent: at.indent, crowded: true}
		}
		return place{indent: space[lineStart(space, len(space)):]}
	}
	pieces := e.pieces(path, n, old, want, entryWriter{
		rewrite: func(path manifest.Path, index int, old, want any) string {
			return e.flowEntry(path, n.entries[index], old, want, placeAfter(layout.entries[index].space))
		},
		create: func(path manifest.Path, want any, quoting yaml.Style) string {
			return e.newFlowEntry(path, want, placeAfter(later), quoting)
		},
	})
	out := flowWriter{newLine: e.style.eol + at.indent + spaces(e.style.mappingIndent)}
	layout.write(&out, pieces, first, later)
	opener, closer := brackets(n)
	if inside := out.String(); !isBlank(inside) {
		return string(opener) + inside + string(closer)
	}
	return string(opener) + string(closer)
}

func (e *editor) flowEntry(path manifest.Path, item *entry, old, want any, at place) string {
	n := item.value
	lead, text := e.src[item.start:n.start], e.inline(path, n, old, want, at)
	switch {
	case item.key == nil || n.start < n.end || text == "":
		return lead + text
	case item.mark == item.key.end:
		return lead + ": " + text
	default:
		return lead + " " + text
	}
}

// write sets pieces between the brackets. The white space first leads the first, and later any
// other that has none of its own.
func (l flowLayout) write(out *flowWriter, pieces []piece, first, later string) {
	kept := make([]bool, len(l.entries))
	for _, p := range pieces {
		if p.old != added {
			kept[p.old] = true
		}
	}
	slot := 0
	passRemoved := func() {
		for ; slot < len(kept) && !kept[slot]; slot++ {
			out.comment(l.entries[slot].above)
		}
	}
	out.comment(l.opening)
	for i, p := range pieces {
		var around surround
		if p.old != added {
			passRemoved()
			slot++
			around = l.entries[p.old]
		}
		if i == 0 {
			around.space = first
		} else if p.old <= 0 {
			around.space = later
		}
		out.comment(around.above)
		out.text(around.space + p.text)
		if i < len(pieces)-1 || l.trailingComma {
			out.text(around.beforeComma + ",")
		}
		out.comment(around.note)
	}
	passRemoved()
	out.text(l.closing)
}

// flowWriter keeps what follows a comment off the comment's line.
type flowWriter struct {
	strings.Builder
	newLine   string
	inComment bool
}

func (w *flowWriter) text(text string) {
	if rest := strings.TrimLeft(text, blanks); w.inComment && (rest == "" || lineEnd(rest, 0) > 0) {
		text = w.newLine + rest
	}
	w.WriteString(text)
	w.inComment = false
}

func (w *flowWriter) comment(text string) {
	if text != "" {
		w.text(text)
		w.inComment = true
	}
}
