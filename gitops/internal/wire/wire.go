// Package wire holds the rules for sending a credential: where it may go, and that it never comes back in an error.
package wire

import (
	"encoding/base64"
	"errors"
	"net/url"
	"strings"

	"github.com/claimdesk/claimdesk/internal/secure"
)

// maxMessageBytes keeps a server's error page from flooding a log.
const maxMessageBytes = 2000

// CheckURL accepts https, and http on loopback. Its errors do not repeat the URL, which may hold a secret.
func CheckURL(raw string) error {
	address, err := url.Parse(raw)
	switch {
	case err != nil || address.Host == "":
		return errors.New("the URL is not valid")
	case address.User != nil || address.RawQuery != "" || address.Fragment != "":
		return errors.New("the URL may not hold credentials, a query or a fragment")
	case secure.Allows(address):
		return nil
	}
	return errors.New("the URL must use https; plain http is for loopback only")
}

// Redact removes a credential, which a server may echo, from an error.
// The result answers errors.Is as err does, but does not unwrap to it.
func Redact(err error, username, token string) error {
	if err == nil {
		return nil
	}
	message := err.Error()
	if token != "" {
		basic := base64.StdEncoding.EncodeToString([]byte(username + ":" + token))
		message = strings.NewReplacer(basic, "[redacted]", token, "[redacted]").Replace(message)
	}
	if len(message) > maxMessageBytes {
		message = strings.ToValidUTF8(message[:maxMessageBytes], "") + "…"
	}
	return &redactedError{message: strings.TrimSpace(message), cause: err}
}

type redactedError struct {
	message string
	cause   error
}

func (e *redactedError) Error() string        { return e.message }
func (e *redactedError) Is(target error) bool { return errors.Is(e.cause, target) }
