package plan

import (
	"context"
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/gitops/flux"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/config"
	"github.com/claimdesk/claimdesk/portal/policy"
	"github.com/claimdesk/claimdesk/portal/refusal"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/schemas"
)

// Plan is what an intent would do to a snapshot. Only a valid plan has all its parts.
type Plan struct {
	schemas.Findings
	Intent request.Intent
	// Kind is nil where no schema defines it.
	Kind *schemas.Kind
	// Path is the resource's file.
	Path string
	// Before and After are the resource as a requester reads it. One is nil for a create or delete.
	Before, After manifest.Object
	Changes       []files.Change

	// Conflicted reports that the repository has moved against the intent. Conflicts lists the fields, if it is about fields.
	Conflicted bool
	Conflicts  []manifest.Conflict
	// Secrets lists where secrets were found, which must not be shown or kept. The description's path is empty.
	Secrets []manifest.Path

	Policies []policy.Result
	Cost     *policy.Estimate
	Reviews  []request.Review
	composing
	carrying

	snapshot *Snapshot
	user     auth.User
	target   *config.Target
	// document is the resource in the snapshot, and stored what its file will hold.
	document      manifest.Document
	stored        manifest.Object
	before, after []flux.Effective
}

// Plan works out an intent. What the requester can put right is in the plan's findings;
// the error is for an intent that the user may not have at all.
func (s *Snapshot) Plan(ctx context.Context, user auth.User, intent request.Intent) (*Plan, error) {
	return s.plan(ctx, user, intent, false)
}

// Check is Plan for a caller who reads only the findings, which are the same.
func (s *Snapshot) Check(ctx context.Context, user auth.User, intent request.Intent) (*Plan, error) {
	return s.plan(ctx, user, intent, true)
}

func (s *Snapshot) plan(ctx context.Context, user auth.User, intent request.Intent, findingsOnly bool) (*Plan, error) {
	if intent.Approves != nil {
		return s.planApproval(user, intent)
	}
	if err := s.authorise(user, intent.Target); err != nil {
		return nil, err
	}
	if err := s.Unavailable(intent.Kind); err != nil {
		return nil, err
	}
	p := &Plan{Intent: intent, Path: intent.Path, snapshot: s, user: user, target: s.Config.Target(intent.Target)}
	var err error
	if p.Kind, err = s.Catalog.Find(intent.APIVersion, intent.Kind); err != nil {
		p.Add(schemas.Errorf(manifest.Keys("kind"), "%s", err))
		return p, nil
	}
	if !p.target.Takes(p.Kind) && (intent.Action == request.Create || !s.IsAdmin(user)) {
		return nil, refusal.New(refusal.Forbidden, "The target %s does not take the kind %s.", intent.Target, intent.Kind)
	}
	if manifest.CountValues(intent.Wanted) > manifest.MaxValues {
		p.Add(schemas.Errorf(nil, "The resource is past the limit of 100,000 values."))
		return p, nil
	}
	p.module = s.modules.of(p.Kind)
	if intent.Action == request.Create {
		p.compose()
	} else if !p.load() {
		return p, nil
	}
	if p.findSecrets(ctx); len(p.Secrets) > 0 {
		return p, nil
	}
	p.checkRights()
	p.carry(ctx)
	if p.Path != "" {
		if err := p.write(findingsOnly); err != nil {
			return nil, err
		}
	}
	if err := p.checkServed(); err != nil {
		return nil, err
	}
	p.subjects = p.validate(ctx)
	p.applyPolicies(ctx)
	p.explainEffect()
	p.explainFate()
	p.findReviews()
	return p, nil
}

// compose makes the new resource, and finds its file if the name allows one.
func (p *Plan) compose() {
	metadata := manifest.Patch(manifest.Mapping(p.Intent.Wanted, "metadata"), manifest.Object{"name": p.Intent.Name})
	if p.Kind.Namespaced && p.target.Namespace != "" {
		metadata["namespace"] = p.target.Namespace
	}
	p.After = manifest.Object{"apiVersion": p.Kind.APIVersion, "kind": p.Kind.Kind, "metadata": metadata, "spec": p.Intent.Wanted["spec"]}
	if len(validation.IsDNS1123Subdomain(p.Intent.Name)) > 0 {
		return // validation says what is wrong with it
	}
	path := p.target.FileFor(p.Kind.Kind, p.Intent.Name)
	if err := files.CheckPath(path); err != nil {
		p.Add(schemas.Errorf(namePath(), "This name cannot be used for a file: %v.", err))
	} else if p.snapshot.Config.TargetOf(path) != p.target.Name || path == config.FileName {
		p.Add(schemas.Errorf(namePath(), "This name would give the file %s, which is not the target's to write. Choose another.", path))
	} else {
		p.Path = path
	}
}

func namePath() manifest.Path { return manifest.Keys("metadata", "name") }

// load finds the existing resource and, for an update, puts the edit on top of it.
func (p *Plan) load() bool {
	var documents []manifest.Document
	if file := p.snapshot.Commit.Tree.File(p.Path); file != nil {
		documents, _ = file.Documents() // a broken file no longer holds the resource
	}
	var found bool
	p.document, found = p.snapshot.documentOf(documents, p.Intent)
	switch version := p.snapshot.Identify(p.document.Object()).APIVersion; {
	case !found:
		return p.conflict(nil, "%s %s is no longer in %s.", p.Intent.Kind, p.Intent.Name, p.Path)
	case p.snapshot.Config.TargetOf(p.Path) != p.target.Name:
		return p.conflict(nil, "%s now belongs to another target.", p.Path)
	case version != p.Intent.APIVersion:
		return p.conflict(manifest.Keys("apiVersion"), "The resource is written as %s, not %s.", version, p.Intent.APIVersion)
	}
	p.old = p.snapshot.Graph.Typed(p.Path, p.document.Object())
	p.Before = p.view(p.old)
	if p.Intent.Action == request.Delete {
		return true
	}
	p.After, p.Conflicts = manifest.Merge(p.Intent.Base, p.Intent.Wanted, p.Before)
	return true
}

func (p *Plan) conflict(at manifest.Path, format string, args ...any) bool {
	p.Conflicted = true
	p.Add(schemas.Errorf(at, format, args...))
	return false
}

// write works out the files, and the resource as Flux applies it before and after.
func (p *Plan) write(findingsOnly bool) error {
	for _, c := range p.Conflicts {
		p.conflict(c.Path, "Someone else changed %s meanwhile. Theirs: %.200s. Yours: %.200s.", schemas.Subject(c.Path), c.Theirs, c.Mine)
	}
	graph := p.snapshot.Graph
	var outcome flux.Outcome
	var err error
	switch p.Intent.Action {
	case request.Create:
		if findingsOnly {
			outcome, err = graph.TryCreate(p.Path, p.written)
		} else {
			outcome, err = graph.Create(p.Path, p.written, p.writtenOrder())
		}
	case request.Update:
		outcome, err = graph.Update(p.Path, p.document.Index, p.written, p.writtenOrder())
	case request.Delete:
		outcome, err = graph.Delete(p.Path, p.document.Index)
	}
	if err == nil && p.Before != nil {
		p.before, err = graph.Effective(p.Path, p.document.Object())
	}
	refused, isRefusal := errors.AsType[*flux.Refusal](err)
	switch {
	case isRefusal && refused.Exists:
		p.conflict(namePath(), "%s", refused.Message)
	case isRefusal:
		p.Add(schemas.Errorf(refused.Path, "%s", refused.Message))
	case err != nil:
		return err
	}
	p.Changes, p.stored, p.after = outcome.Changes, outcome.Stored, outcome.Effective
	return nil
}

// Refusal returns the error for submitting the plan, or nil if it can be submitted.
func (p *Plan) Refusal() error {
	switch {
	case p.Conflicted:
		return &refusal.Error{Reason: refusal.Conflict, Message: p.FirstError(), Findings: p.Findings, Conflicts: p.Conflicts}
	case !p.Valid():
		return &refusal.Error{Reason: refusal.Invalid, Message: p.FirstError(), Findings: p.Findings}
	case len(p.Changes) == 0:
		refused := &refusal.Error{Reason: refusal.Invalid, Message: "Nothing would change: the repository has these values already."}
		refused.Findings.Add(schemas.Errorf(nil, "%s", refused.Message))
		return refused
	}
	return nil
}

// Manifest returns the resource as its file will hold it, or "" where there is nothing to show.
func (p *Plan) Manifest() string {
	if p.After == nil || len(p.Secrets) > 0 {
		return ""
	}
	if p.stored != nil && p.Intent.Action == request.Update {
		data, _ := p.snapshot.Commit.Tree.File(p.Path).Bytes() // it was parsed, so it can be read
		if len(p.Changes) > 0 {
			data = p.Changes[0].Data
		}
		if nodes, err := manifest.ParseNodes(data); err == nil {
			return documentText(data, nodes[p.document.Index].Line)
		}
	}
	if len(p.Changes) > 0 {
		return string(p.Changes[0].Data)
	}
	text, _ := manifest.Encode(p.After, p.Kind.KeyOrder) // every value can be encoded
	return strings.ToValidUTF8(string(text), "\ufffd")
}
