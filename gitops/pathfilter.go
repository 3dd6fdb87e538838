package gitops

import (
	"hash/crc32"
	"math"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// maxFilterPaths is where a pathFilter stops being selective, so that comparing further is wasted.
const maxFilterPaths = 64

// pathFilter is a Bloom filter of the files that a commit changed. With it, only the first History
// reads a commit's trees; later ones, for any file, pass over it in memory.
type pathFilter [4]uint64

// bitsOf picks one bit in each word.
func bitsOf(path string) (bits pathFilter) {
	sum := crc32.ChecksumIEEE([]byte(path))
	for i := range bits {
		bits[i] = 1 << (sum >> (8 * i) % 64)
	}
	return bits
}

func (f *pathFilter) mayHold(path string) bool {
	for i, bit := range bitsOf(path) {
		if f[i]&bit == 0 {
			return false
		}
	}
	return true
}

func changedPaths(m *mirror, before, after plumbing.Hash) (pathFilter, error) {
	diff := treeDiff{mirror: m}
	if err := diff.trees("", before, after); err != nil {
		return pathFilter{}, err
	}
	if diff.paths > maxFilterPaths {
		return pathFilter{math.MaxUint64, math.MaxUint64, math.MaxUint64, math.MaxUint64}, nil
	}
	return diff.filter, nil
}

type treeDiff struct {
	mirror *mirror
	filter pathFilter
	paths  int
}

// trees walks two sorted trees side by side.
func (d *treeDiff) trees(prefix string, beforeID, afterID plumbing.Hash) error {
	before, err := d.mirror.tree(beforeID)
	if err != nil {
		return err
	}
	after, err := d.mirror.tree(afterID)
	for err == nil && len(before)+len(after) > 0 && d.paths <= maxFilterPaths {
		old, restBefore, oldErr := before.next()
		now, restAfter, nowErr := after.next()
		switch {
		case oldErr != nil && len(before) > 0, nowErr != nil && len(after) > 0:
			return errMalformedTree
		case old.id == now.id && string(old.name) == string(now.name):
			before, after = restBefore, restAfter
		case len(after) == 0 || len(before) > 0 && old.order() < now.order():
			before, err = restBefore, d.entry(prefix, old, plumbing.ZeroHash)
		case len(before) == 0 || now.order() < old.order():
			after, err = restAfter, d.entry(prefix, now, plumbing.ZeroHash)
		default:
			before, after, err = restBefore, restAfter, d.entry(prefix, old, now.id)
		}
	}
	return err
}

// entry records an entry that is other, or absent, on the opposite side.
func (d *treeDiff) entry(prefix string, entry rawEntry, other plumbing.Hash) error {
	path := prefix + string(entry.name)
	if entry.is(filemode.Dir) {
		return d.trees(path+"/", entry.id, other)
	}
	for i, bit := range bitsOf(path) {
		d.filter[i] |= bit
	}
	d.paths++
	return nil
}
