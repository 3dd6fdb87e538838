package portaltest

import (
	"cmp"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/claimdesk/claimdesk/auth/issuer"
	"github.com/claimdesk/claimdesk/portal/web"
)

// Browser uses the pages as a browser without scripts would.
type Browser struct {
	tb     testing.TB
	url    string
	Client *http.Client
}

// Anonymous returns a browser that has not signed in.
func (p *Portal) Anonymous() *Browser {
	jar, err := cookiejar.New(nil)
	must(p.tb, err)
	return &Browser{tb: p.tb, url: p.URL, Client: &http.Client{Jar: jar, CheckRedirect: func(r *http.Request, _ []*http.Request) error {
		if r.URL.Path == issuer.AuthorizePath {
			return http.ErrUseLastResponse
		}
		return nil
	}}}
}

// SignIn returns a browser in which one of User's people has signed in.
func (p *Portal) SignIn(name string) *Browser {
	p.tb.Helper()
	b := p.Anonymous()
	b.Open(p.Callback(b, name)).Want(http.StatusOK)
	return b
}

// Callback starts a sign-in in a browser, and returns the address that the issuer would send it back to.
func (p *Portal) Callback(b *Browser, name string) string {
	p.tb.Helper()
	authorize, err := url.Parse(b.Open("/auth/signin").Header.Get("Location"))
	must(p.tb, err)
	return web.CallbackPath + "?" + p.Issuer.Authorize(authorize.Query(), User(name)).Encode()
}

// Page is a page that a browser has loaded.
type Page struct {
	browser    *Browser
	Status     int
	Header     http.Header
	Path, Body string
}

// Open loads a page.
func (b *Browser) Open(path string) Page {
	b.tb.Helper()
	return b.page(b.Client.Get(b.url + path))
}

// Post sends a form.
func (b *Browser) Post(path string, values url.Values) Page {
	b.tb.Helper()
	return b.page(b.Client.PostForm(b.url+path, values))
}

func (b *Browser) page(response *http.Response, err error) Page {
	b.tb.Helper()
	must(b.tb, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(b.tb, err)
	return Page{browser: b, Status: response.StatusCode, Header: response.Header, Path: response.Request.URL.RequestURI(), Body: string(body)}
}

// Want fails the test unless the page has this status, and holds each text.
func (p Page) Want(status int, texts ...string) Page {
	p.browser.tb.Helper()
	body := html.UnescapeString(p.Body)
	if p.Status != status || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(body, text) }) {
		_, main, _ := strings.Cut(body, "<main")
		p.browser.tb.Fatalf("%s: want status %d with %q, got %d: %.3000s", p.Path, status, texts, p.Status, main)
	}
	return p
}

// Values returns what the page's forms would send.
func (p Page) Values() url.Values { return FormValues(p.browser.tb, p.Body) }

// Press types pairs of names and values into the page's form, and presses the button with the value op.
func (p Page) Press(op string, typed ...string) Page {
	p.browser.tb.Helper()
	values := p.Values()
	for pair := range slices.Chunk(typed, 2) {
		if !strings.Contains(html.UnescapeString(p.Body), `name="`+pair[0]+`"`) {
			p.browser.tb.Fatalf("%s has no control named %s", p.Path, pair[0])
		}
		values.Set(pair[0], pair[1])
	}
	values.Set("op", op)
	return p.browser.Post(p.Path, values)
}

// FormValues returns what a browser would send for the controls in some HTML, with its changes to line ends.
func FormValues(tb testing.TB, page string) url.Values {
	tb.Helper()
	root, err := html.Parse(strings.NewReader(page))
	must(tb, err)
	values := url.Values{}
	for node := range root.Descendants() {
		name, _ := attribute(node, "name")
		value, _ := attribute(node, "value")
		kind, _ := attribute(node, "type")
		_, checked := attribute(node, "checked")
		switch {
		case name == "" || node.Data == "button" || node.Data == "meta" || (kind == "checkbox" || kind == "radio") && !checked:
			continue
		case node.Data == "select":
			value = selected(node)
		case node.Data == "textarea" && node.FirstChild != nil:
			value = node.FirstChild.Data
		case node.Data == "input" && cmp.Or(kind, "text") == "text":
			value = strings.NewReplacer("\n", "", "\r", "").Replace(value)
		}
		values.Add(name, strings.NewReplacer("\r\n", "\r\n", "\r", "\r\n", "\n", "\r\n").Replace(value))
	}
	return values
}

func selected(list *html.Node) string {
	var value string
	first := true
	for option := range list.Descendants() {
		if _, chosen := attribute(option, "selected"); option.Data == "option" && (first || chosen) {
			value, _ = attribute(option, "value")
			first = false
		}
	}
	return value
}

func attribute(node *html.Node, name string) (string, bool) {
	for _, a := range node.Attr {
		if a.Key == name {
			return a.Val, true
		}
	}
	return "", false
}
