package flux_test

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/gitops/flux"
	"github.com/claimdesk/claimdesk/gitops/flux/fluxtest"
	"github.com/claimdesk/claimdesk/internal/shareddata"
	"github.com/claimdesk/claimdesk/manifest"
)

// repo is a tree and its graph.
type repo struct {
	*flux.Graph
	tree    *files.Dir
	options flux.Options
}

func index(tree *files.Dir, options flux.Options) repo {
	return repo{flux.Index(tree, options, nil), tree, options}
}

func withRegion() flux.Options {
	return flux.Options{Variables: map[string]string{"region": "eu-west-3"}}
}

func layouts() []string {
	return []string{"scanned", "ignored", "artifacts", "overlays", "replacements", "variables", "plain"}
}

func layout(tb testing.TB, name string) repo {
	tb.Helper()
	archive, err := txtar.ParseFile(filepath.Join("testdata", name+".txtar"))
	must(tb, err)
	contents := map[string]string{}
	for _, file := range archive.Files {
		contents[file.Name] = string(file.Data)
	}
	return index(fluxtest.Tree(contents), withRegion())
}

// kustomization declares a Flux Kustomization. Each extra is a line of its spec.
func kustomization(name, path string, extra ...string) string {
	return fmt.Sprintf("---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: %s, namespace: flux-system}\n"+
		"spec:\n  path: %s\n  prune: true\n  sourceRef: {kind: GitRepository, name: flux-system}\n  %s\n", name, path, strings.Join(extra, "\n  "))
}

const (
	inline     = "postBuild: {substitute: {region: eu-west-3}}"
	fromSecret = "postBuild: {substituteFrom: [{kind: Secret, name: vars}]}"
)

// small makes a repository of the files, in which a Kustomization with the extra lines applies apps/.
func small(contents map[string]string, extra ...string) repo {
	all := map[string]string{"clusters/prod/apps.yaml": kustomization("apps", "./apps", extra...)}
	for name, text := range contents {
		all[name] = text
	}
	return index(fluxtest.Tree(all), withRegion())
}

func app(name, spec string) string {
	return "---\napiVersion: example.org/v1\nkind: App\nmetadata: {name: " + name + "}\nspec: " + cmp.Or(spec, "{replicas: 1}") + "\n"
}

func newApp(name string, spec manifest.Object) manifest.Object {
	return manifest.Object{"apiVersion": "example.org/v1", "kind": "App", "metadata": manifest.Object{"name": name}, "spec": spec}
}

func ogenki(tb testing.TB) repo {
	tb.Helper()
	tree, err := files.Read(os.DirFS(shareddata.Path(tb, "ogenki", "repo")))
	must(tb, err)
	options := withRegion()
	options.Roots = []string{"clusters/mycluster-0"}
	return index(tree, options)
}

// resource is a document of a repository.
type resource struct {
	path   string
	index  int
	object manifest.Object
}

func (r repo) resources(keep func(manifest.Identity) bool) []resource {
	var found []resource
	for name, file := range r.tree.Under(".") {
		documents, _ := file.Documents()
		for _, document := range documents {
			if id := manifest.Identify(document.Object()); files.IsManifest(name) && id.Name != "" && !r.IsInput(name) && keep(id) {
				found = append(found, resource{name, document.Index, document.Object()})
			}
		}
	}
	return found
}

func isApp(id manifest.Identity) bool { return id.Kind == "App" }

func (r repo) claims() []resource {
	var kinds []string
	for _, definition := range r.resources(func(id manifest.Identity) bool { return id.Kind == "CompositeResourceDefinition" }) {
		kinds = append(kinds, manifest.Text(definition.object, "spec", "names", "kind")+"."+manifest.Text(definition.object, "spec", "group"))
	}
	return r.resources(func(id manifest.Identity) bool { return slices.Contains(kinds, id.Kind+"."+id.Group()) })
}

func (r repo) stored(tb testing.TB, path string) manifest.Object {
	tb.Helper()
	documents, err := r.tree.File(path).Documents()
	must(tb, err)
	return documents[0].Object()
}

func (r repo) text(path string) string {
	data, _ := r.tree.File(path).Bytes()
	return string(data)
}

func (r repo) with(tb testing.TB, changes ...files.Change) repo {
	tb.Helper()
	tree, err := r.tree.With(changes...)
	must(tb, err)
	return repo{flux.Index(tree, r.options, r.Graph), tree, r.options}
}

// written gives each changed file's new text, or "deleted".
func written(outcome flux.Outcome) map[string]string {
	texts := map[string]string{}
	for _, change := range outcome.Changes {
		if texts[change.Path] = string(change.Data); change.Delete {
			texts[change.Path] = "deleted"
		}
	}
	return texts
}

func parse(tb testing.TB, text string) manifest.Object {
	tb.Helper()
	documents, err := manifest.Parse([]byte(text))
	must(tb, err)
	return documents[0].Object()
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// refused checks that err is a refusal whose text holds want.
func refused(tb testing.TB, err error, want string) flux.Refusal {
	tb.Helper()
	refusal, ok := errors.AsType[*flux.Refusal](err)
	if !ok || !strings.Contains(refusal.Error(), want) {
		tb.Fatalf("got the error %v, want a refusal with %q", err, want)
	}
	return *refusal
}

// awkward is what a requester might type that Flux would alter if it were stored as it is.
func awkward() manifest.Object {
	return manifest.Object{
		"texts": []any{
			"$", "$$", "$$$", "$x", "a$", "${x}", "$${x}", "$$${x}", "${", "${x", "${a b}", "${x:=y}", "$(x)", "${}", "é${é}$é", `\${x}\\`,
			"echo $$ ${PATH}\n  $$x\n", strings.Repeat("long ${x} ", 20), "true", "1e3", "yes", "2001-01-01", "", " padded ", "a\tb\r\n", "\x00\x1b", "\u2028", "😀",
		},
		"${key}": "a", "$$key": manifest.Object{"$ref": "b"},
		"numbers": []any{int64(1000000), int64(1 << 53), 0.1, 1e-7},
		"empty":   []any{manifest.Object{}, []any{}, nil},
	}
}
