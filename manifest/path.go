package manifest

import (
	"slices"
	"strconv"
	"strings"
)

// Step is a mapping's key or, where IsIndex is set, a list's index.
type Step struct {
	Key     string
	Index   int
	IsIndex bool
}

// Path leads from an object's root to one of its values.
type Path []Step

// Keys makes a path of mapping keys.
func Keys(keys ...string) Path {
	path := make(Path, len(keys))
	for i, key := range keys {
		path[i].Key = key
	}
	return path
}

// Key returns a new path that goes on to a mapping's key.
func (p Path) Key(key string) Path { return append(slices.Clip(p), Step{Key: key}) }

// Item returns a new path that goes on to a list's item.
func (p Path) Item(index int) Path { return append(slices.Clip(p), Step{Index: index, IsIndex: true}) }

// Within reports whether p is prefix, or lies below it.
func (p Path) Within(prefix Path) bool {
	return len(p) >= len(prefix) && slices.Equal(p[:len(prefix)], prefix)
}

// String spells the path without ambiguity, as in spec.ports[0].name or spec.tags["a.b/c"].
func (p Path) String() string {
	var text strings.Builder
	for i, step := range p {
		switch {
		case step.IsIndex:
			text.WriteString("[" + strconv.Itoa(step.Index) + "]")
		case step.Key == "" || strings.ContainsFunc(step.Key, needsQuotes):
			text.WriteString("[" + strconv.Quote(step.Key) + "]")
		case i > 0:
			text.WriteString("." + step.Key)
		default:
			text.WriteString(step.Key)
		}
	}
	return text.String()
}

func needsQuotes(r rune) bool {
	return r != '_' && r != '-' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
}

// Lookup follows the path from root.
func (p Path) Lookup(root any) (value any, found bool) {
	value = root
	for _, step := range p {
		if step.IsIndex {
			list, _ := value.([]any)
			if step.Index < 0 || step.Index >= len(list) {
				return nil, false
			}
			value = list[step.Index]
			continue
		}
		object, _ := value.(Object)
		if value, found = object[step.Key]; !found {
			return nil, false
		}
	}
	return value, true
}
