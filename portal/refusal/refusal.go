// Package refusal holds the errors that are meant for the person who asked. Any other error is the server's own.
package refusal

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas"
)

// Reason sorts refusals.
type Reason int

// The reasons for a refusal.
const (
	Malformed Reason = iota + 1
	Unauthenticated
	Forbidden
	NotFound
	Conflict
	TooLarge
	Invalid
	TooMany
	Unavailable
)

// Error is a refusal. Its message is a sentence that is safe to show.
type Error struct {
	Reason    Reason
	Message   string
	Findings  schemas.Findings
	Conflicts []manifest.Conflict
}

func (e *Error) Error() string { return e.Message }

// New makes a refusal.
func New(reason Reason, format string, args ...any) error {
	return &Error{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

// Is reports whether err is a refusal for this reason.
func Is(err error, reason Reason) bool {
	refused, ok := errors.AsType[*Error](err)
	return ok && refused.Reason == reason
}

// Explain returns what to tell the caller about any error, and the HTTP status for it.
// An error that is not a refusal is logged, and its text is withheld.
func Explain(ctx context.Context, log *slog.Logger, err error) (*Error, int) {
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		err = New(TooLarge, "The request is larger than the limit of 1 MiB.")
	}
	refused, ok := errors.AsType[*Error](err)
	if !ok {
		if ctx.Err() == nil {
			log.ErrorContext(ctx, "answer a request", "error", err)
		}
		return &Error{Message: "Something went wrong on the server. Its log has the cause."}, http.StatusInternalServerError
	}
	return refused, map[Reason]int{
		Malformed: http.StatusBadRequest, Unauthenticated: http.StatusUnauthorized, Forbidden: http.StatusForbidden,
		NotFound: http.StatusNotFound, Conflict: http.StatusConflict, TooLarge: http.StatusRequestEntityTooLarge,
		Invalid: http.StatusUnprocessableEntity, TooMany: http.StatusTooManyRequests, Unavailable: http.StatusServiceUnavailable,
	}[refused.Reason]
}
