package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/claimdesk/claimdesk/portal/request"
)

// ErrKeyUsed reports that the requester has a request with this idempotency key already.
var ErrKeyUsed = errors.New("the idempotency key was used before")

// Update is a request to save, with what happened to it.
type Update struct {
	Request *request.Request
	Events  []request.Event
	// Announce queues the events for the outgoing webhook.
	Announce bool
}

// Save stores all updates or none. A request whose Version is zero is new.
// It returns ErrStale if any was saved by someone else since it was read.
func (s *Store) Save(ctx context.Context, updates ...Update) error {
	err := s.transact(ctx, func(tx *sqlx.Tx) error {
		for _, update := range updates {
			if err := saveRequest(ctx, tx, update.Request); err != nil {
				return err
			}
			for _, event := range update.Events {
				if err := appendEvent(ctx, tx, event, update.Announce); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("save requests: %w", err)
	}
	for _, update := range updates {
		update.Request.Version++
	}
	return nil
}

func saveRequest(ctx context.Context, tx *sqlx.Tx, r *request.Request) error {
	body, err := json.Marshal(r)
	if err != nil {
		return err
	}
	shared := []any{string(r.State), r.Active(), r.RollingOut(), "," + strings.Join(r.Targets(), ",") + ",", r.Intent.Path, string(body), r.ID}
	if r.Version == 0 {
		key := sql.NullString{String: plain(r.IdempotencyKey), Valid: r.IdempotencyKey != ""}
		err := tx.GetContext(ctx, &r.Sequence, tx.Rebind(`
			INSERT INTO requests (state, active, rolling_out, targets, path, body, id, requester, idempotency_key, version) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 1)
			ON CONFLICT (requester, idempotency_key) DO NOTHING RETURNING sequence`), append(shared, plain(r.Requester.ID), key)...)
		if errors.Is(err, sql.ErrNoRows) {
			return ErrKeyUsed
		}
		return err
	}
	err = tx.GetContext(ctx, &r.Sequence, tx.Rebind(`
		UPDATE requests SET state = ?, active = ?, rolling_out = ?, targets = ?, path = ?, body = ?, version = version + 1
		WHERE id = ? AND version = ? RETURNING sequence`), append(shared, r.Version)...)
	if errors.Is(err, sql.ErrNoRows) {
		return ErrStale
	}
	return err
}

// Request returns one request, or ErrNotFound.
func (s *Store) Request(ctx context.Context, id string) (*request.Request, error) {
	return s.one(ctx, `id = ?`, plain(id))
}

// RequestByKey returns the request that a requester submitted under an idempotency key, or ErrNotFound.
func (s *Store) RequestByKey(ctx context.Context, requester, key string) (*request.Request, error) {
	return s.one(ctx, `requester = ? AND idempotency_key = ?`, plain(requester), plain(key))
}

func (s *Store) one(ctx context.Context, where string, args ...any) (*request.Request, error) {
	found, err := s.requests(ctx, where, args...)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, ErrNotFound
	}
	return found[0], nil
}

// Filter picks requests. Its zero fields pick everything.
type Filter struct {
	// Viewer limits the answer to that person's requests and those that touch one of Targets.
	Viewer  string
	Targets []string

	Requester string
	State     request.State
	// Path picks the updates and deletes of one file that are not final.
	Path string
	// Before is a Sequence, for paging.
	Before int64
	Limit  int
}

// Requests lists requests, newest first.
func (s *Store) Requests(ctx context.Context, filter Filter) ([]*request.Request, error) {
	where, args := []string{"1 = 1"}, []any{}
	and := func(condition string, values ...any) { where, args = append(where, condition), append(args, values...) }
	if filter.Viewer != "" {
		values := []any{plain(filter.Viewer)}
		for _, target := range filter.Targets {
			values = append(values, containing(","+target+","))
		}
		and(`(requester = ?`+strings.Repeat(` OR targets LIKE ? ESCAPE '\'`, len(filter.Targets))+`)`, values...)
	}
	if filter.Requester != "" {
		and(`requester = ?`, plain(filter.Requester))
	}
	if filter.State != "" {
		and(`state = ?`, plain(string(filter.State)))
	}
	if filter.Path != "" {
		and(`active = ? AND path = ?`, true, plain(filter.Path))
	}
	if filter.Before > 0 {
		and(`sequence < ?`, filter.Before)
	}
	return s.requests(ctx, strings.Join(where, " AND ")+` ORDER BY sequence DESC LIMIT ?`, append(args, filter.Limit)...)
}

func (s *Store) requests(ctx context.Context, where string, args ...any) ([]*request.Request, error) {
	var rows []struct {
		Sequence, Version int64
		Body              []byte
	}
	if err := s.read.SelectContext(ctx, &rows, s.read.Rebind(`SELECT sequence, version, body FROM requests WHERE `+where), args...); err != nil {
		return nil, fmt.Errorf("read requests: %w", err)
	}
	found := make([]*request.Request, len(rows))
	for i, row := range rows {
		found[i] = &request.Request{Sequence: row.Sequence, Version: row.Version}
		if err := json.Unmarshal(row.Body, found[i]); err != nil {
			return nil, fmt.Errorf("read request number %d: %w", row.Sequence, err)
		}
	}
	return found, nil
}

// Stamp identifies one saved version of a request.
type Stamp struct {
	ID      string
	Version int64
}

// Active lists the requests that delivery must look after, oldest first.
func (s *Store) Active(ctx context.Context) ([]Stamp, error) {
	var stamps []Stamp
	if err := s.read.SelectContext(ctx, &stamps, s.read.Rebind(`SELECT id, version FROM requests WHERE active = ? ORDER BY sequence`), true); err != nil {
		return nil, fmt.Errorf("list active requests: %w", err)
	}
	return stamps, nil
}
