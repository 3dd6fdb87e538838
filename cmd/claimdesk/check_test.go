package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/gitops/gittest"
	"github.com/claimdesk/claimdesk/internal/shareddata"
	"github.com/claimdesk/claimdesk/portal/offline"
	"github.com/claimdesk/claimdesk/portal/portaltest"
	"github.com/claimdesk/claimdesk/schemas/compose/composetest"
	"github.com/claimdesk/claimdesk/schemas/schematest"
	"github.com/claimdesk/claimdesk/schemas/source/sourcetest"
)

func writeFile(t *testing.T, name, text string) {
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func wantRun(t *testing.T, args string, code int, parts ...string) string {
	t.Helper()
	got, stdout, stderr := execute(t, "", strings.Fields(args)...)
	for _, part := range append(parts, "") {
		if got != code || !strings.Contains(stdout+stderr, part) {
			t.Fatalf("%s: want exit %d with %q, got %d:\n%s%s", args, code, part, got, stdout, stderr)
		}
	}
	return stdout
}

// pinnedCheckout commits a repository that pins v1 of a package, in a folder of a checkout, and moves there.
// Version v2 takes a size away, changes a default and a template, and v3 has no kinds at all.
func pinnedCheckout(t *testing.T) (pin func(version string)) {
	registry := sourcetest.Start(t)
	composition := composetest.Composition("plain", "Widget",
		composetest.Resource("settings", "v1 ConfigMap", "data: {replicas: r{{ $xr.spec.replicas }}, run: r{{ randAlpha 9 }}}"),
		"{{ if $xr.spec.note }}"+composetest.Resource("note", "v1 Secret", "stringData: {a: planted-value}")+"{{ end }}")
	registry.Publish("apis:v1", sourcetest.Meta, schematest.WidgetXRD, composition)
	registry.Publish("apis:v2", sourcetest.Meta, strings.NewReplacer("[small, large]", "[small]", "default: 2", "default: 3").Replace(schematest.WidgetXRD),
		strings.Replace(composition, "if $xr.spec.note", "if false", 1))
	registry.Publish("apis:v3", sourcetest.Meta)
	configuration := "{apiVersion: pkg.crossplane.io/v1, kind: Configuration, metadata: {name: apis}, spec: {package: '" + registry.Host + "/apis:%s'}}"
	contents := portaltest.Files()
	delete(contents, "apis/widget.yaml")
	contents["claimdesk.yaml"], contents["clusters/main/pin.yaml"] = strings.Replace(portaltest.Config, "path: apis", "pins: clusters", 1), fmt.Sprintf(configuration, "v1")
	contents["apps/dev/kustomization.yaml"] += "  - more.yaml\n"
	for name, spec := range map[string]string{"large": "size: large", "defaulted": "size: small", "noted": "size: small, replicas: 1, note: x", "invalid": "size: huge"} {
		contents["apps/dev/more.yaml"] += "---\n{apiVersion: test.example.org/v1, kind: Widget, metadata: {name: " + name + ", namespace: dev}, spec: {" + spec + "}}\n"
	}
	contents["apps/prod/kustomization.yaml"] += "patches: [{target: {kind: Widget}, patch: '- {op: replace, path: /spec/size, value: large}'}]\n"
	nested := map[string]string{}
	for name, text := range contents {
		nested["flux/"+name] = text
	}
	checkout := t.TempDir()
	if output, err := gittest.Run(checkout, "", "clone", gittest.New(t, nested).Dir, "."); err != nil {
		t.Fatal(output, err)
	}
	t.Chdir(filepath.Join(checkout, "flux"))
	t.Setenv("CLAIMDESK_CACHE_DIR", t.TempDir())
	return func(version string) { writeFile(t, "clusters/main/pin.yaml", fmt.Sprintf(configuration, version)) }
}

func compared(t *testing.T) []string {
	var audit struct {
		Base struct {
			Broken   []offline.Subject
			Defaults []offline.DefaultChange
			Composed []offline.ComposedChange
		}
	}
	if err := json.Unmarshal([]byte(wantRun(t, "check --base HEAD --output json", 1)), &audit); err != nil {
		t.Fatal(err)
	}
	lines := map[string]bool{}
	for _, r := range audit.Base.Broken {
		lines["breaks "+r.Name+" in "+r.File] = true
	}
	for _, d := range audit.Base.Defaults {
		lines[fmt.Sprint(d.Name, " defaults ", d.Path, " from ", d.Before, " to ", d.After)] = true
	}
	for _, change := range audit.Base.Composed {
		for _, r := range change.Resources {
			lines[fmt.Sprint(change.Name, " has ", r.Key, " ", r.Effect)] = true
		}
	}
	return slices.Sorted(maps.Keys(lines))
}

func TestCheckNamesExactlyWhatAPinBumpDoes(t *testing.T) {
	pin := pinnedCheckout(t)
	if got := compared(t); len(got) > 0 {
		t.Errorf("without a change: %q", got)
	}
	pin("v2")
	if diff := cmp.Diff([]string{
		"breaks large in apps/dev/more.yaml",
		"breaks one in apps/prod/one.yaml",
		"defaulted defaults spec.replicas from 2 to 3",
		"defaulted has settings changed",
		"invalid defaults spec.replicas from 2 to 3",
		"large defaults spec.replicas from 2 to 3",
		"noted has note removed",
	}, compared(t)); diff != "" {
		t.Error(diff)
	}
	wantRun(t, "check --base origin/main", 1, "== Broken by this change", "apis:v2", "REMOVED: Secret", "+  replicas: r3", "Failed: 7 checked, 3 not valid")
	wantRun(t, "check . --base HEAD -o markdown", 1, "### Broken by this change", "```diff")
	wantRun(t, "preview --base HEAD apps/dev/more.yaml", 1, "REMOVED: Secret", "+  replicas: r3")
	pin("v3")
	if got := compared(t); len(got) != 6 {
		t.Errorf("a kind is dropped: %q", got)
	}
	pin("v4")
	wantRun(t, "check", 2, "apis:v4 cannot be had")
	pin("v1")
	wantRun(t, "check --base nowhere", 2, "find nowhere")
	writeFile(t, "apps/dev/more.yaml", "")
	wantRun(t, "check --base HEAD", 0, "Widget noted in clusters/main", "REMOVED: Secret")
}

func TestTheOtherCommandsFollowThePin(t *testing.T) {
	pin := pinnedCheckout(t)
	wantRun(t, "init", 0, "- pins: clusters/main")
	wantRun(t, "validate apps/other/one.yaml", 0, "Widget one is valid")
	if out := wantRun(t, "preview apps/dev/more.yaml", 1, "replicas: r2", "a: (secret)", "Widget invalid is not valid"); strings.Contains(out, "planted-value") {
		t.Error(out)
	}
	as, stop := startDemo(t, t.TempDir(), "--from", ".")
	defer stop()
	as("dev-a").Post("preview", "%s", portaltest.Create("dev", "two", `{"size": "large"}`)).Want(200, `"valid":true`, `"replicas":"r2"`)
	pin("v2")
	wantRun(t, "preview apps/prod/one.yaml", 1, "spec.size")
}

func TestCheckFindsEachSortOfFault(t *testing.T) {
	ingress := composetest.Composition("plain", "Widget", composetest.Resource("door", "networking.k8s.io/v1 Ingress", ""))
	role := "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: r, labels: {rbac.crossplane.io/aggregate-to-crossplane: 'true'}}}"
	for says, test := range map[string]struct {
		code    int
		changed map[string]string
	}{
		"Passed: 3 checked":                {0, map[string]string{"claimdesk.yaml": portaltest.Config + `policies: [{name: p, when: "action == 'create' || !('a' in user.groups)", effect: deny}]`}},
		"error: claimdesk.yaml:8":          {1, map[string]string{"claimdesk.yaml": portaltest.Config + "novelty: 1\n"}},
		"error: Policy p (deny): Too few":  {1, map[string]string{"claimdesk.yaml": portaltest.Config + "policies: [{name: p, when: object.spec.replicas < 2, effect: deny, message: Too few}]"}},
		"error: Flux's build would fail":   {1, map[string]string{"apps/dev/kustomization.yaml": "resources: [one.yaml]\npatches: [{target: {kind: Widget}, patch: '- {op: remove, path: /spec/absent}'}]"}},
		"gone.yaml":                        {1, map[string]string{"apps/dev/kustomization.yaml": "resources: [one.yaml, gone.yaml]"}},
		"warning: No Flux Kustomization":   {0, map[string]string{"apps/dev/kustomization.yaml": "resources: []"}},
		"resources: [ingresses]":           {1, map[string]string{"apis/plain.yaml": ingress, "clusters/main/role.yaml": role}},
		"warning: Widget: There is no pre": {0, map[string]string{"apis/plain.yaml": strings.Replace(ingress, "go-templating", "kcl", 1)}},
	} {
		contents := portaltest.Files()
		maps.Copy(contents, test.changed)
		wantRun(t, "check "+folderOf(t, contents), test.code, says)
	}
	wantRun(t, "check "+t.TempDir(), 2, "has no claimdesk.yaml")
}

func TestCheckRaisesNoFalseAlarm(t *testing.T) {
	for _, dir := range []string{"../../portal/demo/platform", shareddata.Path(t, "ogenki/repo")} {
		if out := wantRun(t, "check "+dir, 0, "Passed"); strings.Contains(out, "warning") || strings.Contains(out, " 0 checked") {
			t.Error(out)
		}
	}
}

func TestPreviewWithoutARepository(t *testing.T) {
	t.Chdir("../../portal/demo/platform")
	wantRun(t, "preview --schemas apis apps/shop/prod/database-orders.yaml", 0, "storageClass: gp3", "kind: BucketPublicAccessBlock")
	wantRun(t, "preview --schemas apis/queue.yaml apps/data/prod/queue-clicks.yaml", 2, "no Composition of Queue")
	wantRun(t, "preview --schemas apis/queue.yaml --schemas apis/compositions apps/data/prod/queue-clicks.yaml", 1, "EnvironmentConfig platform was not found")
}

// The real repository has Crossplane's set-up but no Composition, so one is added that composes what its platform does.
func TestTrapsOnARealRepository(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(shareddata.Path(t, "ogenki/repo"))); err != nil {
		t.Fatal(err)
	}
	compose := func(types ...string) {
		var resources []string
		for i, name := range types {
			rest := ""
			if strings.Contains(name, "upbound.io") {
				rest = "spec: {forProvider: {}}"
			}
			resources = append(resources, composetest.Resource(fmt.Sprint("r", i), name, rest))
		}
		writeFile(t, filepath.Join(dir, "apis/app/composition.yaml"), strings.Replace(composetest.Composition("app", "App", resources...), "test.example.org/v1", "cloud.ogenki.io/v1alpha1", 1))
	}
	compose("apps/v1 Deployment", "v1 ServiceAccount", "autoscaling/v2 HorizontalPodAutoscaler", "gateway.networking.k8s.io/v1 HTTPRoute", "cilium.io/v2 CiliumNetworkPolicy",
		"postgresql.cnpg.io/v1 Cluster", "iam.aws.m.upbound.io/v1beta1 Policy", "kms.aws.m.upbound.io/v1beta1 Alias", "s3.aws.m.upbound.io/v1beta1 Bucket")
	wantRun(t, "check "+dir, 0)
	compose("sqs.aws.m.upbound.io/v1beta1 Queue", "kafka.strimzi.io/v1 KafkaTopic")
	wantRun(t, "check "+dir, 1, "- queues.sqs.aws.m.upbound.io", "resources: [kafkatopics]")
}
