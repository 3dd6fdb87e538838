package portal_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/manifest"
	. "github.com/claimdesk/claimdesk/portal/portaltest"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/portal/server"
	"github.com/claimdesk/claimdesk/schemas/compose"
	"github.com/claimdesk/claimdesk/schemas/compose/builtin"
	"github.com/claimdesk/claimdesk/schemas/compose/composetest"
)

// widgets composes a ConfigMap that follows the size, a Secret with a random value, and a Service unless it is private.
func widgets(name string) map[string]string {
	return map[string]string{"apis/" + name + ".yaml": composetest.Composition(name, "Widget",
		composetest.Resource("settings", "v1 ConfigMap", "data: {size: {{ $xr.spec.size }}, flavour: "+name+"}"),
		composetest.Resource("login", "v1 Secret", "stringData: {fixed: planted-value, random: {{ randAlpha 20 }}}"),
		composetest.Resource("stamp", "v1 ConfigMap", "data: {run: r{{ randAlpha 8 }}}"),
		"{{ if $xr.spec.public }}"+composetest.Resource("door", "v1 Service", "")+"{{ end }}",
	)}
}

func effects(t *testing.T, answer Answer) map[string]request.Effect {
	var preview request.Summary
	if err := json.Unmarshal([]byte(answer.Body), &preview); err != nil || len(preview.Compositions) != 1 {
		t.Fatalf("%v in %s", err, answer.Body)
	}
	all := map[string]request.Effect{}
	for _, resource := range preview.Compositions[0].Resources {
		all[resource.Key] = resource.Effect
	}
	return all
}

func TestEveryDoorShowsWhatIsComposedAndNoSecret(t *testing.T) {
	p, site := startWithForge(t)
	p.Push(widgets("plain"))
	dev, edit := p.As("dev-a"), Patch("prod", "one", `{"size": "large", "public": false}`)
	var shown []string
	for change, want := range map[string]map[string]request.Effect{
		Create("prod", "two", small): {"settings": request.Added, "login": request.Added, "stamp": request.Added, "door": request.Added},
		edit:                         {"settings": request.Changed, "login": request.Unchanged, "stamp": request.Unchanged, "door": request.Removed},
		Delete("prod", "one"):        {"settings": request.Removed, "login": request.Removed, "stamp": request.Removed, "door": request.Removed},
	} {
		answer := dev.Post("preview", "%s", change).Want(http.StatusOK)
		if diff := cmp.Diff(want, effects(t, answer)); diff != "" {
			t.Errorf("%s: %s", change, diff)
		}
		shown = append(shown, answer.Body)
	}
	dev.Post("preview", "%s", Create("prod", "two", small)).Want(http.StatusOK, `"stringData":{"fixed":"(secret)","random":"(secret)"}`)

	id, pull := opened(t, p, site, edit)
	for _, part := range []string{"### Crossplane will delete", "Service", "+  size: large"} {
		if !strings.Contains(pull.Body, part) {
			t.Errorf("want %q in the pull request:\n%s", part, pull.Body)
		}
	}
	page := p.SignIn("lead").Open("/requests/"+id).Want(http.StatusOK, "Crossplane will delete 1 resource", "+  size: large", "(secret)")
	form := p.SignIn("dev-a").Open("/new/Widget")
	form.Press("check", "name", "two", "spec/size:choice", "small%0A").Want(http.StatusOK, "Composed resources", "Service")
	stored, _, err := p.Server.Portal.Request(t.Context(), User("admin"), id)
	if err != nil {
		t.Fatal(err)
	}
	kept, _ := json.Marshal(stored)
	if text := strings.Join(append(shown, pull.Body, page.Body, string(kept), p.Log()), ""); strings.Contains(text, "planted-value") {
		t.Error("a Secret's value got out")
	}
}

func TestTheRequesterPicksAmongCompositions(t *testing.T) {
	p := start(t, widgets("plain"))
	p.Push(widgets("fancy"))
	form, typed := p.SignIn("dev-a").Open("/new/Widget").Want(http.StatusOK, ">fancy</option>"), []string{"name", "two", "spec/size:choice", "small%0A"}
	form.Press("review", typed...).Want(http.StatusOK, "picks one at random")
	review := form.Press("review", append(typed, "spec/crossplane/compositionRef/name:choice", "plain%0A")...).Want(http.StatusOK, "+      name: plain")
	if strings.Contains(review.Body, "fancy") {
		t.Error("the other Composition is previewed")
	}
}

// startWithFunction starts a portal whose template function is a server, which counts its calls and can fail.
func startWithFunction(t *testing.T, policies string) (p *Portal, calls *atomic.Int64, down *atomic.Bool) {
	t.Parallel()
	calls, down = &atomic.Int64{}, &atomic.Bool{}
	templating := builtin.Functions()["function-go-templating"]
	address := composetest.Serve(t, func(ctx context.Context, request *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
		if calls.Add(1); down.Load() {
			return nil, errors.New("out of order")
		}
		return templating(ctx, request)
	})
	contents := widgets("plain")
	contents["claimdesk.yaml"] = Config + policies
	return Start(t, repository(t, contents), func(s *server.Settings) {
		s.Functions = compose.Options{Addresses: map[string]string{"function-go-templating": address}, Insecure: true}
	}), calls, down
}

func TestPoliciesSeeComposedResourcesOrAskForReview(t *testing.T) {
	p, calls, down := startWithFunction(t, `boundary: {foundations: {effect: none}}
policies: [{name: doors, targets: [dev], when: "composed.exists(r, r.kind == 'Service')", effect: deny, message: No doors}]`)
	dev := p.As("dev-a")
	if dev.Post("validate", "%s", Create("prod", "two", small)).Want(http.StatusOK, `"valid":true`); calls.Load() > 0 {
		t.Error("a pipeline ran that no policy needed")
	}
	dev.Post("validate", "%s", Create("dev", "two", small)).Want(http.StatusOK, `"valid":false`, "No doors")
	dev.Await(dev.Submit(Create("dev", "two", `{"size": "small", "public": false}`)).ID, request.Merged)

	down.Store(true)
	dev.Post("preview", "%s", Create("prod", "three", small)).Want(http.StatusOK, `"valid":true`, "is not available: out of order")
	id := dev.Submit(Create("dev", "three", `{"size": "small", "public": false}`)).ID
	dev.Await(id, request.Pending, "there is no preview of them")
	p.As("admin").Approve(id)
	dev.Await(id, request.Merged)
}

func TestOnlyTheRepositoryChangesADigest(t *testing.T) {
	p, calls, down := startWithFunction(t, "")
	dev := p.As("dev-a")
	first := dev.Submit(Create("prod", "two", small))
	summary := func() request.Summary {
		stored, _, err := p.Server.Portal.Request(t.Context(), User("admin"), first.ID)
		if err != nil {
			t.Fatal(err)
		}
		return stored.Summary
	}
	want := summary()
	for _, failing := range []bool{false, true} {
		down.Store(failing)
		seen := calls.Load()
		Eventually(t, "the request is planned again", func() bool { return calls.Load() > seen+1 })
		if diff := cmp.Diff(want, summary()); diff != "" || dev.Get("requests/"+first.ID).Digest != first.Digest {
			t.Fatalf("with the function failing (%v), the request changed: %s", failing, diff)
		}
	}
	down.Store(false)
	p.Push(map[string]string{"apis/plain.yaml": strings.Replace(widgets("plain")["apis/plain.yaml"], "flavour: plain}\\n", "flavour: salted}\\n", 1)})
	dev.Await(first.ID, request.Pending, string(request.Replanned))
	p.As("lead").Post("requests/"+first.ID+"/approve", `{"digest": %q}`, first.Digest).Want(http.StatusConflict)
	if text, _ := json.Marshal(summary()); !strings.Contains(string(text), "salted") {
		t.Errorf("the preview is of the old Composition: %s", text)
	}
}

func TestEnvironmentConfigsAreReadAsFluxAppliesThem(t *testing.T) {
	const environment = "apiVersion: apiextensions.crossplane.io/v1beta1\nkind: EnvironmentConfig\nmetadata: {name: base}\ndata:\n  version: "
	contents := pinning("seven")
	contents["pins/base.yaml"], contents["apis/example.yaml"] = environment+"${version}\n", environment+"unapplied\n"
	contents["apis/plain.yaml"] = strings.Replace(
		composetest.Composition("plain", "Widget", composetest.Resource("a", "v1 ConfigMap", `data: {version: {{ (index .context "apiextensions.crossplane.io/environment").version }}}`)),
		"pipeline:\n", "pipeline:\n    - {step: e, functionRef: {name: function-environment-configs}, input: {spec: {environmentConfigs: [{ref: {name: base}}]}}}\n", 1)
	answer := start(t, contents).As("dev-a").Post("preview", "%s", Create("dev", "two", small))
	var preview struct{ Composed []manifest.Object }
	if err := json.Unmarshal([]byte(answer.Body), &preview); err != nil || len(preview.Composed) != 1 || manifest.Text(preview.Composed[0], "data", "version") != "seven" {
		t.Errorf("%v in %s", err, answer.Body)
	}
}
