package gitops

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/plumbing/transport"
)

// openOther opens the repository at url in a temporary folder, which it returns for the caller to remove. It has own's credentials
// only if it is on own's server, and may be a local path only if own is one.
func openOther(ctx context.Context, own Config, url string) (*Repository, string, error) {
	config := Config{URL: url, Branch: "pinned", HTTP: own.HTTP, SSHKey: own.SSHKey, KnownHostsFile: own.KnownHostsFile}
	theirs, theirErr := transport.NewEndpoint(url)
	ours, ourErr := transport.NewEndpoint(own.URL)
	switch {
	case theirErr != nil || ourErr != nil: // Open says so, without repeating a password.
	case theirs.Protocol == ours.Protocol && theirs.Host == ours.Host && theirs.Port == ours.Port:
		config.Token = own.Token
	case theirs.Protocol == "file":
		return nil, "", errors.New("the URL must use https or ssh")
	}
	var err error
	if config.Dir, err = os.MkdirTemp("", "claimdesk-pinned-"); err != nil {
		return nil, "", err
	}
	r, err := Open(ctx, config)
	if err != nil {
		return nil, "", errors.Join(err, os.RemoveAll(config.Dir))
	}
	return r, config.Dir, nil
}

// ListRefs returns what each reference of the repository at url points to. It downloads nothing else.
func ListRefs(ctx context.Context, own Config, url string) (map[string]string, error) {
	r, dir, err := openOther(ctx, own, url)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	listed := map[string]string{}
	_, err = r.download(ctx, func(refs map[string]plumbing.Hash) plumbing.Hash {
		for name, id := range refs {
			listed[name] = id.String()
		}
		return plumbing.ZeroHash
	})
	if errors.Is(err, ErrNotFound) {
		err = nil
	}
	return listed, err
}

// ReadPinned returns a tag or a commit of the repository at url.
func ReadPinned(ctx context.Context, own Config, url, ref string) (Commit, error) {
	r, dir, err := openOther(ctx, own, url)
	if err != nil {
		return Commit{}, err
	}
	defer os.RemoveAll(dir)
	id, err := r.downloadPinned(ctx, ref)
	if errors.Is(err, ErrNotFound) {
		return Commit{}, fmt.Errorf("%s is neither a tag nor a full commit id there; a branch will not do, since it moves", ref)
	} else if err != nil {
		return Commit{}, err
	}
	if tag, err := object.GetTag(r.mirror.storage, id); err == nil {
		id = tag.Target
	}
	tree, err := r.treeOf(id)
	return Commit{ID: id.String(), Tree: tree}, err
}

func (r *Repository) downloadPinned(ctx context.Context, ref string) (plumbing.Hash, error) {
	if !plumbing.IsHash(ref) {
		return r.download(ctx, func(refs map[string]plumbing.Hash) plumbing.Hash { return refs["refs/tags/"+ref] })
	}
	id := plumbing.NewHash(ref)
	var branches []plumbing.Hash
	_, err := r.download(ctx, func(refs map[string]plumbing.Hash) plumbing.Hash {
		for name, head := range refs {
			if plumbing.ReferenceName(name).IsBranch() {
				branches = append(branches, head)
			}
		}
		return id
	})
	// Forges give out any commit, but a plain server only those at the end of a reference.
	for ; err != nil && len(branches) > 0; branches = branches[1:] {
		if _, err := r.download(ctx, func(map[string]plumbing.Hash) plumbing.Hash { return branches[0] }); err != nil || r.mirror.has(id) {
			return id, err
		}
	}
	return id, err
}
