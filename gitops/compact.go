package gitops

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

const (
	// maxPacks bounds the open files, and the indexes that a lookup tries.
	maxPacks = 32
	// deltaWindow is small because versions of one folder or file sort next to each other.
	deltaWindow = 2
)

// compact merges the smallest packs once there are too many. A larger pack joins only when the
// others together have reached its size, so an object is rewritten a logarithmic number of times.
func (m *mirror) compact() error {
	packs, err := m.storage.ObjectPacks()
	if err != nil || len(packs) <= maxPacks {
		return err
	}
	sizes := map[plumbing.Hash]int64{}
	for _, pack := range packs {
		info, err := os.Stat(m.packPath(pack, ".pack"))
		if err != nil {
			return err
		}
		sizes[pack] = info.Size()
	}
	slices.SortFunc(packs, func(a, b plumbing.Hash) int { return cmp.Compare(sizes[a], sizes[b]) })
	var total int64
	for i, pack := range packs {
		if i >= maxPacks/2 && sizes[pack] > total {
			return m.merge(packs[:i])
		}
		total += sizes[pack]
	}
	return m.merge(packs)
}

func (m *mirror) merge(packs []plumbing.Hash) error {
	ids := map[plumbing.Hash]bool{}
	for _, pack := range packs {
		if err := m.listPack(pack, ids); err != nil {
			return err
		}
	}
	defer m.reopen()
	merged, err := writePack(m.storage, &serialReads{Storage: m.storage}, slices.Collect(maps.Keys(ids)), deltaWindow)
	if err != nil {
		return err
	}
	for _, pack := range packs {
		if pack != merged {
			if err := m.storage.DeleteOldObjectPackAndIndex(pack, time.Time{}); err != nil {
				return err
			}
		}
	}
	return nil
}

// serialReads is for go-git's encoder, which reads files and folders on two goroutines, though a pack has one reader.
type serialReads struct {
	*filesystem.Storage
	mu sync.Mutex
}

func (s *serialReads) EncodedObject(kind plumbing.ObjectType, id plumbing.Hash) (plumbing.EncodedObject, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.Storage.EncodedObject(kind, id)
}

func (m *mirror) listPack(pack plumbing.Hash, ids map[plumbing.Hash]bool) error {
	file, err := os.Open(m.packPath(pack, ".idx"))
	if err != nil {
		return err
	}
	defer file.Close()
	index := idxfile.NewMemoryIndex()
	if err := idxfile.NewDecoder(file).Decode(index); err != nil {
		return err
	}
	entries, err := index.Entries()
	for err == nil {
		var entry *idxfile.Entry
		if entry, err = entries.Next(); err == nil {
			ids[entry.Hash] = true
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (m *mirror) packPath(pack plumbing.Hash, extension string) string {
	return m.path("objects", "pack", "pack-"+pack.String()+extension)
}

// writePack copies objects into a repository as one new pack, and returns its name.
func writePack(to *filesystem.Storage, from storer.EncodedObjectStorer, ids []plumbing.Hash, window uint) (plumbing.Hash, error) {
	file, err := to.PackfileWriter()
	if err != nil {
		return plumbing.ZeroHash, err
	}
	buffered := bufio.NewWriter(file)
	name, err := packfile.NewEncoder(buffered, from, false).Encode(ids, window)
	return name, errors.Join(err, buffered.Flush(), file.Close())
}

// removeLeftovers deletes what a killed process was writing. go-git would trust a half-written index.
func (m *mirror) removeLeftovers() error {
	folder := os.DirFS(m.parent)
	spools, _ := fs.Glob(folder, spoolPattern) // Only a malformed pattern is an error.
	packs, _ := fs.Glob(folder, mirrorName+"/objects/pack/*")
	for _, name := range slices.Concat(spools, packs) {
		if !slices.Contains(packs, strings.TrimSuffix(strings.TrimSuffix(name, ".idx"), ".pack")+".pack") {
			if err := os.RemoveAll(filepath.Join(m.parent, name)); err != nil {
				return err
			}
		}
	}
	return nil
}
