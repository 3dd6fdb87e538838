package modules_test

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas"
	"github.com/claimdesk/claimdesk/schemas/modules"
)

func foldersOf(files map[string]string) modules.Folders {
	return func(folder string) (found []modules.File, _ error) {
		for _, name := range slices.Sorted(maps.Keys(files)) {
			if path.Dir(name) == folder && modules.IsSource(name) {
				found = append(found, modules.File{Name: name, Data: []byte(files[name])})
			}
		}
		return found, nil
	}
}

// read offers some files as the module Thing: a Pulumi project, a Revision in revision.yaml, or else HCL.
func read(files map[string]string) (modules.Bound, error) {
	entry := modules.Entry{Name: "Thing", Engine: modules.TofuController, Path: "."}
	program, err := modules.ReadHCL(foldersOf(files), ".")
	if _, isProject := files["Pulumi.yaml"]; isProject {
		entry.Engine = modules.Pulumi
		program, err = modules.ReadPulumi(foldersOf(files), ".")
	} else if revision, isRevision := files["revision.yaml"]; isRevision {
		entry.Engine, entry.Revision, entry.Provider = modules.Terranetes, "thing", "aws"
		program, err = modules.ReadRevision(objectIn(revision))
	}
	if err != nil {
		return modules.Bound{}, err
	}
	module, err := modules.New(entry, modules.Source{Name: "modules", Namespaces: []string{"dev"}}, program)
	if err != nil {
		return modules.Bound{}, err
	}
	return module.In("dev"), nil
}

func mustRead(t *testing.T, files map[string]string) modules.Bound {
	t.Helper()
	module, err := read(files)
	if err != nil {
		t.Fatal(err)
	}
	return module
}

// objectIn is empty where the text is no mapping.
func objectIn(text string) manifest.Object {
	if documents, err := manifest.Parse([]byte(text)); err == nil && len(documents) > 0 && documents[0].Object() != nil {
		return documents[0].Object()
	}
	return manifest.Object{}
}

// request writes some inputs into a controller's object, which is nil for a create, and judges the result.
func request(t *testing.T, module modules.Bound, old, inputs manifest.Object) modules.Written {
	wanted := manifest.Object{"apiVersion": modules.APIVersion, "kind": "Thing", "metadata": manifest.Object{"name": "one", "namespace": "dev"}, "spec": inputs}
	written := module.Write(t.Context(), modules.Edit{Wanted: modules.Tidy(wanted), Old: old, Place: modules.Place{Name: "one", Namespace: "dev"}})
	written.Join(module.Validate(t.Context(), schemas.Submission{Object: written.Object, Old: old}).Findings)
	return written
}

func ruled(condition string) string {
	return "variable \"x\" {\n  validation {\n    condition = " + condition + "\n    error_message = \"No.\"\n  }\n}\n"
}

func TestAModuleThatCannotBeReadSaysWhereAndWhy(t *testing.T) {
	for _, test := range []struct{ file, text, says string }{
		{"README.md", "", "has no .tf or .tofu file"},
		{"main.tf", "\nvariable \"a\" {", "main.tf:2: Unclosed"},
		{"main.tf", "variable \"a\" {}\nvariable \"a\" {}", "main.tf:2: the variable a is declared twice"},
		{"main.tf", "variable \"a\" {\n type = number\n default = \"x\"\n}", "main.tf:3: the value does not fit"},
		{"main.tf", `variable "a" { default = file("a.txt") }`, "functions may not be called here"},
		{"main.tf", `variable "lifecycle" {}`, "may not be named lifecycle"},
		{"main.tf", `module "a" { source = "./gone" }`, "gone has no .tf"},
		{"main.tf", ruled(strings.Repeat("(", 100) + "true" + strings.Repeat(")", 100)), "64"},
		{"main.tf", ruled(strings.Repeat("!", 20_000) + "true"), "more operators than the limit"},
		{"main.tf", ruled("1e999999 > 1"), "too large"},
		{"main.tf", strings.Repeat("#", 1<<20+1), "limit of 1 MiB"},
		{"main.tf.json", strings.Repeat("[", 100), "64"},
		{"Pulumi.yaml", "runtime: yaml", "names a project"},
		{"Pulumi.yaml", "{name: a, config: {size: {type: integer, default: big}}}", "the default does not fit"},
		{"revision.yaml", "spec: {plan: {name: a}}", "spec.plan.revision"},
	} {
		if _, err := read(map[string]string{test.file: test.text}); err == nil || !strings.Contains(err.Error(), test.says) {
			t.Errorf("%.80s: want %q, got %v", test.text, test.says, err)
		}
	}
}

func TestARuleThatWouldTakeTooMuchIsRefused(t *testing.T) {
	for _, condition := range []string{
		"length([for a in range(1000) : [for b in range(1000) : [for c in range(1000) : c]]]) > 0",
		"length(setproduct(range(1000), range(1000), range(1000))) > 0",
		`format("%999999999d", 1) != ""`,
		`can(var.x + 1)`,
		`can(["a", "b"][var.x])`,
		`can(regex(join("", [for i in range(100) : "a{1000}"]), ""))`,
	} {
		written := request(t, mustRead(t, map[string]string{"main.tf": ruled(condition)}), nil, manifest.Object{"x": "1e999999999"})
		if !strings.Contains(written.FirstError(), "more work than the limit") {
			t.Errorf("%s: got %v", condition, written.List)
		}
	}
}

func TestAKeyThatLooksLikeAHugeNumberIsOnlyText(t *testing.T) {
	module := mustRead(t, map[string]string{"main.tf": ruled(`{ "12e3456" = true }[var.x]`)})
	if written := request(t, module, nil, manifest.Object{"x": "12e3456"}); len(written.List) > 0 {
		t.Error(written.List)
	}
}

// To find one type for lists of different lengths, each of their items is compared with all the others.
func TestAnInputOfManySmallListsIsBoundedLikeOneLongList(t *testing.T) {
	module := mustRead(t, map[string]string{"main.tf": `variable "x" { type = list(any) }`})
	for count, valid := range map[int]bool{10: true, 110: false} {
		lists := make([]any, count)
		for i := range lists {
			lists[i] = slices.Repeat([]any{"a"}, 100+i%2)
		}
		if written := request(t, module, nil, manifest.Object{"x": lists}); written.Valid() != valid {
			t.Errorf("%d lists: got %v", count, written.List)
		}
	}
}

func TestARuleThatNeedsMoreThanTheInputsIsLeftToThePlan(t *testing.T) {
	for _, condition := range []string{`fileexists(var.x)`, `contains(data.aws_regions.all.names, var.x)`, `provider::aws::arn_parse(var.x).region != ""`} {
		written := request(t, mustRead(t, map[string]string{"main.tf": ruled(condition)}), nil, manifest.Object{"x": "a"})
		if !written.Valid() || len(written.List) != 1 || !strings.Contains(written.List[0].Message, "only the plan will check it") {
			t.Errorf("%s: got %v", condition, written.List)
		}
	}
}

func TestProvidersAreFoundHoweverTheyAreNamed(t *testing.T) {
	for _, test := range []struct {
		files map[string]string
		want  []string
	}{
		{map[string]string{"main.tf": "terraform {\n required_providers {\n  charts = { source = \"hashicorp/helm\" }\n }\n}"}, []string{"helm"}},
		{map[string]string{"main.tf": `module "a" { source = "./a" }`, "a/main.tf": `data "kubernetes_service" "a" {}`}, []string{"kubernetes"}},
		{map[string]string{"main.tf.json": `{"provider": {"kubectl": {}}}`}, []string{"kubectl"}},
		{map[string]string{"Pulumi.yaml": "{name: a, resources: {b: {type: 'kubernetes:apps/v1:Deployment'}}}"}, []string{"kubernetes"}},
		{map[string]string{"Pulumi.yaml": "name: a", "package.json": `{"dependencies": {"@pulumi/kubernetes": "4"}}`}, []string{"kubernetes"}},
	} {
		if diff := cmp.Diff(test.want, mustRead(t, test.files).Providers); diff != "" {
			t.Errorf("%v: %s", test.files, diff)
		}
	}
}

func TestInputsThatAFileTakesFromTheClusterStay(t *testing.T) {
	module := mustRead(t, map[string]string{"main.tf": "variable \"size\" {}\nvariable \"vpc\" {}\nvariable \"key\" { sensitive = true }"})
	const object = `{apiVersion: infra.contrib.fluxcd.io/v1alpha2, kind: Terraform, metadata: {name: one, namespace: dev}, spec: {storeReadablePlan: human,
  sourceRef: {kind: GitRepository, name: modules}, vars: [{name: size, value: %d}], varsFrom: [%s]}}`
	old := objectIn(fmt.Sprintf(object, 1, "{kind: Secret, name: base, varsKeys: ['id:vpc', key]}"))
	written := request(t, module, old, objectIn("{size: 2, key: {secretKeyRef: {name: own, key: key}}}"))
	want := objectIn(fmt.Sprintf(object, 2, "{kind: Secret, name: base, varsKeys: ['id:vpc']}, {kind: Secret, name: own, varsKeys: [key]}"))
	if diff := cmp.Diff(want, written.Object); diff != "" || len(written.List) > 0 {
		t.Errorf("with %v: %s", written.List, diff)
	}
	if written = request(t, module, old, objectIn("{size: 1, vpc: mine}")); !strings.Contains(written.FirstError(), "must be changed in Git") {
		t.Errorf("a value that the Secret would override got %v", written.List)
	}
}

func TestAnEditKeepsABackendAndAValueFromThatWereWrittenByHand(t *testing.T) {
	module := mustRead(t, map[string]string{"main.tf": "variable \"size\" {}\nvariable \"key\" { sensitive = true }"})
	const object = `{apiVersion: infra.contrib.fluxcd.io/v1alpha2, kind: Terraform, metadata: {name: one, namespace: dev}, spec: {storeReadablePlan: human, %s
  sourceRef: {kind: GitRepository, name: modules}, vars: [{name: size, value: %d}, {name: key, valueFrom: {secretKeyRef: {name: a, key: b}}}]}}`
	const backend = "backendConfig: {inClusterConfig: true},"
	written := request(t, module, objectIn(fmt.Sprintf(object, backend, 1)), objectIn("size: 2"))
	if diff := cmp.Diff(objectIn(fmt.Sprintf(object, backend, 2)), written.Object); diff != "" || len(written.List) > 0 {
		t.Errorf("with %v: %s", written.List, diff)
	}

	adopting := objectIn(fmt.Sprintf(object, "backendConfig: {inClusterConfig: true, secretSuffix: old},", 1))
	wanted := manifest.Patch(module.View(adopting), objectIn("spec: {lifecycle: null}"))
	written = module.Write(t.Context(), modules.Edit{Wanted: wanted, Old: adopting, Place: modules.Place{Name: "one", Namespace: "dev"}, Admin: true})
	if diff := cmp.Diff(objectIn(fmt.Sprintf(object, "", 1)), written.Object); diff != "" || written.Risk == "" {
		t.Errorf("giving up a state, with the risk %q: %s", written.Risk, diff)
	}
}

// Whatever is read, judging it ends, and inputs that are accepted read back as they were given.
func FuzzModule(f *testing.F) {
	names := []string{"main.tf", "main.tf.json", "Pulumi.yaml", "revision.yaml"}
	f.Add(uint8(0), ruled(`alltrue([for k, v in var.x : can(regex("^a", k)) && cidrcontains("10.0.0.0/8", v)])`), "x: {a: 10.1.1.1}")
	f.Add(uint8(0), ruled(`lookup(var.x, "a", 1) < sum([1, local.b]) || "%{if true}${one(var.x[*].c)}%{endif}" == ""`)+"locals { b = 2 }", "x: {a: 1, c: d}")
	f.Add(uint8(0), "variable \"x\" {\n type = map(object({ a = optional(set(any), [1]), b = tuple([bool]) }))\n default = {}\n}", "x: {k: {b: [true]}}")
	f.Add(uint8(0), `variable "x" { sensitive = true }`, "{x: {secretKeyRef: {name: a, key: b}}, lifecycle: {targets: [a], outputs: {secretName: b}}}")
	f.Add(uint8(1), `{"variable": {"x": {"type": "list(number)", "validation": [{"condition": "${length(var.x) > 0}", "error_message": "No."}]}}}`, "x: [1]")
	f.Add(uint8(2), "{name: a, config: {x: {type: array, items: {type: integer}}, 'a:y': 1, z: {secret: true, default: ''}}}", "{x: [1], y: 2}")
	f.Add(uint8(3), "spec: {plan: {name: a, revision: v1}, inputs: [{key: x, type: map(string), default: {value: {a: b}}}]}", "x: {}")
	f.Fuzz(func(t *testing.T, kind uint8, text, inputs string) {
		module, err := read(map[string]string{names[int(kind)%len(names)]: text})
		if err != nil {
			return
		}
		written := request(t, module, nil, objectIn(inputs))
		want := modules.Tidy(manifest.Object{"spec": objectIn(inputs)})["spec"]
		if got := module.View(written.Object)["spec"]; written.Valid() && (!manifest.Equal(want, got) || !module.Runs(written.Object)) {
			t.Errorf("%v reads back as %v", want, got)
		}
	})
}
