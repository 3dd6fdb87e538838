package offline

import (
	"context"
	"io"
	"reflect"
	"slices"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/schemas"
	"github.com/claimdesk/claimdesk/schemas/compose"
)

// Previewed is one document's verdict and composed resources, with secret values masked.
type Previewed struct {
	Result
	Composition request.Composition `json:"composition"`
	Composed    []manifest.Object   `json:"composed"`
}

// Preview composes the documents of some files, each as Flux applies it if it is in head, which is the current folder.
// With a base, it compares them with what they were there. A document has one result for each distinct outcome.
func Preview(ctx context.Context, head, base *plan.Snapshot, paths []string, stdin io.Reader) ([]Previewed, error) {
	inputs, err := read(paths, stdin)
	if err != nil {
		return nil, err
	}
	c, all := newChecker(head, base), []Previewed{}
	for _, in := range inputs {
		documents, err := in.file.Documents()
		if err != nil {
			all = append(all, refused(Result{File: in.name}, err))
		}
		file, _ := relative(".", in.name) // standard input is no file of the repository
		for _, document := range documents {
			id := manifest.Identify(document.Object())
			result := Result{File: in.name, Line: document.Line, Kind: id.Kind, Name: id.Name}
			effective, err := head.Graph.Effective(file, document.Object())
			if err != nil {
				all = append(all, refused(result, err))
				continue
			}
			first := len(all)
			for _, e := range plan.AppliedOr(effective, document.Object()) {
				previewed := c.preview(ctx, result, instance{e, file, document.Object()})
				if !slices.ContainsFunc(all[first:], func(other Previewed) bool {
					return reflect.DeepEqual(other.Composed, previewed.Composed) && reflect.DeepEqual(other.Result, previewed.Result)
				}) {
					all = append(all, previewed)
				}
			}
		}
	}
	return all, ctx.Err()
}

func refused(result Result, err error) Previewed {
	result.Findings = []schemas.Finding{schemas.Errorf(nil, "%v", err)}
	return Previewed{Result: result, Composed: []manifest.Object{}}
}

func (c checker) preview(ctx context.Context, result Result, each instance) Previewed {
	j := judge(ctx, c.head, each, c.old(each))
	previewed := Previewed{Composed: []manifest.Object{}}
	if j.accepted {
		var before func() compose.Result
		if was, existed := c.earlier[each.place()]; existed {
			before = renderer(ctx, c.base, was)
		}
		described, objects := c.head.Describe(before, renderer(ctx, c.head, each))
		previewed.Composition, previewed.Composed = described, append(previewed.Composed, objects...)
		previewed.Composition.Where = each.Application.Name
		for _, note := range described.Notes {
			j.Add(schemas.Warningf(nil, "%s", note))
		}
		switch j.preview.Status {
		case compose.NoComposition:
			j.Add(schemas.Warningf(nil, "There is no preview: no Composition of %s was found.", result.Kind))
		case compose.Failed:
			j.Add(schemas.Errorf(nil, "Nothing is composed."))
		}
	}
	previewed.Result = resultOf(result, j.Findings)
	return previewed
}
