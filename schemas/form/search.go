package form

import (
	"cmp"
	"slices"
	"strings"
)

const (
	maxMatches = 8
	maxWords   = 8
)

// Match is a field that a search found.
type Match struct {
	// Control is where to go: the field itself or, for a field of a list that has no items, the list.
	Control           string
	Label, Path, Help string
	// Unless is the condition that hides the field at present, if one does.
	Unless string

	rank int
}

// Search finds fields by their label, path or description, best first.
func (f *Form) Search(query string, options Options) []Match {
	words := strings.Fields(strings.ToLower(query))
	if len(words) == 0 {
		return nil
	}
	s := search{builder: builder{Options: options, hints: f.hints}, words: words[:min(len(words), maxWords)]}
	s.below(s.control(place{name: rootName}, f.spec, f.root), Match{})
	slices.SortStableFunc(s.matches, func(a, b Match) int {
		return cmp.Or(a.rank-b.rank, strings.Count(a.Path, ".")-strings.Count(b.Path, "."))
	})
	return s.matches[:min(len(s.matches), maxMatches)]
}

type search struct {
	builder
	words   []string
	matches []Match
}

// below looks inside a control. Outer holds what its surroundings decide for every match there.
func (s *search) below(c *Control, outer Match) {
	if c.Widget == List || c.Widget == Map {
		if len(c.Children) > 0 {
			s.below(c.Children[0], outer)
			return
		}
		outer.Control = cmp.Or(outer.Control, c.Name)
		s.below(s.control(place{name: rowName(c.Name, 0), hintKey: c.Path}, c.field.Element, &input{}), outer)
		return
	}
	for _, field := range c.inner() {
		if field.Hidden {
			continue
		}
		inside := outer
		if field.Dormant {
			inside.Unless = cmp.Or(outer.Unless, field.hint.ShowWhen)
		}
		if rank, found := s.rank(field); found {
			s.matches = append(s.matches, Match{cmp.Or(outer.Control, field.Name), field.Label, field.Path, field.Help, inside.Unless, rank})
		}
		s.below(field, inside)
	}
}

// rank is lower the nearer the words are to the field's own name.
func (s *search) rank(c *Control) (rank int, found bool) {
	key, path := strings.ToLower(c.Key), strings.ToLower(rootName+"."+c.Path)
	places := []string{key, strings.ToLower(c.Label), path, strings.ToLower(c.Help + " " + c.field.Schema.Description)}
	for _, word := range s.words {
		i := slices.IndexFunc(places, func(text string) bool { return strings.Contains(text, word) })
		if i < 0 {
			return 0, false
		}
		if !strings.HasSuffix(path, "."+strings.TrimPrefix(word, rootName+".")) {
			rank += i + 1
		}
	}
	return rank, true
}
