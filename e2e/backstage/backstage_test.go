//go:build e2e

package backstage_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/e2e/components"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/backstage"
	"github.com/claimdesk/claimdesk/portal/portaltest"
	"github.com/claimdesk/claimdesk/portal/request"
)

const (
	createApp = "create-app.cloud.ogenki.io"
	smallApp  = `{"target": "demo", "name": %q, "spec": {"image": {"repository": "example.org/shop"}%s}}`
)

func TestRealBackstage(t *testing.T) {
	s := start(t)
	for _, name := range []string{"dev-a", "dev-b", "admin"} {
		s.portal.SignIn(name)
	}
	if !t.Run("the catalog takes every entity", s.testCatalog) {
		return
	}
	t.Run("a user creates, changes and deletes an App", s.testLifecycle)
	t.Run("the log says why a task is refused", s.testRefusals)
	t.Run("nobody approves their own request", s.testOwnRequest)
	t.Run("a dry run writes nothing", s.testDryRun)
	t.Run("a task without a user is the service's", s.testService)
	t.Run("the manual's examples work", s.testManual)
	t.Run("bad tokens are refused", s.testTokens)
	t.Run("the real form gives minimal manifests", s.testForms)
}

// fed returns the entities of the feeds.
func (s scene) fed(t *testing.T) (entities []manifest.Object) {
	for _, name := range backstage.FeedNames() {
		text := s.portal.As("admin").Get("/backstage/" + name).Want(http.StatusOK).Body
		for part := range strings.SplitSeq(strings.TrimPrefix(text, "---\n"), "\n---\n") {
			entities = append(entities, must(manifest.Parse([]byte(part)))[0].Object())
		}
	}
	return entities
}

func (s scene) testCatalog(t *testing.T) {
	want, counts := map[string]bool{"Group/shop": true, "User/newcomer": true, "Template/manual-0": true, "Template/manual-1": true}, map[string]int{}
	for _, entity := range s.fed(t) {
		id := manifest.Identify(entity)
		if want[id.Kind+"/"+id.Name] {
			t.Errorf("two entities are called %s/%s", id.Kind, id.Name)
		}
		want[id.Kind+"/"+id.Name] = true
		counts[id.Kind]++
	}
	sources := map[string]bool{}
	snapshot := must(s.portal.Server.Portal.Snapshot())
	offers := snapshot.Offers(portaltest.User("admin"))
	for _, offer := range offers {
		sources[offer.Kind.Source] = true
	}
	// Five of Ogenki, forty others, and Widget.
	if len(sources) != 46 || counts["API"] != len(offers) || counts["Template"] != 3*len(offers) || counts["Resource"] != 25 {
		t.Fatalf("%d definitions and %d kinds gave %v", len(sources), len(offers), counts)
	}
	t.Log(counts)
	components.Eventually(t, func() error {
		missing := maps.Clone(want)
		for _, entity := range get[[]manifest.Object](s.service(t), "/api/catalog/entities?fields=kind,metadata.name,status") {
			if entity["status"] != nil {
				t.Fatalf("the catalog reports errors: %v", entity)
			}
			delete(missing, manifest.Text(entity, "kind")+"/"+manifest.Text(entity, "metadata", "name"))
		}
		if len(missing) > 0 {
			return fmt.Errorf("the catalog lacks %v", missing)
		}
		return nil
	})
	// A user's groups are relations, which the catalog works out later.
	components.Eventually(t, func() error {
		if len(get[[]manifest.Object](s.service(t), "/api/catalog/entities?filter=kind=user,relations.memberOf&fields=kind")) < 4 {
			return errors.New("some users are in no group yet")
		}
		return nil
	})
}

func (s scene) testLifecycle(t *testing.T) {
	const file = "apps/demo/app-shop.yaml"
	user, api := s.signIn(t, "shop-developer"), s.portal.As("dev-a")
	check := func(done task, want string) {
		t.Helper()
		api.Await(done.requestID(), request.Merged)
		if diff := cmp.Diff(want, s.portal.File(file)); diff != "" {
			t.Error(diff)
		}
		if author := s.portal.Repo.Git("log", "-1", "--format=%an <%ae>", "main"); author != "Shop Developer <dev-a@example.org>" {
			t.Errorf("the commit is by %s", author)
		}
		if len(done.output.Links) != 1 || !strings.Contains(done.output.Text[0].Content, "merged") {
			t.Errorf("the output is %v", done.output)
		}
	}
	const head = "apiVersion: cloud.ogenki.io/v1alpha1\nkind: App\nmetadata:\n  name: shop\n  namespace: demo\nspec:\n  image:\n    repository: example.org/shop\n"
	const volumes = "  extraVolumes:\n    - emptyDir: {}\n      name: scratch"
	invented := `, "(more)": true, "env": [], "securityContext": {"capabilities": {"drop": []}}, "extraVolumes": ["name: scratch\nemptyDir: {}"]`
	check(run(t, user, createApp, fmt.Sprintf(smallApp, "shop", invented)).want("completed"), head+volumes)
	change := `{"target": "demo", "name": "shop", "labels": {"example.org/cost-centre": "7"}, "annotations": {}, "spec": {"image": {"tag": "1.10"}, "extraVolumes": []}}`
	labelled := strings.Replace(head, "spec:", "  labels:\n    example.org/cost-centre: \"7\"\nspec:", 1)
	check(run(t, user, "update-app.cloud.ogenki.io", change).want("completed"), labelled+"    tag: \"1.10\"\n"+volumes)

	deletion := run(t, user, "delete-app.cloud.ogenki.io", `{"target": "demo", "name": "shop"}`).want("completed", "must approve")
	pending := api.Await(deletion.requestID(), request.Pending)
	if links := deletion.output.Links; len(links) != 2 || links[0].URL != s.portal.URL+"/requests/"+pending.ID || !strings.Contains(pending.Body, `"url":"`+links[1].URL+`"`) {
		t.Fatalf("the links are %v", links)
	}
	api.Get("requests?view=mine").Want(http.StatusOK, pending.ID)
	s.portal.As("admin").Approve(pending.ID)
	api.Await(pending.ID, request.Merged)
	if last := s.portal.Repo.Git("log", "-1", "--no-merges", "--format=%ae", "--name-status", "main", "--", file); last != "dev-a@example.org\n\nD\t"+file {
		t.Errorf("the file's last commit is %q", last)
	}
}

func (s scene) testRefusals(t *testing.T) {
	head := s.portal.Repo.Head("main")
	run(t, s.signIn(t, "shop-developer"), createApp, fmt.Sprintf(smallApp, "cel", `, "autoscaling": {"enabled": true, "minReplicas": 11}`)).
		want("failed", "autoscaling.minReplicas must be <= maxReplicas")
	run(t, s.signIn(t, "data-developer"), createApp, fmt.Sprintf(smallApp, "foreign", "")).want("failed", "You are not an owner", "403")
	run(t, s.signIn(t, "newcomer"), createApp, fmt.Sprintf(smallApp, "unmapped", "")).want("failed", "Sign in there once", "403")
	if s.portal.Repo.Head("main") != head {
		t.Error("a refused task wrote to the repository")
	}
}

func (s scene) testOwnRequest(t *testing.T) {
	values := strings.Replace(fmt.Sprintf(smallApp, "own", ""), "demo", "platform", 1)
	id := run(t, s.signIn(t, "operator"), createApp, values).want("completed").requestID()
	admin := s.portal.As("admin")
	admin.Post("requests/"+id+"/approve", `{"digest": %q}`, admin.Get("requests/"+id).Digest).Want(http.StatusForbidden, "their own")
	s.portal.As("admin-b").Approve(id)
	admin.Await(id, request.Merged)
}

func (s scene) testDryRun(t *testing.T) {
	user := s.signIn(t, "shop-developer")
	template := get[json.RawMessage](user, "/api/catalog/entities/by-name/template/default/"+createApp)
	answer, _ := user.Try(http.MethodPost, "/api/scaffolder/v2/dry-run", fmt.Sprintf(`{"template": %s, "values": `+smallApp+`, "directoryContents": []}`, template, "dry", ""))
	answer.Want(http.StatusOK, "+++ b/apps/demo/app-dry.yaml")
	if slices.ContainsFunc(s.portal.As("admin").Get("requests").Items, func(r portaltest.Answer) bool { return r.Name == "dry" }) {
		t.Error("the dry run made a request")
	}
}

func (s scene) testService(t *testing.T) {
	values := fmt.Sprintf(smallApp, "robot", "")
	run(t, s.service(t), createApp, values).want("failed", "You are not an owner")
	id := run(t, s.service(t), createApp, strings.Replace(values, "demo", "platform", 1)).want("completed").requestID()
	s.portal.As("admin").Get("requests/"+id).Want(http.StatusOK, `"requester":"Backstage"`)
}

func (s scene) testManual(t *testing.T) {
	user, api := s.signIn(t, "shop-developer"), s.portal.As("dev-a")
	for i, name := range []string{"by-action", "by-rest"} {
		run(t, user, fmt.Sprint("manual-", i), fmt.Sprintf(`{"target": "demo", "name": %q, "image": "example.org/shop"}`, name)).want("completed")
		latest := api.Get("requests?view=mine").Items[0]
		api.Await(latest.ID, request.Merged, `"name":"`+name+`"`)
	}
}

func (s scene) testTokens(t *testing.T) {
	sign := func(key *ecdsa.PrivateKey, sort, subject, audience string, lasts time.Duration, user string) string {
		options := new(jose.SignerOptions).WithType(jose.ContentType("vnd.backstage." + sort))
		signer := must(jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: jose.JSONWebKey{Key: key, KeyID: "tests"}}, options))
		claims := jwt.Claims{Subject: subject, Audience: jwt.Audience{audience}, Expiry: jwt.NewNumericDate(time.Now().Add(lasts))}
		return must(jwt.Signed(signer).Claims(claims).Claims(manifest.Object{"obo": user}).Serialize())
	}
	otherKey := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	forgedUser := sign(s.pluginKey, "limited-user", "user:default/operator", "", time.Hour, "")
	for name, test := range map[string]struct {
		token  string
		status int
		says   string
	}{
		"sound":             {sign(s.pluginKey, "plugin", "scaffolder", "claimdesk", time.Hour, ""), http.StatusOK, `"valid":true`},
		"expired":           {sign(s.pluginKey, "plugin", "scaffolder", "claimdesk", -time.Second, ""), http.StatusUnauthorized, "expired"},
		"wrongly addressed": {sign(s.pluginKey, "plugin", "scaffolder", "catalog", time.Hour, ""), http.StatusUnauthorized, "another plugin"},
		"another plugin's":  {sign(s.pluginKey, "plugin", "catalog", "claimdesk", time.Hour, ""), http.StatusUnauthorized, "not among those"},
		"forged":            {sign(otherKey, "plugin", "scaffolder", "claimdesk", time.Hour, ""), http.StatusUnauthorized, "not signed"},
		"a forged user":     {sign(s.pluginKey, "plugin", "scaffolder", "claimdesk", time.Hour, forgedUser), http.StatusUnauthorized, "user token inside"},
		"a user's own":      {s.signIn(t, "operator").Token, http.StatusUnauthorized, "its type"},
	} {
		t.Run(name, func(t *testing.T) {
			portaltest.Client{TB: t, URL: s.portal.URL, Token: test.token}.
				Post("/backstage/.backstage/actions/v1/actions/claimdesk:validate/invoke", "%s", portaltest.Create("platform", "x", `{"size": "small"}`)).
				Want(test.status, test.says)
		})
	}
}
