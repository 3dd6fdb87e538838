package store

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/claimdesk/claimdesk/auth"
)

// SignedIn implements auth.People.
func (s *Store) SignedIn(ctx context.Context, user auth.User, at time.Time) error {
	err := s.exec(ctx, `INSERT INTO people (id, email, seen) VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE SET email = excluded.email, seen = excluded.seen`,
		plain(user.ID), plain(strings.ToLower(user.Email)), at.UnixMilli())
	if err != nil {
		return fmt.Errorf("record the sign-in: %w", err)
	}
	return nil
}

// PeopleWithEmail implements auth.People.
func (s *Store) PeopleWithEmail(ctx context.Context, email string, since time.Time) ([]string, error) {
	var ids []string
	err := s.read.SelectContext(ctx, &ids, s.read.Rebind(`SELECT id FROM people WHERE email = ? AND seen > ?`), plain(strings.ToLower(email)), since.UnixMilli())
	if err != nil {
		return nil, fmt.Errorf("look up a person: %w", err)
	}
	return ids, nil
}
