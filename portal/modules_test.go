package portal_test

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/gitops/gittest"
	"github.com/claimdesk/claimdesk/manifest"
	. "github.com/claimdesk/claimdesk/portal/portaltest"
	"github.com/claimdesk/claimdesk/portal/request"
)

const (
	aRange     = `{"cidr": "10.0.0.0/16"}`
	aReference = `"licence": {"secretKeyRef": {"name": "keys", "key": "main"}}`
)

// startWithModules runs a portal on portaltest's modules, with some files replaced.
func startWithModules(t *testing.T, replaced map[string]string) *Portal {
	t.Parallel()
	files, _ := ModuleFiles(t)
	maps.Copy(files, replaced)
	return Start(t, gittest.New(t, files))
}

// land has a change merged, and returns its file.
func land(p *Portal, user, change string) string {
	made := p.As(user).Submit(change)
	if len(made.Reviews) > 0 {
		p.As("admin-b").Approve(made.ID)
	}
	p.As(user).Await(made.ID, request.Merged)
	return p.File(made.Files[0].Path)
}

func objectIn(t *testing.T, text string) manifest.Object {
	t.Helper()
	documents, err := manifest.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return documents[0].Object()
}

func TestWhatEachEngineGets(t *testing.T) {
	p := startWithModules(t, nil)
	const (
		terraform  = "apiVersion: infra.contrib.fluxcd.io/v1alpha2\nkind: Terraform\n"
		network    = "interval: 10m, path: ./network, serviceAccountName: runner, sourceRef: {kind: GitRepository, name: modules, namespace: flux-system}"
		stack      = "apiVersion: pulumi.com/v1\nkind: Stack\n"
		site       = "serviceAccountName: pulumi, fluxSource: {dir: site, sourceRef: {apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, name: stacks}}"
		terranetes = "apiVersion: terraform.appvia.io/v1alpha1\n"
	)
	url := manifest.Text(objectIn(t, p.File("clusters/main/sources.yaml")), "spec", "url")
	for _, test := range []struct{ target, kind, name, spec, want string }{
		{"prod", "Network", "manual", `{"cidr": "10.0.0.0/16", ` + aReference + `}`, terraform + `metadata: {name: manual, namespace: prod}
spec: {` + network + `, storeReadablePlan: human, varsFrom: [{kind: Secret, name: keys, varsKeys: ["main:licence"]}],
  vars: [{name: cidr, value: 10.0.0.0/16}, {name: name, value: prod-manual}, {name: region, value: eu-west-3}]}`},
		{"dev", "Network", "auto", `{"cidr": "10.0.0.0/16", "logs": {"bucket": "b"}, "lifecycle": {"outputs": {"secretName": "out"}, "dependsOn": [{"name": "base"}]}}`,
			terraform + `metadata: {name: auto, namespace: dev}
spec: {` + network + `, approvePlan: auto, destroyResourcesOnDeletion: true, writeOutputsToSecret: {name: out}, dependsOn: [{name: base}],
  vars: [{name: cidr, value: 10.0.0.0/16}, {name: logs, value: {bucket: b}}, {name: name, value: dev-auto}, {name: region, value: eu-west-1}]}`},
		{"other", "Network", "adopted", `{"cidr": "10.0.0.0/16", "lifecycle": {"targets": ["a.b"], "state": {"secretSuffix": "old"}}}`,
			terraform + `metadata: {name: adopted, namespace: other}
spec: {` + network + `, approvePlan: disable, targets: [a.b], backendConfig: {secretSuffix: old, inClusterConfig: true},
  vars: [{name: cidr, value: 10.0.0.0/16}, {name: name, value: other-adopted}, {name: region, value: eu-west-1}]}`},
		{"dev", "Site", "www", `{"domain": "example.org", "aliases": ["a"], ` + aReference + `}`, stack + `metadata: {name: www, namespace: dev}
spec: {` + site + `, stack: dev_www, destroyOnFinalize: true, config: {domain: example.org, aliases: [a], "aws:region": eu-west-1},
  secretsRef: {licence: {type: Secret, secret: {name: keys, key: main}}}}`},
		{"prod", "Site", "www", `{"domain": "example.org"}`, stack + `metadata: {name: www, namespace: prod}
spec: {` + site + `, stack: prod_www, preview: true, config: {domain: example.org, "aws:region": eu-west-1}}`},
		{"dev", "Cache", "hot", `{"nodes": 2, ` + aReference + `}`, terranetes + `kind: Configuration
metadata: {name: hot, namespace: dev, annotations: {terraform.appvia.io/orphan: "true"}}
spec: {module: "git::` + url + `//cache?ref=v1", providerRef: {name: aws}, enableAutoApproval: true, enableDriftDetection: true,
  variables: {nodes: 2}, valueFrom: [{name: licence, secret: keys, key: main}]}`},
		{"prod", "Queue", "orders", `{"topic": "orders", "lifecycle": {"outputs": {"secretName": "out"}}}`, terranetes + `kind: CloudResource
metadata: {name: orders, namespace: prod}
spec: {plan: {name: queue, revision: v1.0.0}, providerRef: {name: aws},
  enableDriftDetection: true, variables: {topic: orders}, writeConnectionSecretToRef: {name: out}}`},
	} {
		if diff := cmp.Diff(objectIn(t, test.want), objectIn(t, land(p, "admin", CreateModule(test.target, test.kind, test.name, test.spec)))); diff != "" {
			t.Errorf("%s %s: %s", test.kind, test.name, diff)
		}
		read := p.As("admin").Get("resources/" + test.target + "/" + test.kind + "/" + test.name).Want(http.StatusOK)
		if diff := cmp.Diff(objectIn(t, test.spec), manifest.Object(read.Spec)); diff != "" {
			t.Errorf("%s %s reads back differently: %s", test.kind, test.name, diff)
		}
	}
}

func TestEachEngineJudgesItsInputs(t *testing.T) {
	dev := startWithModules(t, nil).As("dev-a")
	for _, test := range []struct{ kind, spec, path, says string }{
		{"Network", `{}`, "spec.cidr", "cidr is required."},
		{"Network", `{"cidr": "ten"}`, "spec.cidr", "Give a range such as 10.0.0.0/16."},
		{"Network", `{"cidr": "10.0.0.0/8", "logs": {"days": 1}}`, "spec.logs.bucket", "bucket is required."},
		{"Network", `{"cidr": "10.0.0.0/8", "zoned": 1}`, "spec.zoned", "zones"},
		{"Network", `{"cidr": "10.0.0.0/8", "lifecycle": {"dependsOn": [{"name": "new"}]}}`, "spec.lifecycle.dependsOn", "itself"},
		{"Network", `{"cidr": "10.0.0.0/8", "lifecycle": {"outputs": {"keys": ["id"]}}}`, "spec.lifecycle.outputs.secretName", "required"},
		{"Network", `{"cidr": "10.0.0.0/8", "lifecycle": {"outputs": {"secretName": "tfstate-default-core"}}}`, "spec.lifecycle.outputs.secretName", "overwrite"},
		{"Site", `{}`, "spec.domain", "domain is required."},
		{"Site", `{"domain": "a", "replicas": 1.5}`, "spec.replicas", "whole number"},
		{"Cache", `{"nodes": "many"}`, "spec.nodes", "number"},
		{"Queue", `{"days": 1}`, "spec.topic", "topic is required."},
		{"Queue", `{"topic": "a", "size": 1}`, "spec.size", "not an input"},
	} {
		findings := dev.Post("requests", "%s", CreateModule("dev", test.kind, "new", test.spec)).Want(http.StatusUnprocessableEntity).Findings
		if len(findings) != 1 || findings[0].Path != test.path || !strings.Contains(findings[0].Message, test.says) {
			t.Errorf("%s %s: got %+v", test.kind, test.spec, findings)
		}
	}
}

const byHand = `apiVersion: infra.contrib.fluxcd.io/v1alpha2
kind: Terraform
metadata:
  name: core
  namespace: prod
spec:
  interval: 1h # it rarely drifts
  path: network/
  sourceRef: {kind: GitRepository, name: modules, namespace: flux-system}
  serviceAccountName: runner
  storeReadablePlan: human
  approvePlan: plan-v1-0123456789
  vars:
    - {name: name, value: prod-core}
    - {name: region, value: eu-west-3}
    - name: cidr
      value: 10.1.0.0/16 # agreed with the data centre
`

func TestAnObjectWrittenByHandIsListedAndAnEditClearsItsApproval(t *testing.T) {
	unlisted := strings.NewReplacer("name: core", "name: unlisted", "network/", "dns").Replace(byHand)
	p := startWithModules(t, map[string]string{"apps/prod/one.yaml": byHand + "---\n" + unlisted})
	dev := p.As("dev-a")
	dev.Get("resources?target=prod").Want(http.StatusOK, `"total":1`, `"kind":"Network"`, `"name":"core"`)
	edit := PatchModule("prod", "Network", "core", `{"cidr": "10.2.0.0/16"}`)
	dev.Post("preview", "%s", edit).Want(http.StatusOK, "clears the approval")
	want := strings.NewReplacer("10.1.", "10.2.", "  approvePlan: plan-v1-0123456789\n", "").Replace(byHand) + "---\n" + unlisted
	if diff := cmp.Diff(want, land(p, "dev-a", edit)+"\n"); diff != "" {
		t.Error(diff)
	}
	dev.Post("requests", "%s", CreateModule("prod", "Network", "unlisted", aRange)).Want(http.StatusConflict)
}

func TestAnApprovalThatAnOverlaySetsIsNotInherited(t *testing.T) {
	p := startWithModules(t, map[string]string{
		"apps/prod/one.yaml":           byHand,
		"apps/prod/kustomization.yaml": "resources: [one.yaml]\npatches: [{target: {kind: Terraform}, patch: '- {op: add, path: /spec/approvePlan, value: plan-v1}'}]\n",
	})
	p.As("dev-a").Post("requests", "%s", PatchModule("prod", "Network", "core", `{"zones": 1}`)).Want(http.StatusUnprocessableEntity, "keeps approvePlan")
}

func TestAnEditThatWouldStartApplyingByItselfNeedsReview(t *testing.T) {
	p := startWithModules(t, map[string]string{"apps/dev/one.yaml": strings.ReplaceAll(byHand, "prod", "dev")})
	p.As("dev-a").Post("requests", "%s", PatchModule("dev", "Network", "core", `{"zones": 1}`)).
		Want(http.StatusCreated, `"state":"pending"`, "applied without an approval", "up to date: spec.approvePlan")
}

func TestAnEditThatWouldApplyAnotherFixedInputNeedsReview(t *testing.T) {
	inDev := strings.NewReplacer("prod", "dev", "plan-v1-0123456789", "auto\n  destroyResourcesOnDeletion: true").Replace(byHand)
	p := startWithModules(t, map[string]string{"apps/dev/one.yaml": inDev})
	p.As("dev-a").Post("requests", "%s", PatchModule("dev", "Network", "core", `{"zones": 1}`)).
		Want(http.StatusCreated, `"state":"pending"`, "also changes region,")
}

func TestInputsStayTextWhereFluxSubstitutes(t *testing.T) {
	const logs = "    - name: logs\n      value: {bucket: '${cluster}-$${x}'}\n"
	p := startWithModules(t, map[string]string{
		"apps/prod/one.yaml":      byHand + "    - {name: zones, value: 3}\n" + logs,
		"clusters/main/apps.yaml": strings.Replace(Files()["clusters/main/apps.yaml"], "prune: true", "prune: true, postBuild: {substitute: {cluster: main}}", 1),
	})
	if file := land(p, "dev-a", PatchModule("prod", "Network", "core", `{"zones": null}`)); !strings.HasSuffix(file+"\n", "data centre\n"+logs) {
		t.Errorf("an input that only moved is spelled differently:\n%s", file)
	}
	for kind, spec := range map[string]string{"Network": With(aRange, `"logs": {"bucket": "${cluster}"}`), "Site": `{"domain": "${cluster}"}`, "Queue": `{"topic": "${cluster}"}`} {
		if file := land(p, "dev-a", CreateModule("dev", kind, "new", spec)); !strings.Contains(file, "$${cluster}") {
			t.Errorf("Flux would substitute in:\n%s", file)
		}
	}
}

func TestAModuleWhoseResourcesWouldPassForAnothersIsNotOffered(t *testing.T) {
	for name, entry := range map[string]string{
		"Queue":   "engine: terranetes, revision: queue-v2",
		"Cache":   "engine: terranetes, sourceRef: {name: stacks}, path: cache, provider: other",
		"Network": "engine: tofu-controller, sourceRef: {name: modules, namespace: flux-system}, path: network",
	} {
		t.Run(name, func(t *testing.T) {
			p := startWithModules(t, map[string]string{
				"claimdesk.yaml":            strings.Replace(ModulesConfig, "targets:", "  - {name: Twin, "+entry+"}\ntargets:", 1),
				"clusters/main/queue2.yaml": "{apiVersion: terraform.appvia.io/v1alpha1, kind: Revision, metadata: {name: queue-v2}, spec: {plan: {name: queue, revision: v2.0.0}}}",
			})
			p.As("admin").Get("problems").Want(http.StatusOK, "Twin is not offered: its resources could not be told from those of "+name)
		})
	}
}

func TestAFixedInputMayNotHideBehindItsProjectsName(t *testing.T) {
	p := startWithModules(t, map[string]string{"claimdesk.yaml": strings.Replace(ModulesConfig, `"aws:region": eu-west-1`, `"site:replicas": 1`, 1)})
	p.As("admin").Get("problems").Want(http.StatusOK, "write site:replicas as replicas")
}

func TestADeleteSaysWhatBecomesOfTheInfrastructure(t *testing.T) {
	p := startWithModules(t, nil)
	browser := p.SignIn("dev-a")
	specs := map[string]string{"Network": aRange, "Site": `{"domain": "a"}`, "Cache": `{"nodes": 1}`, "Queue": `{"topic": "a"}`}
	for _, test := range []struct{ target, kind, fate, says string }{
		{"prod", "Network", "left", "is left behind: tofu-controller"},
		{"dev", "Network", "destroyed", "is destroyed: tofu-controller"},
		{"prod", "Site", "left", "is left behind: the Pulumi operator"},
		{"dev", "Site", "destroyed", "is destroyed: the Pulumi operator"},
		{"prod", "Cache", "destroyed", "is destroyed: Terranetes"},
		{"dev", "Cache", "left", "is left behind: Terranetes"},
		{"prod", "Queue", "destroyed", "is destroyed: Terranetes"},
	} {
		land(p, "dev-a", CreateModule(test.target, test.kind, "old", specs[test.kind]))
		alert := map[string]string{"left": "but not what it manages", "destroyed": "with it whatever it manages"}[test.fate]
		browser.Open("/resources/"+test.target+"/"+test.kind+"/old/delete").Want(http.StatusOK, test.says, alert)
		p.As("dev-a").Post("requests", `{"action": "delete", "target": %q, "kind": %q, "name": "old"}`, test.target, test.kind).
			Want(http.StatusCreated, test.says, `"infrastructure":"`+test.fate)
	}
}

func TestManualApprovalIsRefusedOnTheRepositorysOwnBranch(t *testing.T) {
	const source = "---\n{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: %s, namespace: flux-system}, spec: {url: %q, ref: {branch: main}}}\n"
	for name, sourceRef := range map[string]string{"by default": "", "under another name": "sourceRef: {name: alias}, "} {
		t.Run(name, func(t *testing.T) {
			p := startWithModules(t, map[string]string{
				"claimdesk.yaml":          strings.Replace(ModulesConfig, "sourceRef: {name: modules}, path: network", sourceRef+"path: modules/network", 1),
				"modules/network/main.tf": NetworkModule,
				"clusters/main/own.yaml":  fmt.Sprintf(source, "flux-system", "ssh://git@git.example.org/flux") + fmt.Sprintf(source, "alias", "https://git.example.org/flux.git"),
			})
			p.As("dev-a").Post("requests", "%s", CreateModule("prod", "Network", "new", aRange)).Want(http.StatusUnprocessableEntity, "manual approval would loop")
			p.As("admin").Get("problems").Want(http.StatusOK, "takes no requests in prod")
			land(p, "dev-a", CreateModule("dev", "Network", "new", aRange))
			land(p, "dev-b", CreateModule("other", "Network", "new", aRange))
		})
	}
}

func TestInputsAreReadWhereTheRepositoryPinsThem(t *testing.T) {
	t.Parallel()
	files, source := ModuleFiles(t)
	source.Git("tag", "v2", source.Commit(gittest.Branch, "Add an input", map[string]string{"network/more.tf": `variable "owner" { type = string }`}))
	p := Start(t, gittest.New(t, files))
	dev, change := p.As("dev-a"), CreateModule("prod", "Network", "new", aRange)
	open := dev.Submit(change)
	for _, ref := range []string{"tag: v2", "branch: main", "semver: '>=1'", "commit: " + source.Head(gittest.Branch)} {
		p.Push(map[string]string{"clusters/main/sources.yaml": strings.Replace(files["clusters/main/sources.yaml"], "tag: v1", ref, 1)})
		dev.Post("validate", "%s", change).Want(http.StatusOK, "owner is required")
	}
	dev.Await(open.ID, request.Failed, "owner is required")
	p.Push(map[string]string{"clusters/main/sources.yaml": strings.Replace(files["clusters/main/sources.yaml"], "tag: v1", "tag: v9", 1)})
	dev.Post("requests", "%s", change).Want(http.StatusServiceUnavailable, "v9")
}

func TestABrokenModuleIsAProblemAndTheOthersKeepWorking(t *testing.T) {
	p := startWithModules(t, map[string]string{
		"claimdesk.yaml":          strings.Replace(ModulesConfig, "sourceRef: {name: modules}, path: network", "path: modules/network", 1),
		"modules/network/main.tf": "\nvariable \"cidr\" { type = strng }\n",
	})
	p.As("admin").Get("problems").Want(http.StatusOK, "Network is not offered: modules/network/main.tf:2")
	land(p, "dev-a", CreateModule("dev", "Site", "www", `{"domain": "a"}`))
}

func TestAPlainCRDIsOfferedWhereATargetNamesIt(t *testing.T) {
	p := start(t, map[string]string{
		"claimdesk.yaml": strings.Replace(Config, "review: none", "review: none, kinds: [PubSubTopic]", 1),
		"apis/topic.yaml": `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: pubsubtopics.pubsub.cnrm.cloud.google.com}
spec:
  group: pubsub.cnrm.cloud.google.com
  scope: Namespaced
  names: {kind: PubSubTopic, plural: pubsubtopics}
  versions:
    - name: v1beta1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {messageRetentionDuration: {type: string, pattern: '^\d+s$'}}}}}}
`})
	const change = `{"action": "create", "target": %q, "apiVersion": "pubsub.cnrm.cloud.google.com/v1beta1", "kind": "PubSubTopic", "name": "orders", "spec": {"messageRetentionDuration": %q}}`
	dev := p.As("dev-a")
	dev.Post("requests", change, "prod", "600s").Want(http.StatusForbidden, "does not take")
	dev.Post("requests", change, "dev", "a day").Want(http.StatusUnprocessableEntity, "spec.messageRetentionDuration")
	land(p, "dev-a", fmt.Sprintf(change, "dev", "600s"))
	page := p.SignIn("dev-a").Open("/resources/dev/PubSubTopic/orders/edit").Press("review", "spec/messageRetentionDuration:text", "900s")
	page.Want(http.StatusOK, "-  messageRetentionDuration: 600s", "+  messageRetentionDuration: 900s")
}
