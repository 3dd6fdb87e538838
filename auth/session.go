package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"encoding/json"
	"errors"
	"net/http"
	"time"
)

// ErrNoSession reports a browser that is not signed in, or no longer.
var ErrNoSession = errors.New("not signed in")

// Storage keeps sessions on the server. Keys are hashes, so a copy of it signs nobody in.
type Storage interface {
	PutSession(ctx context.Context, key string, body []byte, expires time.Time) error
	// Session returns ErrNoSession for a key that is unknown or has expired.
	Session(ctx context.Context, key string) ([]byte, error)
	// TakeSession is Session, but also deletes it, so that only one caller gets it.
	TakeSession(ctx context.Context, key string) ([]byte, error)
}

// Session is a signed-in browser.
type Session struct {
	User User `json:"user"`
	// CSRF must come with every request that changes something.
	CSRF string `json:"csrf"`
}

// Allows reports whether a posted CSRF token is the session's.
func (s Session) Allows(token string) bool {
	return s.CSRF != "" && subtle.ConstantTimeCompare([]byte(s.CSRF), []byte(token)) == 1
}

// jar keeps values of one sort on the server, each under a random token in a cookie.
type jar[T any] struct {
	storage  Storage
	name     string
	secure   bool
	lifetime time.Duration
}

func (j jar[T]) cookieName() string {
	if j.secure {
		// The prefix stops a sibling domain from planting the cookie.
		return "__Host-" + j.name
	}
	return j.name
}

func (j jar[T]) key(token string) string {
	sum := sha256.Sum256([]byte(j.name + ":" + token))
	return hex.EncodeToString(sum[:])
}

func (j jar[T]) setCookie(w http.ResponseWriter, token string, maxAge int) {
	http.SetCookie(w, &http.Cookie{ //nolint:gosec // Secure is off only for plain HTTP, which is allowed on loopback alone.
		Name: j.cookieName(), Value: token, Path: "/", MaxAge: maxAge, Secure: j.secure, HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
}

func (j jar[T]) put(ctx context.Context, w http.ResponseWriter, value T) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	token := rand.Text()
	if err := j.storage.PutSession(ctx, j.key(token), body, time.Now().Add(j.lifetime)); err != nil {
		return err
	}
	j.setCookie(w, token, int(j.lifetime.Seconds()))
	return nil
}

func (j jar[T]) get(r *http.Request) (T, error) { return j.load(r, j.storage.Session) }

func (j jar[T]) take(w http.ResponseWriter, r *http.Request) (T, error) {
	j.setCookie(w, "", -1)
	return j.load(r, j.storage.TakeSession)
}

func (j jar[T]) load(r *http.Request, read func(context.Context, string) ([]byte, error)) (T, error) {
	var value T
	cookie, err := r.Cookie(j.cookieName())
	if err != nil {
		return value, ErrNoSession
	}
	body, err := read(r.Context(), j.key(cookie.Value))
	if err != nil {
		return value, err
	}
	err = json.Unmarshal(body, &value)
	return value, err
}
