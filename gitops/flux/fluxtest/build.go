package fluxtest

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"testing"

	"github.com/claimdesk/claimdesk/manifest"
)

// Flux runs the real `flux build`, from PATH. It remembers builds, so reusing one costs only those whose files
// changed. It is not safe for concurrent use. Give it no repository with a remote base, which flux would fetch.
type Flux struct {
	// Variables stand in for the ConfigMaps and Secrets, named by substituteFrom, that only a cluster would have.
	Variables map[string]string
	built     map[[sha256.Size]byte][]byte
}

// Builds holds the objects of each Kustomization, by its namespace/name, and those of a root that none applies, by its folder.
type Builds map[string][]manifest.Object

// Find returns every object of a kind and name, in the order of their Kustomizations' names.
func (b Builds) Find(kind, name string) []manifest.Object {
	var found []manifest.Object
	for _, key := range slices.Sorted(maps.Keys(b)) {
		for _, object := range b[key] {
			if id := manifest.Identify(object); id.Kind == kind && id.Name == name {
				found = append(found, object)
			}
		}
	}
	return found
}

// Build builds a root of the repository in dir, and every Kustomization that it leads to whose source is the
// GitRepository flux-system or an artifact made from it. It leaves dir as it is. The error is a failed build.
func (f *Flux) Build(tb testing.TB, dir, root string) (Builds, error) {
	tb.Helper()
	builds := Builds{}
	plain := manifest.Object{
		"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization",
		"metadata": manifest.Object{"name": "root", "namespace": "fluxtest"},
		"spec":     manifest.Object{"path": root},
	}
	var err error
	if builds[root], err = f.run(tb, repository(tb, dir, ""), plain); err != nil {
		return nil, err
	}
	for _, object := range builds[root] {
		dropOwner(object)
	}
	ignore := ""
	for _, found := range builds.Find("GitRepository", "flux-system") {
		ignore = manifest.Text(found, "spec", "ignore")
	}
	repo, bootstrapped := repository(tb, dir, ignore), false
	for kustomization, from := builds.next(tb, repo); kustomization != nil; kustomization, from = builds.next(tb, repo) {
		if builds[nameOf(kustomization)], err = f.run(tb, from, f.withVariables(kustomization, builds)); err != nil {
			return nil, err
		}
		bootstrapped = bootstrapped || path.Clean(manifest.Text(kustomization, "spec", "path")) == root
		if bootstrapped {
			delete(builds, root)
		}
	}
	return builds, nil
}

func dropOwner(object manifest.Object) {
	labels := manifest.Mapping(object, "metadata", "labels")
	delete(labels, "kustomize.toolkit.fluxcd.io/name")
	delete(labels, "kustomize.toolkit.fluxcd.io/namespace")
	if len(labels) == 0 {
		delete(manifest.Mapping(object, "metadata"), "labels")
	}
}

func nameOf(object manifest.Object) string {
	id := manifest.Identify(object)
	return id.Namespace + "/" + id.Name
}

func (b Builds) ofKind(kind string) []manifest.Object {
	var found []manifest.Object
	for _, key := range slices.Sorted(maps.Keys(b)) {
		found = append(found, slices.DeleteFunc(slices.Clone(b[key]), func(object manifest.Object) bool { return object["kind"] != kind })...)
	}
	return found
}

// next picks a Kustomization that is not built yet: flux-system first, and those that need a missing ConfigMap last.
func (b Builds) next(tb testing.TB, repo artifact) (manifest.Object, artifact) {
	tb.Helper()
	rank := func(kustomization manifest.Object) int {
		if nameOf(kustomization) == "flux-system/flux-system" {
			return -1
		}
		_, missing := b.variables(kustomization)
		return missing
	}
	candidates := b.ofKind("Kustomization")
	slices.SortStableFunc(candidates, func(x, y manifest.Object) int { return cmp.Compare(rank(x), rank(y)) })
	for _, kustomization := range candidates {
		if _, built := b[nameOf(kustomization)]; built {
			continue
		}
		switch reference := manifest.Mapping(kustomization, "spec", "sourceRef"); {
		case reference["kind"] == "GitRepository" && reference["name"] == "flux-system":
			return kustomization, repo
		case reference["kind"] == "ExternalArtifact":
			if made := generated(tb, repo, b.ofKind("ArtifactGenerator"), reference["name"]); made != nil {
				return kustomization, made
			}
		}
	}
	return nil, nil
}

// variables reads the ConfigMaps that a Kustomization names, and counts the sources that no build has.
func (b Builds) variables(kustomization manifest.Object) (values manifest.Object, missing int) {
	values = manifest.Object{}
	for _, item := range manifest.List(kustomization, "spec", "postBuild", "substituteFrom") {
		reference, _ := item.(manifest.Object)
		found := b.Find("ConfigMap", manifest.Text(reference, "name"))
		if reference["kind"] != "ConfigMap" || len(found) == 0 {
			missing++
			continue
		}
		maps.Copy(values, manifest.Mapping(found[0], "data"))
	}
	return values, missing
}

// withVariables writes substituteFrom inline, since a dry run skips it.
func (f *Flux) withVariables(kustomization manifest.Object, builds Builds) manifest.Object {
	kustomization = manifest.Clone(kustomization)
	postBuild := manifest.Mapping(kustomization, "spec", "postBuild")
	if postBuild == nil {
		return kustomization
	}
	values := manifest.Object{}
	found, missing := builds.variables(kustomization)
	if missing > 0 {
		// Flux substitutes only if there is at least one variable.
		values["fluxtest"] = "on"
		for name, value := range f.Variables {
			values[name] = value
		}
	}
	maps.Copy(values, found)
	maps.Copy(values, manifest.Mapping(postBuild, "substitute"))
	postBuild["substitute"] = values
	return kustomization
}

func (f *Flux) run(tb testing.TB, from artifact, kustomization manifest.Object) ([]manifest.Object, error) {
	tb.Helper()
	inputs, err := json.Marshal([]any{from, kustomization})
	if err != nil {
		tb.Fatal(err)
	}
	key := sha256.Sum256(inputs)
	output, found := f.built[key]
	if !found {
		if output, err = execute(tb, from, kustomization); err != nil {
			return nil, err
		}
		if f.built == nil {
			f.built = map[[sha256.Size]byte][]byte{}
		}
		f.built[key] = output
	}
	documents, err := manifest.Parse(output)
	if err != nil {
		tb.Fatalf("read the output of flux: %v", err)
	}
	objects := make([]manifest.Object, len(documents))
	for i, document := range documents {
		objects[i] = document.Object()
	}
	return objects, nil
}

func execute(tb testing.TB, from artifact, kustomization manifest.Object) ([]byte, error) {
	tb.Helper()
	definition, err := manifest.Encode(kustomization, nil)
	if err != nil {
		tb.Fatal(err)
	}
	dir, aside := Write(tb, Tree(from)), Write(tb, Tree(map[string]string{"kustomization": string(definition), "kubeconfig": ""}))
	id := manifest.Identify(kustomization)
	command := exec.CommandContext(tb.Context(), "flux", "build", "kustomization", id.Name, "--namespace", id.Namespace, "--dry-run", //nolint:gosec // A test's own fixture.
		"--path", filepath.Join(dir, manifest.Text(kustomization, "spec", "path")), "--kustomization-file", filepath.Join(aside, "kustomization"))
	command.Env = append(os.Environ(), "KUBECONFIG="+filepath.Join(aside, "kubeconfig"))
	var complaints bytes.Buffer
	command.Stderr = &complaints
	output, err := command.Output()
	if _, ran := errors.AsType[*exec.ExitError](err); ran {
		return nil, fmt.Errorf("flux build %s: %s", nameOf(kustomization), bytes.TrimSpace(complaints.Bytes()))
	}
	if err != nil {
		tb.Fatalf("run flux: %v", err)
	}
	return output, nil
}
