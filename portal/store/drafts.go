package store

import (
	"context"
	"fmt"
	"net/url"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/claimdesk/claimdesk/portal/request"
)

// maxDrafts is how many drafts one person has. A further one pushes out the oldest.
const maxDrafts = 50

type draftRow struct {
	Form, Title, Address, Body string
	Saved                      int64
}

func (r draftRow) draft() request.Draft {
	values, _ := url.ParseQuery(r.Body) // PutDraft encoded it
	return request.Draft{Form: r.Form, Address: r.Address, Title: r.Title, Saved: time.UnixMicro(r.Saved), Values: values}
}

func draftsSince() int64 { return time.Now().Add(-request.DraftLifetime).UnixMicro() }

// PutDraft keeps a draft, unless a later one of the same form is there. It also clears out what has expired.
func (s *Store) PutDraft(ctx context.Context, owner string, draft request.Draft) error {
	err := s.transact(ctx, func(tx *sqlx.Tx) error {
		_, err := tx.ExecContext(ctx, tx.Rebind(`INSERT INTO drafts (owner, form, saved, title, address, body) VALUES (?, ?, ?, ?, ?, ?)
			ON CONFLICT (owner, form) DO UPDATE SET saved = excluded.saved, title = excluded.title, address = excluded.address, body = excluded.body
			WHERE drafts.saved <= excluded.saved`), owner, draft.Form, draft.Saved.UnixMicro(), plain(draft.Title), plain(draft.Address), draft.Values.Encode())
		if err == nil {
			_, err = tx.ExecContext(ctx, tx.Rebind(`DELETE FROM drafts WHERE saved < ? OR owner = ? AND form NOT IN
				(SELECT form FROM drafts WHERE owner = ? ORDER BY saved DESC LIMIT ?)`), draftsSince(), owner, owner, maxDrafts)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("save the draft: %w", err)
	}
	return nil
}

// Draft returns a person's draft of one form, or ErrNotFound.
func (s *Store) Draft(ctx context.Context, owner, form string) (request.Draft, error) {
	var row draftRow
	query := `SELECT form, saved, title, address, body FROM drafts WHERE owner = ? AND form = ? AND saved >= ?`
	if err := s.read.GetContext(ctx, &row, s.read.Rebind(query), owner, form, draftsSince()); err != nil {
		return request.Draft{}, fmt.Errorf("read the draft: %w", notFound(err))
	}
	return row.draft(), nil
}

// Drafts lists a person's drafts, newest first and without their values.
func (s *Store) Drafts(ctx context.Context, owner string) ([]request.Draft, error) {
	var rows []draftRow
	query := `SELECT form, saved, title, address FROM drafts WHERE owner = ? AND saved >= ? ORDER BY saved DESC`
	if err := s.read.SelectContext(ctx, &rows, s.read.Rebind(query), owner, draftsSince()); err != nil {
		return nil, fmt.Errorf("list the drafts: %w", err)
	}
	drafts := make([]request.Draft, len(rows))
	for i, row := range rows {
		drafts[i] = row.draft()
	}
	return drafts, nil
}

// DeleteDraft forgets a person's draft of one form, if there is one.
func (s *Store) DeleteDraft(ctx context.Context, owner, form string) error {
	if err := s.exec(ctx, `DELETE FROM drafts WHERE owner = ? AND form = ?`, owner, plain(form)); err != nil {
		return fmt.Errorf("delete the draft: %w", err)
	}
	return nil
}
