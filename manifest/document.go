// Package manifest reads and writes Kubernetes manifests as Flux reads them, within fixed limits.
//
// A value is nil, bool, int64, float64, string, []any or Object. Values that this package returns
// are shared between readers: Clone one before changing it.
package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	// MaxFileBytes bounds one manifest file.
	MaxFileBytes = 8 << 20
	// MaxDepth bounds the nesting of one document.
	MaxDepth = 64
	// maxDocuments is about as many of the smallest resources as fit in a file.
	maxDocuments = 100_000
)

var (
	// ErrTooLarge reports a file past MaxFileBytes.
	ErrTooLarge = errors.New("the file is larger than the limit of 8 MiB")
	// ErrTooDeep reports nesting past MaxDepth.
	ErrTooDeep = errors.New("the nesting is deeper than the limit of 64 levels")
)

// Object is a resource's own content, or a mapping inside it.
type Object = map[string]any

// Document is one YAML document that is not empty.
type Document struct {
	// Index counts the file's documents from zero, leaving out the empty ones.
	Index int
	// Line is where the content starts, counted from one.
	Line  int
	Value any
}

// Object returns the document's mapping, or nil if it holds something else.
func (d Document) Object() Object {
	object, _ := d.Value.(Object)
	return object
}

// Parse reads every document of a YAML or JSON file.
func Parse(data []byte) ([]Document, error) {
	nodes, err := ParseNodes(data)
	if err != nil {
		return nil, err
	}
	reader := newNodeReader(len(data))
	documents := make([]Document, len(nodes))
	for i, node := range nodes {
		reader.firstLine = node.Line
		value, err := reader.value(node, 0)
		if err != nil {
			return nil, err
		}
		documents[i] = Document{Index: i, Line: node.Line, Value: value}
	}
	return documents, nil
}

// ParseNodes returns the syntax tree of each document that Parse returns, for positions and key order.
func ParseNodes(data []byte) ([]*yaml.Node, error) {
	if len(data) > MaxFileBytes {
		return nil, ErrTooLarge
	}
	var nodes []*yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return nodes, nil
		}
		if err != nil {
			return nil, fmt.Errorf("not valid YAML: %s", strings.TrimPrefix(err.Error(), "yaml: "))
		}
		if root := document.Content[0]; root.ShortTag() != "!!null" {
			nodes = append(nodes, root)
		}
		if len(nodes) > maxDocuments {
			return nil, errors.New("the file is past the limit of 100,000 documents")
		}
	}
}

// Identity names a resource.
type Identity struct {
	APIVersion, Kind, Namespace, Name string
}

// Identify reads a resource's identity. Parts that are missing, or are not text, stay empty.
func Identify(object Object) Identity {
	return Identity{
		APIVersion: Text(object, "apiVersion"),
		Kind:       Text(object, "kind"),
		Namespace:  Text(object, "metadata", "namespace"),
		Name:       Text(object, "metadata", "name"),
	}
}

// Group returns the API group, which is empty for core kinds.
func (i Identity) Group() string {
	if group, _, found := strings.Cut(i.APIVersion, "/"); found {
		return group
	}
	return ""
}
