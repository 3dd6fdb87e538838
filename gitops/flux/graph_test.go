package flux_test

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/gitops/flux"
	"github.com/claimdesk/claimdesk/gitops/flux/fluxtest"
	"github.com/claimdesk/claimdesk/manifest"
)

func TestApplications(t *testing.T) {
	const root = "clusters/prod"
	for _, test := range []struct {
		layout, path string
		want         []flux.Application
	}{
		{"scanned", "clusters/prod/direct.yaml", []flux.Application{{Name: "flux-system/flux-system", Root: root, Folders: []string{root}, Prune: true}}},
		{"scanned", "single/only.yaml", []flux.Application{{Name: "flux-system/single", Root: root, Folders: []string{"single"}}}},
		{"scanned", "apps/short/unlisted.yaml", nil},
		{"plain", "apps/app.yaml", []flux.Application{{Name: root, Root: root, Folders: []string{root, "apps"}, Prune: true}}},
		{"artifacts", "teams/shop/common/a.yaml", []flux.Application{
			{Name: "flux-system/shop", Root: root, Folders: []string{"teams/shop/prod", "teams/shop/common"}, Prune: true, Substitutes: true},
		}},
		{"overlays", "apps/base/web/app.yaml", []flux.Application{
			{Name: "flux-system/prod", Root: root, Folders: []string{"apps/prod", "apps/base", "apps/base/web"}, Prune: true},
			{Name: "flux-system/dev", Root: root, Folders: []string{"apps/dev", "apps/base", "apps/base/web"}, Prune: true, Suspended: true},
		}},
	} {
		if diff := cmp.Diff(test.want, layout(t, test.layout).Applications(test.path)); diff != "" {
			t.Errorf("%s in %s (-want +got):\n%s", test.path, test.layout, diff)
		}
	}
}

type problemCase struct {
	name       string
	files      map[string]string
	path, want string
}

func brokenBuilds() []problemCase {
	const list = "apps/kustomization.yaml"
	one := app("a", "")
	return []problemCase{
		{"missing path", map[string]string{}, "clusters/prod/apps.yaml", "path apps does not exist"},
		{"missing file", map[string]string{list: "resources: [a.yaml]"}, list, "a.yaml does not exist"},
		{"ignored file", map[string]string{list: "resources: [a.yaml]", "apps/a.yaml": one, ".sourceignore": "a.yaml"}, list, "leaves it out"},
		{"base without a kustomization", map[string]string{list: "resources: [b]", "apps/b/a.yaml": one}, list, "a kustomization file in b"},
		{"empty base", map[string]string{list: "resources: [b]", "apps/b/kustomization.yaml": "resources:\n"}, "apps/b/kustomization.yaml", "is empty"},
		{"two kustomizations", map[string]string{list: "resources: []", "apps/Kustomization": "resources: []"}, list, "more than one"},
		{"cycle", map[string]string{list: "resources: [b]", "apps/b/kustomization.yaml": "resources: [..]"}, "apps/b/kustomization.yaml", "leads back"},
		{"component as a base", map[string]string{list: "resources: [b]", "apps/b/kustomization.yaml": "kind: Component\nnamespace: x"}, list, "but is a Component"},
		{"not a resource", map[string]string{"apps/values.yaml": "replicas: 1"}, "apps/values.yaml", "not a resource"},
		{"bad YAML", map[string]string{"apps/a.yaml": "a: ["}, "apps/a.yaml", "not valid YAML"},
		{"duplicate", map[string]string{"apps/a.yaml": one, "apps/b.yaml": one}, "apps/b.yaml", "also in apps/a.yaml"},
		{"patch of nothing", map[string]string{list: "patches: [{path: p.yaml}]", "apps/p.yaml": one}, list, "which a patch names"},
		{"patch of two", map[string]string{
			list: "resources: [a.yaml, b]\npatches: [{path: p.yaml}]", "apps/a.yaml": one, "apps/p.yaml": one, "apps/b/kustomization.yaml": "namePrefix: b-\nresources: [a.yaml]", "apps/b/a.yaml": one,
		}, list, "more than one resource"},
		{"replacement from nothing", map[string]string{list: "replacements: [{source: {name: a}, targets: [{select: {name: b}}]}]"}, list, "matches 0"},
		{"bad variable", map[string]string{"apps/a.yaml": app("a", `{x: "${a b}"}`)}, "apps/a.yaml", "substitute variables"},
	}
}

func TestProblems(t *testing.T) {
	const list = "apps/kustomization.yaml"
	for _, test := range append(brokenBuilds(), []problemCase{
		{"outside", map[string]string{list: "resources: [../../x]"}, list, "outside the repository"},
		{"remote base", map[string]string{list: "resources: ['https://me:token@git.invalid/x?ref=1']"}, list, "the remote address git.invalid/x is not followed"},
		{"helm", map[string]string{list: "helmCharts: [{name: x}]"}, list, "helmCharts is not followed"},
		{"plugin", map[string]string{list: "transformers: [t.yaml]", "apps/t.yaml": app("t", "")}, list, "plugin App is not followed"},
		{"unknown path", map[string]string{"apps/k.yaml": kustomization("inner", "./${stage}")}, "apps/k.yaml", "whose value is unknown"},
		{"image set in two places", map[string]string{
			"apps/k.yaml": kustomization("inner", "./inner", "images: [{name: web, newTag: v2}]"), "inner/kustomization.yaml": "images: [{name: web, newName: other}]",
		}, "apps/k.yaml", "combine differently"},
		{"declared twice", map[string]string{"apps/k.yaml": kustomization("apps", "./other")}, "apps/k.yaml", "also declared in clusters/prod/apps.yaml"},
	}...) {
		t.Run(test.name, func(t *testing.T) {
			got := small(test.files, inline).Problems()
			if len(got) != 1 || got[0].Path != test.path || !strings.Contains(got[0].Message, test.want) {
				t.Errorf("got %v, want %q at %s", got, test.want, test.path)
			}
		})
	}
}

func TestSymlinksAreNotFollowed(t *testing.T) {
	tree, err := files.Read(fstest.MapFS{
		"clusters/prod/kustomization.yaml": {Data: []byte("resources: [link/a.yaml]")},
		"clusters/prod/link":               {Data: []byte("../../apps"), Mode: fs.ModeSymlink},
		"apps/a.yaml":                      {Data: []byte(app("a", ""))},
	})
	must(t, err)
	r := index(tree, flux.Options{})
	if diff := cmp.Diff([]flux.Problem{{Path: "clusters/prod/link", Message: "the symlink or submodule is not followed"}}, r.Problems()); diff != "" {
		t.Error(diff)
	}
	if got := r.Applications("apps/a.yaml"); got != nil {
		t.Errorf("reached through the link: %v", got)
	}
	_, err = r.Create("clusters/prod/link/b.yaml", newApp("b", nil), nil)
	refused(t, err, "symlink")
}

func TestKustomizationsThatApplyEachOtherEnd(t *testing.T) {
	r := small(map[string]string{
		"apps/next.yaml": kustomization("next", "./next", "suspend: true"),
		"next/back.yaml": kustomization("apps", "./apps") + kustomization("last", "./last"),
		"last/a.yaml":    app("a", ""),
	})
	if got := r.Applications("last/a.yaml"); len(got) != 1 || !got[0].Suspended {
		t.Errorf("got %v, want one application, suspended through its parent", got)
	}
}

func TestBasesThatMultiplyAreCutShort(t *testing.T) {
	contents := map[string]string{"apps/kustomization.yaml": "resources: [../b0]", "b40/kustomization.yaml": "resources: []"}
	for i := range 40 {
		contents[fmt.Sprintf("b%d/kustomization.yaml", i)] = fmt.Sprintf("resources: [../b%d, ../b%[1]d]", i+1)
	}
	if got := small(contents).Problems(); len(got) != 1 || !strings.Contains(got[0].Message, "limit of 100000") {
		t.Errorf("got %v", got)
	}
}

func TestRootsAndSource(t *testing.T) {
	tree := fluxtest.Tree(map[string]string{
		"clusters/base/kustomization.yaml": "resources: [apps.yaml]",
		"clusters/base/apps.yaml":          strings.Replace(kustomization("apps", "./apps"), "name: flux-system", "name: fleet", 1),
		"clusters/dev/kustomization.yaml":  "resources: [../base]",
		"clusters/prod/kustomization.yaml": "resources: [../base]",
		"apps/a.yaml":                      app("a", ""),
	})
	r := index(tree, flux.Options{Source: "fleet"})
	if got := r.Roots(); !slices.Equal(got, []string{"clusters/dev", "clusters/prod"}) || len(r.Applications("apps/a.yaml")) != 2 {
		t.Errorf("got the roots %v and the applications %v", got, r.Applications("apps/a.yaml"))
	}
	if got := flux.Index(tree, flux.Options{}, r.Graph).Applications("apps/a.yaml"); got != nil {
		t.Errorf("followed another source: %v", got)
	}
	if got := flux.Index(tree, flux.Options{Roots: []string{"./apps/"}}, r.Graph).Applications("apps/a.yaml"); len(got) != 1 || got[0].Name != "apps" {
		t.Errorf("from a plain root: %v", got)
	}
	if empty := index(nil, flux.Options{}); len(empty.Problems()) != 1 {
		t.Errorf("an empty repository has the problems %v", empty.Problems())
	}
}

func TestReachAndNamespace(t *testing.T) {
	for _, test := range []struct{ layout, folder, namespace, fix string }{
		{"scanned", "apps/not/yet", "", ""},
		{"scanned", "apps/short/sub", "short", ""},
		{"scanned", "unused", "", "Add a Flux Kustomization with the line `path: ./unused` to clusters/prod."},
		{"ignored", "apps/shop/new", "shop", ""},
		{"ignored", "apps/blog", "", "Add the line `!/apps/blog/**` at the end of .sourceignore."},
		{"ignored", "apps/shop/old", "", "Add the line `!/apps/shop/old/**` at the end of spec.ignore in clusters/prod/source.yaml."},
		{"artifacts", "teams/shop/common", "shop", ""},
		{"overlays", "apps/prod", "shop-prod", ""},
		{"overlays", "apps/base", "", ""},
		{"variables", "apps/prod", "shop", ""},
	} {
		r := layout(t, test.layout)
		if reached, fix := r.Reach(test.folder); reached != (test.fix == "") || fix != test.fix || r.Namespace(test.folder) != test.namespace {
			t.Errorf("%s in %s: got %v, %q and the namespace %q", test.folder, test.layout, reached, fix, r.Namespace(test.folder))
		}
	}
}

func TestFixesWork(t *testing.T) {
	r := layout(t, "ignored")
	r = r.with(t, files.Change{Path: ".sourceignore", Data: []byte(r.text(".sourceignore") + "!/apps/blog/**\n")})
	if reached, fix := r.Reach("apps/blog"); !reached || r.Applications("apps/blog/d.yaml") == nil {
		t.Errorf("still not reached: %s", fix)
	}
	r = small(map[string]string{"apps/kustomization.yaml": "resources:\n- ../teams/a\n", "teams/a/kustomization.yaml": "resources: []"})
	const want = "Add the line `- ../teams/b` under resources in apps/kustomization.yaml, and create teams/b/kustomization.yaml with the line `resources: []`."
	if _, fix := r.Reach("teams/b"); fix != want {
		t.Errorf("got %q, want %q", fix, want)
	}
	r = r.with(t, files.Change{Path: "apps/kustomization.yaml", Data: []byte("resources:\n- ../teams/a\n- ../teams/b\n")})
	if _, fix := r.Reach("teams/a"); !strings.HasPrefix(fix, "Repair apps/kustomization.yaml") {
		t.Errorf("half done, got %q", fix)
	}
	if reached, fix := r.with(t, files.Change{Path: "teams/b/kustomization.yaml", Data: []byte("resources: []")}).Reach("teams/b"); !reached {
		t.Errorf("still not reached: %s", fix)
	}
}

func TestIndexSeesChangesBehindWhatItRemembers(t *testing.T) {
	r := layout(t, "variables")
	r = r.with(t, files.Change{Path: "config/cluster.yaml", Data: []byte(strings.Replace(r.text("config/cluster.yaml"), "prod", "dev", 1))})
	if r.Applications("apps/prod/a.yaml") != nil || r.Applications("apps/dev/b.yaml") == nil {
		t.Error("the path did not follow its variable")
	}
	if r.with(t, files.Change{Path: "apps/.sourceignore", Data: []byte("b.yaml")}).Applications("apps/dev/b.yaml") != nil {
		t.Error("a new .sourceignore was not read")
	}
}

func TestConcurrentUse(t *testing.T) {
	var group sync.WaitGroup
	for _, name := range []string{"overlays", "replacements", "variables"} {
		r := layout(t, name)
		for range 3 {
			group.Go(func() {
				outcome, err := r.Create("apps/prod/new.yaml", newApp("new", manifest.Object{"a": "$$"}), nil)
				if err != nil || r.with(t, outcome.Changes...).Applications("apps/prod/new.yaml") == nil {
					t.Errorf("%s: not applied: %v", name, err)
				}
				if diff := cmp.Diff(recorded(t, name), r.builds(t)); diff != "" {
					t.Errorf("%s changed:\n%s", name, diff)
				}
			})
		}
	}
	group.Wait()
}
