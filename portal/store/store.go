// Package store keeps requests, the audit log, drafts and sessions in SQLite or PostgreSQL.
// A request and its events are saved together or not at all, and the audit log only grows.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/jmoiron/sqlx"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
	_ "modernc.org/sqlite" // the driver
)

//go:embed migrations
var migrations embed.FS

var (
	// ErrNotFound reports a missing record.
	ErrNotFound = errors.New("no such record")
	// ErrStale reports that a request was saved by someone else since it was read.
	ErrStale = errors.New("the request was changed meanwhile")
)

// Store is a database. It is safe for concurrent use.
type Store struct {
	// SQLite has one writer at a time: queueing for one connection is fairer and faster than its busy wait.
	read, write *sqlx.DB
	postgres    bool
}

// Open connects to a postgres:// URL or opens an SQLite file, and brings its tables up to date.
func Open(ctx context.Context, location string) (*Store, error) {
	open := openSQLite
	if IsPostgres(location) {
		open = openPostgres
	}
	store, err := open(location)
	if err != nil {
		return nil, fmt.Errorf("open the database: %w", err)
	}
	if err := store.migrate(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("migrate the database: %w", err), store.Close())
	}
	return store, nil
}

// IsPostgres reports whether a location names a PostgreSQL database.
func IsPostgres(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

func openPostgres(location string) (*Store, error) {
	config, err := pgx.ParseConfig(location)
	if err != nil {
		// The parser's own error can quote the password.
		return nil, errors.New("the PostgreSQL URL is not valid")
	}
	db := sqlx.NewDb(stdlib.OpenDB(*config), "pgx")
	db.SetMaxOpenConns(16)
	db.SetMaxIdleConns(16)
	return &Store{read: db, write: db, postgres: true}, nil
}

func checkSQLitePath(path string) error {
	if strings.Contains(path, "://") || strings.Contains(path, "=") {
		return errors.New("give a postgres:// URL or the path of an SQLite file")
	}
	return nil
}

func openSQLite(path string) (*Store, error) {
	if err := checkSQLitePath(path); err != nil {
		return nil, err
	}
	// Made here so that the file, which holds sessions, is private from the start.
	file, err := os.OpenFile(filepath.Clean(path), os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return nil, err
	}
	if err := file.Close(); err != nil {
		return nil, err
	}
	name := "file:" + (&url.URL{Path: path}).EscapedPath() + "?_txlock=immediate&_pragma=busy_timeout(10000)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=foreign_keys(1)"
	store := &Store{}
	if store.write, err = sqlx.Open("sqlite", name); err != nil {
		return nil, err
	}
	store.write.SetMaxOpenConns(1)
	if store.read, err = sqlx.Open("sqlite", name); err != nil {
		return nil, err
	}
	store.read.SetMaxOpenConns(4)
	store.read.SetMaxIdleConns(4)
	return store, nil
}

func (s *Store) migrate(ctx context.Context) error {
	dialect, folder := goose.DialectSQLite3, "migrations/sqlite"
	var options []goose.ProviderOption
	if s.postgres {
		locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 300))
		if err != nil {
			return err
		}
		dialect, folder, options = goose.DialectPostgres, "migrations/postgres", append(options, goose.WithSessionLocker(locker))
	}
	scripts, err := fs.Sub(migrations, folder)
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, s.write.DB, scripts, options...)
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return err
	}
	current, known, err := provider.GetVersions(ctx)
	if err == nil && current > known {
		err = fmt.Errorf("it has version %d, from a newer Claimdesk; this one knows up to %d", current, known)
	}
	return err
}

// Close ends all connections.
func (s *Store) Close() error { return errors.Join(s.read.Close(), s.write.Close()) }

func (s *Store) exec(ctx context.Context, query string, args ...any) error {
	_, err := s.write.ExecContext(ctx, s.write.Rebind(query), args...)
	return err
}

func (s *Store) transact(ctx context.Context, work func(*sqlx.Tx) error) error {
	tx, err := s.write.BeginTxx(ctx, nil)
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback() // the work's error is the one that matters
		return err
	}
	return tx.Commit()
}

func notFound(err error) error {
	if errors.Is(err, sql.ErrNoRows) {
		return ErrNotFound
	}
	return err
}

// Setting returns a named value, or nil if it was never set.
func (s *Store) Setting(ctx context.Context, name string) ([]byte, error) {
	var value []byte
	err := s.read.GetContext(ctx, &value, s.read.Rebind(`SELECT value FROM settings WHERE name = ?`), name)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return nil, fmt.Errorf("read the setting %s: %w", name, err)
	}
	return value, nil
}

// SetSetting keeps a named value for all replicas.
func (s *Store) SetSetting(ctx context.Context, name string, value []byte) error {
	if err := s.exec(ctx, `INSERT INTO settings (name, value) VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value`, name, value); err != nil {
		return fmt.Errorf("save the setting %s: %w", name, err)
	}
	return nil
}

// plain makes text fit for a text column or parameter: PostgreSQL refuses NUL and invalid UTF-8.
func plain(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\ufffd"), "\x00", "\ufffd")
}

// containing is the LIKE pattern, with \ as its escape, for any text that holds part.
func containing(part string) string {
	return "%" + strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`).Replace(plain(part)) + "%"
}
