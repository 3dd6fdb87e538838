//go:build e2e

package e2e_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/claimdesk/claimdesk/e2e/components"
	"github.com/claimdesk/claimdesk/internal/shareddata"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas/schematest"
)

const (
	peerToken   = "token-only-for-these-benchmarks"
	appTemplate = "create-app.cloud.ogenki.io"
	// idleAfter is how long a server is left alone before its memory counts as idle.
	idleAfter = 10 * time.Second
)

// claim is an example App whose name and image tag change with every call.
type claim struct {
	size, file string
	object     manifest.Object
}

func claims(tb testing.TB) []claim {
	all := []claim{{size: "small", file: "app-basic.yaml"}, {size: "large", file: "app-complete.yaml"}}
	for i, each := range all {
		all[i].file = shareddata.Path(tb, "ogenki/examples", each.file)
		all[i].object = manifest.Patch(schematest.Objects(tb, all[i].file)[0], manifest.Object{"metadata": nil, "spec": manifest.Object{"image": manifest.Object{"tag": "v" + varying}}})
		all[i].object["metadata"] = manifest.Object{"name": "app-" + varying}
	}
	return all
}

func encode(tb testing.TB, value any) string {
	text, err := json.Marshal(value)
	must(tb, err)
	return string(text)
}

func (c claim) change(tb testing.TB) string {
	return encode(tb, manifest.Object{"action": "create", "target": "demo", "apiVersion": c.object["apiVersion"], "kind": "App", "name": "app-" + varying, "spec": c.object["spec"]})
}

// BenchmarkPeers prints the targets that are set against kube-apiserver and Backstage, and the time of each interface.
func BenchmarkPeers(b *testing.B) {
	repository := shareddata.Path(b, "ogenki/repo")
	ours, examples := startMeasured(newProgram(b, "demo"), "--from", repository), claims(b)
	template := ours.plainTemplate()
	compare := func(job string, figures []float64, target float64, moreIsBetter bool) {
		ratio := figures[1] / figures[0]
		if moreIsBetter {
			ratio = 1 / ratio
		}
		row(job, figure(figures[0]), figure(figures[1]), figure(ratio), fmt.Sprint(target, ": ", verdict(ratio >= target)))
	}
	heading("Job", "Claimdesk", "Peer", "Times better", "Target")
	b.Run("backstage", func(b *testing.B) {
		start, begun := ours.medianStart(), time.Now()
		backstage, pid := startPlainBackstage(b, template)
		compare("Start, ms (Backstage)", []float64{start, millisecondsSince(begun)}, 3, false)
		time.Sleep(idleAfter)
		idle, _ := ours.memory()
		theirs, _ := memory(b, pid)
		compare("Idle memory, MiB (Backstage)", []float64{idle, theirs}, 3, false)

		schema := backstage.job("/api/scaffolder/v2/templates/default/template/"+appTemplate+"/parameter-schema", "", `"steps"`)
		components.Eventually(b, schema.next)
		dryRun := backstage.job("/api/scaffolder/v2/dry-run", dryRunOf(b, template, examples[1]), "app.yaml")
		repeat(b, 1, 3*time.Second, schema) // Node compiles what runs often.
		repeat(b, 1, 5*time.Second, dryRun)
		compare("The App form's page, ms (Backstage's form schema)", medians(b, ours.pages.job("/new/App", "", `id="editor"`), schema), 2, false)
		compare("Preview, large, ms (Backstage's dry run)", medians(b, ours.api.job("/api/v1/preview", examples[1].change(b), `"valid":true`), dryRun), 2, false)
	})
	b.Run("kube-apiserver", func(b *testing.B) {
		kubernetes := startPlainKubernetes(b)
		for _, each := range examples {
			validate := ours.api.job("/api/v1/validate", each.change(b), `"valid":true`)
			dryRun := kubernetes.job("/apis/cloud.ogenki.io/v1alpha1/namespaces/default/apps?dryRun=All&fieldValidation=Strict", encode(b, each.object), `"uid"`)
			components.Eventually(b, dryRun.next)
			repeat(b, 1, 5*time.Second, dryRun) // The server delays every create for the first seconds of a CRD.
			compare("Validate, "+each.size+", ms (kube-apiserver)", medians(b, validate, dryRun), 2, false)
			compare("Validate, "+each.size+", per second (kube-apiserver)", rates(b, validate, dryRun), 2, true)
		}
	})

	heading("Milliseconds", "Small claim", "Large claim")
	each := func(name string, make func(claim) job) {
		row(append([]string{name}, mapped(medians(b, mapped(examples, make)...), figure)...)...)
	}
	each("API: validate", func(c claim) job { return ours.api.job("/api/v1/validate", c.change(b), `"valid":true`) })
	each("API: preview", func(c claim) job { return ours.api.job("/api/v1/preview", c.change(b), `"valid":true`) })
	each("Backstage action: preview", func(c claim) job { return ours.api.job(previewAction, c.change(b), `"valid":true`) })
	each("Page: a keystroke's check", func(c claim) job {
		return ours.keystroke("/new/App", "demo", vary(encode(b, c.object), 1))
	})
	each("Command: validate", func(c claim) job { return command("validate", "--schemas", filepath.Join(repository, "apis"), c.file) })
}

// plainTemplate is our template for an App, with steps that leave Claimdesk out: Backstage writes the manifest itself.
func (d measuredDemo) plainTemplate() manifest.Object {
	feed, err := d.api.call("/backstage/catalog.yaml", "", appTemplate)
	must(d.tb, err)
	entities, err := manifest.Parse(feed)
	must(d.tb, err)
	for _, entity := range entities {
		if manifest.Identify(entity.Object()).Name == appTemplate {
			write := manifest.Object{"id": "write", "name": "Write", "action": "fetch:template", "input": manifest.Object{"url": "./skeleton", "values": "${{ parameters }}"}}
			return manifest.Patch(entity.Object(), manifest.Object{"spec": manifest.Object{"steps": []any{write}, "output": nil}})
		}
	}
	d.tb.Fatal("the feed has no ", appTemplate)
	return nil
}

func dryRunOf(tb testing.TB, template manifest.Object, c claim) string {
	skeleton := "apiVersion: cloud.ogenki.io/v1alpha1\nkind: App\nmetadata:\n  name: ${{ values.name }}\nspec: ${{ values.spec | dump }}\n"
	return encode(tb, manifest.Object{
		"template": template, "values": manifest.Object{"target": "demo", "name": "app-" + varying, "spec": c.object["spec"]},
		"directoryContents": []any{manifest.Object{"path": "skeleton/app.yaml", "base64Content": base64.StdEncoding.EncodeToString([]byte(skeleton))}},
	})
}

const plainBackstage = `app: {baseUrl: %[1]q}
backend:
  baseUrl: %[1]q
  listen: {host: 127.0.0.1, port: %[2]s}
  database: {client: better-sqlite3, connection: ":memory:"}
  logger: {level: warn}
  auth:
    externalAccess: [{type: static, options: {token: %[3]s, subject: benchmarks}}]
catalog:
  locations: [{type: file, target: template.yaml, rules: [{allow: [Template]}]}]
`

func startPlainBackstage(tb testing.TB, template manifest.Object) (caller, int) {
	address := components.FreeAddress(tb)
	_, port, _ := net.SplitHostPort(address)
	contents := map[string]string{"app-config.yaml": fmt.Sprintf(plainBackstage, "http://"+address, port, peerToken), "template.yaml": encode(tb, template)}
	for _, name := range []string{"package.json", "index.cjs"} {
		text, err := os.ReadFile(filepath.Join("backstage", "backend", name))
		must(tb, err)
		contents[name] = string(text)
	}
	return newCaller("http://"+address, peerToken), components.StartBackstage(tb, "http://"+address, contents)
}

// startPlainKubernetes gives the API server its cheapest way to admit a caller: a static token of an unrestricted user.
func startPlainKubernetes(tb testing.TB) caller {
	tokens := filepath.Join(tb.TempDir(), "tokens.csv")
	must(tb, os.WriteFile(tokens, []byte(peerToken+",benchmarks,benchmarks,system:masters\n"), 0o600))
	cluster := components.StartKubernetesWith(tb, func(e *envtest.Environment) {
		e.ControlPlane.APIServer.Configure().Set("token-auth-file", tokens)
	}).Config
	installXRDs(tb, cluster, schematest.Objects(tb, shareddata.Path(tb, "ogenki/repo/apis/*/definition.yaml")))
	c := newCaller(strings.TrimSuffix(cluster.Host, "/"), peerToken)
	anonymous := rest.AnonymousClientConfig(cluster)
	anonymous.NextProtos, anonymous.DisableCompression = []string{"http/1.1"}, true
	var err error
	c.client, err = rest.HTTPClientFor(anonymous)
	must(tb, err)
	return c
}
