// Package offline checks and previews manifests and repositories on disk, with no server or cluster.
// It writes only to the package cache.
package offline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/config"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/schemas"
)

// Catalog is what manifests are checked against.
type Catalog struct {
	*schemas.Catalog
	// repository is set where the whole of it had to be read.
	repository *plan.Snapshot
}

// LoadCatalog reads the definitions in files and folders or, given none, those that ./claimdesk.yaml names.
// Broken definitions are reported to warnings.
func LoadCatalog(ctx context.Context, tools plan.Tools, paths []string, warnings io.Writer) (*Catalog, error) {
	catalog, err := catalogOf(ctx, tools, paths)
	if err != nil {
		return nil, err
	}
	return catalog, warnOf(catalog.Catalog, warnings)
}

func catalogOf(ctx context.Context, tools plan.Tools, paths []string) (*Catalog, error) {
	if len(paths) == 0 {
		parsed, err := localConfig()
		if err != nil {
			return nil, err
		}
		for _, source := range parsed.Schemas {
			paths = append(paths, source.Path)
		}
		// Only packages and modules need the whole repository read.
		if slices.Contains(paths, "") || len(parsed.Modules) > 0 {
			s, err := Open(ctx, tools, ".")
			if err != nil {
				return nil, err
			}
			return &Catalog{s.Catalog, s}, nil
		}
	}
	inputs, err := read(paths, nil)
	if err != nil {
		return nil, err
	}
	defined := make([]schemas.Definitions, len(inputs))
	inParallel(len(inputs), func(i int) { defined[i] = plan.Define(ctx, inputs[i].name, inputs[i].file) })
	return &Catalog{Catalog: schemas.NewCatalog(defined...)}, nil
}

// LoadSnapshot is LoadCatalog for previews. The files under paths stand for all that a cluster holds.
func LoadSnapshot(ctx context.Context, tools plan.Tools, paths []string, warnings io.Writer) (s *plan.Snapshot, err error) {
	if len(paths) > 0 {
		s, err = openFiles(ctx, tools, paths)
	} else if _, err = localConfig(); err == nil {
		s, err = Open(ctx, tools, ".")
	}
	if err != nil {
		return nil, err
	}
	return s, warnOf(s.Catalog, warnings)
}

func localConfig() (*config.Config, error) {
	text, err := os.ReadFile(config.FileName)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("give --schemas, or run this in a folder with a claimdesk.yaml")
	} else if err != nil {
		return nil, err
	}
	return config.Parse(text)
}

func openFiles(ctx context.Context, tools plan.Tools, paths []string) (*plan.Snapshot, error) {
	inputs, err := read(paths, nil)
	if err != nil {
		return nil, err
	}
	entries := make([]files.Entry, len(inputs))
	for i, in := range inputs {
		entries[i] = files.Entry{Name: fmt.Sprintf("%d-%s.yaml", i, strings.TrimSuffix(filepath.Base(in.name), ".yaml")), File: in.file}
	}
	return index(ctx, tools, files.NewDir("", entries), []byte("{version: 1, schemas: [{path: .}]}"))
}

func warnOf(catalog *schemas.Catalog, warnings io.Writer) error {
	for _, problem := range catalog.Problems() {
		if _, err := fmt.Fprintf(warnings, "warning: %s: %s\n", problem.Source, problem.Message); err != nil {
			return err
		}
	}
	if len(catalog.Kinds()) == 0 {
		return errors.New("found no usable XRD or CRD in the schemas")
	}
	return nil
}

type input struct {
	name string
	file *files.File
}

// read loads files, the manifests below folders and, for "-", stdin.
func read(paths []string, stdin io.Reader) ([]input, error) {
	var inputs []input
	add := func(name string, from io.Reader) error {
		// One byte past the limit is enough for the parser to refuse it.
		data, err := io.ReadAll(io.LimitReader(from, manifest.MaxFileBytes+1))
		inputs = append(inputs, input{name, files.New("", data)})
		return err
	}
	open := func(name string) error {
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		return add(name, file)
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		switch {
		case path == "-" && stdin != nil:
			err = add(path, stdin)
		case err == nil && info.IsDir():
			err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
				if err != nil || entry.IsDir() || !files.IsManifest(name) {
					return err
				}
				return open(filepath.Join(path, name))
			})
		case err == nil:
			err = open(path)
		}
		if err != nil {
			return nil, err
		}
	}
	return inputs, nil
}
