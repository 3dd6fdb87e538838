package plan

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/gitops/flux"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/policy"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/schemas"
)

// Digest names what a valid plan does: an approval of one digest says nothing about another.
// It leaves out the neighbouring lines of shared files, so that other merges do not void approvals.
func (p *Plan) Digest() string {
	if !p.Valid() {
		return ""
	}
	type applied struct {
		Name, Root string
		Prunes     bool
		Object     manifest.Object
	}
	list := func(effective []flux.Effective) []applied {
		all := make([]applied, len(effective))
		for i, e := range effective {
			all[i] = applied{e.Application.Name, e.Application.Root, e.Prunes, e.Object}
		}
		return all
	}
	return "sha256:" + Hash(struct {
		Target, Path, Schema      string
		Before, After             manifest.Object
		AppliedBefore, AppliedNow []applied
		Compositions              []string `json:",omitempty"`
	}{p.target.Name, p.Path, p.Kind.Digest, p.document.Object(), p.stored, list(p.before), list(p.after), p.fingerprints()})
}

// Hash returns the SHA-256 of a value's JSON, in hexadecimal.
func Hash[T any](value T) string {
	hash := sha256.New()
	if err := json.NewEncoder(hash).Encode(value); err != nil {
		panic(err) // only a type without a JSON form gets here
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// Files returns the unified diff of each file that the plan changes.
func (p *Plan) Files() []request.FileDiff {
	diffs := make([]request.FileDiff, len(p.Changes))
	for i, change := range p.Changes {
		diffs[i] = request.FileDiff{Path: change.Path, Diff: diff(p.snapshot.Commit.Tree.File(change.Path), change)}
	}
	return diffs
}

func diff(old *files.File, change files.Change) string {
	from, to, before := "/dev/null", "/dev/null", ""
	if old != nil {
		data, _ := old.Bytes() // the change was made from it
		from, before = "a/"+change.Path, string(data)
	}
	if !change.Delete {
		to = "b/" + change.Path
	}
	return udiff.Unified(from, to, before, string(change.Data))
}

// Summary describes the plan for a reviewer.
func (p *Plan) Summary() request.Summary {
	summary := request.Summary{
		Fields: []request.FieldChange{}, Files: p.Files(), Warnings: []string{}, Applied: p.Applications(),
		Policies: append([]policy.Result{}, p.Policies...), Cost: p.Cost, Reviews: append([]request.Review{}, p.Reviews...),
		Compositions: slices.Clone(p.Compositions), Infrastructure: p.fate,
	}
	for _, finding := range p.List {
		if finding.Severity == schemas.Warning {
			summary.Warnings = append(summary.Warnings, finding.Message)
		}
	}
	if p.Intent.Action != request.Update || p.After == nil || len(p.Secrets) > 0 {
		return summary
	}
	text := func(slot manifest.Slot) string {
		if !slot.Set {
			return ""
		}
		return slot.String()
	}
	before, after := p.Before, p.After
	if p.Intent.Approves != nil {
		before, after = p.old, p.written
	}
	for _, d := range manifest.Diff(before, after, p.Kind.KeyOrder) {
		summary.Fields = append(summary.Fields, request.FieldChange{Path: d.Path.String(), Before: text(d.Before), After: text(d.After)})
	}
	return summary
}
