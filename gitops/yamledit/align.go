package yamledit

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/claimdesk/claimdesk/manifest"
)

// matching pairs the items of a new list with those of an old one.
type matching struct {
	// from holds each new item's old index, or added.
	from  []int
	taken []bool
	// hunks are the stretches in which the lists differ.
	hunks []lcs.Diff
}

func (m *matching) pair(old, updated int) {
	if !m.taken[old] && m.from[updated] == added {
		m.taken[old], m.from[updated] = true, old
	}
}

// matchInOrder pairs the equal items that keep their order. The search is bounded, so past some tens
// of differences it may pair fewer than it could.
func matchInOrder(old, updated []string) *matching {
	m := &matching{from: slices.Repeat([]int{added}, len(updated)), taken: make([]bool, len(old))}
	start := 0
	for start < min(len(old), len(updated)) && old[start] == updated[start] {
		start++
	}
	oldEnd, newEnd := len(old), len(updated)
	for min(oldEnd, newEnd) > start && old[oldEnd-1] == updated[newEnd-1] {
		oldEnd, newEnd = oldEnd-1, newEnd-1
	}
	i, j := 0, 0
	for _, hunk := range lcs.DiffLines(old[start:oldEnd], updated[start:newEnd]) {
		hunk = lcs.Diff{Start: start + hunk.Start, End: start + hunk.End, ReplStart: start + hunk.ReplStart, ReplEnd: start + hunk.ReplEnd}
		for ; i < hunk.Start; i, j = i+1, j+1 {
			m.pair(i, j)
		}
		i, j = hunk.End, hunk.ReplEnd
		m.hunks = append(m.hunks, hunk)
	}
	for ; i < len(old); i, j = i+1, j+1 {
		m.pair(i, j)
	}
	return m
}

// alignItems returns, for each wanted item, the index of the old item that it continues, or added.
func alignItems(old, want []any) []int {
	oldPrints, wantPrints := fingerprints(old), fingerprints(want)
	m := matchInOrder(oldPrints, wantPrints)
	m.pairMoved(oldPrints, wantPrints)
	m.pairSimilar(old, want)
	m.pairInPlace()
	return m.from
}

// fingerprint is equal for equal values: fmt sorts the keys of maps.
func fingerprint(value any) string { return fmt.Sprintf("%#v", value) }

func fingerprints(items []any) []string {
	prints := make([]string, len(items))
	for i, item := range items {
		prints[i] = fingerprint(item)
	}
	return prints
}

func (m *matching) pairMoved(old, want []string) {
	free := map[string][]int{}
	for i, item := range old {
		if !m.taken[i] {
			free[item] = append(free[item], i)
		}
	}
	for j, item := range want {
		if queue := free[item]; m.from[j] == added && len(queue) > 0 {
			m.pair(queue[0], j)
			free[item] = queue[1:]
		}
	}
}

// pairSimilar pairs mappings by the fields, such as a name, that only one old item has.
func (m *matching) pairSimilar(old, want []any) {
	if !slices.Contains(m.from, added) || !slices.Contains(m.taken, false) {
		return
	}
	type field struct{ key, value string }
	const several = -1
	owners := map[field]int{}
	for i, item := range old {
		fields, _ := item.(manifest.Object)
		for key, value := range fields {
			f := field{key, fingerprint(value)}
			if _, seen := owners[f]; seen {
				owners[f] = several
			} else {
				owners[f] = i
			}
		}
	}
	type candidate struct{ old, want, shared int }
	var candidates []candidate
	for j, item := range want {
		fields, _ := item.(manifest.Object)
		shared := map[int]int{}
		for key, value := range fields {
			if i, found := owners[field{key, fingerprint(value)}]; found && i != several {
				shared[i]++
			}
		}
		for i, count := range shared {
			candidates = append(candidates, candidate{i, j, count})
		}
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Or(b.shared-a.shared, a.want-b.want, a.old-b.old) })
	for _, c := range candidates {
		m.pair(c.old, c.want)
	}
}

// pairInPlace takes an item that stands where another stood for a change of it.
func (m *matching) pairInPlace() {
	for _, hunk := range m.hunks {
		for i, j := hunk.Start, hunk.ReplStart; i < hunk.End && j < hunk.ReplEnd; {
			switch {
			case m.taken[i]:
				i++
			case m.from[j] != added:
				j++
			default:
				m.pair(i, j)
			}
		}
	}
}
