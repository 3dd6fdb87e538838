package wire

import (
	"context"
	"log/slog"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/portal/admit"
)

// Caller returns the user that a bearer token stands for, and counts the call against their rate limit.
func Caller(ctx context.Context, bearer *auth.Bearer, log *slog.Logger, token string) (auth.User, error) {
	user, err := bearer.Verify(ctx, token)
	if err != nil {
		return user, TokenRefusal(ctx, log, err)
	}
	return user, admit.User(ctx, user)
}
