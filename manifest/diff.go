package manifest

import (
	"maps"
	"slices"
)

// Slot is a value that may be absent, which is not the same as null.
type Slot struct {
	Value any
	Set   bool
}

func (s Slot) equal(other Slot) bool { return s.Set == other.Set && Equal(s.Value, other.Value) }

func slotOf(object Object, key string) Slot {
	value, set := object[key]
	return Slot{value, set}
}

// Difference is one field before and after a change.
type Difference struct {
	Path          Path
	Before, After Slot
}

// Diff lists the smallest parts in which two objects differ. Either may be nil, and so may order.
func Diff(before, after Object, order KeyOrder) []Difference {
	var found []Difference
	var compare func(path Path, a, b Slot)
	compare = func(path Path, a, b Slot) {
		if a.equal(b) {
			return
		}
		objectA, isObjectA := a.Value.(Object)
		objectB, isObjectB := b.Value.(Object)
		listA, isListA := a.Value.([]any)
		listB, isListB := b.Value.([]any)
		switch {
		case (isObjectA || !a.Set) && (isObjectB || !b.Set) && len(objectA)+len(objectB) > 0:
			keys := unionOfKeys(objectA, objectB)
			if order != nil {
				order(path, keys)
			}
			for _, key := range keys {
				compare(path.Key(key), slotOf(objectA, key), slotOf(objectB, key))
			}
		case isListA && isListB:
			// Leaving out the common end shows an inserted or removed item as just that.
			for len(listA) > 0 && len(listB) > 0 && Equal(listA[len(listA)-1], listB[len(listB)-1]) {
				listA, listB = listA[:len(listA)-1], listB[:len(listB)-1]
			}
			for i := range max(len(listA), len(listB)) {
				compare(path.Item(i), itemOf(listA, i), itemOf(listB, i))
			}
		default:
			found = append(found, Difference{path, a, b})
		}
	}
	compare(nil, Slot{before, true}, Slot{after, true})
	return found
}

func itemOf(list []any, i int) Slot {
	if i >= len(list) {
		return Slot{}
	}
	return Slot{list[i], true}
}

func unionOfKeys(objects ...Object) []string {
	var keys []string
	for _, object := range objects {
		keys = slices.AppendSeq(keys, maps.Keys(object))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}
