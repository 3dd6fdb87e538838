// Package files holds one commit's files in memory. Files and folders never change, and commits
// share those that they have in common, so a pointer identifies content and is a safe cache key.
package files

import (
	"errors"
	"sync"

	"github.com/claimdesk/claimdesk/manifest"
)

// Kind tells ordinary files from the entries that are never followed.
type Kind int

// The kinds of entry in a Git tree, other than folders.
const (
	Regular Kind = iota
	Symlink
	Submodule
)

// ErrNotFollowed reports an attempt to read through a symlink or submodule.
var ErrNotFollowed = errors.New("symlinks and submodules are not followed")

// File is a file's content, parsed at most once.
type File struct {
	kind      Kind
	hash      string
	data      []byte
	err       error
	parse     sync.Once
	documents []manifest.Document
	parseErr  error
	deriving  sync.Mutex
	derived   []any
}

// New makes a regular file. The hash is its Git blob id, or empty if it is not committed.
func New(hash string, data []byte) *File { return &File{hash: hash, data: data} }

// Unread makes an entry whose content is not held, for the given reason.
func Unread(kind Kind, hash string, reason error) *File {
	return &File{kind: kind, hash: hash, err: reason}
}

// Kind reports what sort of entry this is.
func (f *File) Kind() Kind { return f.kind }

// Hash returns the Git blob id, or "" for content that is not committed.
func (f *File) Hash() string { return f.hash }

// Bytes returns the content, which callers must not change.
func (f *File) Bytes() ([]byte, error) { return f.data, f.err }

// Documents returns the content as YAML documents, which callers must not change.
func (f *File) Documents() ([]manifest.Document, error) {
	if f.err != nil {
		return nil, f.err
	}
	f.parse.Do(func() { f.documents, f.parseErr = manifest.Parse(f.data) })
	return f.documents, f.parseErr
}

// Derived returns what derive makes of the file, working it out once for each type T. The result lives as
// long as the file, so it must depend on the content alone. derive may not call Derived on the same file.
func Derived[T any](f *File, derive func(*File) *T) *T {
	f.deriving.Lock()
	defer f.deriving.Unlock()
	for _, value := range f.derived {
		if found, ok := value.(*T); ok {
			return found
		}
	}
	value := derive(f)
	f.derived = append(f.derived, value)
	return value
}
