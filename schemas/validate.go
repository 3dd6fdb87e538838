package schemas

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/claimdesk/claimdesk/manifest"
)

// Submission is a resource as it would reach the API server.
type Submission struct {
	Object manifest.Object
	// Old is the resource that it replaces, or nil for a create.
	Old manifest.Object
	// Unknown lists values that are not known yet. Their checks are skipped.
	Unknown []manifest.Path
}

// Verdict is the API server's answer to a Submission.
type Verdict struct {
	Findings
	// Object and Old have their defaults filled in.
	Object, Old manifest.Object
}

// Validate gives the verdict of a strict create or update. It does not change its arguments.
func (k *Kind) Validate(ctx context.Context, submission Submission) Verdict {
	var verdict Verdict
	v, err := k.validator()
	if err != nil {
		verdict.Add(Errorf(nil, "The schema of %s cannot be used: %v", k.Kind, err))
		return verdict
	}
	object, unknownFields, malformed := v.decode(ctx, submission.Object)
	verdict.Object = object.Object
	if malformed != nil {
		verdict.Add(k.explain(submission.Object, malformed))
		return verdict
	}
	for _, name := range unknownFields {
		if verdict.Full() {
			verdict.Add(Finding{Severity: Error})
			continue
		}
		verdict.Add(k.explainUnknownField(resolve(submission.Object, name)))
	}
	var old *unstructured.Unstructured
	if submission.Old != nil {
		if decoded, _, malformed := v.decode(ctx, submission.Old); malformed == nil {
			old, verdict.Old = decoded, decoded.Object
		}
	}
	errs := v.validate(ctx, object, old)
	var failedBefore field.ErrorList
	if len(errs) > 0 && len(submission.Unknown) > 0 && old != nil {
		failedBefore = v.validate(ctx, old, nil)
	}
	// The libraries walk maps, so their order changes from run to run.
	slices.SortStableFunc(errs, func(a, b *field.Error) int { return strings.Compare(a.Field, b.Field) })
	for _, err := range errs {
		if verdict.Full() {
			verdict.Add(Finding{Severity: Error})
			continue
		}
		finding := k.explain(object.Object, err)
		if slices.ContainsFunc(submission.Unknown, finding.Path.Within) {
			continue
		}
		if restsOnUnknown(err, finding.Path, submission.Unknown, failedBefore) {
			finding = Warningf(finding.Path, "This rule could not be checked without a variable's value: %s", finding.Message)
		}
		verdict.Add(finding)
	}
	if k.Deprecation != "" {
		verdict.Add(Warningf(manifest.Keys("apiVersion"), "%s", k.Deprecation))
	}
	return verdict
}

// Default returns a copy of a resource with its defaults filled in.
func (k *Kind) Default(ctx context.Context, object manifest.Object) manifest.Object {
	v, err := k.validator()
	if err != nil {
		return manifest.Clone(object)
	}
	decoded, _, _ := v.decode(ctx, object)
	decoded.SetGeneration(0)
	return decoded.Object
}

// restsOnUnknown reports whether a rule above an unknown value failed for want of that value:
// it could not be evaluated, or it failed in the same way before the change.
func restsOnUnknown(err *field.Error, at manifest.Path, unknown []manifest.Path, failedBefore field.ErrorList) bool {
	if !slices.ContainsFunc(unknown, func(path manifest.Path) bool { return path.Within(at) }) {
		return false
	}
	return strings.HasPrefix(err.Detail, "invalid data, expected") || slices.ContainsFunc(failedBefore, func(other *field.Error) bool {
		return other.Field == err.Field && other.Detail == err.Detail
	})
}
