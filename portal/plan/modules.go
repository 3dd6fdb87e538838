package plan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/config"
	"github.com/claimdesk/claimdesk/schemas"
	"github.com/claimdesk/claimdesk/schemas/modules"
	"github.com/claimdesk/claimdesk/schemas/source"
)

// moduleSet is the listed modules of one commit. A nil one has none.
type moduleSet struct {
	offered []*offeredModule
	// readings are kept for the next commit, which reads again only what has changed.
	readings []*moduleReading
	// joined is base with the modules' kinds and problems, which are in definitions.
	definitions  schemas.Definitions
	base, joined *schemas.Catalog
}

// offeredModule is a module as the first cluster has it. Clusters may pin different versions, as during a rollout.
type offeredModule struct {
	*modules.Module
	byRoot map[string]*modules.Module
	// from names the repository and the ref, for a module of another repository.
	from string
}

func (o *offeredModule) in(root string) *modules.Module { return cmp.Or(o.byRoot[root], o.Module) }

// moduleReading is a module, or why there is none, with all that it was made from.
type moduleReading struct {
	origin moduleOrigin
	// folders holds the files that were read of this repository, and pinned those of another.
	folders map[string][]files.Entry
	pinned  *source.Package
	module  *modules.Module
	err     error
}

type moduleOrigin struct {
	Entry    modules.Entry
	Source   modules.Source
	Revision manifest.Object
}

// offerModules reads the listed modules, and adds their kinds to the catalog.
func (s *Snapshot) offerModules(earlier *moduleSet) {
	if len(s.Config.Modules) == 0 {
		return
	}
	earlier = cmp.Or(earlier, &moduleSet{})
	set := &moduleSet{base: s.Catalog}
	for _, entry := range s.Config.Modules {
		offered, err := s.offer(entry, set, earlier)
		if err == nil {
			if twin := set.find(func(o *offeredModule) bool { return o.Shadows(offered.Module) }); twin != nil {
				err = fmt.Errorf("its resources could not be told from those of %s, so list only one of the two", twin.Name)
			}
		}
		switch {
		case errors.Is(err, errLacking): // packageProblems tells of it
		case err != nil:
			set.definitions.Problems = append(set.definitions.Problems, schemas.Problem{Source: config.FileName, Message: fmt.Sprintf("The module %s is not offered: %v.", entry.Name, err)})
		default:
			set.offered, set.definitions.Kinds = append(set.offered, offered), append(set.definitions.Kinds, offered.Kind)
		}
	}
	if set.joined = earlier.joined; set.base != earlier.base || !slices.Equal(set.definitions.Kinds, earlier.definitions.Kinds) || !slices.Equal(set.definitions.Problems, earlier.definitions.Problems) {
		set.joined = set.base.With(set.definitions)
	}
	s.modules, s.Catalog = set, set.joined
}

var errLacking = errors.New("its source cannot be had")

func (s *Snapshot) offer(entry modules.Entry, set, earlier *moduleSet) (*offeredModule, error) {
	read := func(origin moduleOrigin, pinned *source.Package) *moduleReading {
		known := slices.Concat(set.readings, earlier.readings)
		i := slices.IndexFunc(known, func(r *moduleReading) bool { return r.stands(origin, pinned, s.Commit.Tree) })
		if i < 0 {
			i, known = len(known), append(known, readModule(origin, pinned, s.Commit.Tree))
		}
		set.readings = append(set.readings, known[i])
		return known[i]
	}
	if entry.Revision != "" {
		revision := s.revision(entry.Revision)
		if revision == nil {
			return nil, fmt.Errorf("the repository has no Revision named %s", entry.Revision)
		}
		reading := read(moduleOrigin{Entry: entry, Revision: revision}, nil)
		return &offeredModule{Module: reading.module}, reading.err
	}
	sources, err := s.sourcesOf(entry)
	if err != nil {
		return nil, err
	}
	offered := &offeredModule{byRoot: map[string]*modules.Module{}}
	for _, from := range sources {
		var pinned *source.Package
		if !from.Own {
			i := slices.IndexFunc(s.pins, func(p pin) bool { return p.Pin == from.pin() && len(p.packages) > 0 })
			if i < 0 {
				return nil, errLacking
			}
			pinned = s.pins[i].packages[0].Package
			// An address of a module can hold no range.
			if offered.from = cmp.Or(offered.from, pinned.Name); strings.HasPrefix(from.ref, rangePrefix) {
				from.Ref = pinned.Digest
			}
		}
		reading := read(moduleOrigin{Entry: entry, Source: from.Source}, pinned)
		if reading.err != nil {
			return nil, reading.err
		}
		offered.Module, offered.byRoot[from.root] = cmp.Or(offered.Module, reading.module), reading.module
	}
	return offered, nil
}

// revision returns a Terranetes Revision as Flux applies it or, if Flux does not, as it is written.
func (s *Snapshot) revision(name string) (found manifest.Object) {
	for file, document := range s.kinds.find(".", schema.GroupKind{Group: "terraform.appvia.io", Kind: "Revision"}) {
		if manifest.Identify(document.Object()).Name == name && !s.Graph.IsInput(file) {
			applied, _ := s.Graph.Effective(file, document.Object()) // a broken build is among the Problems
			if found = AppliedOr(applied, document.Object())[0].Object; len(applied) > 0 {
				break
			}
		}
	}
	return found
}

func sourcesIn(tree *files.Dir, folder string) []files.Entry {
	return slices.DeleteFunc(slices.Clone(tree.Dir(folder).Entries()), func(entry files.Entry) bool { return entry.File == nil || !modules.IsSource(entry.Name) })
}

func (r *moduleReading) stands(origin moduleOrigin, pinned *source.Package, tree *files.Dir) bool {
	if r.origin.Entry.Name != origin.Entry.Name || r.pinned != pinned || !reflect.DeepEqual(r.origin, origin) {
		return false
	}
	for folder, entries := range r.folders {
		if !slices.Equal(entries, sourcesIn(tree, folder)) {
			return false
		}
	}
	return true
}

func readModule(origin moduleOrigin, pinned *source.Package, tree *files.Dir) *moduleReading {
	r := &moduleReading{origin: origin, pinned: pinned, folders: map[string][]files.Entry{}}
	folders := func(folder string) ([]modules.File, error) {
		var found []source.File
		if pinned != nil {
			found = slices.DeleteFunc(slices.Clone(pinned.Files), func(file source.File) bool { return path.Dir(file.Name) != folder })
		} else {
			r.folders[folder] = sourcesIn(tree, folder)
		}
		for _, entry := range r.folders[folder] {
			data, err := entry.File.Bytes()
			found = append(found, source.File{Name: path.Join(folder, entry.Name), Data: data, Unread: err != nil})
		}
		all := make([]modules.File, len(found))
		for i, file := range found {
			if all[i] = (modules.File{Name: file.Name, Data: file.Data}); file.Unread {
				return nil, fmt.Errorf("%s is a symlink, or too large", file.Name)
			}
		}
		return all, nil
	}
	var program *modules.Program
	switch entry := origin.Entry; {
	case entry.Revision != "":
		program, r.err = modules.ReadRevision(origin.Revision)
	case entry.Engine == modules.Pulumi:
		program, r.err = modules.ReadPulumi(folders, entry.Path)
	default:
		program, r.err = modules.ReadHCL(folders, entry.Path)
	}
	if r.err == nil {
		r.module, r.err = modules.New(origin.Entry, origin.Source, program)
	}
	return r
}

// of returns the module behind a kind, or nil.
func (m *moduleSet) of(kind *schemas.Kind) *offeredModule {
	return m.find(func(o *offeredModule) bool { return kind != nil && kind.Group == modules.Group && o.Name == kind.Kind })
}

// running returns the module that a controller's object uses, or nil.
func (m *moduleSet) running(object manifest.Object) *offeredModule {
	return m.find(func(o *offeredModule) bool { return o.Runs(object) })
}

func (m *moduleSet) find(fits func(*offeredModule) bool) *offeredModule {
	if m != nil {
		if i := slices.IndexFunc(m.offered, fits); i >= 0 {
			return m.offered[i]
		}
	}
	return nil
}

// faults lists the modules that are offered, but refuse requests in some target.
func (m *moduleSet) faults() []Problem {
	var problems []Problem
	for _, offered := range cmp.Or(m, &moduleSet{}).offered {
		faults := offered.Faults()
		for _, target := range slices.Sorted(maps.Keys(faults)) {
			where := strings.TrimSuffix(" in "+target, " in ")
			problems = append(problems, Problem{config.FileName, fmt.Sprintf("The module %s takes no requests%s: %v.", offered.Name, where, faults[target])})
		}
	}
	return problems
}

// Modules lists the modules that are offered.
func (s *Snapshot) Modules() []*modules.Module {
	var all []*modules.Module
	for _, offered := range cmp.Or(s.modules, &moduleSet{}).offered {
		all = append(all, offered.Module)
	}
	return all
}

// ModuleBehind returns the module that a kind stands for, if it does.
func (s *Snapshot) ModuleBehind(kind *schemas.Kind) (*modules.Module, bool) {
	if offered := s.modules.of(kind); offered != nil {
		return offered.Module, true
	}
	return nil, false
}

// ModuleOf returns the module that an object of a file uses, as a root's cluster and the file's target have it.
func (s *Snapshot) ModuleOf(root, file string, stored manifest.Object) (modules.Bound, bool) {
	if offered := s.modules.running(stored); offered != nil {
		return offered.in(root).In(s.Config.TargetOf(file)), true
	}
	return modules.Bound{}, false
}

// ModuleAt is ModuleOf for a resource of the inventory.
func (s *Snapshot) ModuleAt(root string, r Resource) (modules.Bound, bool) {
	return s.ModuleOf(root, r.Path, r.document.Object())
}

// Identify names an object as the inventory does: one that uses a listed module goes by the module's kind.
func (s *Snapshot) Identify(stored manifest.Object) manifest.Identity {
	id := manifest.Identify(stored)
	if offered := s.modules.running(stored); offered != nil {
		id.APIVersion, id.Kind = modules.APIVersion, offered.Name
	} else if id.APIVersion == modules.APIVersion {
		id.APIVersion = "" // No cluster serves it, so it is a preset at most.
	}
	return id
}

// typed returns an object of a file as a requester reads it.
func (s *Snapshot) typed(file string, stored manifest.Object) manifest.Object {
	typed := s.Graph.Typed(file, stored)
	if module, found := s.ModuleOf("", file, stored); found {
		return module.View(typed)
	}
	return typed
}

// PlaceOf says where an object of a file goes on the cluster.
func (s *Snapshot) PlaceOf(file string, object manifest.Object) modules.Place {
	id := manifest.Identify(object)
	namespace := cmp.Or(s.Graph.Namespace(s.Config.Target(s.Config.TargetOf(file)).Path), id.Namespace)
	if applied := s.Graph.Identities(file, object); len(applied) > 0 {
		namespace = applied[0].Namespace
	}
	return modules.Place{Name: id.Name, Namespace: namespace}
}

// StoredKind is the kind that the cluster has a resource under: for a module's, that of its controller.
func (r Resource) StoredKind() schema.GroupVersionKind {
	id := manifest.Identify(r.document.Object())
	return schema.FromAPIVersionAndKind(id.APIVersion, id.Kind)
}

// StoredAs is StoredKind for the resources of a kind.
func (s *Snapshot) StoredAs(apiVersion, kind string) manifest.Identity {
	if offered := s.modules.find(func(o *offeredModule) bool { return apiVersion == modules.APIVersion && o.Name == kind }); offered != nil {
		return offered.Controller()
	}
	return manifest.Identity{APIVersion: apiVersion, Kind: kind}
}
