package manifest

import (
	"maps"
	"slices"
)

// Get returns the value under nested keys, or nil.
func Get(object Object, keys ...string) any {
	var value any = object
	for _, key := range keys {
		parent, _ := value.(Object)
		value = parent[key]
	}
	return value
}

// Text returns the string under nested keys, or "".
func Text(object Object, keys ...string) string {
	text, _ := Get(object, keys...).(string)
	return text
}

// Mapping returns the mapping under nested keys, or nil.
func Mapping(object Object, keys ...string) Object {
	mapping, _ := Get(object, keys...).(Object)
	return mapping
}

// List returns the list under nested keys, or nil.
func List(object Object, keys ...string) []any {
	list, _ := Get(object, keys...).([]any)
	return list
}

// Mappings returns the mappings of the list under nested keys.
func Mappings(object Object, keys ...string) []Object { return Only[Object](List(object, keys...)) }

// Only keeps the items of one type.
func Only[T any](list []any) []T {
	var kept []T
	for _, item := range list {
		if typed, ok := item.(T); ok {
			kept = append(kept, typed)
		}
	}
	return kept
}

// Clone copies an object deeply.
func Clone(object Object) Object {
	if object == nil {
		return nil
	}
	clone := make(Object, len(object))
	for key, value := range object {
		clone[key] = CloneValue(value)
	}
	return clone
}

// CloneValue copies any value deeply.
func CloneValue(value any) any {
	switch typed := value.(type) {
	case Object:
		return Clone(typed)
	case []any:
		clone := make([]any, len(typed))
		for i, item := range typed {
			clone[i] = CloneValue(item)
		}
		return clone
	default:
		return value
	}
}

// Equal compares two values deeply.
func Equal(a, b any) bool {
	switch left := a.(type) {
	case Object:
		right, ok := b.(Object)
		return ok && maps.EqualFunc(left, right, Equal)
	case []any:
		right, ok := b.([]any)
		return ok && slices.EqualFunc(left, right, Equal)
	default:
		return a == b
	}
}

// Walk visits value and everything in it, parents first and keys in sorted order.
// The path is reused: clone it to keep it.
func Walk(path Path, value any, visit func(path Path, value any)) {
	// The caller's path may be the start of a longer one, which must not be written over.
	walk(slices.Clip(path), value, visit)
}

func walk(path Path, value any, visit func(path Path, value any)) {
	visit(path, value)
	switch typed := value.(type) {
	case Object:
		for _, key := range slices.Sorted(maps.Keys(typed)) {
			walk(append(path, Step{Key: key}), typed[key], visit)
		}
	case []any:
		for i, item := range typed {
			walk(append(path, Step{Index: i, IsIndex: true}), item, visit)
		}
	}
}
