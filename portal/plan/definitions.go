package plan

import (
	"bytes"
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/portal/config"
	"github.com/claimdesk/claimdesk/schemas"
	"github.com/claimdesk/claimdesk/schemas/compose"
)

// definitions is a catalog with what it was made from, so that the next commit reads only changed files.
type definitions struct {
	catalog *schemas.Catalog
	byRoot  map[string]*schemas.Catalog
	pins    []pin
	sources []origin
	byFile  map[origin]*schemas.Definitions
	given   map[schema.GroupKind][]given
}

// origin is a file or folder of the repository, or else a package.
type origin struct {
	path   string
	file   *files.File
	dir    *files.Dir
	pinned *loadedPackage
}

func (d definitions) at(ctx context.Context, tree *files.Dir, c *config.Config, pins []pin) definitions {
	next := definitions{pins: pins, byFile: map[origin]*schemas.Definitions{}, given: map[schema.GroupKind][]given{}}
	for _, each := range c.Schemas {
		if entry := tree.Lookup(each.Path); each.Path != "" {
			next.sources = append(next.sources, origin{path: each.Path, file: entry.File, dir: entry.Dir})
		}
	}
	for _, each := range packagesOf(slices.DeleteFunc(slices.Clone(pins), func(p pin) bool { return p.Git.Modules })) {
		next.sources = append(next.sources, origin{pinned: each})
	}
	if d.catalog != nil && slices.Equal(d.sources, next.sources) && slices.EqualFunc(d.pins, pins, pin.equal) {
		return d
	}
	var ordered []*schemas.Definitions
	var packages []*loadedPackage
	var defining errgroup.Group
	defining.SetLimit(runtime.GOMAXPROCS(0))
	for _, from := range next.sources {
		content := tree.Under(from.path)
		if from.pinned != nil {
			content = from.pinned.all()
		} else if from.file == nil && from.dir == nil {
			ordered = append(ordered, &schemas.Definitions{Problems: []schemas.Problem{{Source: from.path, Message: "claimdesk.yaml reads schemas here, but there is no such file or folder"}}})
		}
		for name, file := range content {
			key := origin{path: name, file: file}
			if from.pinned == nil && !files.IsManifest(name) || next.byFile[key] != nil {
				continue
			}
			defined := d.byFile[key]
			if defined == nil {
				defined = &schemas.Definitions{}
				defining.Go(func() error {
					*defined = Define(ctx, name, file)
					return nil
				})
			}
			next.byFile[key], ordered = defined, append(ordered, defined)
			documents, _ := file.Documents() // Define reports what matters
			for _, document := range documents {
				kind := compose.KindOf(document.Object())
				next.given[kind] = append(next.given[kind], given{from.pinned, name, document.Object()})
			}
		}
		for len(packages) < len(ordered) {
			packages = append(packages, from.pinned)
		}
	}
	_ = defining.Wait() // faults are in each file's Problems
	all := make([]schemas.Definitions, len(ordered))
	for i, defined := range ordered {
		all[i] = *defined
	}
	next.catalog, next.byRoot = joinCatalogs(all, packages, pins, c.Roots)
	return next
}

// Define reads the definitions in a file, if it has any.
func Define(ctx context.Context, name string, file *files.File) schemas.Definitions {
	data, err := file.Bytes()
	if err != nil {
		return schemas.Definitions{Problems: []schemas.Problem{{Source: name, Message: err.Error()}}}
	}
	// Templates and other files that are not YAML often lie beside definitions.
	if _, err := file.Documents(); err != nil && !bytes.Contains(data, []byte("ResourceDefinition")) {
		return schemas.Definitions{}
	}
	return schemas.Define(ctx, name, data)
}
