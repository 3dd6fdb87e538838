package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/claimdesk/claimdesk/portal/request"
)

// Queue counts the approved requests, and returns when the one that has waited longest was approved.
func (s *Store) Queue(ctx context.Context) (count int, since time.Time, err error) {
	var oldest int64
	err = s.read.QueryRowContext(ctx, s.read.Rebind(`
		SELECT COUNT(*), COALESCE(MIN((SELECT MAX(at) FROM events WHERE request_id = requests.id AND type = requests.state)), 0)
		FROM requests WHERE state = ?`), string(request.Approved)).Scan(&count, &oldest)
	if err != nil {
		return 0, since, fmt.Errorf("measure the queue: %w", err)
	}
	return count, time.UnixMilli(oldest), nil
}

// Backup copies an SQLite database to a new file, as of one moment, also while a server uses it.
func Backup(ctx context.Context, database, to string) error {
	if _, err := os.Stat(database); err != nil {
		return fmt.Errorf("find the SQLite database: %w", err)
	}
	// It is not migrated, so that a newer program can take the backup before an upgrade.
	store, err := openSQLite(database)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(to, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		if err = errors.Join(file.Close(), store.exec(ctx, `VACUUM INTO ?`, to)); err != nil {
			err = errors.Join(err, os.Remove(to))
		}
	}
	return errors.Join(err, store.Close())
}
