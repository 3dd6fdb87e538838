package auth_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/auth/issuer"
)

type memory map[string][]byte

func (m memory) PutSession(_ context.Context, key string, body []byte, _ time.Time) error {
	m[key] = body
	return nil
}

func (m memory) Session(_ context.Context, key string) ([]byte, error) {
	if m[key] == nil {
		return nil, auth.ErrNoSession
	}
	return m[key], nil
}

func (m memory) TakeSession(ctx context.Context, key string) ([]byte, error) {
	defer delete(m, key)
	return m.Session(ctx, key)
}

// site is a portal on https, and its issuer, whose userinfo refuses every token and repeats it.
type site struct {
	*auth.SignIn
	issuer  *issuer.Issuer
	stored  memory
	refused string
}

func newSite() *site {
	s := &site{stored: memory{}}
	s.issuer, _ = issuer.New(make([]byte, 32))
	s.SignIn = auth.NewSignIn(auth.SignInConfig{
		Issuer: auth.Issuer{URL: issuer.URL, Audience: issuer.Audience}, CallbackURL: "https://portal.invalid/callback", Client: &http.Client{Transport: s}, Storage: s.stored,
	})
	return s
}

func (s *site) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Path == "/userinfo" {
		s.refused = strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		return &http.Response{StatusCode: http.StatusUnauthorized, Status: "401 Unauthorized", Body: io.NopCloser(strings.NewReader("Invalid token: " + s.refused))}, nil
	}
	response, err := s.issuer.RoundTrip(r)
	if err == nil && strings.HasSuffix(r.URL.Path, "openid-configuration") {
		body, _ := io.ReadAll(response.Body)
		response.Body = io.NopCloser(strings.NewReader(`{"userinfo_endpoint": "` + issuer.URL + `/userinfo",` + string(body[1:])))
	}
	return response, err
}

func visit(target string, cookies ...*http.Cookie) *http.Request {
	r := httptest.NewRequest(http.MethodGet, target, nil)
	for _, cookie := range cookies {
		r.AddCookie(cookie)
	}
	return r
}

// signIn returns the last cookie that was set, and where the browser is sent.
func (s *site) signIn(user auth.User, next string, held ...*http.Cookie) (*http.Cookie, string, error) {
	begun, finished := httptest.NewRecorder(), httptest.NewRecorder()
	location, err := s.Begin(begun, visit("/"), next)
	if err != nil {
		return nil, "", err
	}
	authorize, _ := url.Parse(location)
	next, err = s.Finish(finished, visit("/?"+s.issuer.Authorize(authorize.Query(), user).Encode(), append(held, begun.Result().Cookies()...)...))
	set := finished.Result().Cookies()
	return set[len(set)-1], next, err
}

func TestASessionsCookieIsGuardedAndReplacedAtSignIn(t *testing.T) {
	s, user := newSite(), auth.User{ID: "42", Groups: []string{"team-a"}}
	first, next, err := s.signIn(user, "//else.invalid")
	if err != nil || next != "/" {
		t.Fatalf("went on to %q: %v", next, err)
	}
	if !first.Secure || !first.HttpOnly || first.SameSite != http.SameSiteLaxMode || first.MaxAge != 8*60*60 || !strings.HasPrefix(first.Name, "__Host-") {
		t.Errorf("the cookie is %s", first)
	}
	for key, body := range s.stored {
		if strings.Contains(key+string(body), first.Value) {
			t.Error("the cookie's value is stored")
		}
	}
	second, _, _ := s.signIn(user, "/", first)
	_, old := s.Session(visit("/", first))
	if session, err := s.Session(visit("/", second)); err != nil || session.User.ID != issuer.URL+"#42" || !errors.Is(old, auth.ErrNoSession) {
		t.Errorf("the new session is %+v (%v), and the old one gave %v", session, err, old)
	}
}

func TestAnIssuersErrorDoesNotCarryTheTokenToTheLog(t *testing.T) {
	s := newSite()
	_, _, err := s.signIn(auth.User{ID: "no-groups"}, "/")
	if err == nil || !strings.Contains(err.Error(), "401") || strings.Contains(err.Error(), s.refused) {
		t.Errorf("got %v", err)
	}
}
