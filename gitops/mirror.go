package gitops

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem"

	"github.com/claimdesk/claimdesk/manifest"
)

const (
	// mirrorName is a folder of our own within Config.Dir, so that clearing it can harm nothing else.
	mirrorName   = "claimdesk-mirror.git"
	spoolPattern = "claimdesk-incoming-*"
	mirrorBranch = plumbing.ReferenceName("refs/heads/mirror")
	folderMode   = 0o700

	objectCacheSize = 8 * cache.MiByte
	// recentCommits is how far back a rewritten branch may fork without being downloaded whole.
	recentCommits = 32
)

var errDamaged = errors.New("the mirror is damaged and will be cloned again")

// mirror is a bare repository of packs only. A pack appears by an atomic rename and completes what
// is there, so a commit that is present has all its files and ancestors. Any failed read therefore
// means damage. It is not safe for concurrent use.
type mirror struct {
	parent  string
	storage *filesystem.Storage
	cache   cache.Object
	head    plumbing.Hash // the last commit fetched
	pushed  plumbing.Hash // the last commit pushed
	damaged bool
}

func openMirror(parent string) (*mirror, error) {
	if parent == "" {
		return nil, errors.New("no folder is set")
	}
	if err := os.MkdirAll(parent, folderMode); err != nil {
		return nil, err
	}
	m := &mirror{parent: parent, cache: cache.NewObjectLRU(objectCacheSize)}
	m.storage = m.newStorage()
	if err := m.removeLeftovers(); err != nil {
		return nil, err
	}
	head, err := m.storage.Reference(mirrorBranch)
	if err != nil || !m.has(head.Hash()) {
		return m, m.clear()
	}
	m.head = head.Hash()
	return m, nil
}

func (m *mirror) path(parts ...string) string {
	return filepath.Join(m.parent, mirrorName, filepath.Join(parts...))
}

// newSpool makes a file for a pack on its way in. It needs no lock.
func (m *mirror) newSpool() (*os.File, error) {
	if err := os.MkdirAll(m.parent, folderMode); err != nil { // A cleaner of caches may have removed it.
		return nil, err
	}
	return os.CreateTemp(m.parent, spoolPattern)
}

func (m *mirror) newStorage() *filesystem.Storage {
	return filesystem.NewStorageWithOptions(osfs.New(m.path()), m.cache,
		filesystem.Options{KeepDescriptors: true, LargeObjectThreshold: manifest.MaxFileBytes})
}

// reopen makes go-git forget the packs that it has open.
func (m *mirror) reopen() {
	_ = m.storage.Close() // They were only read.
	m.cache.Clear()       // Large cached objects point into their pack.
	m.storage = m.newStorage()
}

func (m *mirror) clear() error {
	m.reopen()
	m.head, m.pushed = plumbing.ZeroHash, plumbing.ZeroHash
	err := os.RemoveAll(m.path())
	if err == nil {
		_, err = git.InitWithOptions(m.storage, nil, git.InitOptions{DefaultBranch: mirrorBranch})
	}
	m.damaged = err != nil
	return err
}

func (m *mirror) fail(err error) error {
	m.damaged = true
	return fmt.Errorf("%w: %w", errDamaged, err)
}

// setHead records the branch's head for the next start.
func (m *mirror) setHead(id plumbing.Hash) error {
	if m.head == id {
		return nil
	}
	if err := m.storage.SetReference(plumbing.NewHashReference(mirrorBranch, id)); err != nil {
		return m.fail(err)
	}
	m.head = id
	return nil
}

// recent lists commits that the server probably has too.
func (m *mirror) recent() []plumbing.Hash {
	var ids []plumbing.Hash
	if !m.pushed.IsZero() {
		ids = append(ids, m.pushed)
	}
	for id := m.head; !id.IsZero() && len(ids) < recentCommits; {
		commit, err := m.commit(id)
		if err != nil {
			return nil
		}
		ids, id = append(ids, id), plumbing.ZeroHash
		if len(commit.ParentHashes) > 0 {
			id = commit.ParentHashes[0]
		}
	}
	return ids
}

func (m *mirror) add(pack io.Reader) error {
	if err := packfile.WritePackfileToObjectStorage(m.storage, pack); err != nil {
		return m.fail(err)
	}
	if err := m.compact(); err != nil {
		return m.fail(err)
	}
	return nil
}

func (m *mirror) has(id plumbing.Hash) bool { return m.storage.HasEncodedObject(id) == nil }

func (m *mirror) object(id plumbing.Hash) (plumbing.EncodedObject, error) {
	stored, err := m.storage.EncodedObject(plumbing.AnyObject, id)
	if err != nil {
		return nil, m.fail(fmt.Errorf("read %s: %w", id, err))
	}
	return stored, nil
}

func (m *mirror) content(stored plumbing.EncodedObject) ([]byte, error) {
	reader, err := stored.Reader()
	if err != nil {
		return nil, m.fail(err)
	}
	defer reader.Close()
	data := make([]byte, stored.Size())
	if _, err := io.ReadFull(reader, data); err != nil {
		return nil, m.fail(err)
	}
	return data, nil
}

// tree reads the zero hash as an empty folder.
func (m *mirror) tree(id plumbing.Hash) (rawTree, error) {
	if id.IsZero() {
		return nil, nil
	}
	stored, err := m.object(id)
	if err != nil {
		return nil, err
	}
	return m.content(stored)
}

func (m *mirror) commit(id plumbing.Hash) (*object.Commit, error) {
	stored, err := m.object(id)
	if err != nil {
		return nil, err
	}
	commit, err := object.DecodeCommit(m.storage, stored)
	if err != nil {
		return nil, fmt.Errorf("read commit %s: %w", id, err)
	}
	return commit, nil
}
