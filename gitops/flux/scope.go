package flux

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/manifest"
)

// maxScopes stops bases that include each other many times over from multiplying without end.
const maxScopes = 100_000

// scope is one use of a kustomization in one build. A base that two overlays share has two.
type scope struct {
	unit   *unit
	parent *scope
	// dir is the folder's path in the artifact, and folder its path in the repository, if it has one.
	dir, folder string
	// file is the kustomization file. It is empty where Flux takes every manifest below the folder.
	file    string
	folders []string
	members []member
	// first is the first thing that happens to the members.
	first *step
}

// member is a file that a scope applies, or a resource that it generates.
type member struct {
	path      string
	generated bool
	documents []document
}

// documents yields each resource of the scope, with its file.
func (sc *scope) documents(yield func(string, document) bool) {
	for _, m := range sc.members {
		for _, doc := range m.documents {
			if !yield(m.path, doc) {
				return
			}
		}
	}
}

func (sc *scope) application() Application {
	u := sc.unit
	return Application{
		Name: u.name, Root: u.root, Folders: sc.folders,
		Suspended: u.suspended, Prune: u.prune, Substitutes: u.variables.mode != never,
	}
}

// blame is the file to look at when something is wrong with the scope.
func (sc *scope) blame() string { return cmp.Or(sc.file, sc.unit.file) }

func (sc *scope) fail(format string, args ...any) { sc.unit.fail(sc.blame(), format, args...) }

// notFollowed reports something that may add or change resources, and returns an operation to stand for it.
func (sc *scope) notFollowed(what string) []*operation {
	sc.unit.skip(sc.blame(), what)
	return []*operation{doubtOperation()}
}

// walk finds all that a unit builds.
func (u *unit) walk() {
	top, k := u.open(nil, u.path, u.source.find(u.path))
	if top.file == "" && !u.source.holdsAny(u.path) && !u.source.partial {
		u.fail(u.file, "its path %s does not exist, or Flux leaves it out", u.path)
		// The first file in it will mend that.
		u.blocker = ""
	}
	if u.spec != nil {
		var err error
		if k, err = top.rewrite(k); err != nil {
			u.fail(u.file, "read its spec: %v", err)
		}
	}
	top.fill(k, nil)
}

// open starts the scope of a folder.
func (u *unit) open(parent *scope, dir string, found node) (*scope, *kustomization) {
	sc := &scope{unit: u, parent: parent, dir: dir, folder: found.origin}
	u.scopes = append(u.scopes, sc)
	var k *kustomization
	switch candidates := u.source.kustomizations(dir, found); {
	case len(candidates) == 0:
		k = &kustomization{}
		if origins := u.source.originsOf(dir); sc.folder == "" && len(origins) > 0 {
			sc.folder = origins[0]
		}
	default:
		sc.file, sc.folder = candidates[0].origin, path.Dir(candidates[0].origin)
		if len(candidates) > 1 {
			sc.fail("the folder has more than one kustomization file")
		}
		if k = kustomizationOf(candidates[0].file); !sc.readable(sc.file, candidates[0]) {
			k = &kustomization{}
		}
	}
	if parent != nil {
		sc.folders = parent.folders
	}
	if sc.folder != "" {
		sc.folders = append(append(make([]string, 0, len(sc.folders)+1), sc.folders...), sc.folder)
	}
	return sc, k
}

// kustomizations finds a folder's kustomization files, of which there should be one at most.
func (s *source) kustomizations(dir string, folder node) []node {
	var found []node
	for _, name := range kustomizationNames() {
		// With one mount, the folder at hand is the only place that the file could come from.
		if len(s.mounts) == 1 && folder.dir != nil && folder.dir.File(name) == nil {
			continue
		}
		if candidate := s.find(path.Join(dir, name)); candidate.file != nil {
			found = append(found, candidate)
		}
	}
	return found
}

// fill follows a kustomization. What it brings goes through its own steps, and then on to next.
func (sc *scope) fill(k *kustomization, next *step) {
	if k.err != nil {
		sc.fail("%v", k.err)
	} else if k.nestedErr != nil && sc.parent != nil {
		sc.fail("%v", k.nestedErr)
	}
	sc.first = next
	for _, setting := range slices.Backward(k.plan) {
		operations, err := setting(sc)
		if err != nil {
			sc.fail("%v", err)
		}
		sc.prepend(operations)
	}
	// A component acts on all that came before it, so each one goes on to the next.
	for _, entry := range slices.Backward(k.Components) {
		if found, ok := sc.follow(entry); ok {
			sc.first = sc.descend(entry, found, types.ComponentKind)
		} else {
			sc.prepend([]*operation{doubtOperation()})
		}
	}
	sc.members = make([]member, 0, len(k.Resources))
	sc.prepend(sc.generate(k))
	sc.noteUnfollowed(k)
	if sc.file == "" {
		sc.scan(".")
	}
	for _, entry := range k.Resources {
		if found, ok := sc.follow(entry); ok && found.isDir {
			sc.descend(entry, found, types.KustomizationKind)
		} else if ok {
			sc.take(found)
		}
	}
}

func (sc *scope) prepend(operations []*operation) {
	for _, op := range slices.Backward(operations) {
		sc.first = &step{operation: op, unit: sc.unit, file: sc.blame(), next: sc.first}
		if op.needs != "" || op.reads != nil {
			sc.unit.needy = append(sc.unit.needy, sc.first)
		}
	}
}

// descend follows a base or component, and returns the first step of its resources.
func (sc *scope) descend(entry string, found node, kind string) *step {
	dir := path.Join(sc.dir, entry)
	for above := sc; above != nil; above = above.parent {
		if files.Within(above.dir, dir) {
			sc.fail("%s leads back to a folder that includes this one", entry)
			return sc.first
		}
	}
	if len(sc.unit.scopes) >= maxScopes {
		sc.unit.fail(sc.unit.file, "it includes more than the limit of %d kustomizations", maxScopes)
		return sc.first
	}
	child, k := sc.unit.open(sc, dir, found)
	if child.file == "" {
		sc.unit.scopes = sc.unit.scopes[:len(sc.unit.scopes)-1]
		sc.missing("a kustomization file in " + entry)
		return sc.first
	}
	if k.Kind != kind && k.Kind != "" {
		sc.fail("%s is listed as a %s, but is a %s", entry, kind, k.Kind)
	}
	child.fill(k, sc.first)
	return child.first
}

// scan takes every manifest below a folder, and leaves a folder that has a kustomization to it.
func (sc *scope) scan(entry string) {
	src := sc.unit.source
	for _, name := range src.names(path.Join(sc.dir, entry)) {
		child := path.Join(entry, name)
		switch found := sc.find(child); {
		case found.isDir && len(src.kustomizations(path.Join(sc.dir, child), found)) > 0:
			sc.descend(child, found, types.KustomizationKind)
		case found.isDir:
			sc.scan(child)
		case found.file != nil && (isScanned(name) || found.file.Kind() != files.Regular) && sc.readable(found.origin, found):
			sc.take(found)
		}
	}
}

func (sc *scope) take(found node) {
	parsed := contentOf(found.file)
	if errors.Is(parsed.err, manifest.ErrTooDeep) {
		sc.unit.skip(found.origin, fmt.Sprintf("the file (%v)", parsed.err))
	} else if parsed.err != nil {
		sc.unit.fail(found.origin, "%v", parsed.err)
	}
	sc.members = append(sc.members, member{path: found.origin, documents: parsed.documents})
}

func (sc *scope) find(entry string) node { return sc.unit.source.find(path.Join(sc.dir, entry)) }

var remoteEntry = regexp.MustCompile(`(?i)^([a-z][a-z0-9+.-]*://|git::|gh:|[\w.-]+@[\w.-]+[:/]|github\.com[:/])`)

// follow looks up an entry of the kustomization, and reports it if that cannot be done.
func (sc *scope) follow(entry string) (found node, ok bool) {
	name := path.Join(sc.dir, entry)
	if path.IsAbs(entry) || files.Within(name, "..") {
		sc.fail("%s lies outside the repository", entry)
		return found, false
	}
	found = sc.unit.source.find(name)
	switch {
	case found.isDir:
		return found, true
	case found.file != nil:
		return found, sc.readable(found.origin, found)
	case remoteEntry.MatchString(entry):
		sc.unit.skip(sc.blame(), "the remote address "+withoutCredentials(entry))
		return found, false
	}
	for name = path.Dir(name); name != "."; name = path.Dir(name) {
		if above := sc.unit.source.find(name); above.file != nil && !sc.readable(above.origin, above) {
			return found, false
		}
	}
	sc.missing(entry)
	return found, false
}

// withoutCredentials drops the parts of an address that may hold a token.
func withoutCredentials(address string) string {
	address, _, _ = strings.Cut(address, "?")
	return address[strings.LastIndex(address, "@")+1:]
}

func (sc *scope) missing(what string) {
	if sc.unit.source.partial {
		sc.unit.skip(sc.blame(), what+", which may come from another source,")
	} else {
		sc.fail("%s does not exist, or Flux leaves it out", what)
	}
}

func (sc *scope) readable(name string, found node) bool {
	_, err := found.file.Bytes()
	switch {
	case found.file.Kind() != files.Regular:
		sc.unit.skip(name, "the symlink or submodule")
	case err != nil:
		sc.unit.skip(name, fmt.Sprintf("the file (%v)", err))
	case found.merged:
		sc.unit.skip(name, "the file, which an ArtifactGenerator merges into another,")
	default:
		return true
	}
	return false
}

// input reads a file that is not a resource, or reports why it cannot and returns nil.
func (sc *scope) input(entry string) (*files.File, []byte) {
	found, ok := sc.follow(entry)
	if ok && found.isDir {
		sc.fail("%s is a folder, where a file is needed", entry)
	}
	if !ok || found.isDir {
		return nil, nil
	}
	sc.unit.inputs = append(sc.unit.inputs, found.origin)
	data, _ := found.file.Bytes() // follow has checked it.
	return found.file, data
}
