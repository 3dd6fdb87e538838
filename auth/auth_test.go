package auth_test

import (
	"bytes"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/auth/issuer"
)

func TestBearerTokens(t *testing.T) {
	trusted, _ := issuer.New(make([]byte, 32))
	forger, _ := issuer.New(bytes.Repeat([]byte{1}, 32))
	const home = "https://home.invalid"
	bearer, err := auth.NewBearer(&http.Client{Transport: trusted}, auth.Issuer{URL: home, Audience: "claimdesk"}, []auth.Issuer{
		{URL: issuer.URL, Audience: "ci", Groups: map[string]string{"builders": "team-a"}},
		{URL: issuer.URL, Audience: "people", Groups: map[string]string{}, PersonClaim: "nonce"},
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		why    string
		signer *issuer.Issuer
		change func(*issuer.Claims)
		want   auth.User
	}{
		{"groups are mapped, and a subject is a service", trusted, func(*issuer.Claims) {}, auth.User{ID: issuer.URL + "#job", Name: "job", Groups: []string{"team-a"}, Service: true}},
		{"a person keeps their identity", trusted, func(c *issuer.Claims) { c.Audience, c.Nonce = jwt.Audience{"people"}, "42" }, auth.User{ID: home + "#42", Name: "job"}},
		{"a person who cannot be mapped", trusted, func(c *issuer.Claims) { c.Audience = jwt.Audience{"people"} }, auth.User{}},
		{"another issuer's audience", trusted, func(c *issuer.Claims) { c.Audience = jwt.Audience{"claimdesk"} }, auth.User{}},
		{"an unknown issuer", trusted, func(c *issuer.Claims) { c.Issuer = "https://else.invalid" }, auth.User{}},
		{"expired", trusted, func(c *issuer.Claims) { c.Expiry = jwt.NewNumericDate(time.Now().Add(-time.Minute)) }, auth.User{}},
		{"no expiry", trusted, func(c *issuer.Claims) { c.Expiry = nil }, auth.User{}},
		{"no subject", trusted, func(c *issuer.Claims) { c.Subject = "" }, auth.User{}},
		{"forged", forger, func(*issuer.Claims) {}, auth.User{}},
	} {
		claims := issuer.ClaimsOf(auth.User{ID: "job", Groups: []string{"builders", "platform"}})
		claims.Audience = jwt.Audience{"ci"}
		c.change(&claims)
		token, _ := c.signer.Sign(claims)
		got, err := bearer.Verify(t.Context(), token)
		if diff := cmp.Diff(c.want, got); diff != "" || (err == nil) != (c.want.ID != "") || err != nil && strings.Contains(err.Error(), token) {
			t.Errorf("%s: %v %s", c.why, err, diff)
		}
	}
}

func FuzzLocalPath(f *testing.F) {
	for _, seed := range []string{"/requests?view=mine", "//else.invalid", `/\else.invalid`, "/\t/else.invalid", "https://else.invalid", "/a/..//else.invalid", ""} {
		f.Add(seed)
	}
	base, _ := url.Parse("https://portal.invalid/")
	f.Fuzz(func(t *testing.T, target string) {
		local := auth.LocalPath(target)
		// Browsers read a backslash as a slash, and skip tabs and line breaks.
		reached, err := base.Parse(strings.NewReplacer(`\`, "/", "\t", "", "\n", "", "\r", "").Replace(local))
		if err == nil && reached.Host != base.Host || target == "/requests?view=mine" && local != target {
			t.Errorf("%q became %q", target, local)
		}
	})
}
