package web_test

import (
	"net/http"
	"net/url"
	"path"
	"strings"
	"testing"

	"github.com/claimdesk/claimdesk/gitops/gittest"
	. "github.com/claimdesk/claimdesk/portal/portaltest"
	"github.com/claimdesk/claimdesk/portal/request"
)

func start(t *testing.T) *Portal {
	t.Parallel()
	return Start(t, gittest.New(t, Files()))
}

func TestTheMainJobWithoutScripts(t *testing.T) {
	p := start(t)
	form := p.SignIn("dev-a").Open("/new/Widget").Want(http.StatusOK)
	if strings.Contains(form.Body, `class="error"`) {
		t.Error("the untouched form shows an error")
	}
	form = form.Press("review", "name", "two", "target", "prod", "spec/note:text", `<b>"kept"</b>`).Want(http.StatusUnprocessableEntity, "size is required", `<b>"kept"</b>`)
	if strings.Contains(form.Body, "<b>") {
		t.Error("typed text became markup")
	}
	review := form.Press("add:spec/tags", "spec/size:choice", "large%0A").Press("review", "spec/tags/0:key", "a.b/c", "spec/tags/0:text", "1")
	review = review.Want(http.StatusOK, "apps/prod/widget-two.yaml", `+    a.b/c: "1"`, "1 approval").Press("", "description", "Because").Press("review")
	made := review.Press("submit").Want(http.StatusOK, "Pending", "Because")
	if again := review.Press("submit"); again.Path != made.Path {
		t.Errorf("a second click led to %s", again.Path)
	}
	p.SignIn("lead").Open("/").Want(http.StatusOK, "Waiting for your review")
	p.SignIn("lead").Open(made.Path).Press("approve", "text", "Fine").Want(http.StatusOK, "Fine")
	p.As("dev-a").Await(path.Base(made.Path), request.Merged)
	if got := p.File("apps/prod/widget-two.yaml"); !strings.HasSuffix(got, "spec:\n  size: large\n  note: <b>\"kept\"</b>\n  tags:\n    a.b/c: \"1\"") {
		t.Errorf("the file is:\n%s", got)
	}
}

func TestAStaleFormShowsBothValuesAndThenGoesOn(t *testing.T) {
	p := start(t)
	form := p.SignIn("dev-a").Open("/resources/dev/Widget/one/edit")
	form.Press("review").Want(http.StatusUnprocessableEntity, "Nothing would change")
	other := p.As("dev-a2")
	other.Await(other.Submit(With(Patch("dev", "one", `{"replicas": 5, "note": "theirs"}`), `"labels": {"cost-centre": "7"}`)).ID, request.Merged)
	form = form.Press("review", "spec/replicas:number", "3").Want(http.StatusUnprocessableEntity, "Theirs: 5. Yours: 3.")
	other.Await(path.Base(form.Press("review").Press("submit").Want(http.StatusOK).Path), request.Merged)
	if got := p.File("apps/dev/one.yaml"); !strings.Contains(got, "cost-centre") || !strings.HasSuffix(got, "replicas: 3\n  note: theirs") {
		t.Errorf("the file is:\n%s", got)
	}
}

func TestOnlyWhatWasReviewedIsSubmitted(t *testing.T) {
	p := start(t)
	review := p.SignIn("dev-a").Open("/resources/dev/Widget/one/edit").Press("review", "spec/replicas:number", "3")
	p.Push(map[string]string{"apps/dev/one.yaml": Files()["apps/dev/one.yaml"] + "  note: new\n"})
	review.Press("submit").Want(http.StatusConflict, "changed since the preview", "note: new").Press("submit").Want(http.StatusOK, "made the request")
}

func TestAmendingOpensTheRequestsValues(t *testing.T) {
	p := start(t)
	browser := p.SignIn("dev-a")
	for _, change := range []string{With(Create("dev", "two", `{"size": "large", "replicas": 7}`), `"labels": {"cost-centre": "42"}`), With(Patch("dev", "one", `{"replicas": 7}`), `"labels": {"cost-centre": "42"}`)} {
		p.Push(map[string]string{"claimdesk.yaml": strings.Replace(Config, "review: none", "review: required", 1) + "# " + change + "\n"})
		id := p.As("dev-a").Submit(change).ID
		browser.Open("/requests/"+id+"/amend").Press("review", "spec/note:text", "more").Press("submit").Want(http.StatusOK, "amended it", "replicas: 7", "note: more", "cost-centre")
	}
}

func TestADeleteNeedsTheNameAndSaysWhatFluxWillDo(t *testing.T) {
	p := start(t)
	page := p.SignIn("dev-a").Open("/resources/dev/Widget/one/delete").Want(http.StatusOK, "Flux will delete the live Widget")
	page.Press("submit", "confirm", "two", "description", "Unused").Want(http.StatusConflict, "Type the resource's name").Press("submit", "confirm", "one").Want(http.StatusOK, "Pending", "Unused")
}

func TestAPostNeedsTheSessionsTokenAndLosesNothingWithout(t *testing.T) {
	p := start(t)
	browser := p.SignIn("dev-a")
	review := browser.Open("/new/Widget").Press("review", "name", "two", "spec/size:choice", "small%0A", "spec/note:text", "typed")
	review.Press("submit", "csrf", "forged").Want(http.StatusForbidden)

	values := review.Values()
	values.Set("op", "submit")
	crossSite, _ := http.NewRequest(http.MethodPost, p.URL+review.Path, strings.NewReader(values.Encode()))
	crossSite.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Sec-Fetch-Site": {"cross-site"}}
	if response, err := browser.Client.Do(crossSite); err != nil || response.Body.Close() != nil || response.StatusCode != http.StatusForbidden {
		t.Errorf("a cross-site post gave %v, %v", response, err)
	}

	address, _ := url.Parse(p.URL)
	stolen := p.Anonymous()
	stolen.Client.Jar.SetCookies(address, browser.Client.Jar.Cookies(address))
	browser.Post("/auth/signout", url.Values{"csrf": values["csrf"]}).Want(http.StatusUnauthorized, "Sign in")
	stolen.Open("/").Want(http.StatusUnauthorized)

	held := review.Press("submit").Want(http.StatusForbidden, "session has ended")
	browser.Open(p.Callback(browser, "dev-a"))
	held.Press("").Want(http.StatusForbidden, "earlier session").Press("").Want(http.StatusOK, `value="typed"`)
	if made := p.As("admin").Get("requests").Items; len(made) > 0 {
		t.Errorf("a refused post made a request: %v", made)
	}
}

func TestASignInBelongsToOneBrowserAndIsUsedOnce(t *testing.T) {
	p := start(t)
	browser := p.Anonymous()
	callback := p.Callback(browser, "admin")
	victim := p.Anonymous()
	p.Callback(victim, "dev-a")
	victim.Open(callback).Want(http.StatusUnauthorized, "expired")
	page := browser.Open(callback).Want(http.StatusOK, "Overview")
	browser.Open(callback).Want(http.StatusUnauthorized, "expired")
	if policy := page.Header.Get("Content-Security-Policy"); !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the content security policy is %q", policy)
	}

	for parameter, says := range map[string]string{"nonce": "another sign-in", "code_challenge": "invalid_grant"} {
		browser := p.Anonymous()
		authorize, _ := url.Parse(browser.Open("/auth/signin").Header.Get("Location"))
		query := authorize.Query()
		query.Set(parameter, "from-elsewhere")
		browser.Open("/auth/callback?"+p.Issuer.Authorize(query, User("admin")).Encode()).Want(http.StatusUnauthorized, "refused")
		if !strings.Contains(p.Log(), says) {
			t.Errorf("a wrong %s was not the cause", parameter)
		}
	}
}

func TestBadFormsAreRefusedByName(t *testing.T) {
	form := start(t).SignIn("dev-a")
	csrf := form.Open("/new/Widget").Values()["csrf"]
	form.Post("/new/Widget", url.Values{"csrf": csrf, "spec/args/999999999:text": {"x"}}).Want(http.StatusBadRequest, "10,000")
	form.Post("/new/Widget", url.Values{"csrf": csrf, "spec/note:text": {strings.Repeat("x", 1<<20)}}).Want(http.StatusRequestEntityTooLarge, "1 MiB")
	form.Post("/new/Widget", url.Values{"csrf": csrf, "op": {"review"}, "name": {"x"}, "target": {"other"}}).Want(http.StatusUnprocessableEntity, "not an owner")
}
