package flux

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/claimdesk/claimdesk/manifest"
)

// patchText is a patch file, or an inline patch: one JSON patch, or any number of strategic merge patches.
type patchText struct {
	parts []patchPart
	err   error
}

type patchPart struct {
	text   string
	isJSON bool
	// id is the resource that a strategic merge patch names.
	id resid.ResId
	// opaque is set when the patch may rename or drop a resource.
	opaque bool
}

func parsePatch(data []byte) *patchText {
	documents, err := manifest.Parse(data)
	if err != nil {
		return &patchText{err: err}
	}
	nodes, err := manifest.ParseNodes(data)
	if err != nil {
		return &patchText{err: err}
	}
	parsed := &patchText{}
	for i, doc := range documents {
		part := patchPart{text: string(data)}
		switch value := doc.Value.(type) {
		case []any:
			part.isJSON, part.opaque = true, slices.ContainsFunc(manifest.Only[manifest.Object](value), touchesIdentity)
		case manifest.Object:
			text, err := yaml.Marshal(nodes[i])
			if err != nil {
				return &patchText{err: err}
			}
			part.text, part.id = string(text), idOf(value)
			part.opaque = value["$patch"] != nil || manifest.Get(value, "metadata", "$patch") != nil
		default:
			return &patchText{err: errors.New("it is neither a strategic merge patch nor a JSON patch")}
		}
		part.opaque = part.opaque || strings.Contains(part.text, localMark)
		parsed.parts = append(parsed.parts, part)
	}
	return parsed
}

func touchesIdentity(patch manifest.Object) bool {
	identity := []any{"", "/apiVersion", "/kind", "/metadata", "/metadata/name", "/metadata/namespace"}
	return slices.Contains(identity, any(manifest.Text(patch, "path"))) ||
		patch["op"] == "move" && slices.Contains(identity, any(manifest.Text(patch, "from")))
}

// selector is a patch's target, ready to match.
type selector struct {
	names               *types.SelectorRegex
	labels, annotations labels.Selector
}

func newSelector(target *types.Selector) (*selector, error) {
	names, namesErr := types.NewSelectorRegex(target)
	byLabels, labelsErr := labels.Parse(target.LabelSelector)
	byAnnotations, annotationsErr := labels.Parse(target.AnnotationSelector)
	return &selector{names, byLabels, byAnnotations}, errors.Join(namesErr, labelsErr, annotationsErr)
}

// selects follows kustomize in looking at the first and the present identity only.
func (t *selector) selects(ids history) bool {
	first, now := ids[0], ids.current()
	return (t.names.MatchName(first.Name) || t.names.MatchName(now.Name)) && t.names.MatchGvk(now.Gvk) &&
		(t.names.MatchNamespace(first.EffectiveNamespace()) || t.names.MatchNamespace(now.EffectiveNamespace()))
}

func (t *selector) matchesMetadata(object manifest.Object) bool {
	matches := func(wanted labels.Selector, field string) bool {
		return wanted.Empty() || wanted.Matches(labels.Set(textPairs(manifest.Mapping(object, "metadata", field))))
	}
	return matches(t.labels, "labels") && matches(t.annotations, "annotations")
}

func textPairs(mapping manifest.Object) map[string]string {
	pairs := make(map[string]string, len(mapping))
	for key, value := range mapping {
		pairs[key] = manifest.Scalar(value)
	}
	return pairs
}

// patchOperations makes an operation of each part. A nil target leaves each part to name its own resource.
func patchOperations(text *patchText, target *selector, options *types.PatchArgs) ([]*operation, error) {
	if text.err != nil {
		return nil, fmt.Errorf("read a patch: %w", text.err)
	}
	if target != nil && len(text.parts) > 1 {
		return nil, errors.New("a patch with a target may hold only one document")
	}
	var operations []*operation
	for _, part := range text.parts {
		op := &operation{
			opaque: part.opaque || options != nil && (options.AllowNameChange || options.AllowKindChange),
			apply: func(s *subject, at *step) error {
				if target != nil && !target.matchesMetadata(s.object) {
					return nil
				}
				if at.unit.openAPI != "" && !part.isJSON {
					s.doubt = at.unit.openAPI
				}
				// The resource is already chosen, so the target given to kustomize takes whatever it finds.
				patch := types.Patch{Patch: part.text, Target: &types.Selector{}, Options: options}
				return s.kustomize(job{Settings: types.Kustomization{Patches: []types.Patch{patch}}})
			},
		}
		switch {
		case target != nil:
			op.selects = target.selects
		case part.isJSON:
			return nil, errors.New("a JSON patch needs a target")
		default:
			op.needs, op.alone = fmt.Sprintf("the resource %s, which a patch names", part.id), true
			op.selects = func(ids history) bool {
				return slices.ContainsFunc(ids, func(id resid.ResId) bool { return id.Name == part.id.Name && id.Equals(part.id) })
			}
		}
		operations = append(operations, op)
	}
	return operations, nil
}
