package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// ErrNumberTooLarge reports a typed number whose digits Kubernetes could not keep.
var ErrNumberTooLarge = errors.New("the number is outside the 64 bits that Kubernetes keeps; write it as text")

// From here on a float64 skips whole numbers.
const firstInexactFloat = 1 << 53

// ParseTyped reads one YAML value that a person typed. Unlike Parse it never changes a value:
// a date stays text, and a number too large to keep its digits is refused.
func ParseTyped(text string) (any, error) {
	nodes, err := ParseNodes([]byte(text))
	if err != nil || len(nodes) == 0 {
		return nil, err
	}
	if len(nodes) > 1 {
		return nil, fmt.Errorf("line %d: only one YAML document fits here", nodes[1].Line)
	}
	reader := newNodeReader(len(text))
	reader.exact = true
	return reader.value(nodes[0], 0)
}

// ParseNumber reads a decimal number as an int64 where it is whole, and as a float64 otherwise.
func ParseNumber(text string) (any, error) {
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil {
		return whole, nil
	}
	value, err := strconv.ParseFloat(text, 64)
	switch {
	// ParseFloat also takes hexadecimal, Inf and NaN.
	case errors.Is(err, strconv.ErrSyntax) || strings.Trim(text, "0123456789+-.eE") != "":
		return nil, errors.New("not a number")
	case math.Abs(value) >= firstInexactFloat:
		return nil, ErrNumberTooLarge
	}
	return fromFloat(value), nil
}

// Content is an Object that keeps its integers' digits when it is read from JSON.
type Content Object

// UnmarshalJSON implements json.Unmarshaler.
func (c *Content) UnmarshalJSON(data []byte) error {
	return readJSON(data, (*Object)(c), ParseNumber)
}

// Saved is an Object that Claimdesk itself wrote as JSON. It may come from a file, so unlike Content
// it takes every number that Parse does.
type Saved Object

// UnmarshalJSON implements json.Unmarshaler.
func (s *Saved) UnmarshalJSON(data []byte) error {
	return readJSON(data, (*Object)(s), func(text string) (any, error) {
		if number, err := ParseNumber(text); !errors.Is(err, ErrNumberTooLarge) {
			return number, err
		}
		return strconv.ParseFloat(text, 64)
	})
}

type numberParser func(text string) (any, error)

func readJSON(data []byte, into *Object, parse numberParser) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var object Object
	if err := decoder.Decode(&object); err != nil {
		return err
	}
	if _, err := parse.resolve(object, 0); err != nil {
		return err
	}
	*into = object
	return nil
}

func (parse numberParser) resolve(value any, depth int) (any, error) {
	if depth > MaxDepth {
		return nil, ErrTooDeep
	}
	var err error
	switch typed := value.(type) {
	case json.Number:
		return parse(typed.String())
	case Object:
		for key, child := range typed {
			if typed[key], err = parse.resolve(child, depth+1); err != nil {
				return nil, err
			}
		}
	case []any:
		for i, child := range typed {
			if typed[i], err = parse.resolve(child, depth+1); err != nil {
				return nil, err
			}
		}
	}
	return value, nil
}
