package modules

import (
	"github.com/claimdesk/claimdesk/manifest"
)

func (b Bound) fixes(name string) bool {
	_, fixed := b.settings.Inputs[name]
	return fixed
}

func (b Bound) bindingsOf(object manifest.Object) bindings {
	return b.controller.bindings(b.Module, manifest.Mapping(object, "spec"))
}

// View returns a controller's object as a resource of the module's kind: what a request can set of it, and no more.
// It shares values with the object, which may be nil.
func (b Bound) View(object manifest.Object) manifest.Object {
	if object == nil {
		return nil
	}
	spec := manifest.Object{}
	for name, from := range b.bindingsOf(object).byName {
		switch in := b.input(name); {
		case b.fixes(name) || name == lifecycle || in == nil && b.controller.foreign(name):
		case from.Set:
			spec[name] = from.Value
		case from.secret != nil && in != nil && in.sensitive:
			spec[name] = from.secret.value()
		}
	}
	for _, o := range b.options() {
		put(spec, slotAt(manifest.Mapping(object, "spec"), o.stored...), append([]string{lifecycle}, o.keys...)...)
	}
	return manifest.Object{"apiVersion": APIVersion, "kind": b.Name, "metadata": object["metadata"], "spec": spec}
}

// Locate returns where the resource has the values at some paths of the controller's object, leaving out those that it has not.
func (b Bound) Locate(object manifest.Object, paths []manifest.Path) []manifest.Path {
	var located []manifest.Path
	sources := b.bindingsOf(object)
	for _, at := range paths {
		if path := b.locate(sources, at); path != nil {
			located = append(located, path)
		}
	}
	return located
}

func (b Bound) locate(sources bindings, at manifest.Path) manifest.Path {
	if at.Within(manifest.Keys("metadata")) {
		return at
	}
	for name, from := range sources.byName {
		if from.Set && at.Within(from.at) {
			return append(inputPath(name), at[len(from.at):]...)
		}
	}
	for _, o := range b.controller.options {
		if stored := append(manifest.Keys("spec"), manifest.Keys(o.stored...)...); at.Within(stored) {
			return append(o.path(), at[len(stored):]...)
		}
	}
	return nil
}

// Fate says what deleting a controller's object does to the infrastructure that it manages.
func (m *Module) Fate(object manifest.Object) (destroyed bool, words string) {
	if m.controller.destroys(object) {
		return true, "The infrastructure is destroyed: " + m.controller.title + " removes all that this resource manages, and asks for no further approval."
	}
	return false, "The infrastructure is left behind: " + m.controller.title + " stops managing it, and it keeps running until someone removes it."
}
