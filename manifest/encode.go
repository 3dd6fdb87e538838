package manifest

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// KeyOrder rearranges the sorted keys of the mapping at parent into the order to write them in.
// A nil KeyOrder leaves them sorted.
type KeyOrder func(parent Path, keys []string)

// Encode writes a value as block YAML that YAML 1.1 and 1.2 readers both read back unchanged.
func Encode(value any, order KeyOrder) ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(Node(nil, value, order)); err != nil {
		return nil, fmt.Errorf("write YAML: %w", err)
	}
	if err := encoder.Close(); err != nil {
		return nil, fmt.Errorf("write YAML: %w", err)
	}
	return out.Bytes(), nil
}

// Node builds the syntax tree that Encode writes for the value at path.
func Node(path Path, value any, order KeyOrder) *yaml.Node {
	switch typed := value.(type) {
	case Object:
		keys := slices.Sorted(maps.Keys(typed))
		if order != nil {
			order(path, keys)
		}
		node := &yaml.Node{Kind: yaml.MappingNode}
		for _, key := range keys {
			node.Content = append(node.Content, textNode(key), Node(path.Key(key), typed[key], order))
		}
		return node
	case []any:
		node := &yaml.Node{Kind: yaml.SequenceNode}
		for i, item := range typed {
			node.Content = append(node.Content, Node(path.Item(i), item, order))
		}
		return node
	case string:
		return textNode(typed)
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: Scalar(value)}
	}
}

// Scalar spells a value that is neither a list nor a mapping. Numbers never get an exponent.
func Scalar(value any) string {
	switch typed := value.(type) {
	case nil:
		return "null"
	case float64:
		return strconv.FormatFloat(typed, 'f', -1, 64)
	default:
		return fmt.Sprint(value)
	}
}

var (
	// The encoder leaves these plain, but a YAML 1.1 reader takes them for something other than text.
	otherTypeInYAML11 = regexp.MustCompile(`^(?i:y|n|yes|no|on|off|=|<<|[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+(\.[0-9_]*)?)$`)
	// It does the same with numbers and dates that Go cannot hold, such as the commit 1234e567.
	numberOrDate = regexp.MustCompile(`^(?:[-+]?(?:0x[0-9a-fA-F_]+|0[bo][0-7_]+|(?:[0-9][0-9_]*\.?[0-9_]*|\.[0-9][0-9_]*)(?:[eE][-+]?[0-9]+)?)|` +
		`[0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}(?:[Tt]| +)[0-9]{1,2}:[0-9]{2}:[0-9]{2}[-+0-9.: Z]*)$`)
	// A block scalar that starts with white space, ends in blank lines or holds these breaks is easily damaged.
	unsafeAsBlock = regexp.MustCompile(`^\s|\n\n$|[\r\x{85}\x{2028}\x{2029}\x{feff}]`)
)

func textNode(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	switch {
	case isPlainWord(text):
	case unsafeAsBlock.MatchString(text) || otherTypeInYAML11.MatchString(text) || numberOrDate.MatchString(text):
		node.Style = yaml.DoubleQuotedStyle
	case strings.Contains(text, "\n"):
		node.Style = yaml.LiteralStyle
	}
	return node
}

// isPlainWord spares the patterns for most text: printable ASCII that starts with a letter and is longer than "yes".
func isPlainWord(text string) bool {
	return len(text) > len("yes") && unicode.IsLetter(rune(text[0])) && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
}
