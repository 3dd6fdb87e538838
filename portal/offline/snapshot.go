package offline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/claimdesk/claimdesk/gitops"
	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/config"
	"github.com/claimdesk/claimdesk/portal/plan"
)

// ReadFolder loads a folder from disk.
func ReadFolder(dir string) (*files.Dir, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return files.Read(root.FS())
}

// Open indexes a folder and fetches its packages. It fails if one cannot be had.
func Open(ctx context.Context, tools plan.Tools, dir string) (*plan.Snapshot, error) {
	tree, err := ReadFolder(dir)
	if err != nil {
		return nil, err
	}
	if tree.File(config.FileName) == nil {
		return nil, errors.New(dir + " has no claimdesk.yaml; claimdesk init drafts one")
	}
	s, err := index(ctx, tools, tree, nil)
	if err != nil {
		return nil, err
	}
	return s, s.PackageFaults()
}

// OpenBase is Open for what the folder of head held at a Git revision. It does without the packages that
// cannot be had. There is no base if the revision is empty, or if head's config is broken.
func OpenBase(ctx context.Context, tools plan.Tools, head *plan.Snapshot, dir, revision string) (base *plan.Snapshot, err error) {
	if revision == "" || head.ConfigError != nil {
		return base, nil
	}
	tree, err := readRevision(dir, revision)
	if err != nil {
		return nil, fmt.Errorf("--base: %w", err)
	}
	return index(ctx, tools, tree, head.ConfigText)
}

// index uses the config fallback where the tree has no good one.
func index(ctx context.Context, tools plan.Tools, tree *files.Dir, fallback []byte) (*plan.Snapshot, error) {
	empty, err := plan.Empty(fallback, tools)
	if err != nil {
		return nil, err
	}
	s := empty.At(ctx, gitops.Commit{Tree: tree})
	s.FetchPackages(ctx)
	return s.WithFetched(ctx), ctx.Err()
}

func readRevision(dir, revision string) (*files.Dir, error) {
	repository, err := git.PlainOpenWithOptions(dir, &git.PlainOpenOptions{DetectDotGit: true, EnableDotGitCommonDir: true})
	if err != nil {
		return nil, fmt.Errorf("%s is not in a Git checkout: %w", dir, err)
	}
	id, err := repository.ResolveRevision(plumbing.Revision(revision))
	if err != nil {
		return nil, fmt.Errorf("find %s, which a shallow clone may lack: %w", revision, err)
	}
	commit, err := repository.CommitObject(*id)
	if err != nil {
		return nil, err
	}
	tree, err := commit.Tree()
	if err != nil {
		return nil, err
	}
	checkout, err := repository.Worktree()
	if err != nil {
		return nil, err
	}
	inside, err := relative(checkout.Filesystem.Root(), dir)
	if err == nil && inside != "." {
		tree, err = tree.Tree(inside)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s at %s: %w", dir, revision, err)
	}
	return readTree(tree)
}

// relative spells a path as the repository at top does.
func relative(top, name string) (string, error) {
	var resolved [2]string
	for i, each := range []string{top, name} {
		absolute, err := filepath.Abs(each)
		if err == nil {
			resolved[i], err = filepath.EvalSymlinks(absolute)
		}
		if err != nil {
			return "", err
		}
	}
	inside, err := filepath.Rel(resolved[0], resolved[1])
	return filepath.ToSlash(inside), err
}

func readTree(tree *object.Tree) (*files.Dir, error) {
	entries := make([]files.Entry, len(tree.Entries))
	for i, entry := range tree.Entries {
		var err error
		switch entries[i].Name = entry.Name; entry.Mode {
		case filemode.Dir:
			var inner *object.Tree
			if inner, err = tree.Tree(entry.Name); err == nil {
				entries[i].Dir, err = readTree(inner)
			}
		case filemode.Symlink:
			entries[i].File = files.Unread(files.Symlink, "", files.ErrNotFollowed)
		case filemode.Submodule:
			entries[i].File = files.Unread(files.Submodule, "", files.ErrNotFollowed)
		default:
			entries[i].File, err = readBlob(tree, &entry)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", entry.Name, err)
		}
	}
	return files.NewDir("", entries), nil
}

func readBlob(tree *object.Tree, entry *object.TreeEntry) (*files.File, error) {
	blob, err := tree.TreeEntryFile(entry)
	if err != nil {
		return nil, err
	}
	if blob.Size > manifest.MaxFileBytes {
		return files.Unread(files.Regular, "", manifest.ErrTooLarge), nil
	}
	reader, err := blob.Reader()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	data, err := io.ReadAll(reader)
	return files.New("", data), err
}
