//go:build e2e

package store

import (
	"errors"
	"testing"

	"github.com/claimdesk/claimdesk/e2e/components"
)

func TestPostgreSQL(t *testing.T) {
	location := components.StartPostgres(t)
	first, second := open(t, location).NewLease(), open(t, location).NewLease()
	defer second.Release()
	for _, c := range []struct {
		lease *Lease
		want  bool
	}{{first, true}, {second, false}, {first, true}} {
		if held, err := c.lease.Hold(t.Context()); held != c.want || err != nil {
			t.Fatalf("held is %v: %v", held, err)
		}
	}
	first.Release()
	components.Eventually(t, func() error {
		if held, err := second.Hold(t.Context()); !held {
			return errors.Join(errors.New("the lease has not passed on"), err)
		}
		return nil
	})
	suite(t, location)
}
