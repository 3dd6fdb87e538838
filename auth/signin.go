package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/claimdesk/claimdesk/manifest"
)

// SessionLifetime is how long a sign-in lasts, and so how long a removed group can linger.
const SessionLifetime = 8 * time.Hour

// ErrSignInExpired reports a callback that this browser did not start, started too long ago, or has used.
var ErrSignInExpired = errors.New("the sign-in has expired or was started elsewhere")

// SignInConfig describes Claimdesk as a client of the sign-in issuer, whose Audience is the client's id.
type SignInConfig struct {
	Issuer       Issuer
	ClientSecret string
	Scopes       []string
	CallbackURL  string
	Client       *http.Client
	Storage      Storage
	People       People
}

// SignIn runs the authorization code flow with PKCE, state and nonce, and keeps the sessions.
type SignIn struct {
	config   SignInConfig
	provider *provider
	attempts jar[attempt]
	sessions jar[Session]
}

// attempt is a sign-in under way. Its cookie binds it to one browser, and it is used once.
type attempt struct {
	State, Nonce, Verifier, Next string
}

// NewSignIn makes a SignIn. The issuer is not contacted until someone signs in.
func NewSignIn(config SignInConfig) *SignIn {
	config.Issuer.PersonClaim = "sub"
	secure := strings.HasPrefix(config.CallbackURL, "https:")
	return &SignIn{
		config:   config,
		provider: &provider{url: config.Issuer.URL, client: config.Client},
		attempts: jar[attempt]{config.Storage, "claimdesk_signin", secure, 10 * time.Minute},
		sessions: jar[Session]{config.Storage, "claimdesk_session", secure, SessionLifetime},
	}
}

func (s *SignIn) client(discovered *oidc.Provider) *oauth2.Config {
	return &oauth2.Config{
		ClientID: s.config.Issuer.Audience, ClientSecret: s.config.ClientSecret, RedirectURL: s.config.CallbackURL,
		Endpoint: discovered.Endpoint(), Scopes: s.config.Scopes,
	}
}

// Begin starts a sign-in that ends at the local path next, and returns where to send the browser.
func (s *SignIn) Begin(w http.ResponseWriter, r *http.Request, next string) (string, error) {
	discovered, err := s.provider.get(r.Context())
	if err != nil {
		return "", err
	}
	begun := attempt{State: rand.Text(), Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(), Next: LocalPath(next)}
	if err := s.attempts.put(r.Context(), w, begun); err != nil {
		return "", err
	}
	return s.client(discovered).AuthCodeURL(begun.State, oidc.Nonce(begun.Nonce), oauth2.S256ChallengeOption(begun.Verifier)), nil
}

// Finish handles the issuer's callback, starts a new session, and returns the local path to go on to.
func (s *SignIn) Finish(w http.ResponseWriter, r *http.Request) (string, error) {
	begun, err := s.attempts.take(w, r)
	query := r.URL.Query()
	switch {
	case errors.Is(err, ErrNoSession) || err == nil && query.Get("state") != begun.State:
		return "", ErrSignInExpired
	case err != nil:
		return "", err
	case query.Has("error"):
		return "", fmt.Errorf("the identity provider refused: %.100q", query.Get("error"))
	}
	user, err := s.redeem(oidc.ClientContext(r.Context(), s.config.Client), query.Get("code"), begun)
	if err == nil && s.config.People != nil {
		err = s.config.People.SignedIn(r.Context(), user, time.Now())
	}
	if err == nil {
		err = s.SignOut(w, r)
	}
	if err != nil {
		return "", err
	}
	return begun.Next, s.sessions.put(r.Context(), w, Session{User: user, CSRF: rand.Text()})
}

func (s *SignIn) redeem(ctx context.Context, code string, begun attempt) (User, error) {
	discovered, err := s.provider.get(ctx)
	if err != nil {
		return User{}, err
	}
	tokens, err := s.client(discovered).Exchange(ctx, code, oauth2.VerifierOption(begun.Verifier))
	if refused, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// The whole error quotes the response, which may repeat what was sent.
		advice := ""
		if refused.ErrorCode == "invalid_client" || refused.ErrorCode == "unauthorized_client" {
			advice = "; check the client's id and secret"
		}
		return User{}, fmt.Errorf("redeem the code: %.100q%s", cmp.Or(refused.ErrorCode, refused.Response.Status), advice)
	}
	if err != nil {
		return User{}, fmt.Errorf("redeem the code: %w", err)
	}
	raw, _ := tokens.Extra("id_token").(string)
	token, err := s.provider.verify(ctx, s.config.Issuer.Audience, raw)
	if err != nil {
		return User{}, fmt.Errorf("verify the ID token: %w", err)
	}
	if token.Nonce != begun.Nonce {
		return User{}, errors.New("the ID token belongs to another sign-in")
	}
	user, err := s.config.Issuer.user(s.config.Issuer.URL, token, nil)
	if err != nil || len(user.Groups) > 0 || discovered.UserInfoEndpoint() == "" {
		return user, err
	}
	// Providers that follow the specification closely give groups only from userinfo.
	info, err := discovered.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
	if err != nil {
		// The error quotes the response, which may repeat the token.
		return User{}, fmt.Errorf("read userinfo: %.300s", strings.ReplaceAll(err.Error(), tokens.AccessToken, "[redacted]"))
	}
	var extra manifest.Content
	if err := info.Claims(&extra); err != nil || info.Subject != token.Subject {
		return User{}, errors.New("userinfo does not describe the person who signed in")
	}
	return s.config.Issuer.user(s.config.Issuer.URL, token, extra)
}

// Session returns the browser's session, or ErrNoSession.
func (s *SignIn) Session(r *http.Request) (Session, error) { return s.sessions.get(r) }

// SignOut ends the browser's session, if it has one.
func (s *SignIn) SignOut(w http.ResponseWriter, r *http.Request) error {
	if _, err := s.sessions.take(w, r); !errors.Is(err, ErrNoSession) {
		return err
	}
	return nil
}

// LocalPath returns target if a browser would stay on this site for it, and "/" otherwise.
func LocalPath(target string) string {
	path, _, _ := strings.Cut(target, "?")
	if !strings.HasPrefix(path, "/") || strings.Contains(path, "//") || len(target) > 2000 ||
		strings.ContainsFunc(target, func(r rune) bool { return r == '\\' || unicode.IsControl(r) || unicode.IsSpace(r) }) {
		return "/"
	}
	return target
}
