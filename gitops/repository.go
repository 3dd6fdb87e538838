// Package gitops reads and writes one branch of a Git repository, through a bare mirror on disk.
//
// Commits are built in memory and pushed with an exact compare-and-swap, so a lost race never
// overwrites anything. The mirror is only a cache: it takes whole packs or nothing, and is cloned again
// when it cannot be read. The trees of all commits in use share whatever they have in common.
//
// A Repository is safe for concurrent use. Its one lock is never held while waiting for the server,
// and walks through history take it for one commit at a time.
package gitops

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/manifest"
)

var (
	// ErrStale reports that a branch is not at the expected commit.
	ErrStale = errors.New("the branch is not at the expected commit")
	// ErrRejected reports that the server refused a push by its own rules, such as branch protection.
	ErrRejected = errors.New("the server refused the push")
	// ErrNotSent reports a push that failed before it began, such as for want of the right to write.
	ErrNotSent = errors.New("nothing was sent")
	// ErrNotFound reports an object or branch that the repository does not have.
	ErrNotFound = errors.New("not found in the repository")
)

// Person is a commit's author or committer.
type Person struct{ Name, Email string }

// Config says which branch to work on, and how to reach it.
type Config struct {
	// URL is https, ssh (also scp-like), http on loopback, or a local path, which needs Git installed.
	// It may not hold credentials.
	URL, Branch string
	// Dir is the folder that the mirror is kept in. Each process needs its own.
	Dir string
	// Token gives the credentials for HTTPS. It may be nil.
	Token func(ctx context.Context) (username, token string, err error)
	// SSHKey is a private key without a passphrase.
	SSHKey []byte
	// KnownHostsFile lists the accepted host keys. The default is OpenSSH's own files.
	KnownHostsFile string
	// HTTP carries the private CA and proxy. It may be nil.
	HTTP      *http.Client
	Committer Person
	// SigningKey, if set, is an armoured OpenPGP or an SSH private key without a passphrase.
	SigningKey []byte
}

// Commit is a commit with all its files. One that Build returned carries its new objects until it
// is pushed, so pass it on whole.
type Commit struct {
	ID   string
	Tree *files.Dir

	built *built
}

// Repository is a branch on a server, and its mirror.
type Repository struct {
	branch    plumbing.ReferenceName
	remote    *remote
	committer Person
	sign      signer

	mu     sync.Mutex
	mirror *mirror
	trees  *trees
	graph  graph
	head   Commit
}

// Open checks the configuration and prepares the mirror. It does not call the server; Fetch does.
func Open(ctx context.Context, config Config) (*Repository, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	r := &Repository{committer: config.Committer, trees: newTrees(), graph: newGraph()}
	var err error
	if r.branch, err = branchRef(config.Branch); err != nil {
		return nil, err
	}
	if r.remote, err = newRemote(config); err != nil {
		return nil, fmt.Errorf("repository: %w", err)
	}
	if r.sign, err = newSigner(config.SigningKey); err != nil {
		return nil, fmt.Errorf("read the signing key: %w", err)
	}
	if r.mirror, err = openMirror(config.Dir); err != nil {
		return nil, fmt.Errorf("open the mirror: %w", err)
	}
	return r, nil
}

// Fetch returns the branch's head on the server, also after a force-push.
func (r *Repository) Fetch(ctx context.Context) (Commit, error) {
	head, err := r.fetch(ctx)
	if errors.Is(err, errDamaged) {
		head, err = r.fetch(ctx)
	}
	if err != nil {
		return Commit{}, fmt.Errorf("fetch %s: %w", r.branch.Short(), err)
	}
	return head, nil
}

func (r *Repository) fetch(ctx context.Context) (Commit, error) {
	id, err := r.download(ctx, func(refs map[string]plumbing.Hash) plumbing.Hash { return refs[r.branch.String()] })
	if err != nil {
		return Commit{}, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.head.ID != id.String() {
		tree, err := r.treeOf(id)
		if err != nil {
			return Commit{}, err
		}
		if r.head.ID == "" {
			r.mirror.cache.Clear() // It holds a second copy of every file.
		}
		r.head = Commit{ID: id.String(), Tree: tree}
	}
	return r.head, r.mirror.setHead(id)
}

func (r *Repository) treeOf(id plumbing.Hash) (*files.Dir, error) {
	commit, err := r.mirror.commit(id)
	if err != nil {
		return nil, err
	}
	return r.trees.load(r.mirror, commit.TreeHash)
}

// BranchHead returns the commit that a branch is at on the server, or "" if there is no such branch.
func (r *Repository) BranchHead(ctx context.Context, branch string) (string, error) {
	name, err := branchRef(branch)
	if err != nil {
		return "", err
	}
	id, err := r.remote.head(ctx, name)
	if err != nil {
		return "", fmt.Errorf("look up %s: %w", branch, err)
	}
	if id.IsZero() {
		return "", nil
	}
	return id.String(), nil
}

// Blob returns a file's content from any commit in the mirror. The hash may be any text.
// It fails with ErrNotFound or manifest.ErrTooLarge.
func (r *Repository) Blob(hash string) ([]byte, error) {
	if !plumbing.IsHash(hash) {
		return nil, ErrNotFound
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	id := plumbing.NewHash(hash)
	if !r.mirror.has(id) {
		return nil, ErrNotFound
	}
	stored, err := r.mirror.object(id)
	switch {
	case err != nil:
		return nil, err
	case stored.Type() != plumbing.BlobObject:
		return nil, ErrNotFound
	case stored.Size() > manifest.MaxFileBytes:
		return nil, manifest.ErrTooLarge
	}
	return r.mirror.content(stored)
}

func (r *Repository) readCommit(id plumbing.Hash) (*object.Commit, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.mirror.commit(id)
}

func branchRef(branch string) (plumbing.ReferenceName, error) {
	name := plumbing.NewBranchReferenceName(branch)
	if name.Validate() != nil {
		return "", fmt.Errorf("%q is not a valid branch name", branch)
	}
	return name, nil
}

func parseID(id string) (plumbing.Hash, error) {
	if !plumbing.IsHash(id) {
		return plumbing.ZeroHash, fmt.Errorf("%q is not a commit id", id)
	}
	return plumbing.NewHash(id), nil
}
