package backstage_test

import (
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/gitops/gittest"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/backstage"
	. "github.com/claimdesk/claimdesk/portal/portaltest"
	"github.com/claimdesk/claimdesk/schemas/schematest"
)

const (
	kindsFeed     = "/backstage/catalog.yaml"
	resourcesFeed = "/backstage/resources.yaml"
)

func namesIn(answer Answer) (names []string) {
	for _, document := range must(manifest.Parse([]byte(answer.Want(http.StatusOK).Body))) {
		names = append(names, manifest.Identify(document.Object()).Name)
	}
	return names
}

func TestAFeedShowsWhatItsReaderMaySee(t *testing.T) {
	s := start(t, gittest.New(t, Files()), func(s *backstage.Settings) { s.FeedGroups = []string{"team-a"} })
	all := []string{"widget.test.example.org", "create-widget.test.example.org", "update-widget.test.example.org", "delete-widget.test.example.org"}
	for name, test := range map[string]struct {
		reader           Client
		kinds, resources []string
	}{
		"the catalog": {s.with(feedToken), all, []string{"one_widget_dev", "one_widget_prod"}},
		"an owner":    {s.As("dev-b"), all, []string{"one_widget_other"}},
		"a reviewer":  {s.As("lead"), nil, []string{"one_widget_prod"}},
	} {
		kinds := namesIn(test.reader.Get(kindsFeed))
		resources := namesIn(test.reader.Get(resourcesFeed))
		if diff := cmp.Diff([][]string{test.kinds, test.resources}, [][]string{kinds, resources}); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
	if text := s.As("dev-b").Get(kindsFeed).Body; !strings.Contains(text, "- other\n") || strings.Contains(text, "- prod\n") {
		t.Error("the templates do not offer just the reader's targets")
	}
	s.with(feedToken).Get(resourcesFeed).Want(http.StatusOK, `"owner":"group:default/shop"`, `edit-url":"`+s.URL+"/resources/dev/Widget/one/edit?",
		s.Settings.Backstage.URL+"/create/templates/default/update-widget.test.example.org?formData=")
	s.with(feedToken + "x").Get(kindsFeed).Want(http.StatusUnauthorized)
	s.As("nobody").Get(kindsFeed).Want(http.StatusForbidden)
}

func TestFeedsArePublicOnlyIfSetSo(t *testing.T) {
	for public, want := range map[bool]int{false: http.StatusUnauthorized, true: http.StatusOK} {
		s := start(t, gittest.New(t, Files()), func(s *backstage.Settings) { s.PublicFeeds, s.FeedToken = public, "" })
		if got := s.Anonymous().Open(kindsFeed).Status; got != want {
			t.Errorf("with publicFeeds %t the status is %d", public, got)
		}
		s.with("").Get(kindsFeed).Want(http.StatusUnauthorized)
	}
}

func TestFeedsFollowCommits(t *testing.T) {
	s := start(t, gittest.New(t, Files()))
	reader := s.with(feedToken)
	reader.Header = http.Header{"If-None-Match": {reader.Get(kindsFeed).Header.Get("ETag") + ", " + reader.Get(resourcesFeed).Header.Get("ETag")}}
	reader.Get(resourcesFeed).Want(http.StatusNotModified)
	s.Push(map[string]string{"apps/dev/two.yaml": strings.Replace(Files()["apps/dev/one.yaml"], "name: one", "name: two", 1)})
	reader.Get(kindsFeed).Want(http.StatusNotModified)
	reader.Get(resourcesFeed).Want(http.StatusOK, "two_widget_dev")
	s.Push(map[string]string{"apis/widget.yaml": strings.Replace(schematest.WidgetXRD, "note:", "remark:", 1)})
	reader.Get(kindsFeed).Want(http.StatusOK, "Remark")
	s.Push(map[string]string{"claimdesk.yaml": strings.Replace(Config, "name: other", "name: renamed", 1)})
	reader.Get(kindsFeed).Want(http.StatusOK, "- renamed\n")
}

func TestAFaultNeverEmptiesAFeed(t *testing.T) {
	files := Files()
	files["apis/gadget.yaml"] = strings.NewReplacer("Widget", "Gadget", "widget", "gadget").Replace(schematest.WidgetXRD)
	files["apis/never-valid.yaml"] = "kind: CompositeResourceDefinition\n{"
	s := start(t, gittest.New(t, files))
	for _, step := range []struct {
		name, file, text string
		status           int
	}{
		{"a definition that never worked", "readme", "1", http.StatusOK},
		{"a broken definition", "apis/widget.yaml", schematest.WidgetXRD + "{", http.StatusServiceUnavailable},
		{"the next commit", "readme", "2", http.StatusServiceUnavailable},
		{"its mending", "apis/widget.yaml", schematest.WidgetXRD, http.StatusOK},
		{"a broken configuration", "claimdesk.yaml", "{", http.StatusOK},
		{"a package that cannot be had", "claimdesk.yaml", strings.Replace(Config, "{path: apis}", "{path: apis}, {git: {url: '"+s.Settings.Backstage.URL+"/gone.git', ref: v1, path: apis}}", 1), http.StatusServiceUnavailable},
		{"its removal", "claimdesk.yaml", Config, http.StatusOK},
		{"a kind removed on purpose", "apis/gadget.yaml", "", http.StatusOK},
	} {
		s.Push(map[string]string{step.file: step.text})
		for _, feed := range []string{kindsFeed, resourcesFeed} {
			if got := s.with(feedToken).Get(feed); got.Status != step.status || got.Status == http.StatusOK && !strings.Contains(got.Body, "widget") {
				t.Fatalf("after %s, %s gave %d: %.200s", step.name, feed, got.Status, got.Body)
			}
		}
	}
	delete(files, "claimdesk.yaml")
	start(t, gittest.New(t, files)).with(feedToken).Get(kindsFeed).Want(http.StatusServiceUnavailable)
}

func TestNamesFitAndNeverCollide(t *testing.T) {
	files, one, long := Files(), Files()["apps/dev/one.yaml"], strings.Repeat("a", 200)
	for file, name := range map[string]string{"namesake": "one", "upper": "One", "long1": long + "1", "long2": long + "2", "odd1": "${name}", "odd2": "name", "odd3": "é"} {
		files["apps/dev/"+file+".yaml"] = strings.Replace(one, "name: one", "name: "+name, 1)
	}
	files["apps/prod/one.yaml"] += "---\n" + files["apps/prod/one.yaml"]
	files["elsewhere.yaml"] = one
	for _, group := range []string{"a", "b"} {
		files["apis/"+group+".yaml"] = strings.ReplaceAll(schematest.WidgetXRD, "test.example.org", strings.Repeat("long.", 12)+group+".org")
	}
	reader := start(t, gittest.New(t, files)).with(feedToken)
	valid := regexp.MustCompile(`^[a-z0-9]([-_.a-z0-9]{0,61}[a-z0-9])?$`)
	for feed, want := range map[string]int{kindsFeed: 12, resourcesFeed: 11} {
		names := namesIn(reader.Get(feed))
		seen := map[string]bool{}
		for _, name := range names {
			if seen[name] || !valid.MatchString(name) {
				t.Errorf("the name %q is taken or not valid", name)
			}
			seen[name] = true
		}
		if len(names) != want {
			t.Errorf("%s has %q", feed, names)
		}
	}
}

func TestExport(t *testing.T) {
	s := start(t, gittest.New(t, Files()))
	dir, settings := filepath.Join(t.TempDir(), "catalog"), s.Settings
	must(0, settings.ExportBackstage(t.Context(), dir))
	settings.Backstage.FeedToken = "wrong"
	if err := settings.ExportBackstage(t.Context(), dir); err == nil || !strings.Contains(err.Error(), "token was refused") {
		t.Errorf("a wrong token gave %v", err)
	}
	for _, name := range backstage.FeedNames() {
		if diff := cmp.Diff(s.with(feedToken).Get("/backstage/"+name).Body, string(must(os.ReadFile(filepath.Join(dir, name))))); diff != "" {
			t.Error(diff)
		}
	}
}

func TestAppConfigSpellsTheHostAsBackstageDoes(t *testing.T) {
	if text := must(backstage.AppConfig("https://Portal.example.org:443/")); !strings.Contains(text, `host: "portal.example.org"`) {
		t.Error(text)
	}
	if _, err := backstage.AppConfig("portal.example.org"); err == nil {
		t.Error("an address without a scheme was taken")
	}
}
