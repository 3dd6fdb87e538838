//go:build e2e

package cluster_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/xcrd"
	xpv1 "github.com/crossplane/crossplane/apis/v2/apiextensions/v1"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/claimdesk/claimdesk/e2e/components"
	"github.com/claimdesk/claimdesk/manifest"
)

const (
	account     = "claimdesk"
	auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
rules: [{level: Metadata, users: [` + account + `]}]
`
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// kubernetes is an API server that logs every call of Claimdesk's account.
type kubernetes struct {
	*envtest.Environment
	t                    *testing.T
	kubeconfig, auditLog string
}

func startKubernetes(t *testing.T, crds []string, xrds ...manifest.Object) *kubernetes {
	dir := t.TempDir()
	k := &kubernetes{t: t, kubeconfig: filepath.Join(dir, "kubeconfig"), auditLog: filepath.Join(dir, "audit.log")}
	must(t, os.WriteFile(filepath.Join(dir, "policy.yaml"), []byte(auditPolicy), 0o600))
	k.Environment = components.StartKubernetesWith(t, func(environment *envtest.Environment) {
		server := environment.ControlPlane.APIServer
		server.CertDir = dir // so that it is the same server after a restart
		server.Configure().Set("audit-policy-file", filepath.Join(dir, "policy.yaml")).Set("audit-log-path", k.auditLog).
			Set("shutdown-watch-termination-grace-period", "1s")
		environment.CRDs = append(fluxCRDs(t), schemaless("cloud.example.org", "Instance"), schemaless("cloud.example.org", "Gateway"))
		environment.CRDDirectoryPaths = crds
		for _, name := range []string{"apiextensions.crossplane.io_compositeresourcedefinitions.yaml", "pkg.crossplane.io_configurations.yaml"} {
			environment.CRDDirectoryPaths = append(environment.CRDDirectoryPaths, filepath.Join(components.CrossplaneCRDs(t), name))
		}
		for _, xrd := range xrds {
			environment.CRDs = append(environment.CRDs, crdsOf(t, xrd)...)
		}
	})
	user, err := k.AddUser(envtest.User{Name: account}, nil)
	must(t, err)
	kubeconfig, err := user.KubeConfig()
	must(t, err)
	must(t, os.WriteFile(k.kubeconfig, kubeconfig, 0o600))
	return k
}

func objects(t *testing.T, text string) []manifest.Object {
	t.Helper()
	documents, err := manifest.Parse([]byte(text))
	must(t, err)
	var all []manifest.Object
	for _, document := range documents {
		all = append(all, document.Object())
	}
	return all
}

func convert[T any](t *testing.T, object manifest.Object) *T {
	into := new(T)
	must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(object, into))
	return into
}

func fluxCRDs(t *testing.T) []*extv1.CustomResourceDefinition {
	output, err := exec.Command(components.Program(t, "flux"), "install", "--export", "--components=source-controller,kustomize-controller", "--components-extra=source-watcher").Output()
	must(t, err)
	var crds []*extv1.CustomResourceDefinition
	for _, object := range objects(t, string(output)) {
		if object["kind"] == "CustomResourceDefinition" {
			crds = append(crds, convert[extv1.CustomResourceDefinition](t, object))
		}
	}
	return crds
}

// crdsOf makes the CRDs that Crossplane would.
func crdsOf(t *testing.T, object manifest.Object) []*extv1.CustomResourceDefinition {
	xrd := convert[xpv1.CompositeResourceDefinition](t, object)
	generators := []func(*xpv1.CompositeResourceDefinition) (*extv1.CustomResourceDefinition, error){xcrd.ForCompositeResource}
	if xrd.Spec.Scope = new(xpv1.CompositeResourceScopeNamespaced); xrd.Spec.ClaimNames != nil {
		xrd.Spec.Scope, generators = new(xpv1.CompositeResourceScopeLegacyCluster), append(generators, xcrd.ForCompositeResourceClaim)
	}
	var crds []*extv1.CustomResourceDefinition
	for _, generate := range generators {
		crd, err := generate(xrd)
		must(t, err)
		crd.OwnerReferences, crds = nil, append(crds, crd)
	}
	return crds
}

// schemaless stands in for a provider's CRD.
func schemaless(group, kind string) *extv1.CustomResourceDefinition {
	plural := strings.ToLower(kind) + "s"
	return &extv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: plural + "." + group},
		Spec: extv1.CustomResourceDefinitionSpec{
			Group: group, Scope: extv1.ClusterScoped, Names: extv1.CustomResourceDefinitionNames{Kind: kind, Plural: plural},
			Versions: []extv1.CustomResourceDefinitionVersion{{
				Name: "v1", Served: true, Storage: true, Subresources: &extv1.CustomResourceSubresources{Status: &extv1.CustomResourceSubresourceStatus{}},
				Schema: &extv1.CustomResourceValidation{OpenAPIV3Schema: &extv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}},
			}},
		},
	}
}

// call is a line of the audit log.
type call struct {
	Stage, Verb, RequestURI string
}

// calls lists what Claimdesk's account has asked for.
func (k *kubernetes) calls() []call {
	data, err := os.ReadFile(k.auditLog)
	must(k.t, err)
	var all []call
	for line := range bytes.Lines(data) {
		var c call
		if json.Unmarshal(line, &c) == nil && c.Stage == "RequestReceived" {
			all = append(all, c)
		}
	}
	return all
}
