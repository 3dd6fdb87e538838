package store

import (
	"context"
	"fmt"
)

// RollingOut lists the merged requests that are being followed on a cluster, oldest first.
func (s *Store) RollingOut(ctx context.Context) ([]Stamp, error) {
	var stamps []Stamp
	if err := s.read.SelectContext(ctx, &stamps, s.read.Rebind(`SELECT id, version FROM requests WHERE rolling_out = ? ORDER BY sequence`), true); err != nil {
		return nil, fmt.Errorf("list the requests that are rolling out: %w", err)
	}
	return stamps, nil
}
