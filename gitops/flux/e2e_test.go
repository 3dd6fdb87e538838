//go:build e2e

package flux_test

import (
	"flag"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/gitops/flux/fluxtest"
	"github.com/claimdesk/claimdesk/manifest"
)

var update = flag.Bool("update", false, "record what flux builds from each layout")

func (r repo) real(t *testing.T, program *fluxtest.Flux) fluxtest.Builds {
	t.Helper()
	builds, err := program.Build(t, fluxtest.Write(t, r.tree), r.Roots()[0])
	must(t, err)
	return builds
}

func TestRealFluxBuildsWhatIsRecorded(t *testing.T) {
	for _, name := range layouts() {
		t.Run(name, func(t *testing.T) {
			built := listed(layout(t, name).real(t, &fluxtest.Flux{}))
			if *update {
				data, err := manifest.Encode(built, nil)
				must(t, err)
				must(t, os.WriteFile(recordedPath(name), data, 0o600))
			}
			if diff := cmp.Diff(recorded(t, name), built); diff != "" {
				t.Errorf("(-recorded +flux):\n%s", diff)
			}
		})
	}
}

func TestRealFluxAppliesNewResourcesAsTyped(t *testing.T) {
	for name, path := range map[string]string{
		"scanned": "apps/new/app.yaml", "ignored": "apps/shop/new.yaml", "artifacts": "teams/shop/common/new/app.yaml",
		"overlays": "apps/base/new.yaml", "replacements": "apps/prod/new.yaml", "variables": "apps/prod/team/new/app.yaml", "plain": "apps/new.yaml",
	} {
		t.Run(name, func(t *testing.T) {
			r := layout(t, name)
			outcome, err := r.Create(path, newApp("new", manifest.Object{"typed": awkward()}), nil)
			must(t, err)
			builds := r.with(t, outcome.Changes...).real(t, &fluxtest.Flux{})
			for _, effective := range outcome.Effective {
				own := fluxtest.Builds{"": builds[effective.Application.Name]}.Find("App", manifest.Identify(effective.Object).Name)
				diff := cmp.Diff([]manifest.Object{effective.Object}, own) + cmp.Diff(awkward(), manifest.Mapping(effective.Object, "spec", "typed"))
				if diff != "" {
					t.Errorf("%s (-want +got):\n%s", effective.Application.Name, diff)
				}
			}
		})
	}
}

func TestRealFluxAltersWhatIsRefused(t *testing.T) {
	for _, test := range undeliverable() {
		t.Run(test.name, func(t *testing.T) {
			data, err := manifest.Encode(newApp("new", test.spec), nil)
			must(t, err)
			r := small(map[string]string{"apps/new.yaml": string(data)}, inline)
			builds, err := (&fluxtest.Flux{}).Build(t, fluxtest.Write(t, r.tree), r.Roots()[0])
			if err == nil && manifest.Equal(builds.Find("App", "new")[0]["spec"], test.spec) {
				t.Error("flux applies it unchanged")
			}
		})
	}
}

func TestRealFluxFailsOnWhatIsReportedBroken(t *testing.T) {
	for _, test := range brokenBuilds() {
		t.Run(test.name, func(t *testing.T) {
			r := small(test.files, inline)
			if _, err := (&fluxtest.Flux{}).Build(t, fluxtest.Write(t, r.tree), r.Roots()[0]); err == nil {
				t.Error("flux builds it")
			}
		})
	}
}

func count(builds fluxtest.Builds) (total int) {
	for _, objects := range builds {
		total += len(objects)
	}
	return total
}

// checkDelete checks that every build still passes, and has lost that resource and nothing else.
func (r repo) checkDelete(t *testing.T, program *fluxtest.Flux, gone resource) {
	t.Helper()
	outcome, err := r.Delete(gone.path, gone.index)
	must(t, err)
	all, err := r.Effective(gone.path, gone.object)
	must(t, err)
	want := count(r.real(t, program))
	for _, effective := range all {
		if effective.Object != nil {
			want--
		}
	}
	if got := count(r.with(t, outcome.Changes...).real(t, program)); got != want {
		t.Errorf("without %s the builds have %d objects, want %d", gone.path, got, want)
	}
}

func TestRealFluxBuildsEachLayoutAfterEachDelete(t *testing.T) {
	needed := map[string][]string{
		"overlays":     {"apps/base/web/app.yaml"},
		"replacements": {"apps/base/db.yaml", "apps/base/sizes.yaml"},
		"artifacts":    {"overrides/b.yaml", "extras/on-d.yaml", "tools/c.yaml"},
	}
	for _, name := range layouts() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, program := layout(t, name), &fluxtest.Flux{}
			for _, found := range r.resources(isApp) {
				if slices.Contains(needed[name], found.path) {
					_, err := r.Delete(found.path, found.index)
					refused(t, err, "build would fail")
				} else {
					r.checkDelete(t, program, found)
				}
			}
		})
	}
}

func TestRealFluxOnOgenki(t *testing.T) {
	r, variableName := ogenki(t), regexp.MustCompile(`\$\{([A-Za-z_]\w*)`)
	// With a value for every variable that the repository uses, whole objects can be compared.
	for _, found := range r.resources(func(manifest.Identity) bool { return true }) {
		manifest.Walk(nil, found.object, func(_ manifest.Path, value any) {
			text, _ := value.(string)
			for _, match := range variableName.FindAllStringSubmatch(text, -1) {
				r.options.Variables[match[1]] = "value-of-" + match[1]
			}
		})
	}
	r = r.with(t)
	program := &fluxtest.Flux{Variables: r.options.Variables}
	if diff := cmp.Diff(listed(r.real(t, program)), r.builds(t)); diff != "" {
		t.Errorf("(-flux +ours):\n%s", diff)
	}
	for _, claim := range r.claims() {
		r.checkDelete(t, program, claim)
	}
}
