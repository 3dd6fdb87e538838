package compose_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas/compose"
	. "github.com/claimdesk/claimdesk/schemas/compose/composetest"
)

func TestTheCompositionIsChosenAsCrossplaneDoes(t *testing.T) {
	const selector, reference = "crossplane: {compositionSelector: {matchLabels: {flavour: c}}}", "crossplane: {compositionRef: {name: c}}"
	for name, test := range map[string]struct {
		definition, spec, want string
		status                 compose.Status
		note                   string
	}{
		"by chance":               {"", "", "a", compose.Possible, "3 Compositions fit"},
		"the default":             {"defaultCompositionRef: {name: b}", "", "b", compose.Exact, ""},
		"a name over the default": {"defaultCompositionRef: {name: b}", reference, "c", compose.Exact, ""},
		"labels over the default": {"defaultCompositionRef: {name: b}", selector, "c", compose.Exact, ""},
		"enforced over a name":    {"enforcedCompositionRef: {name: b}", reference, "b", compose.Exact, ""},
		"another kind's":          {"", "crossplane: {compositionRef: {name: other}}", "", compose.Failed, "no Composition named other"},
		"labels that none has":    {"", "crossplane: {compositionSelector: {matchLabels: {x: z}}}", "", compose.Failed, "selected labels"},
		"a held revision":         {"", "crossplane: {compositionRef: {name: c}, compositionUpdatePolicy: Manual}", "c", compose.Possible, "earlier revision"},
	} {
		t.Run(name, func(t *testing.T) {
			result := render(t, test.spec, xrd("v2", "App", test.definition), Composition("c", "App"), Composition("a", "App"), Composition("b", "App"), Composition("other", "Other"))
			if want(t, result, test.status, test.note); result.Composition != test.want {
				t.Errorf("got %q", result.Composition)
			}
		})
	}
	want(t, render(t, "", xrd("v2", "App", "")), compose.NoComposition, "")
}

func TestAClaimBecomesItsComposite(t *testing.T) {
	result := render(t, "writeConnectionSecretToRef: {name: mine}, compositeDeletePolicy: Foreground",
		xrd("v1", "XApp", "claimNames: {kind: App, plural: apps}"), Composition("a", "XApp", Resource("seen", "v1 ConfigMap", "xr: {{ toJson $xr }}")))
	want(t, result, compose.Exact, "")
	got := manifest.Mapping(result.Resources[0].Object, "xr")
	delete(manifest.Mapping(got, "metadata"), "uid")
	if diff := cmp.Diff(parse(t, `
apiVersion: test.example.org/v1
kind: XApp
metadata:
  name: shop-xxxxx
  labels: {a: b, crossplane.io/claim-name: shop, crossplane.io/claim-namespace: team, crossplane.io/composite: shop-xxxxx}
spec:
  size: small
  claimRef: {apiVersion: test.example.org/v1, kind: App, name: shop, namespace: team}
  compositionRef: {name: a}
`)[0], got); diff != "" {
		t.Error(diff)
	}
}

func TestNestedCompositesAreDefaultedAndComposed(t *testing.T) {
	definitions := xrd("v2", "App", "") + xrd("v2", "Store", "") + Composition("a", "App", Resource("store", "test.example.org/v1 Store", "spec: {}"))
	result := render(t, "", definitions, Composition("s", "Store", Resource("disk", "v1 ConfigMap", "data: {size: {{ $xr.spec.size }}}")))
	want(t, result, compose.Exact, "")
	disk := result.Resources[1].Object
	got := append(keysOf(result), manifest.Text(disk, "data", "size"), manifest.Text(disk, "metadata", "labels", "crossplane.io/composite"), manifest.Identify(disk).Namespace)
	if diff := cmp.Diff([]string{"store", "store/disk", "small", "shop", "team"}, got); diff != "" {
		t.Error(diff)
	}
	want(t, render(t, "", definitions), compose.Possible, "What store composes is not shown")
	want(t, render(t, "", definitions, Composition("s", "Store", Resource("again", "test.example.org/v1 App", "spec: {}"))), compose.Failed, "nested deeper")
}

func TestTemplatesAreConfined(t *testing.T) {
	for template, test := range map[string]struct {
		status compose.Status
		note   string
	}{
		`{{ env "HOME" }}`:                                                {compose.Failed, `"env" not defined`},
		`{{ expandenv "$HOME" }}`:                                         {compose.Failed, `"expandenv" not defined`},
		`{{ getHostByName "localhost" }}`:                                 {compose.Unavailable, "does not support"},
		`{{ getCredentialData . "cloud" }}`:                               {compose.Unavailable, "does not support"},
		`{{ fail "no room" }}`:                                            {compose.Failed, "no room"},
		`{{ until 2000000000 }}`:                                          {compose.Unavailable, "100,000 items"},
		`{{ repeat 2000000000 "ab" }}`:                                    {compose.Unavailable, "4 MiB"},
		`{{ range 9 }}{{ repeat 1000000 "#" }}{{ end }}`:                  {compose.Unavailable, "4 MiB"},
		`{{ $s := "a" }}{{ range 60 }}{{ $s = print $s $s }}{{ end }}`:    {compose.Unavailable, "4 MiB"},
		`{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}`: {compose.Unavailable, "includes deeper"},
		`{{ range 1001 }}` + strings.Replace(Resource("a", "v1 ConfigMap", ""), `"a"`, `(print "r" .)`, 1) + `{{ end }}`: {compose.Unavailable, "limit of 1000"},
		"apiVersion: v1\nkind: ConfigMap":        {compose.Failed, "lacks the annotation"},
		Resource("a", "v1 Secret", "  name: A_"): {compose.Failed, "Kubernetes does not allow"},
	} {
		want(t, render(t, "", xrd("v2", "App", ""), Composition("a", "App", template)), test.status, test.note)
	}
	endless := clusterOf(t, xrd("v2", "App", ""), Composition("a", "App", `{{ range 9000000000000 }}{{ end }}`))
	want(t, engineOf(t, compose.Options{Timeout: 20 * time.Millisecond}).Render(t.Context(), endless, resource(t, "App", "")), compose.Unavailable, "took longer")
}

func TestABuiltInDoesNotGuess(t *testing.T) {
	plain := Composition("a", "App")
	for changed, note := range map[string]string{
		Composition("a", "App", "{{ index .credentials 0 }}") + "      credentials: [{name: cloud}]": "ran without the credentials",
		strings.Replace(plain, "source: Inline", "source: FileSystem", 1):                            `source "FileSystem"`,
		strings.Replace(plain, "source: Inline", "source: Inline, novelty: 1", 1):                    `unknown field "novelty"`,
		strings.Replace(plain, "function-go-templating", "function-kcl", 1):                          "function-kcl is not available",
		plain + "---\n" + function("function-go-templating", "function-other:v1.0"):                  "it is not built in",
	} {
		want(t, render(t, "", xrd("v2", "App", ""), changed), compose.Unavailable, note)
	}
	want(t, render(t, "", xrd("v2", "App", ""), strings.Replace(plain, "function-go", "crossplane-contrib-function-go", 1)), compose.Exact, "")
	want(t, render(t, "", xrd("v2", "App", ""), strings.Replace(plain, "function-go-templating", "go", 1), function("go", "function-go-templating:v1@sha256:0")), compose.Exact, "")
}

func function(name, image string) string {
	return "{apiVersion: pkg.crossplane.io/v1, kind: Function, metadata: {name: " + name + "}, spec: {package: 'registry.example.org:5000/contrib/" + image + "'}}"
}

func TestASecretsValuesAreNotGivenToFunctions(t *testing.T) {
	result := render(t, "", xrd("v2", "App", ""), "{apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {a: planted}}", Composition("a", "App",
		"\napiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1\nkind: ExtraResources\nrequirements: {key: {apiVersion: v1, kind: Secret, matchName: key}}",
		Resource("seen", "v1 ConfigMap", `found: {{ getExtraResources . "key" | toJson }}`)))
	want(t, result, compose.Possible, "reads the Secret key")
	if diff := cmp.Diff(parse(t, "found: [{resource: {apiVersion: v1, kind: Secret, metadata: {name: key}}}]")[0]["found"], result.Resources[0].Object["found"]); diff != "" {
		t.Error(diff)
	}
}

func TestTheFingerprintFollowsWhatThePipelineUses(t *testing.T) {
	environment := func(name, value string) string {
		return "{apiVersion: apiextensions.crossplane.io/v1beta1, kind: EnvironmentConfig, metadata: {name: " + name + "}, data: {a: " + value + "}}\n---\n"
	}
	all := strings.Join([]string{
		xrd("v2", "App", ""), xrd("v2", "Store", ""), xrd("v2", "Other", ""),
		Composition("a", "App", Resource("store", "test.example.org/v1 Store", "# own")), Composition("o", "Other", "# unrelated"),
		Composition("s", "Store", "# nested") + "    - {step: e, functionRef: {name: f}, input: {spec: {environmentConfigs: [{ref: {name: used}}]}}}",
		environment("used", "first") + environment("spare", "second") + function("f", "function-f:v7"),
	}, "\n---\n")
	first := clusterOf(t, all).Fingerprint(resource(t, "App", ""))
	for text, matters := range map[string]bool{"# own": true, "# nested": true, "first": true, ":v7": true, "# unrelated": false, "second": false} {
		if changed := clusterOf(t, strings.Replace(all, text, text+"x", 1)).Fingerprint(resource(t, "App", "")) != first; changed != matters {
			t.Errorf("editing %q changes the fingerprint: %v", text, changed)
		}
	}
}

func TestMaskHidesValuesButNotThatTheyChange(t *testing.T) {
	objects := parse(t, `
{spec: {token: a, manifest: {apiVersion: v1, kind: Secret, type: Opaque, data: {same: a, moved: a, gone: a}}}}
---
{spec: {token: a, manifest: {apiVersion: v1, kind: Secret, type: Opaque, data: {same: a, moved: b}, stringData: {new: a}}}}
---
{spec: {token: (secret), manifest: {apiVersion: v1, kind: Secret, type: Opaque, data: {same: (secret), moved: (secret), gone: (secret)}}}}
---
{spec: {token: (secret), manifest: {apiVersion: v1, kind: Secret, type: Opaque, data: {same: (secret), moved: "(secret, changed)"}, stringData: {new: (secret)}}}}`)
	got := compose.Pair{Before: objects[0], After: objects[1]}.Mask(func(manifest.Object) []manifest.Path { return []manifest.Path{manifest.Keys("spec", "token")} })
	if diff := cmp.Diff(compose.Pair{Before: objects[2], After: objects[3]}, got); diff != "" {
		t.Error(diff)
	}
}
