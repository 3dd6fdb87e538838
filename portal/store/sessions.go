package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/claimdesk/claimdesk/auth"
)

// PutSession implements auth.Storage. It also clears out what has expired.
func (s *Store) PutSession(ctx context.Context, key string, body []byte, expires time.Time) error {
	err := s.exec(ctx, `DELETE FROM sessions WHERE expires < ?`, time.Now().UnixMilli())
	if err == nil {
		err = s.exec(ctx, `INSERT INTO sessions (token_hash, expires, body) VALUES (?, ?, ?)`, key, expires.UnixMilli(), string(body))
	}
	if err != nil {
		return fmt.Errorf("save the session: %w", err)
	}
	return nil
}

// Session implements auth.Storage.
func (s *Store) Session(ctx context.Context, key string) ([]byte, error) {
	var body []byte
	err := s.read.GetContext(ctx, &body, s.read.Rebind(`SELECT body FROM sessions WHERE token_hash = ? AND expires > ?`), key, time.Now().UnixMilli())
	return body, sessionError(err)
}

// TakeSession implements auth.Storage.
func (s *Store) TakeSession(ctx context.Context, key string) ([]byte, error) {
	var body []byte
	err := s.write.GetContext(ctx, &body, s.write.Rebind(`DELETE FROM sessions WHERE token_hash = ? AND expires > ? RETURNING body`), key, time.Now().UnixMilli())
	return body, sessionError(err)
}

func sessionError(err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return auth.ErrNoSession
	}
	return err
}
