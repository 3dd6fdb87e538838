// Package issuer is a small OIDC provider that signs in whoever it is told to. It is for the demo and for tests.
//
// It has no address of its own: as an http.RoundTripper it answers for its URL inside the process,
// so identities stay the same on whichever port the demo listens.
package issuer

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/hashicorp/golang-lru/v2/expirable"
	"golang.org/x/oauth2"

	"github.com/claimdesk/claimdesk/auth"
)

const (
	// URL is the issuer's name. Its domain is reserved, so it can never be anyone's.
	URL = "https://demo.claimdesk.invalid"
	// Audience is the only client.
	Audience = "claimdesk"
	// AuthorizePath is the page, on the portal's own address, where a browser picks a user.
	AuthorizePath = "/demo/authorize"
)

// Issuer signs tokens with one key.
type Issuer struct {
	key   ed25519.PrivateKey
	codes *expirable.LRU[string, grant]
}

type grant struct {
	user             auth.User
	nonce, challenge string
}

// New makes an issuer whose key comes from a seed of ed25519.SeedSize bytes.
func New(seed []byte) (*Issuer, error) {
	if len(seed) != ed25519.SeedSize {
		return nil, errors.New("the issuer's key has the wrong length")
	}
	return &Issuer{key: ed25519.NewKeyFromSeed(seed), codes: expirable.NewLRU[string, grant](1000, nil, time.Minute)}, nil
}

// Claims is the content of a token.
type Claims struct {
	jwt.Claims
	Name   string   `json:"name,omitempty"`
	Email  string   `json:"email,omitempty"`
	Groups []string `json:"groups,omitempty"`
	Nonce  string   `json:"nonce,omitempty"`
}

// ClaimsOf describes a user, whose ID becomes the subject, for a year.
func ClaimsOf(user auth.User) Claims {
	return Claims{
		Claims: jwt.Claims{Issuer: URL, Subject: user.ID, Audience: jwt.Audience{Audience}, Expiry: jwt.NewNumericDate(time.Now().AddDate(1, 0, 0))},
		Name:   user.Name, Email: user.Email, Groups: user.Groups,
	}
}

// Sign makes a token.
func (i *Issuer) Sign(claims Claims) (string, error) {
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.EdDSA, Key: i.key}, nil)
	if err != nil {
		return "", err
	}
	return jwt.Signed(signer).Claims(claims).Serialize()
}

// Authorize grants an authorization request for a user, and returns the query to send the browser back with.
func (i *Issuer) Authorize(request url.Values, user auth.User) url.Values {
	code := rand.Text()
	i.codes.Add(code, grant{user, request.Get("nonce"), request.Get("code_challenge")})
	return url.Values{"code": {code}, "state": {request.Get("state")}}
}

// RoundTrip answers discovery, key and token requests for URL. It calls nothing else.
func (i *Issuer) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", "application/json")
	var err error
	switch r.URL.String() {
	case URL + "/.well-known/openid-configuration":
		err = json.NewEncoder(w).Encode(struct {
			Issuer     string   `json:"issuer"`
			Authorize  string   `json:"authorization_endpoint"`
			Token      string   `json:"token_endpoint"`
			Keys       string   `json:"jwks_uri"`
			Algorithms []string `json:"id_token_signing_alg_values_supported"`
		}{URL, AuthorizePath, URL + "/token", URL + "/keys", []string{string(jose.EdDSA)}})
	case URL + "/keys":
		err = json.NewEncoder(w).Encode(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{{Key: i.key.Public(), Use: "sig"}}})
	case URL + "/token":
		err = i.redeem(w, r)
	default:
		err = errors.New("the demo makes no outside calls")
	}
	if err != nil {
		return nil, err
	}
	return w.Result(), nil
}

func (i *Issuer) redeem(w http.ResponseWriter, r *http.Request) error {
	code := r.PostFormValue("code")
	granted, found := i.codes.Get(code)
	if !found || !i.codes.Remove(code) || granted.challenge != oauth2.S256ChallengeFromVerifier(r.PostForm.Get("code_verifier")) {
		w.WriteHeader(http.StatusBadRequest)
		return json.NewEncoder(w).Encode(map[string]string{"error": "invalid_grant"})
	}
	claims := ClaimsOf(granted.user)
	claims.Nonce = granted.nonce
	token, err := i.Sign(claims)
	if err != nil {
		return err
	}
	return json.NewEncoder(w).Encode(map[string]string{"access_token": token, "id_token": token, "token_type": "Bearer"})
}
