package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/claimdesk/claimdesk/gitops"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas/modules"
	"github.com/claimdesk/claimdesk/schemas/source"
)

const (
	branchPrefix = "refs/heads/"
	tagPrefix    = "refs/tags/"
	rangePrefix  = "semver:"
)

// moduleSource is where one cluster gets a module from.
type moduleSource struct {
	modules.Source
	root, file string
	// ref is as moduleReader takes it.
	ref string
}

func (m moduleSource) pin() source.Pin {
	moves := strings.HasPrefix(m.ref, "refs/") || strings.HasPrefix(m.ref, rangePrefix)
	return source.Pin{Git: source.Git{URL: m.URL, Ref: m.ref, Modules: true}, Always: moves}
}

// repositories lists the GitRepositories of a name as Flux applies them, the first root's first.
func (s *Snapshot) repositories(wanted modules.SourceRef) []moduleSource {
	var found []moduleSource
	for file, document := range s.kinds.find(".", schema.GroupKind{Group: "source.toolkit.fluxcd.io", Kind: "GitRepository"}) {
		if manifest.Identify(document.Object()).Name != wanted.Name {
			continue
		}
		applied, _ := s.Graph.Effective(file, document.Object()) // a broken build is among the Problems
		for _, e := range applied {
			if id := manifest.Identify(e.Object); id.Name == wanted.Name && cmp.Or(wanted.Namespace, id.Namespace) == id.Namespace {
				from := moduleSource{root: e.Application.Root, file: file, ref: refOf(manifest.Mapping(e.Object, "spec", "ref"))}
				from.Name, from.Namespaces, from.URL = id.Name, []string{cmp.Or(id.Namespace, "default")}, manifest.Text(e.Object, "spec", "url")
				from.Ref = strings.TrimPrefix(from.ref, branchPrefix)
				found = append(found, from)
			}
		}
	}
	roots := s.Graph.Roots()
	slices.SortStableFunc(found, func(a, b moduleSource) int { return slices.Index(roots, a.root) - slices.Index(roots, b.root) })
	return found
}

// refOf follows Flux's order of precedence.
func refOf(ref manifest.Object) string {
	switch commit, name, versions := manifest.Text(ref, "commit"), manifest.Text(ref, "name"), manifest.Text(ref, "semver"); {
	case commit != "" || name != "":
		return cmp.Or(commit, strings.TrimPrefix(name, tagPrefix))
	case versions != "":
		return rangePrefix + versions
	}
	return cmp.Or(manifest.Text(ref, "tag"), branchPrefix+cmp.Or(manifest.Text(ref, "branch"), "master"))
}

// sourcesOf says where each cluster gets a module from.
func (s *Snapshot) sourcesOf(entry modules.Entry) ([]moduleSource, error) {
	own, found := s.repositories(modules.SourceRef{Name: s.Config.OwnSource()}), s.repositories(entry.SourceRef)
	isOwn := entry.SourceRef.Name == s.Config.OwnSource()
	if len(found) == 0 && isOwn {
		// Flux's operator makes the GitRepository on the cluster, and not in Git.
		return []moduleSource{{Source: modules.Source{Name: entry.SourceRef.Name, Namespaces: []string{cmp.Or(entry.SourceRef.Namespace, "flux-system")}, Own: true}}}, nil
	} else if len(found) == 0 {
		return nil, fmt.Errorf("Flux applies no GitRepository named %s", entry.SourceRef.Name) //nolint:staticcheck // It starts with a name.
	}
	var sources []moduleSource
	for _, from := range found {
		from.Own = isOwn || slices.ContainsFunc(own, func(other moduleSource) bool {
			return other.ref == from.ref && modules.RepositoryOf(other.URL) == modules.RepositoryOf(from.URL)
		})
		address, err := url.Parse(from.URL)
		switch last := len(sources) - 1; {
		case err == nil && address.User != nil && address.Scheme != "ssh":
			return nil, errors.New("the URL of its GitRepository holds credentials")
		case !from.Own && strings.Contains(from.URL+from.ref, "${"):
			return nil, errors.New("its GitRepository holds a Flux variable whose value is not known here")
		case last < 0 || sources[last].root != from.root:
			sources = append(sources, from)
		case sources[last].pin() != from.pin():
			return nil, fmt.Errorf("the GitRepositories named %s differ; give sourceRef a namespace", from.Name)
		case !slices.Contains(sources[last].Namespaces, from.Namespaces[0]):
			sources[last].Namespaces = append(sources[last].Namespaces, from.Namespaces[0])
		}
	}
	return sources, nil
}

// modulePins lists the other repositories that modules are read from.
func (s *Snapshot) modulePins() []pin {
	var pins []pin
	for _, entry := range s.Config.Modules {
		if entry.Revision != "" {
			continue
		}
		sources, _ := s.sourcesOf(entry) // reported when the module is read
		for _, from := range sources {
			if !from.Own && !slices.ContainsFunc(pins, func(p pin) bool { return p.Pin == from.pin() }) {
				pins = append(pins, pin{Pin: from.pin(), file: from.file})
			}
		}
	}
	return pins
}

// moduleReader reads the modules of other repositories. It downloads a ref that moves only once it has moved.
type moduleReader struct {
	own gitops.Config
	// last maps a source.Git whose ref moves to its last download.
	last sync.Map
}

type download struct {
	ref, commit string
	files       []source.File
}

func (r *moduleReader) read(ctx context.Context, from source.Git) (string, []source.File, error) {
	ref := from.Ref
	if (moduleSource{ref: ref}).pin().Always {
		refs, err := gitops.ListRefs(ctx, r.own, from.URL)
		if err != nil {
			return "", nil, err
		}
		if ref, err = settle(ref, refs); err != nil {
			return "", nil, err
		}
		if last, found := r.last.Load(from); found && last.(download).ref == ref {
			return last.(download).commit, last.(download).files, nil
		}
	}
	commit, err := gitops.ReadPinned(ctx, r.own, from.URL, ref)
	if err != nil {
		return "", nil, err
	}
	var found []source.File
	for name, file := range commit.Tree.Under(".") {
		if data, err := file.Bytes(); modules.IsSource(name) {
			found = append(found, source.File{Name: name, Data: data, Unread: err != nil})
		}
	}
	if ref != from.Ref {
		r.last.Store(from, download{ref, commit.ID, found})
	}
	return commit.ID, found, nil
}

// settle returns the commit that a reference is at, or the highest tag in a range.
func settle(ref string, refs map[string]string) (string, error) {
	found := refs[ref]
	if versions, isRange := strings.CutPrefix(ref, rangePrefix); isRange {
		accepted, err := semver.NewConstraint(versions)
		if err != nil {
			return "", err
		}
		var best *semver.Version
		for name := range refs {
			if version, err := semver.NewVersion(strings.TrimPrefix(name, tagPrefix)); err == nil && accepted.Check(version) && (best == nil || version.GreaterThan(best)) {
				best, found = version, version.Original()
			}
		}
	}
	if found == "" {
		return "", fmt.Errorf("nothing there is %s", ref)
	}
	return found, nil
}
