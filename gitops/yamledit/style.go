package yamledit

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// style is how a file lays out its lines.
type style struct {
	eol string
	// mappingIndent and listIndent count from a key to the entries under it, and itemIndent from a
	// dash to the entries beside it.
	mappingIndent, listIndent, itemIndent int
	// json is set where the document is JSON, and must stay so.
	json bool
	// jsonIndent is one level of indentation, and empty for JSON on one line.
	jsonIndent string
	// tight is set where JSON has no space after its colons and commas.
	tight bool
}

// tally counts how often each indentation is used.
type tally map[int]int

type layout struct{ mappings, lists, items tally }

// detectStyle takes each habit from the document at index or, where it shows none, from the whole file.
func detectStyle(text string, roots []*entry, index int, eol string) style {
	own, all := layout{tally{}, tally{}, tally{}}, layout{tally{}, tally{}, tally{}}
	own.count(roots[index])
	for _, root := range roots {
		if root != nil {
			all.count(root)
		}
	}
	s := style{eol: eol, mappingIndent: commonest(2, own.mappings, all.mappings), itemIndent: commonest(2, own.items, all.items)}
	s.listIndent = commonest(s.mappingIndent, own.lists, all.lists)

	root := roots[index].value
	s.json = root.isFlow() && json.Valid([]byte(text[root.start:root.end]))
	if s.json && len(root.entries) > 0 {
		first := root.entries[0]
		s.tight = first.mark == first.value.start
		if lead := text[root.body+1 : first.start]; hasBreak(lead) {
			s.jsonIndent = lead[strings.LastIndexAny(lead, lineBreaks)+1:]
		}
	}
	return s
}

func (l layout) count(parent *entry) {
	n := parent.value
	if !n.isBlockCollection() {
		return
	}
	indent := n.entries[0].column - parent.column
	switch {
	case parent.column < 0:
	case parent.key == nil:
		l.items[max(indent, len("- "))]++
	case n.Kind == yaml.MappingNode:
		l.mappings[indent]++
	default:
		l.lists[indent]++
	}
	for _, child := range n.entries {
		l.count(child)
	}
}

// commonest returns the most used indentation of the first tally that has any.
func commonest(otherwise int, tallies ...tally) int {
	for _, t := range tallies {
		if len(t) > 0 {
			return slices.MaxFunc(slices.Sorted(maps.Keys(t)), func(a, b int) int { return cmp.Compare(t[a], t[b]) })
		}
	}
	return otherwise
}
