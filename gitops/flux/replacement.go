package flux

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/filters/replacement"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/claimdesk/claimdesk/manifest"
)

// replacementTarget is one target of a replacement, ready to match.
type replacementTarget struct {
	*types.TargetSelector
	names    *types.TargetSelectorRegex
	selected *selector
	rejected []*selector
}

func newReplacementTarget(target *types.TargetSelector) (found replacementTarget, err error) {
	if target == nil || target.Select == nil || slices.Contains(target.Reject, nil) {
		return found, errors.New("a replacement's target selects nothing")
	}
	found.TargetSelector = target
	if found.names, err = types.NewTargetSelectorRegex(target); err != nil {
		return found, err
	}
	for _, reject := range target.Reject {
		if reject.LabelSelector == "" && reject.AnnotationSelector == "" {
			continue
		}
		rejected, err := newSelector(reject)
		if err != nil {
			return found, err
		}
		found.rejected = append(found.rejected, rejected)
	}
	found.selected, err = newSelector(target.Select)
	return found, err
}

func (t replacementTarget) selects(ids history) bool {
	return slices.ContainsFunc(ids, t.names.Selects) && !t.names.RejectsAny(ids)
}

func (t replacementTarget) matches(s *subject) bool {
	return t.selects(s.ids) && t.selected.matchesMetadata(s.object) &&
		!slices.ContainsFunc(t.rejected, func(rejected *selector) bool { return rejected.matchesMetadata(s.object) })
}

func (t replacementTarget) renames() bool {
	return len(t.FieldPaths) == 0 || slices.ContainsFunc(t.FieldPaths, func(field string) bool {
		return slices.Contains([]string{"apiVersion", "kind", "metadata", "metadata.name", "metadata.namespace"}, strings.TrimPrefix(field, "."))
	})
}

func replacementOperation(rule types.Replacement) (*operation, error) {
	if (rule.Source == nil) == (rule.SourceValue == nil) || rule.Targets == nil {
		return nil, errors.New("a replacement needs one source and at least one target")
	}
	op := &operation{}
	var targets []replacementTarget
	for _, selected := range rule.Targets {
		target, err := newReplacementTarget(selected)
		if err != nil {
			return nil, err
		}
		targets, op.opaque = append(targets, target), op.opaque || target.renames()
	}
	if rule.Source != nil {
		op.reads = selectedBy(rule.Source.ResId)
	}
	isSource := func(ids history) bool { return op.reads != nil && op.reads(ids) }
	op.selects = func(ids history) bool {
		return isSource(ids) || slices.ContainsFunc(targets, func(t replacementTarget) bool { return t.selects(ids) })
	}
	op.apply = func(s *subject, at *step) error {
		matching := slices.DeleteFunc(slices.Clone(targets), func(t replacementTarget) bool { return !t.matches(s) })
		if len(matching) == 0 && !isSource(s.ids) {
			return nil
		}
		from := s
		if op.reads != nil {
			// The subject stands in for its own stored version, which it may have edited.
			sources := slices.DeleteFunc(slices.Clone(at.findSources(s.work)), func(other *subject) bool { return other.ids.current() == s.ids.current() })
			if isSource(s.ids) {
				sources = append(sources, s)
			}
			if len(sources) == 0 && at.unit.partial {
				s.doubt = at.file
				return nil
			}
			if len(sources) != 1 {
				return fmt.Errorf("a replacement's source %s matches %d resources", rule.Source, len(sources))
			}
			from = sources[0]
		}
		return s.replace(rule, from, matching)
	}
	return op, nil
}

// replace runs kustomize's own filter on the source and the subject alone, each named by its present identity.
func (s *subject) replace(rule types.Replacement, from *subject, targets []replacementTarget) error {
	if from.doubt != "" {
		s.doubt = from.doubt
	}
	if rule.Source != nil {
		source := *rule.Source
		source.ResId = from.ids.current()
		rule.Source = &source
	}
	id := s.ids.current()
	exactly := &types.Selector{ResId: resid.ResId{
		Gvk:  resid.Gvk{Group: regexp.QuoteMeta(id.Group), Kind: regexp.QuoteMeta(id.Kind)},
		Name: regexp.QuoteMeta(id.Name), Namespace: regexp.QuoteMeta(id.Namespace),
	}}
	rule.Targets = []*types.TargetSelector{}
	for _, target := range targets {
		rule.Targets = append(rule.Targets, &types.TargetSelector{Select: exactly, FieldPaths: target.FieldPaths, Options: target.Options})
	}
	objects := []manifest.Object{s.object}
	if from != s {
		objects = append(objects, from.object)
	}
	done := s.work.remember(func() result {
		object, err := runReplacement(rule, objects)
		return result{object: object, err: err}
	}, rule, objects)
	if done.err == nil {
		s.set(done.object)
	}
	return done.err
}

func runReplacement(rule types.Replacement, objects []manifest.Object) (_ manifest.Object, err error) {
	defer recoverInto(&err)
	nodes := make([]*kyaml.RNode, len(objects))
	for i, object := range objects {
		text, err := manifest.Encode(object, nil)
		if err != nil {
			return nil, err
		}
		if nodes[i], err = kyaml.Parse(string(text)); err != nil {
			return nil, err
		}
	}
	kustomizeLock.Lock()
	defer kustomizeLock.Unlock()
	if _, err := (replacement.Filter{Replacements: []types.Replacement{rule}}).Filter(nodes); err != nil {
		return nil, err
	}
	data, err := nodes[0].MarshalJSON()
	if err != nil {
		return nil, err
	}
	return objectFromJSON(data)
}
