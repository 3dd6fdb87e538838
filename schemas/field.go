package schemas

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/claimdesk/claimdesk/manifest"
)

// Field is one node of a kind's schema.
type Field struct {
	Name   string
	Schema *schema.Structural
	// Fields are an object's properties, in the order of the definition.
	Fields []*Field
	// Element describes a list's items or a map's values.
	Element  *Field
	Required bool
	// Immutable marks a field whose own rule is self == oldSelf.
	Immutable bool
	// Machinery marks what Crossplane adds to a spec. Wiring is the part of it that only admins may set.
	Machinery, Wiring bool
	// Display holds the definition's own presentation keys.
	Display Display

	positions map[string]int
}

// Display is what a definition says about presenting a field.
type Display struct {
	Order    int  `yaml:"x-ui-order"`
	Hidden   bool `yaml:"x-ui-hidden"`
	Advanced bool `yaml:"x-ui-advanced"`
}

// newField describes s. The source is its syntax tree, which alone knows the order of properties; it may be nil.
func newField(name string, s *schema.Structural, source *yaml.Node) *Field {
	field := &Field{Name: name, Schema: s, Immutable: isImmutable(s), Display: displayOf(source)}
	switch {
	case s.Items != nil:
		field.Element = newField("", s.Items, child(source, "items"))
	case s.AdditionalProperties != nil && s.AdditionalProperties.Structural != nil:
		field.Element = newField("", s.AdditionalProperties.Structural, child(source, "additionalProperties"))
	}
	if len(s.Properties) == 0 {
		return field
	}
	declared := child(source, "properties")
	rank := rankIn(keysOf(declared)...)
	names := slices.Sorted(maps.Keys(s.Properties))
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
	field.positions = make(map[string]int, len(names))
	for i, name := range names {
		property := s.Properties[name]
		nested := newField(name, &property, child(declared, name))
		nested.Required = s.ValueValidation != nil && slices.Contains(s.ValueValidation.Required, name)
		field.Fields = append(field.Fields, nested)
		field.positions[name] = i
	}
	return field
}

func isImmutable(s *schema.Structural) bool {
	for _, rule := range s.XValidations {
		if text := strings.Join(strings.Fields(rule.Rule), ""); text == "self==oldSelf" || text == "oldSelf==self" {
			return true
		}
	}
	return false
}

// Property returns an object's named field, or nil.
func (f *Field) Property(name string) *Field {
	if f == nil {
		return nil
	}
	if i, found := f.positions[name]; found {
		return f.Fields[i]
	}
	return nil
}

// At returns the field that describes the value at a path below f, or nil.
func (f *Field) At(path manifest.Path) *Field {
	for _, step := range path {
		if f == nil {
			break
		}
		if f.Element != nil {
			f = f.Element
		} else {
			f = f.Property(step.Key)
		}
	}
	return f
}

func (f *Field) rank(name string) int {
	if i, found := f.positions[name]; found {
		return i
	}
	return len(f.Fields)
}

func displayOf(source *yaml.Node) Display {
	var display Display
	if slices.ContainsFunc(keysOf(source), func(key string) bool { return strings.HasPrefix(key, "x-ui-") }) {
		// A mistyped presentation key must not take the kind away; the others are still read.
		_ = source.Decode(&display)
	}
	return display
}

// child follows mapping keys through a syntax tree. It returns nil where one is missing.
func child(node *yaml.Node, keys ...string) *yaml.Node {
	for _, key := range keys {
		i := slices.Index(keysOf(node), key)
		if i < 0 {
			return nil
		}
		node = unalias(node.Content[2*i+1])
	}
	return node
}

func unalias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

func keysOf(node *yaml.Node) []string {
	if node == nil || node.Kind != yaml.MappingNode {
		return nil
	}
	keys := make([]string, len(node.Content)/2)
	for i := range keys {
		keys[i] = node.Content[2*i].Value
	}
	return keys
}
