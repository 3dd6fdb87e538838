package portal_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/claimdesk/claimdesk/gitops/gittest"
	. "github.com/claimdesk/claimdesk/portal/portaltest"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/portal/server"
)

const small = `{"size": "small"}`

// start runs a portal on the usual files, with some replaced.
func start(t *testing.T, replaced map[string]string, adjust ...func(*server.Settings)) *Portal {
	t.Parallel()
	return Start(t, repository(t, replaced), adjust...)
}

func repository(tb testing.TB, replaced map[string]string) *gittest.Repository {
	files := Files()
	for path, text := range replaced {
		files[path] = text
	}
	return gittest.New(tb, files)
}

// token is put together here so that the repository holds nothing that looks like a credential.
func token() string { return "ghp" + "_" + "x7Kq2mVb9RtL4nWc8ZyH3dFj6PsA1uGe5oTi" }

func TestACommitHoldsOnlyWhatWasAskedAndIsTheRequesters(t *testing.T) {
	p := start(t, nil)
	dev := p.As("dev-a")
	made := dev.Submit(With(Create("dev", "two", `{"args": ["", "no"], "offset": 9007199254740993, "public": false, "scratch": {}, "size": "large"}`), `"labels": {"cost-centre": "42"}`))
	dev.Await(made.ID, request.Merged)
	want := "apiVersion: test.example.org/v1\nkind: Widget\nmetadata:\n  name: two\n  namespace: dev\n  labels:\n    cost-centre: \"42\"\n" +
		"spec:\n  size: large\n  offset: 9007199254740993\n  public: false\n  args:\n    - \"\"\n    - \"no\"\n  scratch: {}"
	if got := p.File("apps/dev/widget-two.yaml"); got != want {
		t.Errorf("the file is:\n%s", got)
	}
	if got := p.Repo.Git("log", "-1", "--format=%an <%ae>", "--numstat", "main"); got != "dev-a <dev-a@example.org>\n\n1\t0\tapps/dev/kustomization.yaml\n15\t0\tapps/dev/widget-two.yaml" {
		t.Errorf("the commit is:\n%s", got)
	}
	dev.Get("resources/dev/Widget/two").Want(http.StatusOK, "9007199254740993")
}

func TestBadInputIsRefusedAndWritesNothing(t *testing.T) {
	p := start(t, map[string]string{"claimdesk.yaml": Config + "  - {name: flat, path: apps, namespace: flat, owners: [team-a], layout: '{name}/app.yaml'}\n" +
		"  - {name: bare, path: apps/bare, namespace: bare, owners: [team-a], layout: '{name}.yaml'}\n" +
		"  - {name: lost, path: nowhere, namespace: lost, owners: [team-a]}\n"})
	head := p.Repo.Head("main")
	for _, c := range []struct {
		change string
		status int
		says   string
	}{
		{Create("dev", "../../clusters/x", small), 422, "lower-case letters"},
		{Create("dev", ".", small), 422, "lower-case letters"},
		{Create("dev", "", small), 422, "name is required"},
		{Create("dev", strings.Repeat("a", 64), small), 422, "longer than 63"},
		{Create("dev", "one", small), 409, "apps/dev/one.yaml"},
		{Create("flat", "other", small), 422, "not the target's to write"},
		{Create("bare", "kustomization", small), 422, "kustomiz"},
		{Create("lost", "x", small), 422, "Flux"},
		{Create("other", "x", small), 403, "not an owner"},
		{Create("_", "x", small), 403, "not an owner"},
		{strings.Replace(Create("dev", "x", small), "Widget", "Widgit", 1), 422, "did you mean Widget?"},
		{Create("dev", "x", `{"size": "small", "note": "`+strings.Repeat("a", 1<<20)+`"}`), 413, "1 MiB"},
		{Create("dev", "x", `{"values": `+strings.Repeat(`{"a":`, 100)+"1"+strings.Repeat("}", 101)), 400, "64 levels"},
		{Create("dev", "x", `{"values": `+strings.Repeat(`[`, 20000)+strings.Repeat("]", 20000)+"}"), 400, "64 levels"},
		{Create("dev", "x", `{"size": "small", "offset": 99999999999999999999}`), 400, "64 bits"},
		{Create("dev", "x", `[]`), 400, "cannot be a JSON array"},
		{With(Create("dev", "x", small), `"sepc": {}`), 400, "sepc"},
		{With(Create("dev", "x", small), `"namespace": "kube-system"`), 403, "namespace"},
		{With(Create("dev", "x", small), `"labels": {"team": "b"}`), 422, "does not let requesters set team"},
		{With(Create("dev", "x", small), `"annotations": {"kustomize.toolkit.fluxcd.io/prune": "disabled"}`), 422, "reserved"},
		{Create("dev", "x", `{"size": "small", "crossplane": {"resourceRefs": [{"apiVersion": "v1", "kind": "Secret"}]}}`), 422, "Only admins"},
		{Patch("dev", "one", `{"replicas": 1}`), 422, "Nothing would change"},
		{Patch("dev", "none", `{"replicas": 2}`), 404, "There is no Widget"},
		{`{"action": "update", "target": "dev", "kind": "Widget", "name": "one", "spec": {}}`, 400, "revision"},
	} {
		p.As("dev-a").Post("requests", "%s", c.change).Want(c.status, c.says)
	}
	if p.Repo.Head("main") != head || len(p.As("admin").Get("requests").Items) > 0 {
		t.Error("a refused change left something behind")
	}
	p.As("admin").Get("problems").Want(http.StatusOK, "Flux does not reach the target lost")
}

func TestStaleEditsCombineOrConflict(t *testing.T) {
	p := start(t, nil)
	dev := p.As("dev-a")
	seen := dev.Get("resources/dev/Widget/one")
	dev.Await(dev.Submit(Patch("dev", "one", `{"replicas": 5}`)).ID, request.Merged)
	edit := func(spec string) string {
		return fmt.Sprintf(`{"action": "update", "target": "dev", "kind": "Widget", "name": "one", "revision": %q, "spec": %s}`, seen.Revision, spec)
	}
	dev.Post("requests", "%s", edit(`{"size": "small", "replicas": 3}`)).Want(http.StatusConflict, `"conflicts":[{"path":"spec.replicas","yours":3,"theirs":5}]`)
	dev.Await(dev.Submit(edit(`{"size": "large", "replicas": 1}`)).ID, request.Merged)
	if got := p.File("apps/dev/one.yaml"); !strings.HasSuffix(got, "  size: large # enough for now\n  replicas: 5") {
		t.Errorf("the file is:\n%s", got)
	}
	seen.Revision = p.Repo.Git("rev-parse", "main:apps/other/one.yaml")
	dev.Post("requests", "%s", edit(small)).Want(http.StatusConflict, "not a version of this resource")
}

func TestAnEditOfABaseNeedsTheReviewOfEveryTargetItReaches(t *testing.T) {
	p := start(t, map[string]string{
		"apps/other/kustomization.yaml": "namespace: other\nresources: [../dev]\npatches:\n  - target: {kind: Widget}\n    patch: '- {op: add, path: /spec/scaling, value: {max: 3}}'\n",
		"claimdesk.yaml":                strings.Replace(Config, "owners: [team-b]", "owners: [team-b], reviewers: [team-b]", 1),
	})
	dev := p.As("dev-a")
	made := dev.Submit(Patch("dev", "one", `{"scaling": {"max": 8}}`))
	made.Want(http.StatusCreated, `"state":"pending"`, "reaches 2 environments", "overrides max", "through the target other")
	p.As("dev-b").Approve(made.ID)
	dev.Await(made.ID, request.Merged)
}

func TestAResourceIsValidatedAsAnOverlayLeavesIt(t *testing.T) {
	p := start(t, map[string]string{
		"apps/dev/kustomization.yaml": "resources: [one.yaml]\npatches:\n  - path: patch.yaml\n",
		"apps/dev/patch.yaml":         "apiVersion: test.example.org/v1\nkind: Widget\nmetadata: {name: one, namespace: dev}\nspec: {scaling: {max: 3}}\n",
	})
	dev := p.As("dev-a")
	dev.Post("requests", "%s", Patch("dev", "one", `{"scaling": {"min": 5}}`)).Want(http.StatusUnprocessableEntity, "min may not be above max")
	if items := dev.Get("resources?target=dev").Items; len(items) != 1 {
		t.Errorf("the patch is listed as a resource: %v", items)
	}
}

func TestABrokenConfigKeepsTheLastGoodOneAlsoAfterARestart(t *testing.T) {
	p := start(t, nil)
	p.Push(map[string]string{"claimdesk.yaml": Config + "admin: [team-a]\n"})
	p.Stop()
	p = Start(t, p.Repo, func(s *server.Settings) { *s = p.Settings })
	p.As("admin").Get("problems").Want(http.StatusOK, "claimdesk.yaml:8: admin: unknown key; did you mean admins?")
	p.As("dev-a").Post("validate", "%s", Create("dev", "x", small)).Want(http.StatusOK, `"valid":true`)
}

func TestPolicies(t *testing.T) {
	p := start(t, map[string]string{"claimdesk.yaml": Config + `policies:
  - {name: few, when: "object.spec.replicas > 9", effect: deny, message: Nine at most}
  - {name: budget, when: "cost.monthly > 50.0", effect: review}
  - {name: fragile, when: "object.spec.size == 'large' && object.spec.note == 'x'", effect: warn}
costs:
  Widget: {monthly: "object.spec.replicas * 10"}
`})
	dev := p.As("dev-a")
	dev.Submit(Create("dev", "plain", small)).Want(http.StatusCreated, `"monthly":20`, `"reviews":[]`)
	dev.Post("requests", "%s", Patch("dev", "one", `{"replicas": 10}`)).Want(http.StatusUnprocessableEntity, "Nine at most")
	dev.Submit(Patch("dev", "one", `{"replicas": 6}`)).Want(http.StatusCreated, `"state":"pending"`, `"previous":10`)
	dev.Submit(Create("dev", "fails", `{"size": "large"}`)).Want(http.StatusCreated, `"state":"pending"`, `"failed":true`)
}

func TestASecretIsNeitherEchoedNorLoggedNorStored(t *testing.T) {
	p := start(t, map[string]string{"claimdesk.yaml": Config + "policies:\n  - {name: known, when: \"secret.path == 'spec.owner'\", effect: allow-secret}\n"})
	dev, open := p.As("dev-a"), p.As("dev-a").Submit(Create("prod", "open", small))
	seen := ""
	for _, change := range []string{
		Create("dev", "x", `{"size": "small", "note": "`+token()+`"}`),
		Create("dev", "x", `{"size": "small", "`+token()+`": 1}`),
		Create("dev", "x", `{"size": "small", "tags": {"`+token()+`": "a"}}`),
		Patch("dev", "one", `{"args": ["postgres://u:`+token()+`@db/x"]}`),
		With(Create("dev", "x", small), `"description": "use `+token()+`"`),
		With(Delete("dev", "one"), `"description": "use `+token()+`"`),
	} {
		seen += dev.Post("preview", "%s", change).Want(http.StatusOK, `"valid":false`, "reference").Body
		seen += dev.Post("requests", "%s", change).Want(http.StatusUnprocessableEntity).Body
	}
	seen += dev.Post("requests/"+open.ID+"/comments", `{"text": %q}`, token()).Want(http.StatusUnprocessableEntity).Body
	seen += p.As("lead").Post("requests/"+open.ID+"/reject", `{"reason": %q}`, token()).Want(http.StatusUnprocessableEntity).Body
	form := p.SignIn("dev-a").Open("/new/Widget").Press("review", "name", "x", "spec/size:choice", "small%0A", "spec/note:text", token(), "spec/region:text", "kept")
	seen += form.Want(http.StatusUnprocessableEntity, "reference", `value="kept"`).Body
	seen += p.As("admin").Get("requests").Body + p.As("admin").Get("audit").Body + p.Log()
	if strings.Contains(seen, token()) {
		t.Error("the secret came back")
	}
	dev.Submit(Create("dev", "allowed", `{"size": "small", "owner": "`+token()+`"}`))
}

func TestTheInventoryPagesAndShowsOnlyWhatTheUserMaySee(t *testing.T) {
	p := start(t, map[string]string{"loose/a.yaml": Files()["apps/dev/one.yaml"], "loose/b.yml": "\ufeff---\r\n---\r\n" + strings.ReplaceAll(Files()["apps/dev/one.yaml"], "\n", "\r\n")})
	list := func(user, query string) (paths string) {
		for cursor := ""; ; {
			page := p.As(user).Get("resources?limit=2&cursor=" + cursor + query).Want(http.StatusOK)
			for _, item := range page.Items {
				paths += item.Path + " "
			}
			if cursor = page.Next; cursor == "" {
				return paths
			}
		}
	}
	for _, c := range [][3]string{
		{"admin", "", "loose/a.yaml loose/b.yml apps/dev/one.yaml apps/other/one.yaml apps/prod/one.yaml "},
		{"admin", "&q=ONE+prod", "apps/prod/one.yaml "},
		{"dev-a", "", "apps/dev/one.yaml apps/prod/one.yaml "},
		{"dev-a", "&target=other", ""},
		{"lead", "&kind=Widget", "apps/prod/one.yaml "},
		{"nobody", "", ""},
	} {
		if got := list(c[0], c[1]); got != c[2] {
			t.Errorf("%s with %q sees %q", c[0], c[1], got)
		}
	}
	p.As("admin").Get("resources/_/Widget/one").Want(http.StatusConflict, "loose/a.yaml, loose/b.yml")
	p.As("admin").Get("resources/_/Widget/one?path=loose/b.yml").Want(http.StatusOK, `"applied":false`, `"yaml":"apiVersion`)
}

func TestValidateRefusesWhatCouldNotBeWrittenJustAsPreviewDoes(t *testing.T) {
	dev := start(t, nil).As("dev-a")
	nested := func(depth int, value string) string {
		return Create("dev", "x", `{"size": "small", "values": `+strings.Repeat(`{"a":`, depth)+value+strings.Repeat("}", depth+1))
	}
	for _, call := range []string{"validate", "preview"} {
		dev.Post(call, "%s", nested(10, "1")).Want(http.StatusOK, `"valid":true`)
		dev.Post(call, "%s", nested(63, "1")).Want(http.StatusOK, `"valid":false`, "64 levels")
		dev.Post(call, "%s", nested(25, `"`+strings.Repeat(`a\n`, 200_000)+`"`)).Want(http.StatusOK, `"valid":false`, "8 MiB")
		dev.Post(call, "%s", nested(1, "["+strings.Repeat("1,", 100_000)+"1]")).Want(http.StatusOK, `"valid":false`, "100,000 values")
	}
}

func TestAMisspeltKindIsReportedButAnotherOfItsGroupIsNot(t *testing.T) {
	kinds := map[string]bool{"WIDGET": true, "Widgt": true, "Widget.": true, "Ｗｉｄｇｅｔ": true, "Pipeline": false}
	contents := map[string]string{}
	for kind := range kinds {
		contents["apps/dev/"+kind+".yaml"] = "apiVersion: test.example.org/v1\nkind: " + kind + "\nmetadata: {name: a}\n"
	}
	problems := start(t, contents).As("admin").Get("problems").Want(http.StatusOK, "did you mean Widget?")
	for kind, want := range kinds {
		if strings.Contains(problems.Body, kind+".yaml") != want {
			t.Errorf("%s: %s", kind, problems.Body)
		}
	}
}
