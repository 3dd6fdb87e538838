package yamledit

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/claimdesk/claimdesk/manifest"
)

// node is a syntax node with its place in the source, which the parser gives only in part.
type node struct {
	*yaml.Node
	// The anchor and tag lie in [start, propertiesEnd), and the content in [body, end).
	start, propertiesEnd, body, end int
	entries                         []*entry
	// linkedInside is set where an anchor or alias lies below the node.
	linkedInside bool
}

// entry is a mapping's key and value, a list's item, or a document's root.
type entry struct {
	// key is nil outside a mapping.
	key, value *node
	// start is the key or the dash. mark follows the colon or the dash, or the key if it has no colon.
	start, mark int
	// In a block collection, column is the entry's indentation and to is the start of the line after
	// it and after the comments indented under it.
	column, to int
}

func (n *node) isFlow() bool { return n.Style&yaml.FlowStyle != 0 }

func (n *node) isBlockCollection() bool { return len(n.entries) > 0 && !n.isFlow() }

func (n *node) isBlockScalar() bool { return n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 }

func (n *node) isLinked() bool {
	return n != nil && (n.linkedInside || n.Anchor != "" || n.Kind == yaml.AliasNode)
}

// locate finds the nodes of each document in a text that ends its last line.
// Only the document at index must be found: another that cannot be followed is nil.
func locate(text string, index int) ([]*entry, error) {
	documents, err := manifest.ParseNodes([]byte(text))
	if err != nil {
		return nil, err
	}
	lines := make([]int, len(documents))
	for i, document := range documents {
		lines[i] = document.Line
	}
	roots := make([]*entry, len(documents))
	for i, start := range lineOffsets(text, lines...) {
		if startsWithMarker(text[start:], "---") {
			start += len("---")
		}
		l := locator{src: text, pos: start}
		value := l.node(documents[i])
		if l.lostAt == 0 {
			roots[i] = &entry{value: value, start: start, mark: start, column: -1, to: l.endOfLines(value)}
		} else if i == index {
			return nil, fmt.Errorf("line %d: %w", l.lostAt, ErrUnsafe)
		}
	}
	return roots, nil
}

// locator walks the source in step with its syntax tree. The parser has accepted the source, so the
// tree says what comes next.
type locator struct {
	src string
	pos int
	// lostAt is the first line where the source did not hold what the tree said.
	lostAt int
}

// take moves past the next token if it starts with c.
func (l *locator) take(c byte) bool {
	next := skipTrivia(l.src, l.pos)
	if next == len(l.src) || l.src[next] != c {
		return false
	}
	l.pos = next + 1
	return true
}

func (l *locator) require(found bool, n *node) {
	if !found && l.lostAt == 0 {
		l.lostAt = n.Line
	}
}

func (l *locator) node(source *yaml.Node) *node {
	n := &node{Node: source, start: skipTrivia(l.src, l.pos)}
	before := l.pos
	l.properties(n)
	n.propertiesEnd, n.body = max(l.pos, n.start), skipTrivia(l.src, l.pos)
	switch {
	case n.Kind == yaml.ScalarNode && n.Value == "" && n.Style&^yaml.TaggedStyle == 0:
		// Nothing is written, so what comes next belongs to another node.
		if l.pos == before {
			n.start = before
		}
		n.propertiesEnd, n.body = l.pos, l.pos
	case n.Kind == yaml.AliasNode:
		l.require(l.take('*') && l.text(n.Value), n)
	case n.Kind == yaml.ScalarNode:
		l.pos = n.body
		l.scalar(n)
	case n.isFlow():
		l.flowCollection(n)
	default:
		l.blockCollection(n)
	}
	n.end = l.pos
	return n
}

func (l *locator) properties(n *node) {
	anchored := n.Anchor != ""
	// The parser does not report the tag "!".
	tagged := n.Style&yaml.TaggedStyle != 0 || n.Kind == yaml.ScalarNode && n.Value != ""
	for {
		switch {
		case anchored && l.take('&'):
			anchored = false
			l.require(l.text(n.Anchor), n)
		case tagged && l.take('!'):
			tagged = false
			for l.pos < len(l.src) && !isWhite(l.src[l.pos]) {
				l.pos++
			}
		default:
			return
		}
	}
}

// text moves past a value that is written without escapes, however its lines are folded.
func (l *locator) text(value string) bool {
	for i := range len(value) {
		if isWhite(value[i]) {
			continue
		}
		for l.pos < len(l.src) && isWhite(l.src[l.pos]) {
			l.pos++
		}
		if l.pos == len(l.src) || l.src[l.pos] != value[i] {
			return false
		}
		l.pos++
	}
	return true
}

func (l *locator) scalar(n *node) {
	switch {
	case n.Style&yaml.DoubleQuotedStyle != 0:
		l.require(l.quoted('"', `\`), n)
	case n.Style&yaml.SingleQuotedStyle != 0:
		l.require(l.quoted('\'', `''`), n)
	case n.isBlockScalar():
		l.pos = lineEnd(l.src, l.pos)
		l.require(l.text(n.Value), n)
		// Blank lines at the end may be part of the value.
		blankLines := strings.Count(strings.TrimSuffix(n.Value[len(strings.TrimRight(n.Value, whiteSpace)):], "\n"), "\n")
		if n.Value != "" && isBlank(n.Value) {
			blankLines++
		}
		for range blankLines {
			l.pos = nextLine(l.src, l.pos)
		}
		l.pos = lineEnd(l.src, l.pos)
	default:
		l.require(l.text(n.Value), n)
	}
}

// quoted moves past a quoted scalar. Each escape is two bytes long and starts with the one given.
func (l *locator) quoted(quote byte, escape string) bool {
	if !l.take(quote) {
		return false
	}
	for i := l.pos; i < len(l.src); i++ {
		if strings.HasPrefix(l.src[i:], escape) {
			i++
		} else if l.src[i] == quote {
			l.pos = i + 1
			return true
		}
	}
	return false
}

func (l *locator) blockCollection(n *node) {
	column := n.body - lineStart(l.src, n.body)
	for rest := n.Content; len(rest) > 0 && l.lostAt == 0; {
		var item *entry
		item, rest = l.entry(n, rest)
		item.column = column
		item.to = l.commentsUnder(l.endOfLines(item.value), column)
	}
}

func (l *locator) flowCollection(n *node) {
	opener, closer := brackets(n)
	// In a flow list, a mapping of one pair needs no braces.
	bracketed := l.take(opener)
	for rest := n.Content; len(rest) > 0 && l.lostAt == 0; {
		_, rest = l.entry(n, rest)
		if bracketed {
			l.take(',')
		}
	}
	l.require(!bracketed || l.take(closer), n)
}

func brackets(n *node) (opener, closer byte) {
	if n.Kind == yaml.MappingNode {
		return '{', '}'
	}
	return '[', ']'
}

// entry adds the next entry to parent, and returns it with the content that is left.
func (l *locator) entry(parent *node, content []*yaml.Node) (*entry, []*yaml.Node) {
	item := &entry{start: skipTrivia(l.src, l.pos)}
	switch {
	case parent.Kind == yaml.MappingNode:
		if startsWithMarker(l.src[item.start:], "?") {
			l.take('?')
		}
		item.key, content = l.node(content[0]), content[1:]
		l.take(':')
	case parent.isFlow():
		l.pos = item.start
	default:
		l.require(l.take('-'), parent)
	}
	item.mark = l.pos
	item.value = l.node(content[0])
	parent.entries = append(parent.entries, item)
	parent.linkedInside = parent.linkedInside || item.key.isLinked() || item.value.isLinked()
	return item, content[1:]
}

func (l *locator) endOfLines(n *node) int {
	if n.isBlockCollection() {
		return n.entries[len(n.entries)-1].to
	}
	return nextLine(l.src, n.end)
}

// commentsUnder returns the end of the comments from pos on that are indented past column.
func (l *locator) commentsUnder(pos, column int) int {
	for end := pos; end < len(l.src); {
		line := l.src[end:nextLine(l.src, end)]
		end += len(line)
		if isComment(line) && indentOf(line) > column {
			pos = end
		} else if !isBlank(line) {
			break
		}
	}
	return pos
}
