package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
)

// Probe checks that Open would work, without creating or migrating anything.
func Probe(ctx context.Context, location string) error {
	if IsPostgres(location) {
		return probe(ctx, openPostgres, location, `SELECT CASE WHEN has_schema_privilege(current_schema(), 'CREATE') THEN 'ok' ELSE 'the user may not create tables' END`)
	}
	if err := checkSQLitePath(location); err != nil {
		return err
	}
	if _, err := os.Stat(location); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return probe(ctx, openSQLite, location, `PRAGMA quick_check(1)`)
}

func probe(ctx context.Context, open func(string) (*Store, error), location, query string) error {
	store, err := open(location)
	if err != nil {
		return err
	}
	var answer string
	if err = store.read.GetContext(ctx, &answer, query); err == nil && answer != "ok" {
		err = errors.New(answer)
	}
	if err = errors.Join(err, store.Close()); err != nil {
		return fmt.Errorf("use the database: %w", err)
	}
	return nil
}
