// Package draft reads a Flux repository and writes a first claimdesk.yaml for it.
package draft

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"slices"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/gitops/flux"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/schemas"
)

// Groups are the groups to name, since a repository does not say who works on it.
type Groups struct{ Admins, Owners []string }

// survey is what was found in a repository.
type survey struct {
	tree    *files.Dir
	graph   *flux.Graph
	catalog *schemas.Catalog
	// definitions lists the files with XRDs, and hints those that look like presentation hints.
	definitions, hints []string
	stacks             []target
}

// Config returns a claimdesk.yaml for a repository. Every target in it needs review.
func Config(ctx context.Context, tree *files.Dir, groups Groups) ([]byte, error) {
	s := look(ctx, tree)
	source, err := s.findRoots()
	if err != nil {
		return nil, err
	}
	out := document{Version: 1, Roots: s.graph.Roots(), Source: source, Admins: groups.Admins, Hints: s.matchHints(), Targets: s.targets()}
	for _, folder := range s.schemaPaths() {
		out.Schemas = append(out.Schemas, schemaSource{Path: folder})
	}
	if len(out.Schemas) == 0 {
		for _, folder := range s.pinFolders() {
			out.Schemas = append(out.Schemas, schemaSource{Pins: folder})
		}
	}
	for i := range out.Targets {
		out.Targets[i].Owners = slices.Concat(out.Targets[i].Owners, groups.Owners)
	}
	return out.encode()
}

func look(ctx context.Context, tree *files.Dir) *survey {
	s := &survey{tree: tree}
	var defined []schemas.Definitions
	for name, object := range s.objects() {
		switch id := manifest.Identify(object); {
		case schemas.IsXRD(id) && !slices.Contains(s.definitions, name):
			s.definitions, defined = append(s.definitions, name), append(defined, plan.Define(ctx, name, tree.File(name)))
		case path.Base(name) == "stacks.yaml":
			s.stacks = append(s.stacks, stacksOf(name, object)...)
		case path.Base(name) == "ui-hints.yaml":
			s.hints = append(s.hints, name)
		}
	}
	s.catalog = schemas.NewCatalog(defined...)
	return s
}

// objects yields every mapping document of the repository, with its file.
func (s *survey) objects() func(yield func(string, manifest.Object) bool) {
	return func(yield func(string, manifest.Object) bool) {
		for name, file := range s.tree.Under(".") {
			if !files.IsManifest(name) {
				continue
			}
			documents, _ := file.Documents() // templates and the like are not resources
			for _, document := range documents {
				if object := document.Object(); object != nil && !yield(name, object) {
					return
				}
			}
		}
	}
}

// findRoots indexes the repository, and returns the name of its own GitRepository unless that is the usual one.
func (s *survey) findRoots() (string, error) {
	var roots, fluxFolders []string
	sources := map[string]int{}
	for name, object := range s.objects() {
		if id := manifest.Identify(object); id.Kind != "Kustomization" || id.Group() != "kustomize.toolkit.fluxcd.io" {
			continue
		}
		folder := path.Clean("./" + manifest.Text(object, "spec", "path"))
		fluxFolders = append(fluxFolders, path.Dir(name))
		if manifest.Text(object, "spec", "sourceRef", "kind") == "GitRepository" && s.tree.Dir(folder) != nil {
			sources[manifest.Text(object, "spec", "sourceRef", "name")]++
			// A Kustomization that applies its own file is how a cluster is bootstrapped.
			if files.Within(name, folder) && folder != "." {
				roots = append(roots, folder)
			}
		}
	}
	source := ""
	if sources["flux-system"] == 0 {
		source = commonest(sources)
	}
	switch {
	case len(roots) == 0 && s.tree.Dir("clusters") != nil:
	case len(roots) == 0 && len(fluxFolders) > 0:
		roots = fluxFolders
	case len(roots) == 0:
		roots = s.kustomizeFolders()
	}
	s.index(outermost(roots), source)
	if len(s.graph.Roots()) == 0 {
		return "", errors.New("found no clusters folder, Flux Kustomization or kustomization.yaml, so nothing here would be applied")
	}
	return source, nil
}

// index also adds the clusters that were bootstrapped without leaving their own Kustomization in Git.
func (s *survey) index(roots []string, source string) {
	if len(roots) > 0 {
		for _, entry := range s.tree.Dir("clusters").Entries() {
			folder := "clusters/" + entry.Name
			if entry.Dir != nil && !slices.ContainsFunc(roots, func(root string) bool { return files.Within(root, folder) || files.Within(folder, root) }) {
				roots = append(roots, folder)
			}
		}
	}
	s.graph = flux.Index(s.tree, flux.Options{Roots: roots, Source: source}, nil)
	// A folder that another root applies is a part of that cluster, not a cluster.
	kept := slices.DeleteFunc(s.graph.Roots(), func(root string) bool {
		for name := range s.tree.Under(root) {
			if slices.ContainsFunc(s.graph.Applications(name), func(a flux.Application) bool { return a.Root != root }) {
				return true
			}
		}
		return false
	})
	if len(kept) > 0 {
		s.graph = flux.Index(s.tree, flux.Options{Roots: kept, Source: source}, nil)
	}
}

// kustomizeFolders lists the kustomizations that no other lists: the roots of a repository without Flux.
func (s *survey) kustomizeFolders() []string {
	var folders []string
	listed := map[string]bool{}
	for name, object := range s.objects() {
		if base := path.Base(name); base == "kustomization.yaml" || base == "kustomization.yml" {
			folders = append(folders, path.Dir(name))
			for _, entry := range slices.Concat(manifest.List(object, "resources"), manifest.List(object, "bases"), manifest.List(object, "components")) {
				text, _ := entry.(string)
				listed[path.Join(path.Dir(name), text)] = true
			}
		}
	}
	return slices.DeleteFunc(folders, func(folder string) bool { return listed[folder] })
}

// schemaPaths names the folders of the definitions, or the folder above where several have one each.
func (s *survey) schemaPaths() []string {
	siblings := map[string]int{}
	for _, name := range s.definitions {
		siblings[path.Dir(path.Dir(name))]++
	}
	var paths []string
	for _, name := range s.definitions {
		folder := path.Dir(name)
		if above := path.Dir(folder); siblings[above] > 1 && above != "." {
			folder = above
		} else if folder == "." {
			folder = name
		}
		paths = append(paths, folder)
	}
	return outermost(paths)
}

// pinFolders lists the folders from which Flux applies a Configuration.
func (s *survey) pinFolders() []string {
	var folders []string
	for name, object := range s.objects() {
		if id := manifest.Identify(object); id.Kind == "Configuration" && id.Group() == "pkg.crossplane.io" && len(s.graph.Applications(name)) > 0 {
			folders = append(folders, path.Dir(name))
		}
	}
	return outermost(folders)
}

func outermost(paths []string) []string {
	slices.Sort(paths)
	paths = slices.Compact(paths)
	return slices.DeleteFunc(slices.Clone(paths), func(inner string) bool {
		return slices.ContainsFunc(paths, func(outer string) bool { return outer != inner && files.Within(inner, outer) })
	})
}

func commonest(counts map[string]int) string {
	if len(counts) == 0 {
		return ""
	}
	return slices.MaxFunc(slices.Sorted(maps.Keys(counts)), func(a, b string) int { return cmp.Compare(counts[a], counts[b]) })
}
