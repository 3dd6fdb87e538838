package builtin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/template"
	"text/template/parse"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/claimdesk/claimdesk/manifest"
)

const (
	// maxText bounds a template's output, and each text made on the way.
	maxText = 4 << 20
	// maxItems bounds each list made on the way.
	maxItems        = 100_000
	maxIncludeDepth = 100
	cachedTemplates = 512
)

func pastLimit(what string) error {
	return fmt.Errorf("%w: a template makes %s", ErrUnsupported, what)
}

type templateKey struct{ text, left, right string }

type templating struct {
	functions template.FuncMap
	parsed    *lru.Cache[templateKey, *template.Template]
}

func newTemplating() *templating {
	parsed, _ := lru.New[templateKey, *template.Template](cachedTemplates) // fails only for a size below one
	return &templating{functions: templateFunctions(), parsed: parsed}
}

func (t *templating) parse(key templateKey) (*template.Template, error) {
	if parsed, found := t.parsed.Get(key); found {
		return parsed, nil
	}
	parsed, err := template.New("manifests").Delims(key.left, key.right).Funcs(t.functions).Parse(key.text)
	if err != nil {
		return nil, err
	}
	for _, each := range parsed.Templates() {
		addCheckpoints(each.Root)
	}
	t.parsed.Add(key, parsed)
	return parsed, nil
}

// addCheckpoints starts every block with an empty write, so that the writer can end a loop that prints nothing.
func addCheckpoints(block *parse.ListNode) {
	if block == nil {
		return
	}
	for _, node := range block.Nodes {
		var branch parse.BranchNode
		switch typed := node.(type) {
		case *parse.IfNode:
			branch = typed.BranchNode
		case *parse.RangeNode:
			branch = typed.BranchNode
		case *parse.WithNode:
			branch = typed.BranchNode
		}
		addCheckpoints(branch.List)
		addCheckpoints(branch.ElseList)
	}
	block.Nodes = slices.Insert(block.Nodes, 0, parse.Node(&parse.TextNode{NodeType: parse.NodeText}))
}

func (t *templating) execute(ctx context.Context, key templateKey, options []string, data manifest.Object) (string, error) {
	shared, err := t.parse(key)
	if err != nil {
		return "", err
	}
	own, err := shared.Clone()
	if err != nil {
		return "", err
	}
	for _, option := range options {
		if !slices.Contains([]string{"missingkey=default", "missingkey=invalid", "missingkey=zero", "missingkey=error"}, option) {
			return "", fmt.Errorf("there is no template option %q", option)
		}
		own.Option(option)
	}
	depth := 0
	include := func(name string, data any) (string, error) {
		if depth++; depth > maxIncludeDepth {
			return "", pastLimit("includes deeper than the limit of 100")
		}
		out := boundedText{ctx: ctx}
		err := own.ExecuteTemplate(&out, name, data)
		depth--
		return out.text.String(), innermost(err)
	}
	own.Funcs(template.FuncMap{"include": include})
	return include(own.Name(), data)
}

// innermost drops the includes that led to an error.
func innermost(err error) error {
	if outer, ok := errors.AsType[template.ExecError](err); ok {
		if inner, ok := errors.AsType[template.ExecError](outer.Err); ok {
			return inner
		}
	}
	return err
}

type boundedText struct {
	ctx  context.Context
	text strings.Builder
}

func (b *boundedText) Write(data []byte) (int, error) {
	if err := b.ctx.Err(); err != nil {
		return 0, err
	}
	if b.text.Len()+len(data) > maxText {
		return 0, pastLimit("more output than the limit of 4 MiB")
	}
	return b.text.Write(data)
}
