package flux_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/claimdesk/claimdesk/gitops/flux"
	"github.com/claimdesk/claimdesk/gitops/flux/fluxtest"
	"github.com/claimdesk/claimdesk/manifest"
)

func TestUnresolved(t *testing.T) {
	const stored = `{a: "${region}", b: ["${v}-$$", "$${v}"], c: "${v:=1}", "${v}": {d: "${v}"}}`
	for _, test := range []struct {
		name, postBuild, want, unresolved string
	}{
		{"a Secret may define anything", fromSecret, `{a: eu-west-3, b: ["${v}-$$", "${v}"], c: "${v:=1}", "${v}": {d: "${v}"}}`, `[spec.b[0] spec.c spec["${v}"] spec["${v}"].d]`},
		{"a default holds where all variables are known", inline, `{a: eu-west-3, b: ["${v}-$$", "${v}"], c: 1, "${v}": {d: "${v}"}}`, `[spec.b[0] spec["${v}"] spec["${v}"].d]`},
		{"no substitution", "", stored, "[]"},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := small(map[string]string{"apps/a.yaml": app("a", stored)}, test.postBuild)
			all, err := r.Effective("apps/a.yaml", r.stored(t, "apps/a.yaml"))
			must(t, err)
			if diff := cmp.Diff(parse(t, test.want), all[0].Object["spec"]) + cmp.Diff(test.unresolved, fmt.Sprint(all[0].Unresolved)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestUnknownValuesPassThroughNestedKustomizations(t *testing.T) {
	r := small(map[string]string{
		"apps/inner.yaml": kustomization("inner", "./inner", `targetNamespace: "${team}"`, `postBuild: {substitute: {zone: "${zone}", at: "${region}"}}`),
		"inner/a.yaml":    app("a", `{zone: "${zone}", at: "${at}", key: "ENC[x]"}`) + encrypted,
	}, fromSecret)
	all, err := r.Effective("inner/a.yaml", r.stored(t, "inner/a.yaml"))
	must(t, err)
	if got := fmt.Sprint(all[0].Unresolved, all[0].Object["spec"], all[0].Object["sops"]); got != "[metadata.namespace spec.key spec.zone] map[at:eu-west-3 key:ENC[x] zone:${zone}] <nil>" {
		t.Errorf("got %s", got)
	}
}

func TestPrunes(t *testing.T) {
	r := layout(t, "scanned")
	got := map[string]bool{}
	for _, found := range r.resources(isApp) {
		all, err := r.Effective(found.path, found.object)
		must(t, err)
		for _, effective := range all {
			got[manifest.Identify(found.object).Name] = effective.Prunes
		}
	}
	if diff := cmp.Diff(map[string]bool{"a": true, "a2": false, "b": true, "c": true, "d": true, "direct": true, "only": false}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestSettingsThatAreNotFollowedRefuseOnlyWhatTheyMayChange(t *testing.T) {
	for _, test := range []struct{ setting, untouched, doubtful string }{
		{"configurations: [refs.yaml]", app("a", ""), app("a", "{from: [{name: settings}]}")},
		{"vars: [{name: V, objref: {kind: App, name: a}}]", app("a", ""), app("a, labels: {l: $(V)}", "")},
		{"openapi: {path: refs.yaml}\npatches: [{target: {labelSelector: l}, patch: '{kind: App, metadata: {name: a}}'}]", app("a", ""), app("a, labels: {l: x}", "")},
	} {
		r := small(map[string]string{
			"apps/kustomization.yaml": "resources: [a.yaml]\n" + test.setting,
			"apps/refs.yaml":          "nameReference: [{kind: ConfigMap, fieldSpecs: [{kind: App, path: spec/from/name}]}]",
			"apps/a.yaml":             test.untouched,
		})
		_, err := r.Effective("apps/a.yaml", parse(t, test.untouched))
		must(t, err)
		_, err = r.Effective("apps/a.yaml", parse(t, test.doubtful))
		refused(t, err, "cannot be worked out: apps/kustomization.yaml")
	}
}

// randomLayers makes a root of three nested kustomizations, each with a component and a random choice of settings.
func randomLayers(random *rand.Rand) map[string]string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	settings := func(n int) string {
		target := pick("{kind: App}", "{name: a}", "{name: p.*}", "{namespace: ns1}", "{namespace: default}", "{labelSelector: 'l=1'}", "{annotationSelector: note}", "{group: other}")
		patch := pick(`[{"op": "add", "path": "/spec/added", "value": N}]`, `[{"op": "replace", "path": "/metadata/name", "value": "renamedN"}]`,
			`{kind: App, metadata: {name: x, labels: {l: "1"}}, spec: {list: [N], gone: null}}`)
		return strings.ReplaceAll(pick("", "namespace: nsN\n")+pick("", "", "namePrefix: pN-\n")+pick("", "", "nameSuffix: -sN\n")+
			pick("", "labels: [{pairs: {l: 'N'}}]\n", "labels: [{pairs: {m: 'true'}, includeSelectors: true, includeTemplates: true}]\n")+
			pick("", "commonAnnotations: {note: 'N'}\n")+pick("", "", "images: [{name: web, newTag: vN}]\n")+
			pick("", "", "patches: [{target: "+target+", patch: '"+patch+"'}]\n"), "N", fmt.Sprint(n))
	}
	contents := map[string]string{"l0/a.yaml": fmt.Sprintf("apiVersion: %s\nmetadata: {name: a%s%s%s}\nspec: %s\n",
		pick("example.org/v1\nkind: App", "example.org/v1\nkind: App", "example.org/v1\nkind: Service", "apps/v1\nkind: Deployment", "storage.k8s.io/v1\nkind: StorageClass"),
		pick("", ", namespace: own"), pick("", ", labels: {}", ", labels: null", ", labels: {l: own}"),
		pick("", ", annotations: {}", ", annotations: null", ", annotations: {note: 3, on: true}"),
		pick("{gone: 1, list: [a], empty: {}, text: '', big: 9007199254740993}", "{deep: {containers: [{image: web}]}}", "{volumes: [{image: {reference: web}}]}"))}
	for n, entry := range []string{"a.yaml", "../l0", "../l1"} {
		contents[fmt.Sprintf("l%d/kustomization.yaml", n)] = fmt.Sprintf("resources: [%s]\ncomponents: [../c%d]\n", entry, n) + settings(n)
		contents[fmt.Sprintf("c%d/kustomization.yaml", n)] = "kind: Component\nresources: []\n" + pick("", "", settings(n+3))
	}
	return contents
}

func TestOwnChainEqualsAWholeBuild(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 120 {
		contents, memory := randomLayers(random), filesys.MakeFsInMemory()
		for name, text := range contents {
			must(t, memory.WriteFile("/"+name, []byte(text)))
		}
		built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(memory, "/l2")
		must(t, err)
		want, err := built.AsYaml()
		must(t, err)
		r := index(fluxtest.Tree(contents), flux.Options{Roots: []string{"l2"}})
		if diff := cmp.Diff(manifest.Object{"l2": []any{parse(t, string(want))}}, r.builds(t)); diff != "" {
			shown, _ := json.MarshalIndent(contents, "", "  ")
			t.Fatalf("%s\n(-kustomize +ours):\n%s", shown, diff)
		}
	}
}
