// Package wire holds what the front doors for programs share: reading a token and a body, and the
// JSON shapes of a verdict, a preview and a request. So the API and Backstage cannot drift apart.
package wire

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/refusal"
)

// Token returns a request's bearer token.
func Token(r *http.Request) (string, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return "", refusal.New(refusal.Unauthenticated, "Send a token in the header Authorization: Bearer.")
	}
	return token, nil
}

// TokenRefusal turns the error of verifying a token, if there is one, into a refusal.
func TokenRefusal(ctx context.Context, log *slog.Logger, err error) error {
	switch {
	case errors.Is(err, auth.ErrIssuerUnavailable):
		log.ErrorContext(ctx, "verify a token", "error", err)
		return refusal.New(refusal.Unavailable, "The token's issuer cannot be reached.")
	case err != nil:
		return refusal.New(refusal.Unauthenticated, "The token was refused: %.200v.", err)
	}
	return nil
}

// Read decodes a JSON body strictly, so that a misspelt key is an error rather than a value lost.
func Read[T any](r io.Reader) (T, error) {
	var body T
	data, err := io.ReadAll(r)
	if err != nil {
		return body, err
	}
	if !utf8.Valid(data) {
		return body, refusal.New(refusal.Malformed, "The body is not UTF-8.")
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&body)
	mistyped, isMistyped := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case errors.Is(err, io.EOF):
		return body, refusal.New(refusal.Malformed, "The body is empty; send a JSON object.")
	case err != nil && strings.Contains(err.Error(), "exceeded max depth"):
		err = manifest.ErrTooDeep
	case isMistyped:
		given, _, _ := strings.Cut(mistyped.Value, " ")
		return body, refusal.New(refusal.Malformed, "The body does not fit: %.80q cannot be a JSON %s.", mistyped.Field, given)
	case err == nil && len(bytes.Trim(data[decoder.InputOffset():], " \t\r\n")) > 0:
		err = errors.New("more follows the JSON object")
	}
	if err != nil {
		return body, refusal.New(refusal.Malformed, "The body cannot be read: %.200s.", strings.TrimPrefix(err.Error(), "json: "))
	}
	return body, nil
}
