package flux

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"

	"github.com/claimdesk/claimdesk/manifest"
)

// substitution says whether Flux replaces variables in a resource.
type substitution int

const (
	never substitution = iota
	always
	// sometimes means in some applications only, or only if an optional source of variables exists.
	sometimes
)

// variables is what is known of a unit's post-build substitution.
type variables struct {
	mode  substitution
	known map[string]string
	// open is set when there are others, whose names and values only the cluster has.
	open bool
	// inherited are variables of unknown value that the unit's parent left in its spec, and so in its resources.
	inherited []string
}

func (v *variables) applyTo(object manifest.Object) bool {
	return v.mode != never && !isMarked(object, substituteKey)
}

// define takes the values of a mapping, except those that are themselves unresolved.
func (v *variables) define(values manifest.Object, unresolved func(name string) bool) {
	for name, value := range values {
		v.mode = always
		if unresolved(name) {
			v.open = true
			delete(v.known, name)
		} else {
			v.known[name] = strings.ReplaceAll(manifest.Scalar(value), "\n", "")
		}
	}
}

func (v *variables) defineInline(u *unit) {
	v.define(manifest.Mapping(u.spec, "postBuild", "substitute"), func(name string) bool { return u.isUnresolved("postBuild", "substitute", name) })
	if manifest.Text(u.spec, "postBuild", "substituteStrategy") == "Always" {
		v.mode = always
	}
}

// defineListed fills in from the options what the repository does not say. That they give values shows that substitution is on.
func (v *variables) defineListed(listed map[string]string) {
	if v.open && len(listed) > 0 {
		known := maps.Clone(listed)
		maps.Copy(known, v.known)
		v.known, v.mode = known, always
	}
}

// inlineVariables is what is known before any ConfigMap is.
func (c *cluster) inlineVariables(u *unit) variables {
	v := variables{known: map[string]string{}, open: len(substituteFrom(u)) > 0}
	if v.open {
		v.mode = sometimes
	}
	v.defineInline(u)
	v.defineListed(c.graph.options.Variables)
	return v
}

func substituteFrom(u *unit) []manifest.Object {
	return manifest.Mappings(u.spec, "postBuild", "substituteFrom")
}

func (c *cluster) configMap(u *unit, reference manifest.Object) (located, bool) {
	found, ok := c.configMaps[address{u.self.cluster, u.self.namespace, manifest.Text(reference, "name")}]
	return found, ok && reference["kind"] == "ConfigMap"
}

func (c *cluster) hasConfigMaps(u *unit) bool {
	return !slices.ContainsFunc(substituteFrom(u), func(reference manifest.Object) bool {
		_, found := c.configMap(u, reference)
		return !found && reference["kind"] == "ConfigMap"
	})
}

// resolveVariables reads the ConfigMaps found so far. A Secret is never read, even if the repository has it.
func (c *cluster) resolveVariables(u *unit) {
	if c.resolved[u] {
		return
	}
	c.resolved[u] = true
	v := variables{known: map[string]string{}}
	for _, reference := range substituteFrom(u) {
		if found, ok := c.configMap(u, reference); ok {
			c.resolveVariables(found.scope.unit)
			if rendered, err := found.scope.render(found.document, c.graph.work); err == nil && rendered.doubt == "" {
				v.define(manifest.Mapping(rendered.object, "data"), func(name string) bool {
					return slices.ContainsFunc(rendered.unresolved, manifest.Keys("data", name).Within)
				})
				continue
			}
		}
		v.open = true
		if reference["optional"] != true {
			v.mode = always
		}
		v.mode = cmp.Or(v.mode, sometimes)
	}
	v.defineInline(u)
	v.defineListed(c.graph.options.Variables)
	for _, field := range u.unresolved {
		if len(field) > 1 && field[1].Key != "postBuild" {
			value, _ := field.Lookup(manifest.Object{"spec": u.spec})
			text, _ := value.(string)
			v.inherited = append(v.inherited, variablesIn(text)...)
		}
	}
	u.variables = v
}

// isUnknown reports whether the value that a text gets cannot be told. An undefined variable with no
// default counts: Flux blanks it or fails, depending on how its controller is set up.
func (v *variables) isUnknown(text string) bool {
	return slices.ContainsFunc(variablesIn(text), func(expression string) bool {
		unknown := false
		_, err := evaluate(expression, func(name string) (string, bool) {
			value, known := v.known[name]
			unknown = unknown || !known && v.open
			return value, known
		})
		return unknown || err != nil
	})
}

func (v *variables) lookup(name string) (string, bool) { return v.known[name], true }

// expand substitutes in a name or a namespace, and leaves it as written where that cannot be done.
func (v *variables) expand(text string) string {
	if expanded, err := evaluate(text, v.lookup); err == nil && !v.isUnknown(text) {
		return expanded
	}
	return text
}

func evaluate(text string, lookup func(name string) (string, bool)) (_ string, err error) {
	defer recoverInto(&err)
	return envsubst.Eval(text, lookup)
}
