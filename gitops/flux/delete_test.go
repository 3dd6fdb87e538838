package flux_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/gitops/flux"
)

func TestDelete(t *testing.T) {
	const list, own, path = "apps/kustomization.yaml", "apps/a/kustomization.yaml", "apps/a/app.yaml"
	a, b := app("a", ""), app("b", "")
	for _, test := range []struct {
		name        string
		files, want map[string]string
		keep        []string
	}{
		{name: "one document", files: map[string]string{path: a + b}, want: map[string]string{path: b}},
		{
			name:  "a folder, however it is spelt and wherever it is listed",
			files: map[string]string{path: a, own: "namespace: x\nresources: [app.yaml]", list: "resources:\n  - ./a/\n  - b.yaml # Stays.\n", "apps/b.yaml": b, "off/Kustomization": "bases:\n- ../apps/x/../a\n- x\n"},
			want:  map[string]string{path: "deleted", own: "deleted", list: "resources:\n  - b.yaml # Stays.\n", "off/Kustomization": "bases:\n- x\n"},
		},
		{
			name:  "a folder with other manifests",
			files: map[string]string{path: a, "apps/a/b.yaml": b, own: "resources:\n- app.yaml\n- b.yaml\n", list: "resources: [a]"},
			want:  map[string]string{path: "deleted", own: "resources:\n- b.yaml\n"},
		},
		{
			name:  "a folder that also brings a base",
			files: map[string]string{path: a, own: "resources:\n- app.yaml\n- ../../b.yaml\n", "b.yaml": b, list: "resources: [a]"},
			want:  map[string]string{path: "deleted", own: "resources:\n- ../../b.yaml\n"},
		},
		{
			name:  "the last entry of the parent",
			files: map[string]string{path: a, own: "resources: [app.yaml]", list: "resources:\n  - a\n"},
			want:  map[string]string{path: "deleted", own: "deleted", list: "resources: []\n"},
		},
		{
			name:  "the last resource of a target",
			files: map[string]string{path: a, own: "resources:\n  - app.yaml\n", list: "resources: [a]"}, keep: []string{"apps/a"},
			want: map[string]string{path: "deleted", own: "resources: []\n"},
		},
		{
			name:  "the last resource of a Kustomization's own folder",
			files: map[string]string{path: a, own: "resources:\n  - app.yaml\n", list: "resources: []", "clusters/prod/a.yaml": kustomization("a", "./apps/a")},
			want:  map[string]string{path: "deleted", own: "resources: []\n"},
		},
		{name: "the last file of a Kustomization's path", files: map[string]string{path: a}, want: map[string]string{path: "deleted", "apps/.gitkeep": ""}},
		{
			name:  "a patch with a target may match nothing",
			files: map[string]string{path: a, list: "resources: [a/app.yaml]\npatches: [{target: {name: a}, patch: '[]'}]\n"},
			want:  map[string]string{path: "deleted", list: "resources: []\npatches: [{target: {name: a}, patch: '[]'}]\n"},
		},
		{
			name:  "not reached",
			files: map[string]string{path: a, "apps/a/b.yaml": b, own: "resources: [app.yaml, b.yaml]\n", list: "resources: []"},
			want:  map[string]string{path: "deleted", own: "resources: [b.yaml]\n"},
		},
		{name: "encrypted on its own", files: map[string]string{path: a + encrypted + b}, want: map[string]string{path: b}},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := index(small(test.files).tree, flux.Options{Keep: test.keep})
			outcome, err := r.Delete(path, 0)
			must(t, err)
			if diff := cmp.Diff(test.want, written(outcome)); diff != "" || outcome.Changes[0].Path != path {
				t.Errorf("(-want +got):\n%s", diff)
			}
			if problems := r.with(t, outcome.Changes...).Problems(); len(problems) > 0 {
				t.Errorf("it leaves the problems %v", problems)
			}
		})
	}
}

func TestDeleteRefusals(t *testing.T) {
	const list, path = "apps/kustomization.yaml", "apps/a.yaml"
	a := app("a", "")
	for _, test := range []struct {
		name  string
		files map[string]string
		want  string
	}{
		{"a patch names it", map[string]string{path: a, "apps/p.yaml": a, list: "resources: [a.yaml]\npatchesStrategicMerge: [p.yaml]"}, "what " + list + " expects"},
		{"a replacement reads it", map[string]string{path: a, list: "resources: [a.yaml]\nreplacements: [{source: {name: a}, targets: [{select: {name: b}}]}]"}, "what " + list + " expects"},
		{"a generator reads it", map[string]string{path: a, list: "resources: [a.yaml]\nconfigMapGenerator: [{name: c, files: [a.yaml]}]"}, "what " + list + " expects"},
		{"it applies others", map[string]string{path: kustomization("inner", "./inner"), "inner/b.yaml": a}, "such as those in inner/b.yaml"},
		{"encrypted with the rest", map[string]string{path: a + encrypted + app("b", "") + encrypted}, "SOPS"},
	} {
		t.Run(test.name, func(t *testing.T) {
			_, err := small(test.files).Delete(path, 0)
			refused(t, err, test.want)
		})
	}
}
