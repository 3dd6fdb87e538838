package yamledit

import (
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/claimdesk/claimdesk/manifest"
)

// added stands for the old index of an entry that is new.
const added = -1

// piece is one entry of a collection's new text.
type piece struct {
	// old is the entry's index before the change, or added.
	old  int
	text string
}

// entryWriter spells entries in block or in flow style. Paths lead to the entry's value.
type entryWriter struct {
	rewrite func(path manifest.Path, index int, old, want any) string
	// create gets the quoting of a neighbouring list item, to follow it.
	create func(path manifest.Path, want any, quoting yaml.Style) string
}

// sameKind reports whether want is the kind of collection that n is.
func sameKind(n *node, want any) bool {
	switch want.(type) {
	case manifest.Object:
		return n.Kind == yaml.MappingNode
	case []any:
		return n.Kind == yaml.SequenceNode
	default:
		return false
	}
}

// pieces decides which entries of a collection stay, change, move or are new.
func (e *editor) pieces(path manifest.Path, n *node, old, want any, w entryWriter) []piece {
	e.define(n, want)
	if wantFields, ok := want.(manifest.Object); ok {
		oldFields, _ := old.(manifest.Object)
		return e.mappingPieces(path, n, oldFields, wantFields, w)
	}
	oldItems, _ := old.([]any)
	wantItems, _ := want.([]any)
	pieces := make([]piece, len(wantItems))
	neighbour := 0
	for i, from := range alignItems(oldItems, wantItems) {
		if from != added {
			neighbour = from
			pieces[i] = piece{from, w.rewrite(path.Item(i), from, oldItems[from], wantItems[i])}
			continue
		}
		var quoting yaml.Style
		if len(n.entries) > 0 {
			quoting = chosenQuoting(n.entries[neighbour].value)
		}
		pieces[i] = piece{added, w.create(path.Item(i), wantItems[i], quoting)}
	}
	return pieces
}

func (e *editor) mappingPieces(path manifest.Path, n *node, old, want manifest.Object, w entryWriter) []piece {
	var kept []piece
	positions := make(map[string]int, len(n.entries))
	inherited := manifest.Object{}
	for i, item := range n.entries {
		if item.key.ShortTag() == "!!merge" {
			if value, usable := e.merged(item.value, want, inherited); usable {
				kept = append(kept, piece{i, w.rewrite(path, i, value, value)})
			}
			continue
		}
		key := item.key.Value
		if item.key.Kind == yaml.AliasNode {
			key = item.key.Alias.Value
			if e.anchors[item.key.Value] != key {
				continue
			}
		}
		if value, wanted := want[key]; wanted {
			e.define(item.key, key)
			positions[key] = len(kept)
			kept = append(kept, piece{i, w.rewrite(path.Key(key), i, old[key], value)})
		}
	}

	// A new key follows the existing key that precedes it in the order, or else leads the one that follows it.
	before := make([][]piece, len(kept)+1)
	var leading []piece
	slot := -1
	for _, key := range e.orderedKeys(path, want) {
		if position, exists := positions[key]; exists {
			before[position] = append(before[position], leading...)
			leading, slot = nil, position+1
			continue
		}
		if value, found := inherited[key]; found && manifest.Equal(value, want[key]) {
			continue
		}
		created := piece{added, w.create(path.Key(key), want[key], 0)}
		if slot < 0 {
			leading = append(leading, created)
		} else {
			before[slot] = append(before[slot], created)
		}
	}
	pieces := make([]piece, 0, len(want))
	for i, existing := range kept {
		pieces = append(append(pieces, before[i]...), existing)
	}
	return slices.Concat(pieces, before[len(kept)], leading)
}

func (e *editor) orderedKeys(path manifest.Path, fields manifest.Object) []string {
	keys := slices.Sorted(maps.Keys(fields))
	if e.order != nil {
		e.order(path, keys)
	}
	return keys
}

// merged returns what the value of a << key now means, and adds its fields to inherited.
// The key is not usable once it has lost an anchor, or would bring in a field that is not wanted.
func (e *editor) merged(n *node, want, inherited manifest.Object) (value any, usable bool) {
	sources := []*node{n}
	if n.Kind == yaml.SequenceNode {
		sources = nil
		for _, item := range n.entries {
			sources = append(sources, item.value)
		}
	}
	values := make([]any, len(sources))
	for i, source := range sources {
		if source.Kind == yaml.AliasNode {
			values[i] = e.anchors[source.Value]
		} else {
			values[i] = standaloneValue(source)
		}
		fields, isMapping := values[i].(manifest.Object)
		if !isMapping {
			return nil, false
		}
		for key := range fields {
			if _, wanted := want[key]; !wanted {
				return nil, false
			}
		}
	}
	for _, value := range values {
		fields, _ := value.(manifest.Object)
		for key, field := range fields {
			if _, taken := inherited[key]; !taken {
				inherited[key] = field
			}
		}
	}
	if n.Kind == yaml.SequenceNode {
		return values, true
	}
	return values[0], true
}

// standaloneValue reads a mapping written in place under <<, which has no value of its own in the
// parsed document. It is nil where that fails, and the merged fields are then written out.
func standaloneValue(n *node) any {
	var decoded any
	if n.Decode(&decoded) != nil {
		return nil
	}
	text, err := yaml.Marshal(decoded)
	if err != nil {
		return nil
	}
	documents, err := manifest.Parse(text)
	if err != nil || len(documents) == 0 {
		return nil
	}
	return documents[0].Value
}
