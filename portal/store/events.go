package store

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/claimdesk/claimdesk/portal/request"
)

func appendEvent(ctx context.Context, tx *sqlx.Tx, e request.Event, announce bool) error {
	err := tx.GetContext(ctx, &e.Sequence, tx.Rebind(`
		INSERT INTO events (request_id, at, type, actor, actor_id, subject, text, digest, commit_id)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING sequence`),
		e.RequestID, e.At.UnixMilli(), string(e.Type), plain(e.Actor), plain(e.ActorID), plain(e.Subject), plain(e.Text), e.Digest, e.Commit)
	if err != nil || !announce {
		return err
	}
	_, err = tx.ExecContext(ctx, tx.Rebind(`INSERT INTO announcements (event, attempts, due) VALUES (?, 0, 0)`), e.Sequence)
	return err
}

// Events lists a request's events, oldest first.
func (s *Store) Events(ctx context.Context, requestID string) ([]request.Event, error) {
	return s.events(ctx, `request_id = ? ORDER BY sequence`, requestID)
}

// Audit lists up to limit events that hold every word of query, newest first. Before is a Sequence, or zero.
func (s *Store) Audit(ctx context.Context, query string, before int64, limit int) ([]request.Event, error) {
	where, args := `(? OR sequence < ?)`, []any{before == 0, before}
	words := strings.Fields(query)
	for _, word := range words[:min(len(words), 10)] {
		where += ` AND LOWER(request_id || ' ' || type || ' ' || actor || ' ' || actor_id || ' ' || subject || ' ' || text || ' ' || commit_id) LIKE LOWER(?) ESCAPE '\'`
		args = append(args, containing(word))
	}
	return s.events(ctx, where+` ORDER BY sequence DESC LIMIT ?`, append(args, limit)...)
}

func (s *Store) events(ctx context.Context, where string, args ...any) ([]request.Event, error) {
	rows, err := s.read.QueryContext(ctx, s.read.Rebind(`
		SELECT sequence, request_id, at, type, actor, actor_id, subject, text, digest, commit_id FROM events WHERE `+where), args...)
	if err != nil {
		return nil, fmt.Errorf("read events: %w", err)
	}
	defer rows.Close()
	events := []request.Event{}
	for rows.Next() {
		var e request.Event
		var at int64
		if err := rows.Scan(&e.Sequence, &e.RequestID, &at, &e.Type, &e.Actor, &e.ActorID, &e.Subject, &e.Text, &e.Digest, &e.Commit); err != nil {
			return nil, fmt.Errorf("read events: %w", err)
		}
		e.At = time.UnixMilli(at).UTC()
		events = append(events, e)
	}
	return events, rows.Err()
}

// Announcement is an event that waits for the outgoing webhook.
type Announcement struct {
	Event    request.Event
	Attempts int
	Due      time.Time
}

// NextAnnouncement returns the oldest announcement, or ErrNotFound.
func (s *Store) NextAnnouncement(ctx context.Context) (Announcement, error) {
	var row struct {
		Event, Due int64
		Attempts   int
	}
	if err := s.read.GetContext(ctx, &row, `SELECT event, attempts, due FROM announcements ORDER BY event LIMIT 1`); err != nil {
		return Announcement{}, fmt.Errorf("read announcements: %w", notFound(err))
	}
	events, err := s.events(ctx, `sequence = ?`, row.Event)
	if err != nil {
		return Announcement{}, err
	}
	return Announcement{Event: events[0], Attempts: row.Attempts, Due: time.UnixMilli(row.Due)}, nil
}

// PostponeAnnouncement counts a failed attempt, and sets the time of the next.
func (s *Store) PostponeAnnouncement(ctx context.Context, event int64, due time.Time) error {
	return s.exec(ctx, `UPDATE announcements SET attempts = attempts + 1, due = ? WHERE event = ?`, due.UnixMilli(), event)
}

// FinishAnnouncement takes an event off the queue.
func (s *Store) FinishAnnouncement(ctx context.Context, event int64) error {
	return s.exec(ctx, `DELETE FROM announcements WHERE event = ?`, event)
}

// Append adds an event that leaves its request as it is.
func (s *Store) Append(ctx context.Context, event request.Event) error {
	if err := s.transact(ctx, func(tx *sqlx.Tx) error { return appendEvent(ctx, tx, event, false) }); err != nil {
		return fmt.Errorf("save the event: %w", err)
	}
	return nil
}
