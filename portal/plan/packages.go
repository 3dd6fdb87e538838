package plan

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/claimdesk/claimdesk/gitops"
	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/config"
	"github.com/claimdesk/claimdesk/portal/refusal"
	"github.com/claimdesk/claimdesk/schemas"
	"github.com/claimdesk/claimdesk/schemas/compose"
	"github.com/claimdesk/claimdesk/schemas/source"
)

// Tools are what snapshots need beyond the repository.
type Tools struct {
	Packages  *source.Store
	Functions *compose.Engine
}

// GitReader reads git sources, with the settings of the portal's own repository.
func GitReader(own gitops.Config) func(context.Context, source.Git) (string, []source.File, error) {
	sources := &moduleReader{own: own}
	return func(ctx context.Context, from source.Git) (string, []source.File, error) {
		if from.Modules {
			return sources.read(ctx, from)
		}
		commit, err := gitops.ReadPinned(ctx, own, from.URL, from.Ref)
		if err != nil {
			return "", nil, err
		}
		var found []source.File
		for name, file := range commit.Tree.Under(from.Path) {
			if data, err := file.Bytes(); err == nil && files.IsManifest(name) {
				found = append(found, source.File{Name: name, Data: data})
			}
		}
		if len(found) == 0 {
			return "", nil, fmt.Errorf("there is no manifest under %s", from.Path)
		}
		return commit.ID, found, nil
	}
}

// pin is a package that the repository asks for.
type pin struct {
	source.Pin
	// file holds the pin, and root is the cluster that applies it. A git source has no root.
	file, root string
	// fault says why its packages cannot be had.
	fault    string
	packages []*loadedPackage
}

func (p pin) equal(other pin) bool {
	return p.Pin == other.Pin && p.file == other.file && p.root == other.root && p.fault == other.fault && slices.Equal(p.packages, other.packages)
}

// loadedPackage is shared between snapshots, so that its files are parsed once.
type loadedPackage struct {
	*source.Package
	files []*files.File
}

// all names a file after its package, which is how a kind leads back to it.
func (l *loadedPackage) all() iter.Seq2[string, *files.File] {
	return func(yield func(string, *files.File) bool) {
		for i, file := range l.files {
			if !yield(strings.TrimSuffix(l.Name+" "+l.Files[i].Name, " "), file) {
				return
			}
		}
	}
}

// findPins lists the sources of modules, the git sources, and the Configurations as Flux applies them.
func (s *Snapshot) findPins() []pin {
	pins := s.modulePins()
	for _, from := range s.Config.Schemas {
		if from.Git != nil {
			pins = append(pins, pin{Pin: source.Pin{Git: *from.Git}, file: config.FileName})
		}
		if from.Pins == "" {
			continue
		}
		for name, document := range s.kinds.find(".", schema.GroupKind{Group: "pkg.crossplane.io", Kind: "Configuration"}) {
			if files.Within(name, from.Pins) {
				pins = append(pins, s.pinsOf(name, document.Object())...)
			}
		}
	}
	return pins
}

func (s *Snapshot) pinsOf(file string, stored manifest.Object) []pin {
	applied, err := s.Graph.Effective(file, stored)
	if err != nil {
		return []pin{{Pin: source.Pin{Image: manifest.Text(stored, "spec", "package")}, file: file, fault: err.Error()}}
	}
	var pins []pin
	for _, e := range applied {
		if e.Object == nil {
			continue
		}
		p := pin{file: file, root: e.Application.Root}
		p.Image, p.Always = manifest.Text(e.Object, "spec", "package"), manifest.Text(e.Object, "spec", "packagePullPolicy") == "Always"
		if p.Image == "" {
			p.fault = "the Configuration names no package"
		} else if strings.Contains(p.Image, "${") {
			p.fault = "it holds a Flux variable whose value is not known here"
		}
		pins = append(pins, p)
	}
	return pins
}

// fetchable lists the pins that name a package, each once.
func fetchable(pins []pin) []source.Pin {
	var all []source.Pin
	for _, p := range pins {
		if p.fault == "" && !slices.Contains(all, p.Pin) {
			all = append(all, p.Pin)
		}
	}
	return all
}

// resolvePins gives each pin what the cache holds for it. Packages that earlier pins had are not loaded again.
func (s *Snapshot) resolvePins(earlier []pin) []pin {
	pins := s.findPins()
	if len(pins) == 0 {
		return nil
	}
	loaded := map[*source.Package]*loadedPackage{}
	for _, p := range earlier {
		for _, each := range p.packages {
			loaded[each.Package] = each
		}
	}
	all := s.tools.Packages.Cached(fetchable(pins))
	for i, p := range pins {
		if p.fault != "" {
			continue
		}
		resolved := all[slices.IndexFunc(all, func(r source.Resolved) bool { return r.Pin == p.Pin })]
		if resolved.Err != nil {
			pins[i].fault = fmt.Sprintf("%.500v", resolved.Err)
		}
		for _, found := range resolved.Packages {
			if loaded[found] == nil {
				loaded[found] = &loadedPackage{Package: found}
				for _, file := range found.Files {
					loaded[found].files = append(loaded[found].files, files.New("", file.Data))
				}
			}
			pins[i].packages = append(pins[i].packages, loaded[found])
		}
	}
	return pins
}

// FetchPackages downloads the packages that the snapshot lacks, or that are pulled always.
// The snapshot stays as it is: WithFetched has them.
func (s *Snapshot) FetchPackages(ctx context.Context) {
	if pins := fetchable(s.findPins()); len(pins) > 0 {
		s.tools.Packages.Fetch(ctx, pins)
	}
}

// WithFetched returns the same commit with the packages that the cache holds now, or s if they are the same.
func (s *Snapshot) WithFetched(ctx context.Context) *Snapshot {
	if slices.EqualFunc(s.resolvePins(s.pins), s.pins, pin.equal) {
		return s
	}
	return s.At(ctx, s.Commit)
}

// Lacking lists the packages that cannot be had at present.
func (s *Snapshot) Lacking() []string {
	var names []string
	for _, p := range s.pins {
		if p.fault != "" && !slices.Contains(names, p.String()) {
			names = append(names, p.String())
		}
	}
	return names
}

// PackageFaults says why each lacking package cannot be had, or is nil.
func (s *Snapshot) PackageFaults() error {
	var faults []error
	for _, p := range s.pins {
		if p.fault != "" {
			faults = append(faults, fmt.Errorf("%s: the package %s cannot be had: %s", p.file, p, p.fault))
		}
	}
	return errors.Join(faults...)
}

// Unavailable refuses a kind that is not known while a package is lacking, since it may be that package's.
func (s *Snapshot) Unavailable(kind string) error {
	if len(s.Catalog.Named(kind)) == 0 && len(s.Lacking()) > 0 {
		return s.lacks(kind)
	}
	return nil
}

func (s *Snapshot) lacks(kind string) error {
	return refusal.New(refusal.Unavailable, "%.80s takes no requests at present, because the package %s cannot be had. Claimdesk keeps trying, and admins can see why.",
		kind, strings.Join(s.Lacking(), " and "))
}

func (s *Snapshot) packageProblems() []Problem {
	var problems []Problem
	for _, p := range s.pins {
		if p.fault != "" {
			problems = append(problems, Problem{Path: p.file, Message: fmt.Sprintf("The package %s cannot be had, so its kinds take no requests: %s", p, p.fault)})
		}
	}
	for _, from := range s.Config.Schemas {
		if from.Pins != "" && !slices.ContainsFunc(s.pins, func(p pin) bool { return p.Image != "" && files.Within(p.file, from.Pins) }) {
			problems = append(problems, Problem{Path: from.Pins, Message: "claimdesk.yaml reads pins here, but Flux applies no Configuration from here"})
		}
	}
	return problems
}

// Packages names the packages in use, with their versions.
func (s *Snapshot) Packages() []string {
	var names []string
	for _, each := range packagesOf(s.pins) {
		names = append(names, each.Name)
	}
	return names
}

func packagesOf(pins []pin) []*loadedPackage {
	var all []*loadedPackage
	for _, p := range pins {
		for _, each := range p.packages {
			if !slices.Contains(all, each) {
				all = append(all, each)
			}
		}
	}
	return all
}

// PackageOf names the package and version that define a kind, or is "" for a kind of the repository's own.
func (s *Snapshot) PackageOf(kind *schemas.Kind) string {
	if offered := s.modules.of(kind); offered != nil {
		return offered.from
	}
	if name, _, _ := strings.Cut(kind.Source, " "); slices.Contains(s.Packages(), name) {
		return name
	}
	return ""
}
