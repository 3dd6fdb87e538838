package flux

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/claimdesk/claimdesk/manifest"
)

// generate adds the ConfigMaps and Secrets that a kustomization generates, since patches, replacements and
// substituteFrom can name them. It returns the operations of those that change one from a base.
func (sc *scope) generate(k *kustomization) []*operation {
	var operations []*operation
	add := func(kind string, args types.GeneratorArgs, data manifest.Object) {
		options := cmp.Or(args.Options, &types.GeneratorOptions{})
		shared := cmp.Or(k.GeneratorOptions, &types.GeneratorOptions{})
		s := &subject{object: manifest.Object{"apiVersion": "v1", "kind": kind, "data": data, "metadata": manifest.Object{"name": args.Name}}}
		if args.Namespace != "" {
			s.metadata()["namespace"] = args.Namespace
		}
		for _, from := range []*types.GeneratorOptions{shared, options} {
			// Neither can fail on metadata that was made just above.
			_, _ = s.addPairs("labels", from.Labels), s.addPairs("annotations", from.Annotations)
		}
		doc := newDocument(s.object)
		if args.Behavior == "merge" || args.Behavior == "replace" {
			operations = append(operations, absorbOperation(doc, args.Behavior == "merge"))
			return
		}
		doc.hashed = !options.DisableNameSuffixHash && !shared.DisableNameSuffixHash
		sc.members = append(sc.members, member{path: sc.file, generated: true, documents: []document{doc}})
	}
	for _, args := range k.ConfigMapGenerator {
		add("ConfigMap", args.GeneratorArgs, sc.generatedData(args.KvPairSources))
	}
	for _, args := range k.SecretGenerator {
		// The files must exist, but a secret's values are never shown.
		sc.generatedData(args.KvPairSources)
		add("Secret", args.GeneratorArgs, manifest.Object{})
	}
	return operations
}

func (sc *scope) generatedData(sources types.KvPairSources) manifest.Object {
	data := manifest.Object{}
	for _, entry := range sources.EnvSources {
		_, text := sc.input(entry)
		for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
			if line = strings.TrimRight(strings.TrimLeft(line, " \t"), "\r\n"); line != "" && line[0] != '#' {
				key, value, _ := strings.Cut(line, "=")
				data[key] = value
			}
		}
	}
	for _, literal := range sources.LiteralSources {
		key, value, _ := strings.Cut(literal, "=")
		if last := len(value) - 1; last > 0 && value[0] == value[last] && (value[0] == '"' || value[0] == '\'') {
			value = value[1:last]
		}
		data[key] = value
	}
	for _, entry := range sources.FileSources {
		key, name, named := strings.Cut(entry, "=")
		if !named {
			key, name = path.Base(entry), entry
		}
		_, text := sc.input(name)
		data[key] = string(text)
	}
	return data
}

func absorbOperation(generated document, merge bool) *operation {
	return &operation{
		needs:   fmt.Sprintf("the resource %s, which a generator changes", generated.id),
		selects: func(ids history) bool { return slices.ContainsFunc(ids, generated.id.Equals) },
		apply: func(s *subject, _ *step) error {
			data := manifest.Object{}
			if merge {
				maps.Copy(data, manifest.Mapping(s.object, "data"))
			}
			maps.Copy(data, manifest.Mapping(generated.object, "data"))
			s.object["data"] = data
			return nil
		},
	}
}
