package plan

import (
	"cmp"
	"context"
	"slices"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/portal/secrets"
	"github.com/claimdesk/claimdesk/schemas"
	"github.com/claimdesk/claimdesk/schemas/modules"
)

// carrying is the part of a plan that is about the object in the file. That is the resource itself, unless its
// kind is a module's: then it is the object of the module's controller.
type carrying struct {
	module *offeredModule
	// old and written are to the file what Before and After are to the requester.
	old, written manifest.Object
	fate         request.Fate
}

// Judge gives the verdict on objects as a cluster gets them: a kind, or a module.
type Judge interface {
	Validate(ctx context.Context, submission schemas.Submission) schemas.Verdict
	Default(ctx context.Context, object manifest.Object) manifest.Object
}

func (p *Plan) judgeIn(root string) Judge {
	if p.module != nil {
		return p.module.in(root).In(p.target.Name)
	}
	return p.kindIn(root)
}

func tidy(intent request.Intent, wanted manifest.Object) manifest.Object {
	if intent.APIVersion == modules.APIVersion {
		return modules.Tidy(wanted)
	}
	return wanted
}

func (p *Plan) view(object manifest.Object) manifest.Object {
	if p.module == nil {
		return object
	}
	return p.module.In(p.target.Name).View(object)
}

// locate returns where the requester reads the values at some paths of an object.
func (p *Plan) locate(object manifest.Object, paths []manifest.Path) []manifest.Path {
	if p.module == nil {
		return paths
	}
	return p.module.In(p.target.Name).Locate(object, paths)
}

func (p *Plan) writtenOrder() manifest.KeyOrder {
	if p.module != nil {
		return ConventionalOrder
	}
	return p.Kind.KeyOrder
}

// refusePlaintext refuses a value for a sensitive input, whatever it looks like and whatever policies allow.
// It returns what the scan found elsewhere.
func (p *Plan) refusePlaintext(found []secrets.Finding) []secrets.Finding {
	if p.module == nil {
		return found
	}
	for _, at := range p.module.Plaintext(p.Intent.Base, p.Intent.Wanted) {
		p.Secrets = append(p.Secrets, at)
		p.Add(schemas.Errorf(at, "%s is sensitive, so it may not go into Git. Give secretKeyRef, with the name and the key of a Secret.", schemas.Subject(at[:2])))
		found = slices.DeleteFunc(found, func(secret secrets.Finding) bool { return secret.Path.Within(at) })
	}
	return found
}

// carry works out the object for the file.
func (p *Plan) carry(ctx context.Context) {
	if p.written = p.After; p.module == nil || p.After == nil {
		return
	}
	place := p.snapshot.PlaceOf(cmp.Or(p.Path, p.target.Path), p.After)
	written := p.module.In(p.target.Name).Write(ctx, modules.Edit{Wanted: p.After, Old: p.old, Place: place, Admin: p.snapshot.IsAdmin(p.user)})
	if p.written = written.Object; written.Risk != "" {
		p.require(p.target, written.Risk)
	}
	p.Join(written.Findings)
}

// explainFate says what the delete of a module's resource does to its infrastructure.
func (p *Plan) explainFate() {
	if p.module == nil || p.After != nil {
		return
	}
	p.fate = request.Left
	for _, e := range p.before {
		if e.Object == nil || !e.Prunes {
			continue // explainEffect has said that the live resource stays
		}
		destroyed, words := p.module.Fate(e.Object)
		if destroyed {
			p.fate = request.Destroyed
		}
		if len(p.before) > 1 {
			words = "Where " + e.Application.Name + " (" + e.Application.Root + ") applies it: " + words
		}
		p.Add(schemas.Warningf(nil, "%s", words))
	}
}
