//go:build e2e

package cluster_test

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/claimdesk/claimdesk/manifest"
)

// controllers plays Flux's and Crossplane's controllers: it writes what they would, as an administrator.
type controllers struct {
	t      *testing.T
	client client.Client
}

func named(apiVersion, kind, namespace, name string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: manifest.Object{"apiVersion": apiVersion, "kind": kind, "metadata": manifest.Object{"namespace": namespace, "name": name}}}
}

func kustomization(name string) *unstructured.Unstructured {
	return named("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "flux-system", name)
}

func gitRepository() *unstructured.Unstructured {
	return named("source.toolkit.fluxcd.io/v1", "GitRepository", "flux-system", "flux-system")
}

func generator() *unstructured.Unstructured {
	return named("source.extensions.fluxcd.io/v1beta1", "ArtifactGenerator", "flux-system", "split")
}

func widget(namespace, name string) *unstructured.Unstructured {
	return named("test.example.org/v1", "Widget", namespace, name)
}

// apply applies YAML on the server's side, as Flux does, and returns its last object.
func (c controllers) apply(text string) *unstructured.Unstructured {
	c.t.Helper()
	var applied *unstructured.Unstructured
	for _, object := range objects(c.t, text) {
		applied = &unstructured.Unstructured{Object: manifest.Clone(object)}
		must(c.t, c.client.Apply(c.t.Context(), client.ApplyConfigurationFromUnstructured(applied), client.FieldOwner("kustomize-controller"), client.ForceOwnership))
	}
	return applied
}

func (c controllers) mergePatch(format string, args ...any) client.Patch {
	c.t.Helper()
	patch, err := yaml.YAMLToJSON(fmt.Appendf(nil, format, args...))
	must(c.t, err)
	return client.RawPatch(types.MergePatchType, patch)
}

func (c controllers) patch(object *unstructured.Unstructured, format string, args ...any) {
	c.t.Helper()
	must(c.t, c.client.Patch(c.t.Context(), object, c.mergePatch(format, args...)))
}

func (c controllers) status(object *unstructured.Unstructured, format string, args ...any) {
	c.t.Helper()
	must(c.t, c.client.Status().Patch(c.t.Context(), object, c.mergePatch("status: {"+format+"}", args...)))
}

// report sets an object's conditions at its present generation. Each is "Type Status Reason message".
func (c controllers) report(object *unstructured.Unstructured, conditions ...string) {
	c.t.Helper()
	must(c.t, c.client.Get(c.t.Context(), client.ObjectKeyFromObject(object), object))
	var all []manifest.Object
	for _, condition := range conditions {
		parts := append(strings.SplitN(condition, " ", 4), "")
		all = append(all, manifest.Object{
			"type": parts[0], "status": parts[1], "reason": parts[2], "message": parts[3], "lastTransitionTime": now(), "observedGeneration": object.GetGeneration(),
		})
	}
	encoded, err := json.Marshal(all)
	must(c.t, err)
	c.status(object, "conditions: %s", encoded)
}

func (c controllers) ready(object *unstructured.Unstructured) {
	c.t.Helper()
	c.report(object, "Synced True ReconcileSuccess", "Ready True Available")
}

func (c controllers) warn(object *unstructured.Unstructured, reason, message string) {
	c.t.Helper()
	namespace := cmp.Or(object.GetNamespace(), "default")
	c.apply(fmt.Sprintf(`{apiVersion: v1, kind: Event, metadata: {name: %s.%d, namespace: %s}, type: Warning, reason: %s, message: %q, count: 3, lastTimestamp: %q,
  involvedObject: {apiVersion: %s, kind: %s, namespace: %q, name: %[1]s, uid: %[10]q}}`,
		object.GetName(), time.Now().UnixNano(), namespace, reason, message, now(), object.GetAPIVersion(), object.GetKind(), object.GetNamespace(), object.GetUID()))
}

func now() string { return time.Now().UTC().Format(time.RFC3339) }

func digestOf(text string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text))) }

func (c controllers) publish(source *unstructured.Unstructured, revision, digest string) {
	c.t.Helper()
	c.status(source, `artifact: {revision: %q, digest: %q, path: a.tar.gz, url: "http://source-controller/a.tar.gz", lastUpdateTime: %q}`, revision, digest, now())
	c.report(source, "Ready True Succeeded")
}

// fetch is source-controller reading a commit.
func (c controllers) fetch(commit string) {
	c.t.Helper()
	c.publish(gitRepository(), "main@sha1:"+commit, digestOf(commit))
}

// generate is source-watcher making the artifact prod of a commit. It returns the artifact's revision.
func (c controllers) generate(commit string) string {
	c.t.Helper()
	digest := digestOf("prod at " + commit)
	c.publish(c.apply(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: ExternalArtifact, metadata: {name: prod, namespace: flux-system},
  spec: {sourceRef: {apiVersion: source.extensions.fluxcd.io/v1beta1, kind: ArtifactGenerator, name: split, namespace: flux-system}}}`), "latest@"+digest, digest)
	observed := digestOf(fmt.Sprintf("repo=[digest=%s,revision=main@sha1:%s,url=http://source-controller/a.tar.gz]", digestOf(commit), commit))
	c.status(generator(),
		`observedSourcesDigest: %q, inventory: [{name: prod, namespace: flux-system, digest: %q, filename: a.tar.gz}]`, observed, digest)
	return "latest@" + digest
}

// applied is kustomize-controller finishing with a revision.
func (c controllers) applied(name, revision string) {
	c.t.Helper()
	c.status(kustomization(name), "lastAppliedRevision: %q, lastAttemptedRevision: %[1]q", revision)
	c.report(kustomization(name), "Ready True ReconciliationSucceeded Applied revision: "+revision)
}
