package manifest

import (
	"fmt"
	"math"
	"time"

	"go.yaml.in/yaml/v3"
)

// nodeReader turns syntax trees into values. Its budget keeps aliases from expanding without bound.
type nodeReader struct {
	budget int
	// exact refuses numbers that would lose digits, where the API server would round them.
	exact bool
	// firstLine is where the current document starts.
	firstLine int
}

func newNodeReader(sourceBytes int) *nodeReader {
	return &nodeReader{budget: 100_000 + 8*sourceBytes}
}

func (r *nodeReader) value(node *yaml.Node, depth int) (any, error) {
	if depth > MaxDepth {
		return nil, fmt.Errorf("line %d: %w", node.Line, ErrTooDeep)
	}
	if r.budget -= 1 + len(node.Value); r.budget < 0 {
		return nil, fmt.Errorf("line %d: aliases expand to more than 8 times the file's size", node.Line)
	}
	switch node.Kind {
	case yaml.AliasNode:
		// The parser lets this pass, but kustomize reads each document by itself.
		if node.Alias.Line < r.firstLine {
			return nil, fmt.Errorf("line %d: the alias's anchor is in another document", node.Line)
		}
		return r.value(node.Alias, depth)
	case yaml.MappingNode:
		return r.mapping(node, depth)
	case yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, child := range node.Content {
			var err error
			if items[i], err = r.value(child, depth+1); err != nil {
				return nil, err
			}
		}
		return items, nil
	default:
		return r.scalar(node)
	}
}

func (r *nodeReader) mapping(node *yaml.Node, depth int) (Object, error) {
	object := make(Object, len(node.Content)/2)
	var merged []any
	for i := 0; i < len(node.Content); i += 2 {
		key := node.Content[i]
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		if key.Kind != yaml.ScalarNode {
			return nil, fmt.Errorf("line %d: a key must be plain text; is this an unrendered template?", key.Line)
		}
		r.budget -= len(key.Value)
		value, err := r.value(node.Content[i+1], depth+1)
		if err != nil {
			return nil, err
		}
		if key.ShortTag() == "!!merge" {
			list, isList := value.([]any)
			if !isList {
				list = []any{value}
			}
			merged = append(merged, list...)
			continue
		}
		if _, taken := object[key.Value]; taken {
			return nil, fmt.Errorf("line %d: the key %q is given twice", key.Line, key.Value)
		}
		object[key.Value] = value
	}
	for _, source := range merged {
		fields, ok := source.(Object)
		if !ok {
			return nil, fmt.Errorf("line %d: << merges only mappings", node.Line)
		}
		for key, value := range fields {
			if _, taken := object[key]; !taken {
				object[key] = value
			}
		}
	}
	return object, nil
}

// scalar gives what the API server receives after kustomize has turned the YAML into JSON.
func (r *nodeReader) scalar(node *yaml.Node) (any, error) {
	if node.ShortTag() == "!!str" {
		return node.Value, nil
	}
	var decoded any
	if err := node.Decode(&decoded); err != nil {
		return nil, fmt.Errorf("line %d: the value does not fit its tag %s", node.Line, node.ShortTag())
	}
	switch value := decoded.(type) {
	case int:
		return int64(value), nil
	case uint64:
		return r.number(node, float64(value))
	case float64:
		return r.number(node, value)
	case string:
		// JSON replaces the bytes of a !!binary value that are not UTF-8.
		return string([]rune(value)), nil
	case time.Time:
		if r.exact {
			return node.Value, nil
		}
		return value.Format(time.RFC3339Nano), nil
	default:
		return decoded, nil
	}
}

func (r *nodeReader) number(node *yaml.Node, value float64) (any, error) {
	if math.IsInf(value, 0) || math.IsNaN(value) {
		return nil, fmt.Errorf("line %d: %s is not a number that Kubernetes accepts", node.Line, node.Value)
	}
	if r.exact && math.Abs(value) >= firstInexactFloat {
		return nil, fmt.Errorf("line %d: %w", node.Line, ErrNumberTooLarge)
	}
	return fromFloat(value), nil
}

// fromFloat makes 2.0 the integer that it is once written as JSON.
func fromFloat(value float64) any {
	if value == math.Trunc(value) && math.Abs(value) < 1<<63 {
		return int64(value)
	}
	return value
}
