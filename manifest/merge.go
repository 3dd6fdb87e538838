package manifest

import (
	"fmt"
	"maps"
)

// Conflict is a field that two people changed in different ways.
type Conflict struct {
	Path         Path
	Mine, Theirs Slot
}

// Merge applies what changed from base to mine onto theirs. The result shares values with its arguments.
func Merge(base, mine, theirs Object) (Object, []Conflict) {
	var m merger
	return m.objects(nil, base, mine, theirs), m.conflicts
}

type merger struct{ conflicts []Conflict }

func (m *merger) objects(path Path, base, mine, theirs Object) Object {
	merged := make(Object, len(theirs))
	for _, key := range unionOfKeys(base, mine, theirs) {
		if slot := m.values(path.Key(key), slotOf(base, key), slotOf(mine, key), slotOf(theirs, key)); slot.Set {
			merged[key] = slot.Value
		}
	}
	return merged
}

func (m *merger) values(path Path, base, mine, theirs Slot) Slot {
	switch {
	case mine.equal(base) || mine.equal(theirs):
		return theirs
	case theirs.equal(base):
		return mine
	}
	baseObject, baseIsObject := base.Value.(Object)
	myObject, mineIsObject := mine.Value.(Object)
	theirObject, theirsIsObject := theirs.Value.(Object)
	if mineIsObject && theirsIsObject && (baseIsObject || !base.Set) {
		return Slot{m.objects(path, baseObject, myObject, theirObject), true}
	}
	baseList, _ := base.Value.([]any)
	myList, _ := mine.Value.([]any)
	theirList, _ := theirs.Value.([]any)
	if sameItems(baseList, myList, theirList) {
		merged := make([]any, len(baseList))
		for i := range merged {
			merged[i] = m.values(path.Item(i), itemOf(baseList, i), itemOf(myList, i), itemOf(theirList, i)).Value
		}
		return Slot{merged, true}
	}
	m.conflicts = append(m.conflicts, Conflict{path, mine, theirs})
	return mine
}

// sameItems reports whether three lists hold the same things in the same places: some text field
// tells the items apart, and nobody changed it. Otherwise an edit could land on the wrong item.
func sameItems(base, mine, theirs []any) bool {
	if len(base) == 0 || len(mine) != len(base) || len(theirs) != len(base) {
		return false
	}
	first, _ := base[0].(Object)
	for key := range first {
		seen := map[string]bool{}
		for i := range base {
			id := textField(base[i], key)
			if id == "" || seen[id] || textField(mine[i], key) != id || textField(theirs[i], key) != id {
				break
			}
			seen[id] = true
		}
		if len(seen) == len(base) {
			return true
		}
	}
	return false
}

func textField(item any, key string) string {
	object, _ := item.(Object)
	return Text(object, key)
}

// Patch applies a JSON merge patch (RFC 7386) to a copy of object.
// It works on values, since a trip through JSON would cost large integers their digits.
func Patch(object, patch Object) Object {
	patched := make(Object, len(object))
	maps.Copy(patched, object)
	for key, value := range patch {
		switch nested := value.(type) {
		case nil:
			delete(patched, key)
		case Object:
			patched[key] = Patch(Mapping(object, key), nested)
		default:
			patched[key] = value
		}
	}
	return patched
}

// String spells the value on as few lines as YAML allows, for people.
func (s Slot) String() string {
	if !s.Set {
		return "not set"
	}
	text, err := Encode(s.Value, nil)
	if err != nil {
		return fmt.Sprint(s.Value)
	}
	return string(text[:len(text)-1])
}
