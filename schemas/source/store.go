// Package source gets definitions that live outside the Flux repository: Crossplane Configuration
// packages in OCI registries, and folders of other Git repositories.
//
// Whatever was fetched once is kept on disk, and is read from there afterwards. Cached never touches
// the network. A Store is safe for concurrent use, and a Package never changes.
package source

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// fetchTimeout bounds the download of one package.
const fetchTimeout = 2 * time.Minute

// ErrNotFetched reports a package that nobody has tried to fetch yet.
var ErrNotFetched = errors.New("it is being fetched")

// Git is a folder or file of another repository, at a tag or commit.
type Git struct {
	URL  string `json:"url"`
	Ref  string `json:"ref"`
	Path string `json:"path"`
	// Modules asks for the files of OpenTofu and Pulumi modules, in place of manifests. Ref may then be one that moves.
	Modules bool `json:"-"`
}

// Pin names a package: an image by tag or digest, or else a place in Git.
type Pin struct {
	Image string
	// Always makes every Fetch ask what the tag points to, like Crossplane's pull policy of that name.
	Always bool
	Git    Git
}

func (p Pin) String() string {
	if p.Image != "" {
		return p.Image
	}
	return p.Git.URL + "@" + p.Git.Ref
}

// File is YAML from a package. Its Name is empty in an image, which has no folders.
type File struct {
	Name string
	Data []byte
	// Unread marks a symlink, or a file past the size limit.
	Unread bool `json:",omitempty"`
}

// Package is the content of one pin, or of one dependency.
type Package struct {
	// Name holds the version, as in registry.example.org/apis:v1.2.0.
	Name string
	// Digest is the image's digest, or the commit.
	Digest string
	Files  []File
	Needs  []Dependency
}

// Dependency is a Configuration that a package depends on. Version is a range or a digest.
type Dependency struct{ Repository, Version string }

// Resolved is a pin's package followed by its dependencies, or the reason why any of them cannot be had.
type Resolved struct {
	Pin      Pin
	Packages []*Package
	Err      error
}

// Store fetches packages and keeps them.
type Store struct {
	// Dir is the cache. Several processes may share it.
	Dir string
	// Transport carries the calls to registries.
	Transport http.RoundTripper
	// ReadGit returns the commit that a Git source names, and the manifests at its path.
	ReadGit func(ctx context.Context, from Git) (commit string, files []File, err error)

	mu      sync.Mutex
	entries map[want]entry
}

// want is one thing to get: a pin or a dependency.
type want struct {
	Image      string
	Git        Git
	Dependency Dependency
}

// entry is a package, or why the last try to get it failed.
type entry struct {
	found *Package
	err   error
}

// Cached resolves pins from what was fetched before.
func (s *Store) Cached(pins []Pin) []Resolved {
	return resolve(pins, func(w want, _ bool) entry { return s.lookUp(w) })
}

// Fetch resolves pins, and downloads what is lacking.
func (s *Store) Fetch(ctx context.Context, pins []Pin) []Resolved {
	return resolve(pins, func(w want, always bool) entry {
		held := s.lookUp(w)
		if held.found != nil && !always {
			return held
		}
		found, err := s.download(ctx, w, held.found)
		if err == nil && found != held.found {
			err = s.write(w, found)
		}
		if err == nil {
			held = entry{found: found}
		} else if held.found == nil {
			held.err = err
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.entries[w] = held
		return held
	})
}

func resolve(pins []Pin, get func(w want, always bool) entry) []Resolved {
	all := make([]Resolved, len(pins))
	var resolving sync.WaitGroup
	for i, pin := range pins {
		resolving.Go(func() {
			all[i].Pin = pin
			all[i].Packages, all[i].Err = resolveOne(pin, pins, get)
		})
	}
	resolving.Wait()
	return all
}

// maxPackages bounds a pin with its dependencies.
const maxPackages = 100

func resolveOne(pin Pin, pins []Pin, get func(w want, always bool) entry) ([]*Package, error) {
	top := get(want{Image: pin.Image, Git: pin.Git}, pin.Always)
	if top.err != nil {
		return nil, top.err
	}
	// Crossplane installs one version of a repository, and leaves a pinned one alone.
	installed := map[string]bool{}
	for _, other := range pins {
		installed[repositoryOf(other.Image)] = true
	}
	packages := []*Package{top.found}
	for i := 0; i < len(packages); i++ {
		for _, need := range packages[i].Needs {
			if installed[repositoryOf(need.Repository)] {
				continue
			}
			if len(packages) == maxPackages {
				return nil, fmt.Errorf("it has more dependencies than the limit of %d", maxPackages)
			}
			got := get(want{Dependency: need}, false)
			if got.err != nil {
				return nil, fmt.Errorf("its dependency %s %s: %w", need.Repository, need.Version, got.err)
			}
			installed[repositoryOf(need.Repository)], packages = true, append(packages, got.found)
		}
	}
	return packages, nil
}

// download returns held, which may be nil, if that is still the content.
func (s *Store) download(ctx context.Context, w want, held *Package) (*Package, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	switch {
	case w.Image != "":
		return s.pull(ctx, w.Image, held)
	case w.Git != Git{}:
		commit, files, err := s.ReadGit(ctx, w.Git)
		if err == nil && held != nil && held.Digest == commit {
			return held, nil
		}
		return &Package{Name: Pin{Git: w.Git}.String(), Digest: commit, Files: files}, err
	}
	image, err := s.choose(ctx, w.Dependency)
	if err != nil {
		return nil, err
	}
	return s.pull(ctx, image, nil)
}

func (s *Store) lookUp(w want) entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	held, known := s.entries[w]
	if known {
		return held
	}
	// A damaged file counts as none, and is replaced by the next download.
	if data, err := os.ReadFile(s.file(w)); err != nil || json.Unmarshal(data, &held.found) != nil || held.found == nil {
		held = entry{err: ErrNotFetched}
	}
	if s.entries == nil {
		s.entries = map[want]entry{}
	}
	s.entries[w] = held
	return held
}

func (s *Store) file(w want) string {
	return filepath.Join(s.Dir, fmt.Sprintf("%x.json", sha256.Sum256(fmt.Appendf(nil, "%#v", w))))
}

func (s *Store) write(w want, found *Package) error {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return fmt.Errorf("write the package cache: %w", err)
	}
	file, err := os.CreateTemp(s.Dir, "partial-")
	if err != nil {
		return fmt.Errorf("write the package cache: %w", err)
	}
	defer os.Remove(file.Name())
	if err = errors.Join(json.NewEncoder(file).Encode(found), file.Close()); err == nil {
		err = os.Rename(file.Name(), s.file(w))
	}
	if err != nil {
		return fmt.Errorf("write the package cache: %w", err)
	}
	return nil
}
