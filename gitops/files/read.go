package files

import (
	"fmt"
	"io/fs"
	"path"

	"github.com/claimdesk/claimdesk/manifest"
)

// Read loads a folder from disk or from any other file system, leaving out .git.
func Read(fsys fs.FS) (*Dir, error) { return readDir(fsys, ".") }

func readDir(fsys fs.FS, folder string) (*Dir, error) {
	children, err := fs.ReadDir(fsys, folder)
	if err != nil {
		return nil, fmt.Errorf("read folder: %w", err)
	}
	var entries []Entry
	for _, child := range children {
		entry, name := Entry{Name: child.Name()}, path.Join(folder, child.Name())
		switch {
		case child.Name() == ".git":
		case child.IsDir():
			entry.Dir, err = readDir(fsys, name)
		case child.Type()&fs.ModeSymlink != 0:
			entry.File = Unread(Symlink, "", ErrNotFollowed)
		case child.Type().IsRegular():
			entry.File, err = ReadFile(fsys, name)
		}
		if err != nil {
			return nil, err
		}
		if entry.File != nil || len(entry.Dir.Entries()) > 0 {
			entries = append(entries, entry)
		}
	}
	return NewDir("", entries), nil
}

// ReadFile loads one file, unless it is past the size limit.
func ReadFile(fsys fs.FS, name string) (*File, error) {
	info, err := fs.Stat(fsys, name)
	if err != nil {
		return nil, fmt.Errorf("read file: %w", err)
	}
	if info.Size() > manifest.MaxFileBytes {
		return Unread(Regular, "", manifest.ErrTooLarge), nil
	}
	data, err := fs.ReadFile(fsys, name)
	if err != nil {
		return nil, fmt.Errorf("read file: %w", err)
	}
	return New("", data), nil
}
