package flux_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/gitops/flux"
	"github.com/claimdesk/claimdesk/manifest"
)

func TestCreateAddsOneLine(t *testing.T) {
	const list = "apps/kustomization.yaml"
	for _, test := range []struct{ name, lister, before, path, after string }{
		{"plain", list, "# Ours.\nresources:\n  - a.yaml # First.\n\nnamespace: x\n", "apps/new.yaml", "# Ours.\nresources:\n  - a.yaml # First.\n  - new.yaml\n\nnamespace: x\n"},
		{"dotted", list, "resources:\n- ./a.yaml\n", "apps/new/app.yaml", "resources:\n- ./a.yaml\n- ./new/app.yaml\n"},
		{"CRLF and BOM", list, "\ufeffresources:\r\n  - a.yaml\r\n", "apps/not/yet/new.yaml", "\ufeffresources:\r\n  - a.yaml\r\n  - not/yet/new.yaml\r\n"},
		{"flow", "apps/Kustomization", "resources: [a.yaml]\n", "apps/new.yaml", "resources: [a.yaml, new.yaml]\n"},
		{"a name that needs quotes", "apps/kustomization.yml", "resources: [a.yaml]\n", "apps/a,b.yaml", "resources: [a.yaml, \"a,b.yaml\"]\n"},
		{"empty file", list, "# Soon.", "apps/new.yaml", "# Soon.\nresources:\n  - new.yaml\n"},
		{"beside a listed file", list, "resources:\n  - ../shared/b.yaml\n", "shared/new.yaml", "resources:\n  - ../shared/b.yaml\n  - ../shared/new.yaml\n"},
		{"already listed", list, "resources: [./new.yaml]", "apps/new.yaml", ""},
		{"no kustomization", "apps/README.md", "", "apps/sub/new.yaml", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := small(map[string]string{test.lister: test.before, "apps/a.yaml": app("a", ""), "shared/b.yaml": app("b", "")})
			outcome, err := r.Create(test.path, newApp("new", manifest.Object{"a": ""}), nil)
			must(t, err)
			want := map[string]string{test.path: "apiVersion: example.org/v1\nkind: App\nmetadata:\n  name: new\nspec:\n  a: \"\"\n"}
			if test.after != "" {
				want[test.lister] = test.after
			}
			if diff := cmp.Diff(want, written(outcome)); diff != "" || outcome.Changes[0].Path != test.path {
				t.Errorf("(-want +got):\n%s", diff)
			}
			after := r.with(t, outcome.Changes...)
			effective, err := after.Effective(test.path, outcome.Stored)
			must(t, err)
			if diff := cmp.Diff(effective, outcome.Effective); diff != "" || len(after.Problems()) > 0 {
				t.Errorf("once merged there are the problems %v and (-merged +planned):\n%s", after.Problems(), diff)
			}
		})
	}
}

func TestCreateFillsAMissingPath(t *testing.T) {
	outcome, err := small(nil).Create("apps/new.yaml", newApp("new", nil), nil)
	if err != nil || len(outcome.Changes) != 1 {
		t.Errorf("got %v and %v", written(outcome), err)
	}
}

func TestCreateRefusals(t *testing.T) {
	const list = "apps/kustomization.yaml"
	one := map[string]string{"apps/a.yaml": app("a", "")}
	for _, test := range []struct {
		name       string
		files      map[string]string
		path, want string
		exists     bool
	}{
		{"file exists", one, "apps/a.yaml", "already exists", true},
		{"leaves the repository", one, "apps/../../x.yaml", "inside the repository", false},
		{"kustomization file", one, list, "cannot hold a resource", false},
		{"not reached", one, "other/new.yaml", "would not apply", false},
		{"not scanned", one, "apps/new.json", "would not apply", false},
		{"ignored by name", map[string]string{list: "resources: []", ".sourceignore": "new.*"}, "apps/new.yaml", ".sourceignore", false},
		{"switched off", map[string]string{list: "resources: []", "apps/off/kustomization.yaml": "resources: []"}, "apps/off/new.yaml", "`- off`", false},
		{"duplicate from another Kustomization", map[string]string{
			list: "namespace: shop\nresources: []", "clusters/prod/other.yaml": kustomization("other", "./other", "targetNamespace: shop"), "other/x.yaml": app("new", "{secret: hidden}"),
		}, "apps/new.yaml", "from other/x.yaml", true},
		{"included twice", map[string]string{list: "resources: [a, b]", "apps/a/kustomization.yaml": "resources: [../c]", "apps/b/kustomization.yaml": "resources: [../c]", "apps/c/kustomization.yaml": "resources: []"}, "apps/c/new.yaml", "twice", false},
		{"a patch fails on it", map[string]string{list: `patches: [{target: {kind: App}, patch: '[{"op": "remove", "path": "/spec/hidden"}]'}]`}, "apps/new.yaml", "build would fail", false},
		{"a patch drops it", map[string]string{list: `patches: [{target: {kind: App}, patch: '{$patch: delete, kind: App, metadata: {name: hidden}}'}]`}, "apps/new.yaml", "drops", false},
		{"second source of a replacement", map[string]string{list: "resources: [a.yaml]\nreplacements: [{source: {kind: App}, targets: [{select: {name: x}}]}]", "apps/a.yaml": app("hidden", "")}, "apps/new.yaml", "build would fail", false},
		{"second match of a patch", map[string]string{
			list: "resources: [b]\npatches: [{path: p.yaml}]", "apps/p.yaml": app("new", ""), "apps/b/kustomization.yaml": "namePrefix: b-\nresources: [a.yaml]", "apps/b/a.yaml": app("new", ""),
		}, "apps/new.yaml", "what " + list + " expects", false},
		{"duplicate of one that is built but not applied", map[string]string{
			"apps/a.yaml": app("new, annotations: {config.kubernetes.io/local-config: 'true'}", ""),
		}, "apps/new.yaml", "from apps/a.yaml", true},
		{"broken build", map[string]string{list: "resources: [hidden.yaml]"}, "apps/new.yaml", "first repair " + list, false},
		{"remote component", map[string]string{list: "components: ['https://git.invalid/hidden']"}, "apps/new.yaml", "cannot be worked out", false},
	} {
		t.Run(test.name, func(t *testing.T) {
			_, err := small(test.files).Create(test.path, newApp("new", manifest.Object{}), nil)
			if refusal := refused(t, err, test.want); refusal.Exists != test.exists || strings.Contains(refusal.Message, "hidden") {
				t.Errorf("got %+v", refusal)
			}
		})
	}
}

func TestNamesakesElsewhereAreNotDuplicates(t *testing.T) {
	r := small(map[string]string{
		"apps/kustomization.yaml":   "namespace: shop\nresources: []",
		"clusters/dev/x.yaml":       app("new, namespace: shop", ""),
		"clusters/prod/x.yaml":      app("new, namespace: blog", ""),
		"clusters/prod/remote.yaml": kustomization("remote", "./remote", "kubeConfig: {secretRef: {name: edge}}"),
		"remote/x.yaml":             app("new, namespace: shop", ""),
	})
	_, err := r.Create("apps/new.yaml", newApp("new", nil), nil)
	must(t, err)
	_, err = flux.Index(r.tree, flux.Options{ClusterScoped: []string{"App.example.org"}}, nil).Create("apps/new.yaml", newApp("new", nil), nil)
	refused(t, err, "from clusters/prod/x.yaml")
}

func TestCreateEscapes(t *testing.T) {
	for _, test := range []struct{ postBuild, typed, stored, applied string }{
		{inline, "$x costs 5$", "$x costs 5$", "$x costs 5$"},
		{inline, "${x} $$", "$${x} $$$$", "${x} $$"},
		{inline, "$${region}-${x:=y}", "$$${region}-$${x:=y}", "$eu-west-3-${x:=y}"},
		{fromSecret, "${region} ${password}", "${region} $${password}", "eu-west-3 ${password}"},
		{"", "${region} $$", "${region} $$", "${region} $$"},
		{"postBuild: {}", "$$", "$$", "$$"},
	} {
		r := small(nil, test.postBuild)
		outcome, err := r.Create("apps/new.yaml", newApp("new", manifest.Object{test.typed: test.typed}), nil)
		must(t, err)
		got := []any{outcome.Stored["spec"], outcome.Effective[0].Object["spec"], r.with(t, outcome.Changes...).Typed("apps/new.yaml", outcome.Stored)["spec"]}
		want := []any{manifest.Object{test.stored: test.stored}, manifest.Object{test.applied: test.applied}, manifest.Object{test.typed: test.typed}}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%q: stored, applied and read back (-want +got):\n%s", test.typed, diff)
		}
	}
}

type typedCase struct {
	name string
	spec manifest.Object
	want string
}

// undeliverable lists values that Flux alters or fails on when it substitutes, however they are spelt.
func undeliverable() []typedCase {
	return []typedCase{
		{"large integer", manifest.Object{"ids": []any{int64(1), int64(1<<53 + 1)}}, "spec.ids[1]: Flux's variable substitution rounds"},
		{"delete character", manifest.Object{"a": "x\x7f"}, "spec.a: Flux cannot apply text that holds the control character U+007F"},
		{"next-line character", manifest.Object{"a": "x\u0085y"}, "spec.a: Flux cannot apply"},
		{"merge key", manifest.Object{"<<": "x"}, `spec["<<"]: Flux would not apply this exactly as typed`},
	}
}

func TestCreateRefusesWhatCannotArrive(t *testing.T) {
	for _, test := range append(undeliverable(), []typedCase{
		{"function of a variable", manifest.Object{"a": "${region/eu/x}"}, "spec.a: write the variable as ${region}"},
		{"too many escapes", manifest.Object{"a": strings.Repeat("$", 1<<20)}, "no more than 2000 times"},
		{"too many once escaped", manifest.Object{"a": strings.Repeat("$", 3000)}, "no more than 2000 times"},
		{"not UTF-8", manifest.Object{"a": "\xff"}, "spec.a: "},
	}...) {
		t.Run(test.name, func(t *testing.T) {
			_, err := small(nil, inline).Create("apps/new.yaml", newApp("new", test.spec), nil)
			refused(t, err, test.want)
		})
	}
	create := func(r repo, value any) error {
		_, err := r.Create("apps/new.yaml", newApp("new", manifest.Object{"a": value}), nil)
		return err
	}
	must(t, create(small(nil), int64(1<<53+1)))
	refused(t, create(small(nil, "postBuild: {substitute: {zone: a}}"), "${region}"), "spec.a: the Flux Kustomization in clusters/prod/apps.yaml does not define")
	both := small(map[string]string{"clusters/dev/apps.yaml": kustomization("apps", "./apps")}, inline)
	optional := index(small(nil, "postBuild: {substituteFrom: [{kind: Secret, name: vars, optional: true}]}").tree, flux.Options{})
	for _, r := range []repo{both, optional} {
		must(t, create(r, "$5"))
		refused(t, create(r, "${x}"), "spec.a: Flux may apply this file both with and without")
		refused(t, create(r, "${region}"), "both with and without")
	}
}
