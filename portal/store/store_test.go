package store

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/request"
)

func TestSQLite(t *testing.T) { suite(t, filepath.Join(t.TempDir(), "a b?.db")) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, location string) *Store {
	s, err := Open(t.Context(), location)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	return s
}

func sample(id, requester, target string) *request.Request {
	return &request.Request{
		ID: id, State: request.Pending, Requester: auth.User{ID: requester},
		Intent: request.Intent{Target: target, Description: "nul \x00", Wanted: manifest.Saved{"big": int64(1<<63 - 1), "huge": 1e30, "empty": manifest.Object{}, "none": nil}},
	}
}

func withEvent(r *request.Request, text string) Update {
	return Update{Request: r, Events: []request.Event{{RequestID: r.ID, At: time.Now(), Type: request.Commented, Text: text}}}
}

// suite is what every database must pass.
func suite(t *testing.T, location string) {
	s, ctx := open(t, location), t.Context()

	t.Run("a request reads back whole after a restart", func(t *testing.T) {
		want := sample("whole", "a", "shop")
		must(t, s.Save(ctx, withEvent(want, "nul \x00 and \xff")))
		got, err := open(t, location).Request(ctx, "whole")
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Error(err, diff)
		}
		if _, err := s.Request(ctx, "nul \x00"); !errors.Is(err, ErrNotFound) {
			t.Errorf("a missing request gave %v", err)
		}
	})

	t.Run("of racing saves one wins, with its events alone", func(t *testing.T) {
		first := sample("raced", "a", "shop")
		must(t, s.Save(ctx, Update{Request: first}))
		var stale, used atomic.Int32
		var racers sync.WaitGroup
		for i := range 8 {
			racers.Go(func() {
				copied, keyed := *first, sample(fmt.Sprint("keyed", i), "k", "keys")
				if keyed.IdempotencyKey = "same"; errors.Is(s.Save(ctx, Update{Request: keyed}), ErrKeyUsed) {
					used.Add(1)
				}
				if errors.Is(s.Save(ctx, withEvent(sample(fmt.Sprint("rider", i), "r", "riders"), ""), withEvent(&copied, "")), ErrStale) {
					stale.Add(1)
				}
			})
		}
		racers.Wait()
		events, _ := s.Events(ctx, "raced")
		riders, _ := s.Requests(ctx, Filter{Requester: "r", Limit: 10})
		if stale.Load() != 7 || used.Load() != 7 || len(events) != 1 || len(riders) != 1 {
			t.Errorf("%d stale, %d keys used, %d events, %d riders", stale.Load(), used.Load(), len(events), len(riders))
		}
	})

	t.Run("a viewer sees their own and their targets'", func(t *testing.T) {
		reaching := sample("v-reaching", "x", "base")
		reaching.Summary.Reviews = []request.Review{{Target: "web"}}
		must(t, s.Save(ctx, Update{Request: sample("v-own", "v", "else")}, Update{Request: sample("v-prefix", "x", "web-prod")}, Update{Request: reaching}))
		found, err := s.Requests(ctx, Filter{Viewer: "v", Targets: []string{"web"}, Limit: 10})
		if err != nil || len(found) != 2 || found[0].ID != "v-reaching" || found[1].ID != "v-own" {
			t.Errorf("got %v, %v", found, err)
		}
	})

	t.Run("the audit log is searchable and only grows", func(t *testing.T) {
		must(t, s.Save(ctx, withEvent(sample("audited", "a", "shop"), "50% Off")))
		for query, want := range map[string]int{"off 50%": 1, "5_%": 0} {
			if found, err := s.Audit(ctx, query, 0, 10); err != nil || len(found) != want {
				t.Errorf("%q: got %v, %v", query, found, err)
			}
		}
		for _, statement := range []string{`UPDATE events SET text = ''`, `DELETE FROM events`} {
			if err := s.exec(ctx, statement); err == nil || !strings.Contains(err.Error(), "append-only") {
				t.Errorf("%s gave %v", statement, err)
			}
		}
	})

	t.Run("sessions expire and are taken once", func(t *testing.T) {
		must(t, s.PutSession(ctx, "live", []byte("{}"), time.Now().Add(time.Hour)))
		must(t, s.PutSession(ctx, "old", []byte("{}"), time.Now().Add(-time.Second)))
		_, expired := s.Session(ctx, "old")
		body, first := s.TakeSession(ctx, "live")
		_, second := s.TakeSession(ctx, "live")
		if !errors.Is(expired, auth.ErrNoSession) || first != nil || string(body) != "{}" || !errors.Is(second, auth.ErrNoSession) {
			t.Error(expired, first, second)
		}
	})

	t.Run("a draft is its owner's, and what has expired is cleared out", func(t *testing.T) {
		must(t, s.PutSession(ctx, "expired", []byte("{}"), time.Now().Add(-time.Second)))
		must(t, s.PutSession(ctx, "next", []byte("{}"), time.Now().Add(time.Hour)))
		must(t, s.PutDraft(ctx, "gone", request.Draft{Form: "f", Saved: time.Now().Add(-request.DraftLifetime - time.Minute)}))
		for i := range maxDrafts + 1 {
			must(t, s.PutDraft(ctx, "a", request.Draft{Form: fmt.Sprint(i), Saved: time.Now().Add(time.Duration(i) * time.Second)}))
		}
		must(t, s.DeleteDraft(ctx, "b", "1"))
		_, own := s.Draft(ctx, "a", "1")
		_, others := s.Draft(ctx, "b", "1")
		listed, _ := s.Drafts(ctx, "b")
		var sessions, drafts int
		must(t, s.read.QueryRowContext(ctx, `SELECT (SELECT COUNT(*) FROM sessions), (SELECT COUNT(*) FROM drafts)`).Scan(&sessions, &drafts))
		if own != nil || !errors.Is(others, ErrNotFound) || len(listed) > 0 || sessions != 1 || drafts != maxDrafts {
			t.Error(own, others, listed, sessions, drafts)
		}
	})

	t.Run("announcements wait their turn", func(t *testing.T) {
		update := withEvent(sample("announced", "a", "shop"), "news")
		update.Announce = true
		must(t, s.Save(ctx, update))
		next, err := s.NextAnnouncement(ctx)
		must(t, errors.Join(err, s.PostponeAnnouncement(ctx, next.Event.Sequence, time.Now().Add(time.Hour))))
		if again, _ := s.NextAnnouncement(ctx); again.Event.Text != "news" || again.Attempts != 1 || again.Due.Before(time.Now()) {
			t.Errorf("got %+v", again)
		}
		must(t, s.FinishAnnouncement(ctx, next.Event.Sequence))
		if _, err := s.NextAnnouncement(ctx); !errors.Is(err, ErrNotFound) {
			t.Errorf("an empty queue gave %v", err)
		}
	})

	t.Run("a newer version's database is refused", func(t *testing.T) {
		must(t, s.exec(ctx, `INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, ?)`, true))
		if _, err := Open(ctx, location); err == nil || !strings.Contains(err.Error(), "newer Claimdesk") {
			t.Errorf("got %v", err)
		}
	})
}
