package flux_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/gitops/flux"
	"github.com/claimdesk/claimdesk/manifest"
)

// listed puts the objects of each build in a fixed order. It leaves out ConfigMaps, which may be generated and so have no file.
func listed(builds map[string][]manifest.Object) manifest.Object {
	all := manifest.Object{}
	for name, objects := range builds {
		objects = slices.Clone(objects)
		slices.SortFunc(objects, func(a, b manifest.Object) int {
			left, right := manifest.Identify(a), manifest.Identify(b)
			return strings.Compare(left.Kind+" "+left.Name+" "+left.Namespace, right.Kind+" "+right.Name+" "+right.Namespace)
		})
		for _, object := range objects {
			if object["kind"] != "ConfigMap" {
				all[name] = append(manifest.List(all, name), object)
			}
		}
	}
	return all
}

// builds gathers the effective objects of every file, and checks that the cheap answers agree with them.
func (r repo) builds(t *testing.T) manifest.Object {
	t.Helper()
	builds := map[string][]manifest.Object{}
	for _, found := range r.resources(func(manifest.Identity) bool { return true }) {
		all, err := r.Effective(found.path, found.object)
		must(t, err)
		var applications []flux.Application
		var identities []manifest.Identity
		for _, effective := range all {
			applications = append(applications, effective.Application)
			if effective.Object == nil {
				continue
			}
			builds[effective.Application.Name] = append(builds[effective.Application.Name], effective.Object)
			if id := manifest.Identify(effective.Object); !slices.Contains(identities, id) {
				identities = append(identities, id)
			}
		}
		if diff := cmp.Diff(applications, r.Applications(found.path)) + cmp.Diff(identities, r.Identities(found.path, found.object)); diff != "" {
			t.Errorf("%s (-effective +cheap):\n%s", found.path, diff)
		}
	}
	return listed(builds)
}

func recordedPath(name string) string { return filepath.Join("testdata", name+".built.yaml") }

// recorded reads what the real flux built from a layout. The e2e tests check it, and write it when given -update.
func recorded(t *testing.T, name string) manifest.Object {
	t.Helper()
	data, err := os.ReadFile(recordedPath(name))
	must(t, err)
	return parse(t, string(data))
}

func TestLayoutsGiveWhatFluxBuilt(t *testing.T) {
	for _, name := range layouts() {
		t.Run(name, func(t *testing.T) {
			r := layout(t, name)
			if diff := cmp.Diff(recorded(t, name), r.builds(t)); diff != "" {
				t.Errorf("(-flux +ours):\n%s", diff)
			}
			if diff := cmp.Diff(recorded(t, name), r.with(t).builds(t)); diff != "" {
				t.Errorf("indexed again (-flux +ours):\n%s", diff)
			}
			for _, problem := range r.Problems() {
				if !strings.HasPrefix(problem.Message, "flux-system/elsewhere builds from the GitRepository other") {
					t.Errorf("unexpected problem: %v", problem)
				}
			}
		})
	}
}

func TestLayoutsSavedOnWindowsGiveTheSame(t *testing.T) {
	for _, name := range layouts() {
		r := layout(t, name)
		var changes []files.Change
		for path := range r.tree.Under(".") {
			text := strings.ReplaceAll(r.text(path), "\n", "\r\n")
			// Flux itself would take a byte order mark for part of the first pattern.
			if !strings.HasSuffix(path, ".sourceignore") {
				text = "\ufeff" + text
			}
			changes = append(changes, files.Change{Path: path, Data: []byte(text)})
		}
		if diff := cmp.Diff(recorded(t, name), r.with(t, changes...).builds(t)); diff != "" {
			t.Errorf("%s (-flux +ours):\n%s", name, diff)
		}
	}
}

// FuzzIndex gives one file of a layout any content. Whatever is then accepted must leave its file applied, or gone.
func FuzzIndex(f *testing.F) {
	type site struct {
		repo repo
		path string
	}
	var sites []site
	for _, name := range layouts() {
		r := layout(f, name)
		for path := range r.tree.Under(".") {
			f.Add(uint(len(sites)), r.text(path))
			sites = append(sites, site{r, path})
		}
	}
	f.Fuzz(func(t *testing.T, pick uint, text string) {
		at := sites[pick%uint(len(sites))]
		r := at.repo.with(t, files.Change{Path: at.path, Data: []byte(text)})
		if fresh := index(r.tree, r.options); !slices.Equal(fresh.Problems(), r.Problems()) {
			t.Errorf("the problems depend on the previous graph:\n%s", cmp.Diff(fresh.Problems(), r.Problems()))
		}
		name := filepath.ToSlash(filepath.Join(filepath.Dir(at.path), "new.yaml"))
		if outcome, err := r.Create(name, newApp("new", manifest.Object{"a": "${x}"}), nil); err == nil && r.with(t, outcome.Changes...).Applications(name) == nil {
			t.Errorf("%s was accepted, but is not applied", name)
		}
		if outcome, err := r.Delete(at.path, 0); err == nil && r.with(t, outcome.Changes...).tree.File(at.path) == r.tree.File(at.path) {
			t.Errorf("%s was not changed by its delete", at.path)
		}
	})
}

func TestOgenkiClaims(t *testing.T) {
	r := ogenki(t)
	claims, suspended := r.claims(), 0
	var unreached []string
	for _, claim := range claims {
		applications := r.Applications(claim.path)
		if len(applications) == 0 {
			unreached = append(unreached, claim.path)
		} else if !slices.ContainsFunc(applications, func(a flux.Application) bool { return !a.Suspended }) {
			suspended++
		}
		same, err := r.Update(claim.path, claim.index, r.Typed(claim.path, claim.object), nil)
		if err != nil || len(same.Changes) > 0 {
			t.Errorf("%s: an untouched form gave %d changes and the error %v", claim.path, len(same.Changes), err)
		}
		if _, err := r.Delete(claim.path, claim.index); err != nil {
			t.Errorf("delete %s: %v", claim.path, err)
		}
	}
	want := []string{"observability/base/grafana-oncall/kvstore.yaml", "observability/base/grafana-oncall/sqlinstance.yaml"}
	if len(claims) != 25 || suspended != 6 || !slices.Equal(unreached, want) {
		t.Errorf("got %d claims, %d suspended, and unreached %v", len(claims), suspended, unreached)
	}
	for _, problem := range r.Problems() {
		if !strings.Contains(problem.Message, "is not this repository") {
			t.Errorf("unexpected problem: %v", problem)
		}
	}
	const wantFix = "Add the line `- ../base/grafana-oncall` under resources in observability/mycluster-0/kustomization.yaml."
	if reached, fix := r.Reach("observability/base/grafana-oncall"); reached || fix != wantFix {
		t.Errorf("got %v and %q, want %q", reached, fix, wantFix)
	}
	if roots := flux.Index(r.tree, flux.Options{}, r.Graph).Roots(); !slices.Equal(roots, r.options.Roots) {
		t.Errorf("the default roots are %v", roots)
	}
}
