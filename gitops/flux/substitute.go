package flux

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fluxcd/pkg/envsubst"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"
	"sigs.k8s.io/yaml"

	"github.com/claimdesk/claimdesk/manifest"
)

// maxExactInteger is the largest that survives substitution, which reads every number as a float.
const maxExactInteger = 1 << 53

// isPlain reports whether a value is sure to come through Flux's conversions between JSON and YAML as it is.
func isPlain(value any, substituted bool) bool {
	switch typed := value.(type) {
	case string:
		return isPlainText(typed, substituted)
	case int64:
		return !substituted || -maxExactInteger <= typed && typed <= maxExactInteger
	case manifest.Object:
		for key, child := range typed {
			if !isPlainKey(key, substituted) || !isPlain(child, substituted) {
				return false
			}
		}
	case []any:
		for _, child := range typed {
			if !isPlain(child, substituted) {
				return false
			}
		}
	}
	return true
}

func isPlainKey(key string, substituted bool) bool {
	const longestSimpleKey = 128
	return key != "<<" && len(key) <= longestSimpleKey && !strings.Contains(key, "\n") && isPlainText(key, substituted)
}

func isPlainText(text string, substituted bool) bool {
	for i, r := range text {
		switch {
		case r == '$' && substituted, r == utf8.RuneError:
			return false
		case r >= ' ' && r <= '~':
		case r == '\n':
			if i == 0 || text[0] == ' ' {
				return false
			}
		case !unicode.IsPrint(r):
			return false
		}
	}
	return true
}

// delivery is the last part of a build, where Flux writes each resource as YAML and substitutes in that text.
type delivery struct {
	// lookup is nil without substitution.
	lookup func(name string) (string, bool)
	// withhold picks the texts that are kept out of it, and restore says how they are put back.
	withhold func(string) bool
	restore  func(string) string
}

func (d delivery) run(object manifest.Object) (done result) {
	defer recoverInto(&done.err)
	if d.lookup != nil && hasTooManyMarks(object) {
		return result{err: fmt.Errorf("it holds more than the limit of %d variables and escapes", maxMarks)}
	}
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
	text, err := envsubst.Eval(string(data), d.lookup)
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
