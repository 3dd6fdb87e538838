//go:build e2e

package e2e_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/claimdesk/claimdesk/e2e/components"
	"github.com/claimdesk/claimdesk/manifest"
)

func TestARealAPIServerAcceptsWhatFluxBuildsOfDeploy(t *testing.T) {
	server, err := client.New(components.StartKubernetes(t), client.Options{})
	must(t, err)
	server = client.WithFieldValidation(server, "Strict")
	for _, database := range []string{"sqlite", "postgres"} {
		copied := t.TempDir()
		must(t, os.CopyFS(filepath.Join(copied, "deploy"), os.DirFS("../deploy")))
		example := filepath.Join(copied, "deploy/flux/portal/kustomization.yaml")
		text, err := os.ReadFile(example)
		must(t, err)
		must(t, os.WriteFile(example, []byte(strings.Replace(string(text), "- ../../sqlite", "- ../../"+database, 1)), 0o600))
		build := exec.Command(components.Program(t, "flux"), "build", "kustomization", "claimdesk", "--dry-run", "--path", "deploy/flux/portal", "--kustomization-file", "deploy/flux/claimdesk.yaml")
		build.Dir, build.Stderr = copied, t.Output()
		output, err := build.Output()
		must(t, err)
		documents, err := manifest.Parse(output)
		must(t, err)
		var images []string
		for _, document := range documents {
			object := &unstructured.Unstructured{Object: manifest.Clone(document.Object())}
			if object.GetKind() == "Namespace" {
				must(t, client.IgnoreAlreadyExists(server.Create(t.Context(), object)))
			}
		}
		for _, document := range documents {
			object := &unstructured.Unstructured{Object: manifest.Clone(document.Object())}
			must(t, client.IgnoreAlreadyExists(server.Create(t.Context(), object)))
			if object.GetKind() != "Deployment" {
				continue
			}
			// The namespace's restricted policy is enforced on pods, and no controller here would make one.
			spec := manifest.Mapping(document.Object(), "spec", "template", "spec")
			pod := manifest.Object{"apiVersion": "v1", "kind": "Pod", "metadata": manifest.Object{"name": "probe", "namespace": "claimdesk"}, "spec": spec}
			must(t, server.Create(t.Context(), &unstructured.Unstructured{Object: pod}, client.DryRunAll))
			must(t, server.Delete(t.Context(), object))
			if mounts := spec["automountServiceAccountToken"]; mounts != (object.GetName() == "claimdesk") {
				t.Errorf("with %s, automountServiceAccountToken of %s is %v", database, object.GetName(), mounts)
			}
			images = append(images, manifest.Text(manifest.List(spec, "containers")[0].(manifest.Object), "image"))
		}
		if len(images) != 2 || !strings.Contains(strings.Join(images, " "), "function-patch-and-transform:v") {
			t.Errorf("with %s, the images are %q", database, images)
		}
	}
	checkOnlyReads(t, server)
}

func checkOnlyReads(t *testing.T, server client.Client) {
	may := func(verb, group, resource string) bool {
		review := &unstructured.Unstructured{Object: manifest.Object{"apiVersion": "authorization.k8s.io/v1", "kind": "SubjectAccessReview", "spec": manifest.Object{
			"user": "system:serviceaccount:claimdesk:claimdesk", "resourceAttributes": manifest.Object{"verb": verb, "group": group, "resource": resource},
		}}}
		must(t, server.Create(t.Context(), review))
		return manifest.Get(review.Object, "status", "allowed") == true
	}
	const flux = "kustomize.toolkit.fluxcd.io"
	components.Eventually(t, func() error {
		if !may("list", flux, "kustomizations") || !may("watch", flux, "kustomizations") {
			return errors.New("the portal's account may not read Kustomizations")
		}
		return nil
	})
	if may("patch", flux, "kustomizations") || may("get", "", "secrets") || may("list", "", "secrets") {
		t.Error("the portal's account may write, or read Secrets")
	}
}
