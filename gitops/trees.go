package gitops

import (
	"bytes"
	"errors"
	"maps"
	"weak"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/manifest"
)

var errBinary = errors.New("the file is not text")

// trees gives each Git object one *files.Dir or *files.File for as long as anything uses it.
// It holds them weakly, so the versions that nobody reads any more cost nothing.
type trees struct {
	dirs    map[plumbing.Hash]knownDir
	files   map[plumbing.Hash]weak.Pointer[files.File]
	sweepAt int
}

type knownDir struct {
	dir weak.Pointer[files.Dir]
	// executable names the files with that mode, which files.Dir does not record.
	executable map[string]bool
}

func newTrees() *trees {
	return &trees{dirs: map[plumbing.Hash]knownDir{}, files: map[plumbing.Hash]weak.Pointer[files.File]{}}
}

// load reads only the objects that no tree in use has.
func (t *trees) load(m *mirror, id plumbing.Hash) (*files.Dir, error) {
	if dir := t.dirs[id].dir.Value(); dir != nil {
		return dir, nil
	}
	tree, err := m.tree(id)
	if err != nil {
		return nil, err
	}
	var entries []files.Entry
	executable := map[string]bool{}
	for len(tree) > 0 {
		var raw rawEntry
		if raw, tree, err = tree.next(); err != nil {
			return nil, err
		}
		entry := files.Entry{Name: string(raw.name)}
		switch {
		case raw.is(filemode.Dir):
			entry.Dir, err = t.load(m, raw.id)
		case raw.is(filemode.Regular):
			entry.File, err = t.loadFile(m, raw.id)
			if raw.mode&modeExecuteBit != 0 {
				executable[entry.Name] = true
			}
		case raw.is(filemode.Symlink):
			entry.File = t.link(files.Symlink, raw.id)
		default:
			entry.File = t.link(files.Submodule, raw.id)
		}
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	return t.dir(id, entries, executable), nil
}

func (t *trees) loadFile(m *mirror, id plumbing.Hash) (*files.File, error) {
	if file := t.files[id].Value(); file != nil {
		return file, nil
	}
	stored, err := m.object(id)
	if err != nil {
		return nil, err
	}
	if stored.Size() > manifest.MaxFileBytes {
		return t.share(id, files.Unread(files.Regular, id.String(), manifest.ErrTooLarge)), nil
	}
	data, err := m.content(stored)
	if err != nil {
		return nil, err
	}
	return t.file(id, data), nil
}

func (t *trees) file(id plumbing.Hash, data []byte) *files.File {
	switch {
	case len(data) > manifest.MaxFileBytes:
		return t.share(id, files.Unread(files.Regular, id.String(), manifest.ErrTooLarge))
	case isBinary(data):
		return t.share(id, files.Unread(files.Regular, id.String(), errBinary))
	}
	return t.share(id, files.New(id.String(), data))
}

// link has a key of its own, as a symlink and a regular file can be the same blob.
func (t *trees) link(kind files.Kind, id plumbing.Hash) *files.File {
	key := plumbing.ComputeHash(plumbing.TagObject, []byte(fileMode(kind, false)+id.String()))
	return t.share(key, files.Unread(kind, id.String(), files.ErrNotFollowed))
}

func (t *trees) share(key plumbing.Hash, file *files.File) *files.File {
	if known := t.files[key].Value(); known != nil {
		return known
	}
	t.files[key] = weak.Make(file)
	return file
}

func (t *trees) dir(id plumbing.Hash, entries []files.Entry, executable map[string]bool) *files.Dir {
	if known := t.dirs[id].dir.Value(); known != nil {
		return known
	}
	t.sweep()
	dir := files.NewDir(id.String(), entries)
	t.dirs[id] = knownDir{dir: weak.Make(dir), executable: executable}
	return dir
}

// sweep drops the keys of collected objects whenever their number could have doubled.
func (t *trees) sweep() {
	if len(t.dirs)+len(t.files) < t.sweepAt {
		return
	}
	maps.DeleteFunc(t.dirs, func(_ plumbing.Hash, known knownDir) bool { return known.dir.Value() == nil })
	maps.DeleteFunc(t.files, func(_ plumbing.Hash, file weak.Pointer[files.File]) bool { return file.Value() == nil })
	t.sweepAt = 2 * (len(t.dirs) + len(t.files))
}

// isBinary is Git's own test, except for UTF-16, which is valid YAML.
func isBinary(data []byte) bool {
	utf16 := bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff})
	return !utf16 && bytes.IndexByte(data[:min(len(data), 8000)], 0) >= 0
}
