package web_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/claimdesk/claimdesk/gitops/gittest"
	. "github.com/claimdesk/claimdesk/portal/portaltest"
)

func FuzzAnyPostIsAnsweredAndItsDraftReopens(f *testing.F) {
	f.Add("op=form&manifest="+url.QueryEscape("apiVersion: test.example.org/v1\nkind: Widget\nmetadata: {name: a, labels: {b: c}}\nspec: {size: small, args: [1]}"), false)
	f.Add("op=review&manifest=kind:+[", true)
	f.Add("op=yaml&name=%ff&labels/%25=x&labels/cost-centre=1&annotations/=&spec/values:yaml=*a", true)
	f.Add("op=check&target=nowhere&spec/gone:choice=%25&revision=0", true)
	f.Add("op=remove:spec/args/3&spec:yaml=1", false)
	f.Add("op=enter&find=(&description=%00", false)
	p := Start(f, gittest.New(f, Files()))
	browser := p.SignIn("dev-a")
	csrf := browser.Open("/new/Widget").Values().Get("csrf")
	f.Fuzz(func(t *testing.T, query string, editing bool) {
		address := p.URL + map[bool]string{false: "/new/Widget", true: "/resources/prod/Widget/one/edit"}[editing]
		values, _ := url.ParseQuery(query)
		values.Set("csrf", csrf)
		posted, err := browser.Client.PostForm(address, values)
		if err != nil {
			t.Fatal(err)
		}
		defer posted.Body.Close()
		opened, err := browser.Client.Get(address)
		if err != nil {
			t.Fatal(err)
		}
		defer opened.Body.Close()
		if posted.StatusCode >= http.StatusInternalServerError || opened.StatusCode != http.StatusOK {
			t.Errorf("the post gave %d, and the form then opens with %d", posted.StatusCode, opened.StatusCode)
		}
	})
}
