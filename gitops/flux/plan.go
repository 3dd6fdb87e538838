package flux

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/manifest"
)

// planned gives the operations of one setting of a kustomization. It is kept with the file from commit
// to commit, so whatever depends on other files is read through the scope each time.
type planned func(sc *scope) ([]*operation, error)

func fixed(operations []*operation, err error) planned {
	return func(*scope) ([]*operation, error) { return operations, err }
}

// planOf lists a kustomization's transformers in the order in which kustomize runs them.
//
//nolint:staticcheck // Deprecated settings are still applied.
func planOf(k *types.Kustomization) []planned {
	var plan []planned
	add := func(op *operation) { plan = append(plan, fixed([]*operation{op}, nil)) }
	for _, patch := range k.PatchesStrategicMerge {
		if isInline(string(patch)) {
			plan = append(plan, planPatch(types.Patch{Patch: string(patch)}))
		} else {
			plan = append(plan, planPatch(types.Patch{Path: string(patch)}))
		}
	}
	for _, patch := range k.Patches {
		plan = append(plan, planPatch(patch))
	}
	if k.Namespace != "" {
		add(namespaceOperation(k.Namespace))
	}
	if k.NamePrefix != "" {
		add(affixOperation(k.NamePrefix, ""))
	}
	if k.NameSuffix != "" {
		add(affixOperation("", k.NameSuffix))
	}
	for _, label := range k.Labels {
		add(labelOperation(label))
	}
	if len(k.CommonLabels) > 0 {
		add(labelOperation(types.Label{Pairs: k.CommonLabels, IncludeSelectors: true}))
	}
	if len(k.CommonAnnotations) > 0 {
		add(annotationOperation(k.CommonAnnotations))
	}
	for _, patch := range k.PatchesJson6902 {
		plan = append(plan, planPatch(patch))
	}
	for _, replica := range k.Replicas {
		add(replicaOperation(replica))
	}
	if len(k.Images) > 0 {
		add(imageOperation(k.Images))
	}
	for _, field := range k.Replacements {
		plan = append(plan, planReplacements(field))
	}
	for _, entry := range k.Transformers {
		plan = append(plan, planTransformer(entry))
	}
	for _, variable := range k.Vars {
		add(varOperation(variable))
	}
	return plan
}

// isInline tells YAML from a file's name, where a setting takes either.
func isInline(entry string) bool {
	return strings.Contains(entry, "\n") || strings.HasPrefix(entry, "{")
}

func planPatch(patch types.Patch) planned {
	var target *selector
	if patch.Target != nil {
		var err error
		if target, err = newSelector(patch.Target); err != nil {
			return fixed(nil, fmt.Errorf("read a patch's target: %w", err))
		}
	}
	if (patch.Path == "") == (strings.TrimSpace(patch.Patch) == "") {
		return fixed(nil, errors.New("a patch needs either a path or its text"))
	}
	if patch.Path == "" {
		return fixed(patchOperations(parsePatch([]byte(patch.Patch)), target, patch.Options))
	}
	return func(sc *scope) ([]*operation, error) {
		file, data := sc.input(patch.Path)
		if file == nil {
			return []*operation{doubtOperation()}, nil
		}
		return patchOperations(files.Derived(file, func(*files.File) *patchText { return parsePatch(data) }), target, patch.Options)
	}
}

func planReplacements(field types.ReplacementField) planned {
	compile := func(rules ...types.Replacement) (operations []*operation, err error) {
		operations = make([]*operation, len(rules))
		for i, rule := range rules {
			if operations[i], err = replacementOperation(rule); err != nil {
				return nil, err
			}
		}
		return operations, nil
	}
	if field.Path == "" {
		return fixed(compile(field.Replacement))
	}
	return func(sc *scope) ([]*operation, error) {
		file, data := sc.input(field.Path)
		if file == nil {
			return []*operation{doubtOperation()}, nil
		}
		var rules []types.Replacement
		if yaml.Unmarshal(data, &rules) != nil {
			rules = make([]types.Replacement, 1)
			if err := yaml.Unmarshal(data, &rules[0]); err != nil {
				return nil, fmt.Errorf("read %s: %w", field.Path, err)
			}
		}
		return compile(rules...)
	}
}

func planTransformer(entry string) planned {
	return func(sc *scope) ([]*operation, error) {
		file := files.New("", []byte(entry))
		if !isInline(entry) {
			if sc.find(entry).isDir {
				return sc.notFollowed("the folder of transformers " + entry), nil
			}
			if file, _ = sc.input(entry); file == nil {
				return []*operation{doubtOperation()}, nil
			}
		}
		documents, err := file.Documents()
		if err != nil {
			return nil, fmt.Errorf("read a transformer: %w", err)
		}
		var operations []*operation
		for _, doc := range documents {
			found, err := transformerOperations(sc, doc.Object())
			if err != nil {
				return nil, err
			}
			operations = append(operations, found...)
		}
		return operations, nil
	}
}

// transformerOperations follows the built-in transformers that name no other resource or file, and patches.
func transformerOperations(sc *scope, config manifest.Object) ([]*operation, error) {
	id := manifest.Identify(config)
	renames := slices.Contains([]string{"NamespaceTransformer", "PrefixTransformer", "SuffixTransformer", "PrefixSuffixTransformer"}, id.Kind)
	switch {
	case id.APIVersion != "builtin":
	case id.Kind == "PatchTransformer":
		var patch types.Patch
		if err := convert(config, &patch); err != nil {
			return nil, fmt.Errorf("read a PatchTransformer: %w", err)
		}
		return planPatch(patch)(sc)
	case renames || slices.Contains([]string{"LabelTransformer", "AnnotationsTransformer", "ImageTagTransformer"}, id.Kind):
		text, err := manifest.Encode(config, nil)
		apply := func(s *subject, _ *step) error { return s.kustomize(job{Transformer: string(text)}) }
		return []*operation{{opaque: renames, apply: apply}}, err
	}
	return sc.notFollowed("the transformer plugin " + id.Kind), nil
}
