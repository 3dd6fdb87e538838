package gitops

import (
	"bytes"
	"encoding/hex"
	"errors"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/claimdesk/claimdesk/gitops/files"
)

// rawTree is a tree object as Git stores it: "mode name\x00id" for each entry. It is read and written
// in place because go-git allocates for every entry, which a folder of thousands of files pays on each commit.
type rawTree []byte

type rawEntry struct {
	mode filemode.FileMode
	name []byte
	id   plumbing.Hash
}

const (
	modeTypeBits   = 0o170000
	modeExecuteBit = 0o100
)

var errMalformedTree = errors.New("a folder's tree object is malformed")

// next splits off the first entry.
func (t rawTree) next() (entry rawEntry, rest rawTree, err error) {
	mode, rest, _ := bytes.Cut(t, []byte{' '})
	entry.name, rest, _ = bytes.Cut(rest, []byte{0})
	if len(entry.name) == 0 || len(rest) < len(entry.id) {
		return entry, nil, errMalformedTree
	}
	for _, digit := range mode {
		entry.mode = entry.mode<<3 | filemode.FileMode(digit&7)
	}
	return entry, rest[copy(entry.id[:], rest):], nil
}

func (e rawEntry) is(mode filemode.FileMode) bool { return e.mode&modeTypeBits == mode&modeTypeBits }

func (e rawEntry) order() string { return treeOrder(string(e.name), e.is(filemode.Dir)) }

// treeOrder gives the key that Git sorts entries by.
func treeOrder(name string, folder bool) string {
	if folder {
		return name + "/"
	}
	return name
}

// encodeTree takes entries that all have their hash.
func encodeTree(entries []files.Entry, executable map[string]bool) (rawTree, error) {
	entries = slices.Clone(entries)
	slices.SortFunc(entries, func(a, b files.Entry) int {
		return strings.Compare(treeOrder(a.Name, a.Dir != nil), treeOrder(b.Name, b.Dir != nil))
	})
	size := 0
	for _, entry := range entries {
		size += len("100644 \x00") + len(entry.Name) + len(plumbing.ZeroHash)
	}
	tree := make(rawTree, 0, size)
	for _, entry := range entries {
		mode, id := "40000 ", entry.Dir.Hash()
		if entry.File != nil {
			mode, id = fileMode(entry.File.Kind(), executable[entry.Name]), entry.File.Hash()
		}
		tree = append(append(append(tree, mode...), entry.Name...), 0)
		var err error
		if tree, err = hex.AppendDecode(tree, []byte(id)); err != nil {
			return nil, err
		}
	}
	return tree, nil
}

func fileMode(kind files.Kind, executable bool) string {
	switch {
	case kind == files.Symlink:
		return "120000 "
	case kind == files.Submodule:
		return "160000 "
	case executable:
		return "100755 "
	}
	return "100644 "
}
