package gitops

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/storage/filesystem"

	"github.com/claimdesk/claimdesk/gitops/files"
)

// Create makes a bare repository whose first commit holds source byte for byte, without .git, and
// with the overrides applied. It appears whole or not at all, and dir must be absent or empty.
func Create(dir, branch string, source fs.FS, overrides []files.Change, author Person) error {
	if err := create(filepath.Clean(dir), branch, source, overrides, author); err != nil {
		return fmt.Errorf("create a repository in %s: %w", dir, err)
	}
	return nil
}

func create(dir, branch string, source fs.FS, overrides []files.Change, author Person) error {
	name, err := branchRef(branch)
	if err != nil {
		return err
	}
	if existing, err := os.ReadDir(dir); len(existing) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fs.ErrExist
	}
	writer := objectWriter{trees: newTrees(), committer: author}
	tree, err := writer.copyDir(source, ".")
	if err != nil {
		return err
	}
	commit, err := writer.commit(tree, Draft{Changes: overrides, Subject: "Start the repository"})
	if err != nil {
		return err
	}

	if err := os.MkdirAll(filepath.Dir(dir), 0o750); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(filepath.Dir(dir), ".creating-*")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	if err := writeRepository(staging, plumbing.NewHashReference(name, plumbing.NewHash(commit.ID)), writer.objects); err != nil {
		return err
	}
	_ = os.Remove(dir) // If it is still there, the rename says so.
	return os.Rename(staging, dir)
}

func writeRepository(dir string, branch *plumbing.Reference, objects []plumbing.EncodedObject) error {
	storage := filesystem.NewStorage(osfs.New(dir), cache.NewObjectLRUDefault())
	if _, err := git.InitWithOptions(storage, nil, git.InitOptions{DefaultBranch: branch.Name()}); err != nil {
		return err
	}
	from, ids := inMemory(objects)
	if _, err := writePack(storage, from, ids, 0); err != nil {
		return err
	}
	return storage.SetReference(branch)
}

func (w *objectWriter) copyDir(source fs.FS, folder string) (*files.Dir, error) {
	children, err := fs.ReadDir(source, folder)
	if err != nil {
		return nil, err
	}
	var entries []files.Entry
	executable := map[string]bool{}
	for _, child := range children {
		if child.Name() == git.GitDirName {
			continue
		}
		info, err := child.Info()
		if err != nil {
			return nil, err
		}
		entry, name := files.Entry{Name: child.Name()}, path.Join(folder, child.Name())
		switch {
		case info.IsDir():
			entry.Dir, err = w.copyDir(source, name)
		case info.Mode()&fs.ModeSymlink != 0:
			var target string
			target, err = fs.ReadLink(source, name)
			entry.File = w.trees.link(files.Symlink, w.add(plumbing.BlobObject, []byte(target)))
		case info.Mode().IsRegular():
			var data []byte
			data, err = fs.ReadFile(source, name)
			entry.File = w.file(data)
			if info.Mode()&modeExecuteBit != 0 {
				executable[entry.Name] = true
			}
		}
		if err != nil {
			return nil, err
		}
		if entry.File != nil || len(entry.Dir.Entries()) > 0 {
			entries = append(entries, entry)
		}
	}
	return w.dir(entries, executable)
}
