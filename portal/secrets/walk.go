package secrets

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/claimdesk/claimdesk/manifest"
)

// label is what the surroundings of a value say about it.
type label struct {
	name string
	// reference is set inside a field such as secretRef, whose values name secrets and their keys.
	reference bool
	// secretData is set inside the data of a Kubernetes Secret.
	secretData bool
}

func (s *scan) value(path manifest.Path, l label, value any) {
	switch typed := value.(type) {
	case manifest.Object:
		s.mapping(path, l, typed)
	case []any:
		s.list(path, l, typed)
	case string:
		s.scalar(path, l, typed)
	case int64:
		if classify(l.name) == password {
			s.scalar(path, l, manifest.Scalar(typed))
		}
	}
}

func (s *scan) scalar(path manifest.Path, l label, text string) {
	hits := s.text(l.name, text)
	if text = strings.TrimSpace(text); len(hits) == 0 {
		if h, found := judge(l.name, text); found && (!l.reference || looksRandom(text)) {
			hits = append(hits, h)
		} else if l.secretData && !isPlaceholder(text) {
			hits = append(hits, hit{Finding{Rule: "secret-data", What: "the data of a Kubernetes Secret"}, text})
		}
	}
	s.record(path, hits)
}

func (s *scan) list(path manifest.Path, l label, items []any) {
	flag := ""
	for i, item := range items {
		text, _ := item.(string)
		itemLabel := l
		if flag != "" && !strings.HasPrefix(text, "-") {
			itemLabel.name = flag
		}
		s.value(append(path, manifest.Step{Index: i, IsIndex: true}), itemLabel, item)
		if flag = ""; takesValue(text) {
			flag = text
		}
	}
}

func (s *scan) mapping(path manifest.Path, l label, fields manifest.Object) {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		child := label{
			name:       key,
			reference:  l.reference || holdsReferences(l.name),
			secretData: holdsSecretData(l, key, fields),
		}
		if key == "value" {
			child.name = cmp.Or(manifest.Text(fields, "name"), manifest.Text(fields, "key"), l.name)
		}
		inKey, first := s.text("", key), len(s.hits)
		if len(inKey) > 0 {
			child.name = ""
		}
		s.value(append(path, manifest.Step{Key: key}), child, fields[key])
		if len(inKey) > 0 {
			for i := first; i < len(s.hits); i++ {
				s.hits[i].Path = s.hits[i].Path[:len(path)]
			}
			s.record(path, inKey)
		}
	}
}

func holdsSecretData(parent label, key string, fields manifest.Object) bool {
	return parent.secretData || (key == "data" || key == "stringData") && fields["kind"] == "Secret" && fields["apiVersion"] == "v1"
}
