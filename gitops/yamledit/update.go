// Package yamledit changes one document of a YAML or JSON file and leaves every other byte alone.
//
// Comments, blank lines, key order, quoting, indentation, flow style, anchors, other documents, a BOM
// and line ends all stay, and new lines follow the file's own style. A removed key or item takes its
// own lines with it, but not the comments above it: those may be about its neighbours too. An alias
// stays while it still means the wanted value, and is written out otherwise.
//
// Every result is parsed again before it is returned. Either it means exactly what was asked, or the
// caller gets an error.
package yamledit

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/claimdesk/claimdesk/manifest"
)

// ErrUnsafe reports a change that could not be made without altering something else.
var ErrUnsafe = errors.New("the change cannot be written into this file without altering something else; edit it in Git")

const byteOrderMark = "\ufeff"

// Update returns src changed as little as it takes for a document to mean want.
// The index is the document's manifest.Document.Index, and order places new keys.
func Update(src []byte, index int, want manifest.Object, order manifest.KeyOrder) ([]byte, error) {
	f, err := open(src, index)
	if err != nil {
		return nil, err
	}
	switch old := f.documents[index].Object(); {
	case old == nil:
		return nil, fmt.Errorf("document %d is not a mapping", index+1)
	case manifest.Equal(old, want):
		return src, nil
	case len(want) == 0:
		return nil, errors.New("the change would leave the document empty; remove the document instead")
	}
	expected := slices.Clone(f.documents)
	expected[index].Value = want

	// A block scalar swallows indented comments and blank lines that come to follow it, so a
	// second try writes changed text in quotes.
	out, err := f.update(index, expected, order, false)
	if errors.Is(err, ErrUnsafe) {
		return f.update(index, expected, order, true)
	}
	return out, err
}

// file is a parsed source, with its BOM set apart.
type file struct {
	bom, text string
	// eol is the line end in use where the chosen document starts.
	eol       string
	documents []manifest.Document
}

func open(src []byte, index int) (*file, error) {
	documents, err := manifest.Parse(src)
	if err != nil {
		return nil, err
	}
	if !utf8.Valid(src) {
		return nil, errors.New("the file is saved as UTF-16; save it as UTF-8 to edit it here")
	}
	if index < 0 || index >= len(documents) {
		return nil, fmt.Errorf("the file has no document %d", index+1)
	}
	f := &file{text: string(src), documents: documents}
	if text, found := strings.CutPrefix(f.text, byteOrderMark); found {
		f.bom, f.text = byteOrderMark, text
	}
	f.eol = lineEndNear(f.text, lineOffsets(f.text, documents[index].Line)[0])
	return f, nil
}

func (f *file) update(index int, expected []manifest.Document, order manifest.KeyOrder, cautious bool) ([]byte, error) {
	splice := func(text string, old manifest.Object) (string, error) {
		roots, err := locate(text, index)
		if err != nil {
			return "", err
		}
		e := editor{src: text, style: detectStyle(text, roots, index, f.eol), order: order, cautious: cautious, anchors: map[string]any{}}
		root := roots[index]
		return text[:root.mark] + e.document(root, old, expected[index].Object()) + text[root.to:], nil
	}
	if endsLine(f.text) {
		edited, err := splice(f.text, f.documents[index].Object())
		if err != nil {
			return nil, err
		}
		return f.checked(edited, expected)
	}

	// Splicing works on whole lines, so the last one is ended for the time being. That changes the
	// meaning of a block scalar on it, which matters only if it is no longer last afterwards.
	ended, err := manifest.Parse([]byte(f.text + f.eol))
	if err != nil {
		return nil, err
	}
	var edited string
	for _, documents := range [][]manifest.Document{f.documents, ended} {
		if edited, err = splice(f.text+f.eol, documents[index].Object()); err != nil {
			return nil, err
		}
		if out, err := f.checked(trimLineEnd(edited), expected); err == nil {
			return out, nil
		}
	}
	// The file now ends in a block scalar that needs its line end.
	return f.checked(edited, expected)
}

// checked returns the file with a new text, provided that it then means what is expected.
func (f *file) checked(text string, expected []manifest.Document) ([]byte, error) {
	out := []byte(f.bom + text)
	got, err := manifest.Parse(out)
	if errors.Is(err, manifest.ErrTooLarge) || errors.Is(err, manifest.ErrTooDeep) {
		return nil, fmt.Errorf("after the change: %w", err)
	}
	if err != nil || !slices.EqualFunc(got, expected, func(a, b manifest.Document) bool { return manifest.Equal(a.Value, b.Value) }) {
		return nil, ErrUnsafe
	}
	return out, nil
}

// editor writes a document's new text from top to bottom, copying whatever still holds.
type editor struct {
	src   string
	style style
	order manifest.KeyOrder
	// cautious gives up some of the file's style for text that nothing around it can affect.
	cautious bool
	// anchors holds what each anchor written so far now means.
	anchors map[string]any
}

func (e *editor) document(root *entry, old, want manifest.Object) string {
	n := root.value
	if n.isFlow() {
		return e.src[root.mark:n.start] + e.inline(nil, n, old, want, place{}) + e.src[n.end:root.to]
	}
	return e.blockValue(nil, root, old, want)
}

// holds reports whether the node's text can be copied as it is.
func (e *editor) holds(n *node, old, want any) bool {
	if n.Kind == yaml.AliasNode {
		now, defined := e.anchors[n.Value]
		return defined && manifest.Equal(now, want)
	}
	if n.linkedInside || !manifest.Equal(old, want) {
		return false
	}
	e.define(n, want)
	return true
}

func (e *editor) define(n *node, value any) {
	if n.Anchor != "" {
		e.anchors[n.Anchor] = value
	}
}
