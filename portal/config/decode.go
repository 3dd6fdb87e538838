package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"go.yaml.in/yaml/v3"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/policy"
	"github.com/claimdesk/claimdesk/schemas"
)

// maxFaults is how many faults of one file an error lists.
const maxFaults = 20

// document is a file being read, which collects faults with their lines.
type document struct {
	name   string
	root   *yaml.Node
	value  any
	faults []fault
}

type fault struct {
	line int
	text string
}

// decode checks a YAML file against a JSON Schema, and fills into with it.
func decode[T any](name string, data []byte, schemaText string, into *T) (*document, error) {
	nodes, err := manifest.ParseNodes(data)
	var documents []manifest.Document
	if err == nil {
		documents, err = manifest.Parse(data)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", name, err)
	case len(nodes) == 0:
		return nil, fmt.Errorf("%s: the file is empty", name)
	case len(nodes) > 1:
		return nil, fmt.Errorf("%s:%d: the file must hold one document, and a second starts here", name, nodes[1].Line)
	}
	source := &document{name: name, root: nodes[0], value: documents[0].Value}
	schema := jsonschema.MustCompileString("schema.json", schemaText)
	if err := schema.Validate(source.value); err != nil {
		invalid, ok := errors.AsType[*jsonschema.ValidationError](err)
		if !ok {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		source.failSchema(schema, invalid)
		return nil, source.err()
	}
	encoded, err := json.Marshal(source.value)
	if err == nil {
		err = json.Unmarshal(encoded, into)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return source, nil
}

func (d *document) failSchema(schema *jsonschema.Schema, invalid *jsonschema.ValidationError) {
	for _, cause := range invalid.Causes {
		d.failSchema(schema, cause)
	}
	if len(invalid.Causes) > 0 {
		return
	}
	at := d.resolve(invalid.InstanceLocation)
	value, _ := at.Lookup(d.value)
	object, isObject := value.(manifest.Object)
	if !isObject || !strings.HasPrefix(invalid.Message, "additionalProperties") {
		d.failf(at, "%s", invalid.Message)
		return
	}
	known := slices.Sorted(maps.Keys(schemaAt(schema, at).Properties))
	for key := range object {
		if !slices.Contains(known, key) {
			d.failf(at.Key(key), "unknown key%s", schemas.Suggest(key, known))
		}
	}
}

func schemaAt(schema *jsonschema.Schema, at manifest.Path) *jsonschema.Schema {
	for _, step := range at {
		values, _ := schema.AdditionalProperties.(*jsonschema.Schema)
		schema = cmp.Or(schema.Items2020, schema.Properties[step.Key], values)
		schema = cmp.Or(schema.Ref, schema)
	}
	return schema
}

// resolve reads a JSON pointer into the document.
func (d *document) resolve(pointer string) manifest.Path {
	var at manifest.Path
	for _, token := range strings.Split(pointer, "/")[1:] {
		token, _ = url.PathUnescape(token)
		parent, _ := at.Lookup(d.value)
		_, isList := parent.([]any)
		if index, err := strconv.Atoi(token); isList && err == nil {
			at = at.Item(index)
		} else {
			at = at.Key(strings.NewReplacer("~1", "/", "~0", "~").Replace(token))
		}
	}
	return at
}

func (d *document) failPolicy(err error) {
	if failed, ok := errors.AsType[*policy.CompileError](err); ok {
		d.failf(failed.Path, "%s", failed.Message)
		return
	}
	d.failf(manifest.Keys("policies"), "%v", err)
}

func (d *document) failf(at manifest.Path, format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if len(at) > 0 {
		text = at.String() + ": " + text
	}
	d.faults = append(d.faults, fault{d.lineOf(at), text})
}

// lineOf returns the line of the key or item at a path, or of the nearest one above it.
func (d *document) lineOf(at manifest.Path) int {
	node, line := d.root, d.root.Line
	for _, step := range at {
		var next *yaml.Node
		if step.IsIndex && node.Kind == yaml.SequenceNode && step.Index < len(node.Content) {
			next = node.Content[step.Index]
			line = next.Line
		}
		for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
			if node.Content[i].Value == step.Key {
				next, line = node.Content[i+1], node.Content[i].Line
			}
		}
		if node = next; node == nil {
			break
		}
	}
	return line
}

func (d *document) err() error {
	slices.SortFunc(d.faults, func(a, b fault) int { return cmp.Or(a.line-b.line, strings.Compare(a.text, b.text)) })
	var errs []error
	for _, f := range d.faults[:min(len(d.faults), maxFaults)] {
		errs = append(errs, fmt.Errorf("%s:%d: %s", d.name, f.line, f.text))
	}
	return errors.Join(errs...)
}
