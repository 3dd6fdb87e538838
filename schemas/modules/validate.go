package modules

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas"
)

// maxStackName is Pulumi's limit.
const maxStackName = 100

// Validate gives the module's verdict on a controller's object. The verdict's objects are resources of the module's
// kind, with every input that is known: the fixed ones and the defaults too.
func (b Bound) Validate(ctx context.Context, submission schemas.Submission) schemas.Verdict {
	object := submission.Object
	unknown := b.Locate(object, submission.Unknown)
	verdict := b.checkShape(ctx, schemas.Submission{Object: b.View(object), Old: b.View(submission.Old), Unknown: unknown})
	verdict.Add(b.checkObject(object)...)
	if inheritsApproval(submission.Old, object) {
		verdict.Add(schemas.Errorf(nil, "It changes but keeps approvePlan, which would approve its next plan unseen. Remove that from the file, or from the overlay that sets it."))
	}
	verdict.Object, verdict.Old = b.Default(ctx, object), b.Default(ctx, submission.Old)
	if !b.isCurrent(object) {
		verdict.Add(schemas.Warningf(nil, "It runs another version of the module than the one that is listed, so its inputs were not checked."))
		return verdict
	}
	m := newMeter()
	values, findings := b.values(m, object, unknown)
	verdict.Join(findings)
	verdict.Join(b.checkRules(m, values))
	return verdict
}

// Default returns a controller's object as Validate's verdict has it. The object may be nil.
func (b Bound) Default(_ context.Context, object manifest.Object) manifest.Object {
	if object == nil {
		return nil
	}
	resource := b.View(object)
	values, _ := b.values(newMeter(), object, nil) // what does not fit stays as it is written
	for name, value := range values {
		if value.IsWhollyKnown() && !b.input(name).sensitive {
			put(manifest.Mapping(resource, "spec"), manifest.Slot{Value: plain(value), Set: !value.IsNull()}, name)
		}
	}
	return resource
}

// checkShape judges all of a resource but the values of its inputs: its metadata, its options and its references to Secrets.
func (b Bound) checkShape(ctx context.Context, submission schemas.Submission) schemas.Verdict {
	reduce := func(resource manifest.Object) manifest.Object {
		if resource == nil {
			return nil
		}
		reduced, spec := maps.Clone(resource), manifest.Object{}
		for name, value := range manifest.Mapping(resource, "spec") {
			if in := b.input(name); name == lifecycle || in != nil && in.sensitive && !b.fixes(name) && mapping(value) != nil {
				spec[name] = value
			}
		}
		reduced["spec"] = spec
		return reduced
	}
	submission.Object, submission.Old = reduce(submission.Object), reduce(submission.Old)
	for _, in := range b.inputs {
		if !slotAt(submission.Object, "spec", in.name).Set {
			submission.Unknown = append(submission.Unknown, inputPath(in.name))
		}
	}
	verdict := b.Kind.Validate(ctx, submission)
	if outputs := manifest.Mapping(submission.Object, "spec", lifecycle, "outputs"); len(outputs) > 0 && outputs["secretName"] == nil &&
		!slotAt(b.settings.Spec, b.controller.options[0].stored...).Set {
		verdict.Add(schemas.Errorf(b.controller.options[0].path(), "secretName is required."))
	}
	return verdict
}

// checkObject finds what the controller's CRD accepts, but the controller cannot run.
func (b Bound) checkObject(object manifest.Object) (findings []schemas.Finding) {
	id := manifest.Identify(object)
	if slotAt(object, "metadata", "annotations", ApplyAnnotation).Set {
		findings = append(findings, schemas.Errorf(manifest.Keys("metadata", "annotations", ApplyAnnotation),
			"%s may not be in Git: Flux would put it back after every plan, and so approve or block them all.", ApplyAnnotation))
	}
	if slices.ContainsFunc(manifest.List(b.View(object), "spec", lifecycle, "dependsOn"), func(item any) bool {
		return mapping(item)["name"] == id.Name && cmp.Or(manifest.Text(mapping(item), "namespace"), id.Namespace) == id.Namespace
	}) {
		findings = append(findings, schemas.Errorf(manifest.Keys("spec", lifecycle, "dependsOn"), "A resource cannot depend on itself."))
	}
	if secret := manifest.Text(b.View(object), "spec", lifecycle, "outputs", "secretName"); strings.HasPrefix(secret, "tfstate-") || strings.HasPrefix(secret, "tfplan-") {
		findings = append(findings, schemas.Errorf(b.controller.options[0].path(), "States and plans are kept in Secrets named like this, so the outputs could overwrite one."))
	}
	if b.controller.kind != stackKind {
		return findings
	}
	if id.Namespace != "" && !slices.Contains(b.source.Namespaces, id.Namespace) {
		findings = append(findings, schemas.Errorf(nil, "A Stack reads its source in its own namespace, and %s has no GitRepository %s. An admin must add one.", id.Namespace, b.source.Name))
	}
	if len(path.Base(manifest.Text(object, "spec", "stack"))) > maxStackName {
		findings = append(findings, schemas.Errorf(manifest.Keys("metadata", "name"), "The name makes the stack's name longer than Pulumi's limit of %d characters.", maxStackName))
	}
	return findings
}

// values works out what each input holds when the module runs.
func (b Bound) values(m *meter, object manifest.Object, unknown []manifest.Path) (map[string]cty.Value, schemas.Findings) {
	var findings schemas.Findings
	values, sources := make(map[string]cty.Value, len(b.inputs)), b.bindingsOf(object)
	for _, in := range b.inputs {
		at, value := inputPath(in.name), cty.DynamicVal
		from, given := sources.byName[in.name]
		switch {
		case m.spent():
		case from.Set:
			var own schemas.Findings
			value, own = in.read(m, from.Value, unknown)
			if findings.Join(own); in.sensitive {
				// Not judged further, since a rule's message may quote it.
				value = cty.DynamicVal
				findings.Add(schemas.Warningf(at, "%s is sensitive, but its value stands in Git. Replace it with a reference to a Secret.", in.name))
			}
		case from.secret != nil && b.Engine != Pulumi && !in.kind.IsPrimitiveType() && in.kind != cty.DynamicPseudoType:
			findings.Add(schemas.Errorf(at, "%s cannot come from a Secret: %s passes a Secret's value as text, and the module needs a %s.", in.name, b.controller.title, in.kind.FriendlyName()))
		case given || sources.open:
		case in.required():
			findings.Add(schemas.Errorf(at, "%s is required.", in.name))
		default:
			value = in.fallback
		}
		if values[in.name] = value; given && in.deprecation != "" {
			findings.Add(schemas.Warningf(at, "%s is deprecated: %.300s", in.name, in.deprecation))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(sources.byName)) {
		if _, declared := values[name]; !declared && sources.byName[name].Set && !b.controller.foreign(name) {
			findings.Add(b.undeclared(name))
		}
	}
	return values, findings
}

// undeclared is about an input that a file has already. Only Terranetes' webhook refuses it.
func (b Bound) undeclared(name string) schemas.Finding {
	finding := schemas.Warningf(inputPath(name), "%s is not an input of this module.", schemas.Subject(inputPath(name)))
	if b.controller.kind == cloudResourceKind {
		finding.Severity = schemas.Error
	}
	return finding
}
