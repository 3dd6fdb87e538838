package flux_test

import (
	"fmt"
	"path"
	"testing"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/gitops/flux"
	"github.com/claimdesk/claimdesk/gitops/flux/fluxtest"
	"github.com/claimdesk/claimdesk/manifest"
)

func generatedLayouts() []fluxtest.Layout {
	return []fluxtest.Layout{fluxtest.Teams, fluxtest.Folders, fluxtest.OneList, fluxtest.OneFolder}
}

func generated(resources int, layout fluxtest.Layout) repo {
	return index(fluxtest.Tree(fluxtest.Generate(resources, layout, fluxtest.App)), withRegion())
}

func TestGeneratedRepositoriesApplyEverything(t *testing.T) {
	for _, layout := range generatedLayouts() {
		r := generated(150, layout)
		if got := len(manifest.List(r.builds(t), "flux-system/apps")); got != 150 || len(r.Problems()) > 0 {
			t.Errorf("%s applies %d resources, with the problems %v", layout, got, r.Problems())
		}
	}
}

func BenchmarkFirstIndex(b *testing.B) {
	for _, layout := range generatedLayouts() {
		b.Run(string(layout), func(b *testing.B) {
			contents := fluxtest.Generate(10_000, layout, fluxtest.App)
			for b.Loop() {
				b.StopTimer()
				tree := fluxtest.Tree(contents)
				b.StartTimer()
				flux.Index(tree, flux.Options{}, nil)
			}
		})
	}
}

func BenchmarkIndexAfterOneFile(b *testing.B) {
	for _, layout := range generatedLayouts() {
		b.Run(string(layout), func(b *testing.B) {
			r := generated(10_000, layout)
			for i := 0; b.Loop(); i++ {
				r = r.with(b, files.Change{Path: layout.Path(7), Data: []byte(fluxtest.App(fmt.Sprint("renamed-", i), "team-0"))})
			}
		})
	}
}

func BenchmarkIndexAfterCreate(b *testing.B) {
	for _, layout := range generatedLayouts() {
		b.Run(string(layout), func(b *testing.B) {
			r := generated(10_000, layout)
			outcome, err := r.Create("apps/team-0/new.yaml", newApp("new", nil), nil)
			must(b, err)
			for b.Loop() {
				r.with(b, outcome.Changes...)
			}
		})
	}
}

func BenchmarkChange(b *testing.B) {
	for _, layout := range generatedLayouts() {
		for _, size := range []int{1000, 10_000} {
			r, typed := generated(size, layout), parse(b, fluxtest.App("new", "team-0"))
			edited := manifest.Clone(r.stored(b, layout.Path(7)))
			manifest.Mapping(edited, "spec")["replicas"] = int64(3)
			for name, change := range map[string]func() (flux.Outcome, error){
				"create": func() (flux.Outcome, error) { return r.Create("apps/team-0/new.yaml", typed, nil) },
				"update": func() (flux.Outcome, error) { return r.Update(layout.Path(7), 0, edited, nil) },
				"delete": func() (flux.Outcome, error) { return r.Delete(layout.Path(7), 0) },
			} {
				b.Run(fmt.Sprint(name, "/", layout, "/", size), func(b *testing.B) {
					for b.Loop() {
						_, err := change()
						must(b, err)
					}
				})
			}
		}
	}
}

func BenchmarkEffective(b *testing.B) {
	for _, test := range []struct {
		name string
		repo repo
		path string
	}{
		{"plain", generated(100, fluxtest.Teams), fluxtest.Teams.Path(7)},
		{"substituted", layout(b, "variables"), "apps/prod/a.yaml"},
		{"two patched overlays", layout(b, "overlays"), "apps/base/web/app.yaml"},
		{"large and substituted", ogenki(b), "apps/base/complete/app.yaml"},
	} {
		b.Run(test.name, func(b *testing.B) {
			stored := test.repo.stored(b, test.path)
			for b.Loop() {
				_, err := test.repo.Effective(test.path, stored)
				must(b, err)
			}
		})
	}
}

func BenchmarkTwoHundredCreates(b *testing.B) {
	start := ogenki(b)
	for b.Loop() {
		r := start
		for i := range 200 {
			name := fmt.Sprint("app-", i)
			outcome, err := r.Create(path.Join("apps/demo", name+".yaml"), newApp(name, manifest.Object{"replicas": int64(1)}), nil)
			must(b, err)
			r = r.with(b, outcome.Changes...)
		}
	}
}
