package files

import (
	"fmt"
	"iter"
	"path"
	"slices"
	"sort"
	"strings"
)

// Entry is a folder's child: exactly one of File and Dir is set.
type Entry struct {
	Name string
	File *File
	Dir  *Dir
}

// Dir is a folder. A nil *Dir is an empty one. Paths are clean, relative and use slashes; "." is the folder itself.
type Dir struct {
	hash    string
	entries []Entry
}

// NewDir makes a folder of entries, which it keeps. The hash is its Git tree id, or empty.
func NewDir(hash string, entries []Entry) *Dir {
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return &Dir{hash: hash, entries: entries}
}

// Hash returns the Git tree id, or "" for a folder that is not committed.
func (d *Dir) Hash() string {
	if d == nil {
		return ""
	}
	return d.hash
}

// Entries lists the children by name. Callers must not change the slice.
func (d *Dir) Entries() []Entry {
	if d == nil {
		return nil
	}
	return d.entries
}

func (d *Dir) search(name string) (int, bool) {
	entries := d.Entries()
	i := sort.Search(len(entries), func(i int) bool { return entries[i].Name >= name })
	return i, i < len(entries) && entries[i].Name == name
}

// Lookup returns the entry at a path, or the zero Entry.
func (d *Dir) Lookup(name string) Entry {
	entry := Entry{Dir: d}
	if name == "." {
		return entry
	}
	for part := range strings.SplitSeq(name, "/") {
		i, found := entry.Dir.search(part)
		if !found {
			return Entry{}
		}
		entry = entry.Dir.entries[i]
	}
	return entry
}

// File returns the file at a path, or nil.
func (d *Dir) File(name string) *File { return d.Lookup(name).File }

// Dir returns the folder at a path, or nil.
func (d *Dir) Dir(name string) *Dir { return d.Lookup(name).Dir }

// Under yields the file at a path, or every file below it, with paths relative to d.
func (d *Dir) Under(name string) iter.Seq2[string, *File] {
	return func(yield func(string, *File) bool) { walk(name, d.Lookup(name), yield) }
}

func walk(name string, entry Entry, yield func(string, *File) bool) bool {
	if entry.File != nil {
		return yield(name, entry.File)
	}
	prefix := name + "/"
	if name == "." {
		prefix = ""
	}
	for _, child := range entry.Dir.Entries() {
		if !walk(prefix+child.Name, child, yield) {
			return false
		}
	}
	return true
}

// Change gives a file new content or, where Delete is set, removes it.
type Change struct {
	Path   string
	Data   []byte
	Delete bool
}

// With returns the folder as it is after the changes. As in Git, a folder left empty is gone.
// It refuses an unsafe path, and one that meets a symlink or submodule.
func (d *Dir) With(changes ...Change) (*Dir, error) {
	for _, change := range changes {
		err := CheckPath(change.Path)
		if err == nil {
			d, err = d.with(change.Path, change)
		}
		if err != nil {
			return nil, fmt.Errorf("write %s: %w", change.Path, err)
		}
	}
	return d, nil
}

func (d *Dir) with(name string, change Change) (*Dir, error) {
	first, rest, nested := strings.Cut(name, "/")
	old := d.Lookup(first)
	entry := Entry{Name: first}
	switch {
	case old.File != nil && old.File.kind != Regular:
		return nil, ErrNotFollowed
	case nested && old.File != nil:
		return nil, fmt.Errorf("%s is a file, not a folder", first)
	case !nested && old.Dir != nil:
		return nil, fmt.Errorf("%s is a folder", first)
	case nested:
		var err error
		if entry.Dir, err = old.Dir.with(rest, change); err != nil {
			return nil, err
		}
	case !change.Delete:
		entry.File = New("", change.Data)
	}
	i, found := d.search(first)
	before, after := d.Entries()[:i], d.Entries()[i:]
	if found {
		after = after[1:]
	}
	var replacement []Entry
	if entry.File != nil || len(entry.Dir.Entries()) > 0 {
		replacement = []Entry{entry}
	}
	return &Dir{entries: slices.Concat(before, replacement, after)}, nil
}

// IsManifest reports whether a file's name marks it as YAML or JSON.
func IsManifest(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(name))
}
