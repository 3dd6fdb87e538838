package modules

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas"
)

// Edit is a change to one resource.
type Edit struct {
	// Wanted is the resource as View would give it, and Old the controller's object, or nil for a create.
	Wanted, Old manifest.Object
	Place
	Admin bool
}

// Written is the controller's object after an Edit.
type Written struct {
	schemas.Findings
	Object manifest.Object
	// Risk is set where the edit may do far more than its author has in mind.
	Risk string
}

// Write puts an edit into the controller's object, and with it all that the platform fixes. What the edit may not
// set is left out, and is among the findings. An edit that changes nothing leaves the object as it is.
func (b Bound) Write(ctx context.Context, edit Edit) Written {
	before := b.View(edit.Old)
	if manifest.Equal(before, edit.Wanted) {
		return Written{Object: edit.Old}
	}
	w := Written{Object: manifest.Clone(edit.Old)}
	if err := b.fault(); err != nil {
		w.Add(schemas.Errorf(nil, "%s cannot be requested in %s until an admin changes claimdesk.yaml: %v.", b.Name, b.target, err))
	}
	if edit.Old == nil {
		w.Object = b.blank(edit.Place)
	}
	w.Object["metadata"] = manifest.CloneValue(edit.Wanted["metadata"])
	w.Join(b.checkShape(ctx, schemas.Submission{Object: edit.Wanted, Old: before}).Findings)
	b.writeInputs(&w, manifest.Mapping(before, "spec"), manifest.Mapping(edit.Wanted, "spec"))
	b.writeOptions(&w, edit, before)
	asked := w.Object
	w.Object = b.enforce(asked, edit.Place)
	if edit.Old != nil {
		w.Risk = b.risk(edit.Old, w.Object)
		if Approval(edit.Old) != "" {
			w.Add(schemas.Warningf(nil, "This edit clears the approval of the earlier plan."))
		}
		if changed := b.departures(asked, w.Object); changed != "" {
			w.Add(schemas.Warningf(nil, "This edit also brings what the platform fixes up to date: %s.", changed))
		}
	}
	return w
}

func (b Bound) blank(at Place) manifest.Object {
	return manifest.Object{"apiVersion": b.controller.apiVersion, "kind": b.controller.kind, "spec": b.controller.initial(b, at)}
}

func (b Bound) risk(old, written manifest.Object) string {
	before, after := manifest.Mapping(old, "spec"), manifest.Mapping(written, "spec")
	moves := func(field string) bool { return !manifest.Equal(before[field], after[field]) }
	switch {
	case b.controller.applies(after) && !b.controller.applies(before):
		return "After this edit, changes to the resource are applied without an approval of their plan."
	case b.controller.destroys(written) && !b.controller.destroys(old):
		return "After this edit, deleting the resource destroys its infrastructure."
	case slices.ContainsFunc(b.controller.state, moves):
		return "This edit changes where the resource's state or its infrastructure is kept."
	}
	if changed := b.changedFixedInputs(old, written); len(changed) > 0 && b.controller.applies(after) {
		return "This edit also changes " + strings.Join(changed, ", ") + ", which the platform fixes. That may replace infrastructure, and nobody approves the plan."
	}
	return ""
}

func (b Bound) changedFixedInputs(old, written manifest.Object) []string {
	before, after := b.bindingsOf(old).byName, b.bindingsOf(written).byName
	return slices.DeleteFunc(slices.Sorted(maps.Keys(b.settings.Inputs)), func(name string) bool {
		return manifest.Equal(before[name].Value, after[name].Value) && reflect.DeepEqual(before[name].secret, after[name].secret)
	})
}

func (b Bound) writeInputs(w *Written, before, wanted manifest.Object) {
	spec, sources := manifest.Mapping(w.Object, "spec"), b.bindingsOf(w.Object).byName
	names := slices.Concat(b.inputNames(), slices.Sorted(maps.Keys(before)), slices.Sorted(maps.Keys(wanted)))
	done := map[string]bool{lifecycle: true}
	for _, name := range names {
		was, now := slotAt(before, name), slotAt(wanted, name)
		if done[name] || was.Set == now.Set && manifest.Equal(was.Value, now.Value) {
			continue
		}
		done[name] = true
		at := inputPath(name)
		if w.Full() {
			w.Add(schemas.Finding{Severity: schemas.Error})
			continue
		}
		in, to := b.input(name), binding{Slot: manifest.Slot{Value: manifest.CloneValue(now.Value), Set: now.Set}}
		_, hasSource := sources[name]
		switch secret, isReference := referenceIn(now.Value); {
		case !now.Set:
		case b.fixes(name) || in == nil && slices.Contains(b.controller.managed, name):
			w.Add(schemas.Errorf(at, "%s is set by the platform in %s, so a request cannot set it.", name, b.target))
			continue
		case in == nil:
			w.Add(schemas.Errorf(at, "%s is not an input of this module%s", schemas.Subject(at), cmp.Or(schemas.Suggest(name, b.inputNames()), ".")))
			continue
		case hasSource && !was.Set:
			w.Add(schemas.Errorf(at, "The file takes %s from the cluster, so it must be changed in Git.", name))
			continue
		case in.sensitive && !isReference:
			w.Add(schemas.Errorf(at, "%s is sensitive, so it takes the name and the key of a Secret.", name))
			continue
		case in.sensitive:
			to = binding{secret: &secret}
		case b.controller.kind == terraformKind && in.autoFile > generatedValues && in.autoFile != "terraform.tfvars" && in.autoFile != "terraform.tfvars.json":
			w.Add(schemas.Errorf(at, "The module's own %s sets %s, and would win over this value.", in.autoFile, name))
		}
		b.controller.bind(b.Module, spec, name, to)
	}
}

func (b Bound) writeOptions(w *Written, edit Edit, before manifest.Object) {
	for _, o := range b.controller.options {
		at := o.path()
		was, _ := at.Lookup(before)
		now, _ := at.Lookup(edit.Wanted)
		switch {
		case manifest.Equal(was, now):
		case slotAt(b.settings.Spec, o.stored...).Set:
			w.Add(schemas.Errorf(at, "%s is set by the platform in %s, so a request cannot set it.", schemas.Subject(at), b.target))
		case !edit.Admin && (o.adminOnly || reachesOut(was, now)):
			w.Add(schemas.Errorf(at, "Only admins may set %s like this, since it reaches outside the resource.", schemas.Subject(at)))
		default:
			put(manifest.Mapping(w.Object, "spec"), manifest.Slot{Value: manifest.CloneValue(now), Set: now != nil}, o.stored...)
			if o.tidy != nil {
				o.tidy(manifest.Mapping(w.Object, "spec"))
			}
		}
	}
}

// reachesOut reports a new item that names a namespace.
func reachesOut(was, now any) bool {
	earlier, _ := was.([]any)
	items, _ := now.([]any)
	return slices.ContainsFunc(items, func(item any) bool {
		return mapping(item)["namespace"] != nil && !slices.ContainsFunc(earlier, func(other any) bool { return manifest.Equal(item, other) })
	})
}

// enforce returns a copy of an object with all that the platform fixes.
func (b Bound) enforce(object manifest.Object, at Place) manifest.Object {
	// ${name} is a Flux variable, and no placeholder.
	placeholders := strings.NewReplacer("${", "${", "{name}", at.Name, "{namespace}", at.Namespace, "{target}", b.target)
	object = manifest.Clone(object)
	spec, sources := manifest.Mapping(object, "spec"), b.bindingsOf(object).byName
	for _, name := range slices.Sorted(maps.Keys(b.settings.Inputs)) {
		value, from := expand(b.settings.Inputs[name], placeholders), sources[name]
		if secret, isReference := referenceIn(value); isReference && (from.secret == nil || *from.secret != secret) {
			b.controller.bind(b.Module, spec, name, binding{secret: &secret})
		} else if !isReference && (!from.Set || !manifest.Equal(from.Value, value)) {
			b.controller.bind(b.Module, spec, name, literal(value, nil))
		}
	}
	object = manifest.Patch(object, manifest.Object{"spec": expand(manifest.Object(b.settings.Spec), placeholders)})
	return manifest.Patch(object, b.controller.fixed(b, at, object))
}

// expand returns a copy of a value with the placeholders in its texts filled in.
func expand(value any, placeholders *strings.Replacer) any {
	switch typed := value.(type) {
	case string:
		return placeholders.Replace(typed)
	case manifest.Object:
		expanded := make(manifest.Object, len(typed))
		for key, field := range typed {
			expanded[key] = expand(field, placeholders)
		}
		return expanded
	case []any:
		expanded := make([]any, len(typed))
		for i, item := range typed {
			expanded[i] = expand(item, placeholders)
		}
		return expanded
	}
	return value
}

// Departures names the fields in which an object is not as the platform fixes it, or is "".
func (b Bound) Departures(object manifest.Object, at Place) string {
	return b.departures(object, b.enforce(object, at))
}

func (b Bound) departures(object, enforced manifest.Object) string {
	var names []string
	if Approval(object) != "" && b.mode() == Manual {
		enforced = Approve(enforced, Approval(object))
	}
	for _, d := range manifest.Diff(object, enforced, nil) {
		name := d.Path[:min(len(d.Path), 2)].String()
		if d.Path[0].Key == "metadata" {
			name = d.Path[len(d.Path)-1].Key
		}
		names = append(names, name)
	}
	return strings.Join(slices.Compact(names), ", ")
}
