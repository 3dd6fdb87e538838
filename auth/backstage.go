package auth

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	// BackstagePlugin is Claimdesk's plugin id in Backstage, and so the audience of the tokens meant for it.
	BackstagePlugin = "claimdesk"

	pluginTokenType = "vnd.backstage.plugin"       //nolint:gosec // A media type.
	userTokenType   = "vnd.backstage.limited-user" //nolint:gosec // A media type.

	// backstageTimeout is short because Backstage sets none: every template there waits for our answer.
	backstageTimeout = 5 * time.Second
	maxAnswerBytes   = 4 << 20
)

// BackstageConfig says which Backstage is trusted, and who its users are here.
type BackstageConfig struct {
	// URL is Backstage's backend.baseUrl. Without it, none of Backstage's tokens is trusted.
	URL string `json:"url"`
	// Plugins may call. The default is the scaffolder alone.
	Plugins []string `json:"plugins"`
	// Groups maps entity references to the groups of claimdesk.yaml.
	Groups map[string]string `json:"groups"`
	// GroupNamespace names a catalog namespace whose other groups keep their names.
	GroupNamespace string `json:"groupNamespace"`
	// SubjectAnnotation names the annotation of User entities that holds the subject at the sign-in issuer.
	// Without it, people are found by the address that they signed in with.
	SubjectAnnotation string `json:"subjectAnnotation"`
	// Users maps entity references to subjects at the sign-in issuer, ahead of any other rule.
	Users map[string]string `json:"users"`
	// ServiceGroups are the groups of a task that no user started. Without any, such a task is refused.
	ServiceGroups []string `json:"serviceGroups"`
	// CatalogToken reads User entities, which the catalog does not give out for the user token that we get.
	CatalogToken string `json:"-"`
}

// Backstage verifies the tokens that a Backstage backend sends to its plugins.
type Backstage struct {
	config   BackstageConfig
	home     string
	client   *http.Client
	people   People
	plugins  map[string]*keySet
	userKeys *keySet
	known    *lru.Cache[[sha256.Size]byte, verifiedToken]
}

// NewBackstage trusts the Backstage of config. Home is the sign-in issuer. Nothing is fetched until a token comes.
func NewBackstage(client *http.Client, config BackstageConfig, home string, people People) (*Backstage, error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	known, err := lru.New[[sha256.Size]byte, verifiedToken](4096)
	if err != nil {
		return nil, err
	}
	config.URL = strings.TrimSuffix(config.URL, "/")
	b := &Backstage{config: config, home: home, client: client, people: people, plugins: map[string]*keySet{}, known: known}
	if config.URL == "" {
		return b, nil
	}
	b.userKeys = b.keysAt("/api/auth/.well-known/jwks.json")
	if config.Plugins == nil {
		config.Plugins = []string{"scaffolder"}
	}
	for _, plugin := range config.Plugins {
		b.plugins[plugin] = b.keysAt("/api/" + plugin + "/.backstage/auth/v1/jwks.json")
	}
	return b, nil
}

// Call is a verified call from one of Backstage's plugins. Whom it is for has not been verified yet.
type Call struct {
	backstage *Backstage
	userToken string
}

// IsBackstageToken reports whether a token calls itself one of Backstage's, of whatever sort.
func IsBackstageToken(token string) bool {
	parsed, err := jwt.ParseSigned(token, signatureAlgorithms())
	return err == nil && strings.HasPrefix(typeOf(parsed), "vnd.backstage.")
}

// Verify checks a plugin token. Its errors never hold the token.
func (b *Backstage) Verify(ctx context.Context, token string) (Call, error) {
	if b.config.URL == "" {
		return Call{}, errors.New("it comes from Backstage, and no Backstage URL is configured")
	}
	claims, err := verifyBackstageToken(ctx, token, pluginTokenType, func(plugin string) *keySet { return b.plugins[plugin] })
	if err != nil {
		return Call{}, err
	}
	if !claims.Audience.Contains(BackstagePlugin) {
		return Call{}, errors.New("it is addressed to another plugin")
	}
	return Call{b, claims.OnBehalfOf}, nil
}

// User returns whom the call is for. The error is an *Unmapped if that is nobody here.
func (c Call) User(ctx context.Context) (User, error) {
	b := c.backstage
	if c.userToken == "" {
		return b.service()
	}
	key := sha256.Sum256([]byte(c.userToken))
	if known, found := b.known.Get(key); found && time.Now().Before(known.until) {
		return known.user, nil
	}
	claims, err := verifyBackstageToken(ctx, c.userToken, userTokenType, func(string) *keySet { return b.userKeys })
	if err != nil {
		return User{}, fmt.Errorf("the user token inside: %w", err)
	}
	user, err := b.person(ctx, claims.Subject)
	if err != nil {
		return User{}, err
	}
	if user.Groups, err = b.groups(ctx, claims.Subject, c.userToken); err != nil {
		return User{}, err
	}
	b.known.Add(key, verifiedToken{user, time.Now().Add(min(rememberFor, time.Until(claims.Expiry.Time())))})
	return user, nil
}

type backstageClaims struct {
	jwt.Claims
	OnBehalfOf string `json:"obo"`
}

func verifyBackstageToken(ctx context.Context, token, wantType string, keysOf func(subject string) *keySet) (backstageClaims, error) {
	var unverified, claims backstageClaims
	parsed, err := jwt.ParseSigned(token, signatureAlgorithms())
	if err != nil || parsed.UnsafeClaimsWithoutVerification(&unverified) != nil {
		return claims, errors.New("it is not a signed JWT")
	}
	keys := keysOf(unverified.Subject)
	switch {
	case typeOf(parsed) != wantType:
		return claims, fmt.Errorf("its type is not %s", wantType)
	case keys == nil:
		return claims, fmt.Errorf("the Backstage plugin %.40q is not among those that may call", unverified.Subject)
	}
	candidates, err := keys.find(ctx, parsed.Headers[0].KeyID)
	switch {
	case err != nil:
		return claims, err
	case !slices.ContainsFunc(candidates, func(key jose.JSONWebKey) bool { return parsed.Claims(key, &claims) == nil }):
		return claims, errors.New("it is not signed by one of Backstage's keys")
	case claims.Expiry == nil || !time.Now().Before(claims.Expiry.Time()):
		return claims, errors.New("it has expired")
	}
	return claims, nil
}

func typeOf(token *jwt.JSONWebToken) string {
	text, _ := token.Headers[0].ExtraHeaders[jose.HeaderType].(string)
	return text
}

// errNotInBackstage is a 404, which some callers expect.
var errNotInBackstage = errors.New("404 Not Found")

// ask reads JSON from Backstage. Every error is an ErrIssuerUnavailable.
func ask[T any](ctx context.Context, b *Backstage, path, token string) (answer T, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%w: ask Backstage for %s: %w", ErrIssuerUnavailable, path, err)
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, backstageTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, b.config.URL+path, nil)
	if err != nil {
		return answer, err
	}
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := b.client.Do(request)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		err = json.NewDecoder(io.LimitReader(response.Body, maxAnswerBytes)).Decode(&answer)
	case http.StatusNotFound:
		err = errNotInBackstage
	default:
		err = errors.New(response.Status)
	}
	return answer, err
}
