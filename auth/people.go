package auth

import (
	"context"
	"time"
)

// People remembers who has signed in, so that a person can be recognised at another door.
type People interface {
	// SignedIn records the address that a person has now.
	SignedIn(ctx context.Context, user User, at time.Time) error
	// PeopleWithEmail lists the IDs of those whose latest sign-in is after since, and gave this address in any case.
	PeopleWithEmail(ctx context.Context, email string, since time.Time) ([]string, error)
}
