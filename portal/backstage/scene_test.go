package backstage_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/gitops/gittest"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/backstage"
	. "github.com/claimdesk/claimdesk/portal/portaltest"
	"github.com/claimdesk/claimdesk/portal/server"
)

const (
	feedToken    = "feed-token-only-for-these-tests"
	catalogToken = "catalog-token-only-for-these-tests"
	actionsPath  = "/backstage/.backstage/actions/v1/actions"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newKey() jose.JSONWebKey {
	return jose.JSONWebKey{Key: must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)), KeyID: rand.Text()}
}

// scene is a portal, and the four routes of Backstage that it asks. e2e/backstage has the real one.
type scene struct {
	*Portal
	tb        testing.TB
	pluginKey atomic.Pointer[jose.JSONWebKey]
	userKey   jose.JSONWebKey
	users     sync.Map
	calls     atomic.Int64
	down      atomic.Bool
}

// member is a User entity. Without an address the catalog does not have it.
type member struct{ email, subject, group string }

func start(tb testing.TB, repo *gittest.Repository, adjust ...func(*backstage.Settings)) *scene {
	s := &scene{tb: tb, userKey: newKey()}
	s.pluginKey.Store(new(newKey()))
	site := httptest.NewServer(s)
	tb.Cleanup(site.Close)
	s.Portal = Start(tb, repo, func(settings *server.Settings) {
		settings.Backstage = backstage.Settings{FeedGroups: []string{"platform"}, FeedToken: feedToken, BackstageConfig: auth.BackstageConfig{
			URL: site.URL, CatalogToken: catalogToken, Groups: map[string]string{"group:default/shop": "team-a", "group:default/operators": "platform"},
		}}
		for _, change := range adjust {
			change(&settings.Backstage)
		}
	})
	return s
}

func (s *scene) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.calls.Add(1)
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	name, asksCatalog := strings.CutPrefix(r.URL.Path, "/api/catalog/entities/by-name/user/default/")
	stored, _ := s.users.Load("user:default/" + name)
	var answer any
	switch user, _ := stored.(member); {
	case s.down.Load():
		w.WriteHeader(http.StatusBadGateway)
	case r.URL.Path == "/api/scaffolder/.backstage/auth/v1/jwks.json":
		answer = jose.JSONWebKeySet{Keys: []jose.JSONWebKey{s.pluginKey.Load().Public()}}
	case r.URL.Path == "/api/auth/.well-known/jwks.json":
		answer = jose.JSONWebKeySet{Keys: []jose.JSONWebKey{s.userKey.Public()}}
	case r.URL.Path == "/api/auth/v1/userinfo":
		var claims jwt.Claims
		must(0, must(jwt.ParseSigned(token, []jose.SignatureAlgorithm{jose.ES256})).Claims(s.userKey.Public(), &claims))
		stored, _ = s.users.Load(claims.Subject)
		answer = manifest.Object{"claims": manifest.Object{"sub": claims.Subject, "ent": []string{claims.Subject, "group:default/" + stored.(member).group}}}
	case asksCatalog && token == catalogToken && user.email != "":
		answer = manifest.Object{
			"metadata": manifest.Object{"annotations": manifest.Object{"example.org/id": user.subject}},
			"spec":     manifest.Object{"profile": manifest.Object{"email": user.email}},
		}
	default:
		w.WriteHeader(http.StatusNotFound)
	}
	_ = json.NewEncoder(w).Encode(answer)
}

func sign(key jose.JSONWebKey, sort, subject, audience string, lasts time.Duration, user string) string {
	signer := must(jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: key}, new(jose.SignerOptions).WithType(jose.ContentType("vnd.backstage."+sort))))
	claims := jwt.Claims{Subject: subject, Audience: jwt.Audience{audience}, Expiry: jwt.NewNumericDate(time.Now().Add(lasts))}
	return must(jwt.Signed(signer).Claims(claims).Claims(manifest.Object{"obo": user}).Serialize())
}

func (s *scene) with(token string) Client { return Client{TB: s.tb, URL: s.URL, Token: token} }

// scaffolder calls as the scaffolder does, with a user's token inside or none.
func (s *scene) scaffolder(userToken string) Client {
	return s.with(sign(*s.pluginKey.Load(), "plugin", "scaffolder", "claimdesk", time.Hour, userToken))
}

// taskOf adds a user to Backstage, and calls as their task does.
func (s *scene) taskOf(name string, user member) Client {
	s.users.Store("user:default/"+name, user)
	return s.scaffolder(sign(s.userKey, "limited-user", "user:default/"+name, "", time.Hour, ""))
}

func invoke(c Client, action, input string) Answer {
	c.TB.Helper()
	return c.Post(actionsPath+"/claimdesk%3A"+action+"/invoke", "%s", input)
}

func outputOf(answer Answer) Answer {
	var body struct{ Output Answer }
	must(0, json.Unmarshal([]byte(answer.Want(http.StatusOK).Body), &body))
	return body.Output
}
