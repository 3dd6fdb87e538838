package offline

import (
	"context"
	"io"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas"
	"github.com/claimdesk/claimdesk/schemas/modules"
)

// Result is the verdict on one document, or on a file that could not be parsed.
type Result struct {
	File     string            `json:"file"`
	Line     int               `json:"line,omitempty"`
	Kind     string            `json:"kind"`
	Name     string            `json:"name"`
	Valid    bool              `json:"valid"`
	Findings []schemas.Finding `json:"findings"`
	Omitted  int               `json:"omittedFindings,omitempty"`
}

// Validate checks every document of the files, in order. A kind that has no schema is not valid.
func Validate(ctx context.Context, catalog *Catalog, paths []string, stdin io.Reader) ([]Result, error) {
	inputs, err := read(paths, stdin)
	if err != nil {
		return nil, err
	}
	inParallel(len(inputs), func(i int) { _, _ = inputs[i].file.Documents() })
	results := []Result{}
	objects := map[int]manifest.Object{}
	for _, in := range inputs {
		documents, err := in.file.Documents()
		if err != nil {
			results = append(results, Result{File: in.name, Findings: []schemas.Finding{schemas.Errorf(nil, "%v", err)}})
		}
		for _, document := range documents {
			id := manifest.Identify(document.Object())
			objects[len(results)] = document.Object()
			results = append(results, Result{File: in.name, Line: document.Line, Kind: id.Kind, Name: id.Name})
		}
	}
	inParallel(len(results), func(i int) {
		if object, parsed := objects[i]; parsed {
			results[i] = resultOf(results[i], check(ctx, catalog, results[i].File, object))
		}
	})
	return results, ctx.Err()
}

func resultOf(result Result, findings schemas.Findings) Result {
	result.Valid, result.Findings, result.Omitted = findings.Valid(), append([]schemas.Finding{}, findings.List...), findings.Omitted
	return result
}

func check(ctx context.Context, catalog *Catalog, file string, object manifest.Object) schemas.Findings {
	if catalog.repository != nil {
		if module, found := catalog.repository.ModuleOf("", filepath.ToSlash(filepath.Clean(file)), object); found {
			return module.Validate(ctx, schemas.Submission{Object: object}).Findings
		}
	}
	var findings schemas.Findings
	id := manifest.Identify(object)
	kind, err := catalog.Find(id.APIVersion, id.Kind)
	switch {
	case id.Kind == "" || id.APIVersion == "":
		findings.Add(schemas.Errorf(nil, "The document is not a resource: it needs apiVersion and kind."))
	case id.Group() == modules.Group:
		findings.Add(schemas.Errorf(manifest.Keys("apiVersion"), "No cluster serves a module's kind. Check the object of its controller instead."))
	case err != nil:
		findings.Add(schemas.Errorf(manifest.Keys("kind"), "%v", err))
	default:
		findings = kind.Validate(ctx, schemas.Submission{Object: object}).Findings
	}
	return findings
}

func inParallel(count int, work func(i int)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
				work(i)
			}
		})
	}
	workers.Wait()
}
