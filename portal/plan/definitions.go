package plan

import (
	"bytes"
	"context"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/portal/config"
	"github.com/claimdesk/claimdesk/schemas"
)

// definitions is a catalog with what it was made from, so that the next commit reads only changed files.
type definitions struct {
	catalog *schemas.Catalog
	sources []source
	byFile  map[source]*schemas.Definitions
}

type source struct {
	path string
	file *files.File
	dir  *files.Dir
}

func (d definitions) at(ctx context.Context, tree *files.Dir, c *config.Config) definitions {
	next := definitions{byFile: map[source]*schemas.Definitions{}}
	for _, each := range c.Schemas {
		entry := tree.Lookup(each.Path)
		next.sources = append(next.sources, source{each.Path, entry.File, entry.Dir})
	}
	if d.catalog != nil && slices.Equal(d.sources, next.sources) {
		return d
	}
	var ordered []*schemas.Definitions
	var defining errgroup.Group
	defining.SetLimit(runtime.GOMAXPROCS(0))
	for _, from := range next.sources {
		if from.file == nil && from.dir == nil {
			ordered = append(ordered, &schemas.Definitions{Problems: []schemas.Problem{{Source: from.path, Message: "claimdesk.yaml reads schemas here, but there is no such file or folder"}}})
		}
		for name, file := range tree.Under(from.path) {
			key := source{path: name, file: file}
			if !files.IsManifest(name) || next.byFile[key] != nil {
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
		}
	}
	_ = defining.Wait() // faults are in each file's Problems
	all := make([]schemas.Definitions, len(ordered))
	for i, defined := range ordered {
		all[i] = *defined
	}
	next.catalog = schemas.NewCatalog(all...)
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
