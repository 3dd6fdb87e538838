package flux

import (
	"maps"
	"slices"
	"strings"

	"github.com/claimdesk/claimdesk/manifest"
)

// speller turns what a requester typed into what the file must hold for the cluster to get it.
type speller struct {
	scopes []*scope
	mode   substitution
	listed map[string]string
}

// spell returns the object to store. Old is what the file holds now, or nil.
func (g *Graph) spell(scopes []*scope, typed, old manifest.Object) (manifest.Object, error) {
	if len(scopes) == 0 || isPlain(typed, true) && !anyText(typed, holdsDollar) {
		return typed, nil
	}
	sp := speller{scopes, substitutionOf(scopes, typed), g.options.Variables}
	if old != nil && substitutionOf(scopes, old) != sp.mode && anyText(old, holdsMark) {
		return nil, refuse(firstText(old, holdsMark), "the change turns Flux's variable substitution on or off, which would alter this value")
	}
	stored := typed
	if sp.mode != never {
		if hasTooManyMarks(typed) {
			return nil, refuse(nil, "a resource may hold $$ and ${ no more than %d times", maxMarks)
		}
		var err error
		if stored, err = sp.mapping(nil, typed, old); err != nil {
			return nil, err
		}
	}
	return stored, sp.checkArrival(typed, stored, old)
}

// read gives a stored value as Typed does.
func (sp speller) read(stored any) any {
	if sp.mode == always {
		return mapText(stored, unescape)
	}
	return stored
}

func (sp speller) value(field manifest.Path, typed, old any) (any, error) {
	switch typed := typed.(type) {
	case string:
		before, _ := old.(string)
		return sp.text(field, typed, before)
	case manifest.Object:
		before, _ := old.(manifest.Object)
		return sp.mapping(field, typed, before)
	case []any:
		before, _ := old.([]any)
		return sp.list(field, typed, before)
	default:
		return typed, nil
	}
}

func (sp speller) mapping(field manifest.Path, typed, old manifest.Object) (manifest.Object, error) {
	oldKeys := make(map[string]string, len(old))
	dropped := map[string]any{}
	for _, key := range slices.Sorted(maps.Keys(old)) {
		read, _ := sp.read(key).(string)
		oldKeys[read] = key
		if _, kept := typed[read]; !kept && anyText(old[key], holdsMark) {
			dropped[fingerprint(sp.read(old[key]))] = old[key]
		}
	}
	stored := make(manifest.Object, len(typed))
	for _, key := range slices.Sorted(maps.Keys(typed)) {
		oldKey, existed := oldKeys[key]
		storedKey, err := sp.text(field.Key(key), key, oldKey)
		if err != nil {
			return nil, err
		}
		var before any
		if existed {
			before = old[oldKey]
		} else if len(dropped) > 0 {
			// The key may have been renamed.
			same := fingerprint(typed[key])
			before = dropped[same]
			delete(dropped, same)
		}
		if stored[storedKey], err = sp.value(field.Key(key), typed[key], before); err != nil {
			return nil, err
		}
	}
	return stored, nil
}

func (sp speller) list(field manifest.Path, typed, old []any) ([]any, error) {
	before := sp.pair(typed, old)
	stored := make([]any, len(typed))
	for i, item := range typed {
		var err error
		if stored[i], err = sp.value(field.Item(i), item, before[i]); err != nil {
			return nil, err
		}
	}
	return stored, nil
}

func (sp speller) text(field manifest.Path, typed, old string) (string, error) {
	if !holdsDollar(typed) {
		return typed, nil
	}
	if sp.read(old) == typed {
		return old, nil
	}
	var refusal error
	kept, added := variablesIn(old), false
	stored := escape(typed, func(expression string) bool {
		if slices.Contains(kept, expression) {
			return true
		}
		name := expression[2 : 2+strings.IndexAny(expression[2:], "}:=,^/#%")]
		// Text that the old value had escaped is still text.
		if _, listed := sp.listed[name]; !listed || strings.Contains(unescape(old), expression) {
			return false
		}
		added = true
		if expression != "${"+name+"}" {
			// Flux substitutes in YAML text, where a default or a replacement could add structure.
			refusal = refuse(field, "write the variable as ${%s}, without a default or a function", name)
		} else if u := sp.lacking(name); u != nil {
			refusal = refuse(field, "the Flux Kustomization in %s does not define the variable %s", u.file, name)
		}
		return true
	})
	if sp.mode == sometimes && (added || stored != typed) {
		return "", refuse(field, "Flux may apply this file both with and without variable substitution, so text with $$ or ${ cannot arrive as typed")
	}
	return stored, refusal
}

// lacking finds a unit that substitutes, but has no value for the variable.
func (sp speller) lacking(name string) *unit {
	for _, sc := range sp.scopes {
		if _, known := sc.unit.variables.known[name]; !known && sc.unit.variables.mode != never {
			return sc.unit
		}
	}
	return nil
}
