package auth

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	lru "github.com/hashicorp/golang-lru/v2"
)

// rememberFor bounds how long a verified token is believed without checking its signature again.
const rememberFor = time.Minute

// Bearer verifies the tokens of trusted issuers.
type Bearer struct {
	home     string
	issuers  []trusted
	verified *lru.Cache[[sha256.Size]byte, verifiedToken]
}

type trusted struct {
	Issuer
	provider *provider
}

type verifiedToken struct {
	user  User
	until time.Time
}

// NewBearer trusts home, which is the sign-in issuer, and the others.
func NewBearer(client *http.Client, home Issuer, others []Issuer) (*Bearer, error) {
	verified, err := lru.New[[sha256.Size]byte, verifiedToken](4096)
	if err != nil {
		return nil, err
	}
	home.PersonClaim = "sub"
	bearer := &Bearer{home: home.URL, verified: verified}
	for i, issuer := range append([]Issuer{home}, others...) {
		if issuer.URL == "" || issuer.Audience == "" {
			return nil, errors.New("every trusted issuer needs an issuer URL and an audience")
		}
		if i > 0 && issuer.URL != home.URL && issuer.Groups == nil {
			return nil, fmt.Errorf("the issuer %s needs a groups mapping, or it could name itself an admin", issuer.URL)
		}
		bearer.issuers = append(bearer.issuers, trusted{issuer, &provider{url: issuer.URL, client: client}})
	}
	return bearer, nil
}

// Verify returns the user that a token stands for. Its errors never hold the token.
func (b *Bearer) Verify(ctx context.Context, token string) (User, error) {
	key := sha256.Sum256([]byte(token))
	if known, found := b.verified.Get(key); found && time.Now().Before(known.until) {
		return known.user, nil
	}
	var unverified jwt.Claims
	parsed, err := jwt.ParseSigned(token, signatureAlgorithms())
	if err != nil || parsed.UnsafeClaimsWithoutVerification(&unverified) != nil {
		return User{}, errors.New("the token is not a signed JWT")
	}
	for _, issuer := range b.issuers {
		if issuer.URL != unverified.Issuer || !unverified.Audience.Contains(issuer.Audience) {
			continue
		}
		checked, err := issuer.provider.verify(ctx, issuer.Audience, token)
		if err != nil {
			return User{}, err
		}
		user, err := issuer.user(b.home, checked, nil)
		if err == nil {
			b.verified.Add(key, verifiedToken{user, time.Now().Add(min(rememberFor, time.Until(checked.Expiry)))})
		}
		return user, err
	}
	return User{}, errors.New("the token's issuer and audience are not trusted")
}

func signatureAlgorithms() []jose.SignatureAlgorithm {
	return []jose.SignatureAlgorithm{
		jose.RS256, jose.RS384, jose.RS512, jose.ES256, jose.ES384, jose.ES512, jose.PS256, jose.PS384, jose.PS512, jose.EdDSA,
	}
}
