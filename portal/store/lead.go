package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
)

// deliveryLock is the key of the advisory lock that the delivering replica holds.
const deliveryLock = 0x636c61696d64

// Lease is one replica's claim to be the one that delivers. It is for one goroutine.
// It only saves work: two replicas that both deliver still land each request once.
type Lease struct {
	store *Store
	held  *sql.Conn
}

// NewLease returns a lease that is not held yet.
func (s *Store) NewLease() *Lease { return &Lease{store: s} }

// Hold takes or keeps the lease, and reports whether this replica has it.
// PostgreSQL frees it when the holder's connection ends, however that happens.
func (l *Lease) Hold(ctx context.Context) (bool, error) {
	if !l.store.postgres {
		return true, nil
	}
	if l.held != nil && l.held.PingContext(ctx) == nil {
		return true, nil
	}
	l.Release()
	conn, err := l.store.write.Conn(ctx)
	if err != nil {
		return false, fmt.Errorf("take the delivery lock: %w", err)
	}
	var taken bool
	err = conn.QueryRowContext(ctx, `SELECT pg_try_advisory_lock($1)`, deliveryLock).Scan(&taken)
	if err == nil && !taken {
		return false, conn.Close()
	}
	l.held = conn
	if err != nil {
		l.Release()
		return false, fmt.Errorf("take the delivery lock: %w", err)
	}
	return true, nil
}

// Release gives the lease up.
func (l *Lease) Release() {
	if l.held != nil {
		// Reporting the connection as bad closes it, where Close would pool it with the lock still on.
		_ = l.held.Raw(func(any) error { return driver.ErrBadConn })
		l.held = nil
	}
}
