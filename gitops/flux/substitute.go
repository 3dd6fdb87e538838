package flux

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/yaml"

	"github.com/claimdesk/claimdesk/manifest"
)

// delivery is the last part of a build, where Flux writes each resource as YAML and substitutes in that text.
type delivery struct {
	// lookup is nil without substitution.
	lookup func(name string) (string, bool)
	// withhold picks the texts that are kept out of it, and restore says how they are put back.
	withhold func(string) bool
	restore  func(string) string
}

// run converts only the parts that need it: a token stands in for each plain list or mapping. If every variable
// ends within its own text and every token comes back whole, the result is that of runWhole.
func (d delivery) run(object manifest.Object) result {
	if d.lookup != nil && hasTooManyMarks(object) {
		return result{err: fmt.Errorf("it holds more than the limit of %d variables and escapes", maxMarks)}
	}
	if d.lookup != nil && anyText(object, func(text string) bool { return syntaxError(text) != nil }) {
		return d.runWhole(object)
	}
	prefix, aside := "aside"+rand.Text(), map[string]any{}
	skeleton := replaceWithin(object, func(value any) (any, bool) {
		switch value.(type) {
		case manifest.Object, []any:
			if isPlain(value, d.lookup != nil) && !anyText(value, d.withhold) {
				token := prefix + strconv.Itoa(len(aside))
				aside[token] = value
				return token, true
			}
		}
		return nil, false
	})
	done := d.runWhole(skeleton)
	done.object = replaceWithin(done.object, func(value any) (any, bool) {
		token, _ := value.(string)
		original, found := aside[token]
		delete(aside, token)
		return original, found
	})
	if done.err != nil || len(aside) > 0 {
		return d.runWhole(object)
	}
	return done
}

// replaceWithin copies an object, down to the values that replace takes over.
func replaceWithin(object manifest.Object, replace func(value any) (any, bool)) manifest.Object {
	var visit func(value any) any
	visit = func(value any) any {
		if replaced, taken := replace(value); taken {
			return replaced
		}
		switch typed := value.(type) {
		case manifest.Object:
			return replaceWithin(typed, replace)
		case []any:
			items := make([]any, len(typed))
			for i, item := range typed {
				items[i] = visit(item)
			}
			return items
		}
		return value
	}
	copied := make(manifest.Object, len(object))
	for key, value := range object {
		copied[key] = visit(value)
	}
	return copied
}

func (d delivery) runWhole(object manifest.Object) (done result) {
	defer recoverInto(&done.err)
	prefix, withheld := "withheld"+rand.Text(), map[string]string{}
	object, err := d.convert(mapObject(object, func(text string) string {
		if !d.withhold(text) {
			return text
		}
		token := prefix + strconv.Itoa(len(withheld))
		withheld[token] = d.restore(text)
		return token
	}))
	if err != nil || len(withheld) == 0 {
		return result{object: object, err: err}
	}
	restore := func(text string) string {
		if original, found := withheld[text]; found {
			return original
		}
		return text
	}
	manifest.Walk(nil, object, func(field manifest.Path, value any) {
		if text, _ := value.(string); withheld[text] != "" || len(field) > 0 && withheld[field[len(field)-1].Key] != "" {
			field = slices.Clone(field)
			for i := range field {
				field[i].Key = restore(field[i].Key)
			}
			done.unresolved = append(done.unresolved, field)
		}
	})
	slices.SortFunc(done.unresolved, func(a, b manifest.Path) int { return strings.Compare(a.String(), b.String()) })
	done.object = mapObject(object, restore)
	return done
}

// convert takes the same steps, with the same libraries, as kustomize-controller. So a value can change type or lose digits as it does there.
func (d delivery) convert(object manifest.Object) (manifest.Object, error) {
	data, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	if d.lookup != nil {
		if data, err = d.substitute(data); err != nil {
			return nil, err
		}
	}
	if data, err = yaml.JSONToYAML(data); err != nil {
		return nil, err
	}
	if data, err = yaml.YAMLToJSON(data); err != nil {
		return nil, err
	}
	return objectFromJSON(data)
}

func (d delivery) substitute(data []byte) ([]byte, error) {
	data, err := yaml.JSONToYAML(data)
	if err != nil {
		return nil, err
	}
	text, err := evaluate(string(data), d.lookup)
	if err != nil {
		return nil, fmt.Errorf("substitute variables: %w", err)
	}
	if data, err = yaml.YAMLToJSON([]byte(text)); err != nil {
		return nil, fmt.Errorf("read the result of substitution: %w", err)
	}
	var node kyaml.RNode
	if err := node.UnmarshalJSON(data); err != nil {
		return nil, err
	}
	return node.MarshalJSON()
}

// deliver substitutes in a transformed resource, and lists the values that it had to leave as written.
func (v *variables) deliver(object manifest.Object, work *workspace) result {
	substituted, encrypted := v.applyTo(object), sopsMAC(object) != ""
	isInherited := func(text string) bool {
		return slices.ContainsFunc(v.inherited, func(expression string) bool { return strings.Contains(text, expression) })
	}
	if !encrypted && isPlain(object, substituted) && (len(v.inherited) == 0 || !anyText(object, isInherited)) {
		return result{object: object}
	}
	d := delivery{
		restore: func(text string) string { return text },
		withhold: func(text string) bool {
			return encrypted && strings.HasPrefix(text, "ENC[") || isInherited(text) || substituted && v.isUnknown(text)
		},
	}
	if substituted {
		d.lookup = v.lookup
	}
	if encrypted {
		delete(object, "sops")
	}
	return work.remember(func() result { return d.run(object) }, object, substituted, encrypted, v.known, v.open, v.inherited)
}
