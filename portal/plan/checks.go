package plan

import (
	"context"
	"slices"
	"strings"

	"github.com/claimdesk/claimdesk/gitops/flux"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/config"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/schemas"
)

// findSecrets runs before every other check, since their messages and diffs could repeat a secret.
func (p *Plan) findSecrets(ctx context.Context) {
	found := p.snapshot.scanner.Scan(p.Before, p.After)
	if p.Intent.Action == request.Update && !manifest.Equal(manifest.Object(p.Intent.Base), p.Before) {
		// The intent is stored too, and may hold what the merge left out.
		found = append(found, p.snapshot.scanner.Scan(p.Intent.Base, p.Intent.Wanted)...)
	}
	found = append(p.refusePlaintext(found), p.snapshot.ScanText(p.Intent.Description)...)
	if len(found) == 0 {
		return
	}
	subject := checked{}
	if p.After != nil {
		subject.object = p.Kind.Default(ctx, p.After)
	}
	if p.Before != nil {
		subject.old = p.Kind.Default(ctx, p.Before)
	}
	input := p.policyInput(subject, p.target)
	for _, secret := range found {
		path, name := secret.Path.String(), schemas.Subject(secret.Path)
		if len(secret.Path) == 0 {
			path, name = "description", "The description"
		}
		if !p.Full() && p.snapshot.Config.Policies.AllowsSecret(input, path, secret.Rule) {
			continue
		}
		p.Secrets = append(p.Secrets, secret.Path)
		p.Add(schemas.Errorf(secret.Path, "%s looks like it holds %s (rule %s). Secrets may not go into Git: use a reference to a Secret instead.", name, secret.What, secret.Rule))
	}
}

// checkRights refuses the parts of a resource that are not the requester's to set. Values already there stay.
func (p *Plan) checkRights() {
	if p.After == nil {
		return
	}
	admin := p.snapshot.IsAdmin(p.user)
	for _, section := range []string{"labels", "annotations"} {
		for _, change := range manifest.Diff(manifest.Mapping(p.Before, "metadata", section), manifest.Mapping(p.After, "metadata", section), nil) {
			key := change.Path[0].Key
			if at := manifest.Keys("metadata", section, key); config.IsReserved(key) {
				p.Add(schemas.Errorf(at, "%s is reserved, and cannot be set by a request.", schemas.Subject(at)))
			} else if !admin && !slices.Contains(p.target.Metadata, key) {
				p.Add(schemas.Errorf(at, "The target %s does not let requesters set %s.", p.target.Name, schemas.Subject(at)))
			}
		}
	}
	if !admin {
		for _, at := range p.Kind.WiringChanges(p.Before, p.After, p.target.Namespace) {
			p.Add(schemas.Errorf(at, "Only admins may set %s like this, since it reaches outside the resource.", schemas.Subject(at)))
		}
	}
}

// checked is the resource, with defaults, as one Kustomization applies it after and before the change.
type checked struct {
	application flux.Application
	object, old manifest.Object
}

// validate gives the API server's verdict once for each way in which Flux applies the resource.
func (p *Plan) validate(ctx context.Context) []checked {
	var all []checked
	if p.After == nil {
		for _, e := range AppliedOr(p.before, p.old) {
			all = append(all, checked{application: e.Application, old: p.judgeIn(e.Application.Root).Default(ctx, e.Object)})
		}
		return all
	}
	for _, e := range AppliedOr(p.after, p.written) {
		submission := schemas.Submission{Object: e.Object, Old: p.oldFor(e), Unknown: e.Unresolved}
		verdict := p.judgeIn(e.Application.Root).Validate(ctx, submission)
		if len(verdict.List) > 0 && len(p.after) > 1 && !manifest.Equal(e.Object["spec"], p.written["spec"]) {
			for i := range verdict.List {
				verdict.List[i].Message += " (as " + e.Application.Name + " applies it)"
			}
		}
		p.Join(verdict.Findings)
		for _, at := range p.locate(e.Object, e.Unresolved) {
			p.Add(schemas.Warningf(at, "%s holds a Flux variable whose value is not known here, so it was not checked.", schemas.Subject(at)))
		}
		if p.Intent.Action == request.Create && p.Kind.Namespaced && p.after != nil && manifest.Identify(e.Object).Namespace == "" {
			p.Add(schemas.Errorf(nil, "Neither the target %s nor Flux gives this resource a namespace. An admin must set one in claimdesk.yaml.", p.target.Name))
		}
		all = append(all, checked{e.Application, verdict.Object, verdict.Old})
	}
	return all
}

// AppliedOr leaves out the overlays that delete a resource. Where Flux applies none, the resource stands for itself.
func AppliedOr(effective []flux.Effective, itself manifest.Object) []flux.Effective {
	kept := slices.DeleteFunc(slices.Clone(effective), func(e flux.Effective) bool { return e.Object == nil })
	if len(kept) > 0 {
		return kept
	}
	fallback := flux.Effective{Object: itself}
	manifest.Walk(manifest.Keys("spec"), itself["spec"], func(at manifest.Path, value any) {
		// Nothing says what such a variable would become.
		if text, _ := value.(string); strings.Contains(text, "${") {
			fallback.Unresolved = append(fallback.Unresolved, slices.Clone(at))
		}
	})
	return []flux.Effective{fallback}
}

func (p *Plan) oldFor(e flux.Effective) manifest.Object {
	if e.Application.Name == "" {
		return p.old
	}
	for _, old := range p.before {
		if a, b := old.Application, e.Application; a.Name == b.Name && a.Root == b.Root && slices.Equal(a.Folders, b.Folders) {
			return old.Object
		}
	}
	return nil
}

// explainEffect warns where the cluster will get something other than what the requester may think.
func (p *Plan) explainEffect() {
	if len(p.Changes) == 0 {
		return
	}
	applied := p.Applications()
	if len(applied) == 0 {
		p.Add(schemas.Warningf(nil, "Flux does not apply this resource, so the change will not reach a cluster."))
	}
	var names []string
	for _, a := range applied {
		names = append(names, a.Kustomization+" ("+a.Root+")")
		switch {
		case p.After == nil && !a.Prunes:
			p.Add(schemas.Warningf(nil, "%s does not prune this resource, so the live one stays until someone deletes it.", a.Kustomization))
		case a.Suspended:
			p.Add(schemas.Warningf(nil, "%s is suspended, so the change waits until it is resumed.", a.Kustomization))
		case p.Before == nil && p.Kind.Namespaced && p.target.Namespace != "" && a.Namespace != p.target.Namespace:
			p.Add(schemas.Warningf(nil, "%s puts this resource in the namespace %s.", a.Kustomization, a.Namespace))
		}
	}
	if len(names) > 1 {
		p.Add(schemas.Warningf(nil, "This change reaches %d environments: %s.", len(names), strings.Join(names, ", ")))
	}
	for _, e := range p.after {
		if e.Object != nil && !manifest.Equal(e.Object["spec"], p.written["spec"]) {
			p.warnOfOverrides(e)
		}
	}
}

func (p *Plan) warnOfOverrides(e flux.Effective) {
	spec := func(object manifest.Object) manifest.Object {
		return manifest.Object{"spec": manifest.Mapping(object, "spec")}
	}
	edits := manifest.Diff(spec(p.Before), spec(p.After), nil)
	for _, override := range manifest.Diff(spec(p.After), spec(p.view(e.Object)), nil) {
		// A value with a variable is meant to differ.
		if p.Full() || strings.Contains(override.Before.String(), "${") || p.Before == nil && !override.Before.Set {
			continue
		}
		if slices.ContainsFunc(edits, func(edit manifest.Difference) bool {
			return edit.Path.Within(override.Path) || override.Path.Within(edit.Path)
		}) {
			p.Add(schemas.Warningf(override.Path, "An overlay of %s overrides %s, so your value does not apply there.", e.Application.Name, schemas.Subject(override.Path)))
		}
	}
}

// Applications lists how Flux applies the resource: after the change or, for a delete, before it.
func (p *Plan) Applications() []request.Application { return applications(p.effective()) }

func (p *Plan) effective() []flux.Effective {
	if p.After == nil {
		return p.before
	}
	return p.after
}
