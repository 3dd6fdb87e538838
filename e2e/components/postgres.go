//go:build e2e

package components

import (
	"net"
	"testing"

	"github.com/jackc/pgx/v5"
)

// StartPostgres starts a PostgreSQL server, and returns the URL of an empty database, for its superuser.
func StartPostgres(tb testing.TB) string {
	tb.Helper()
	home, address := newHome(tb), FreeAddress(tb)
	host, port, _ := net.SplitHostPort(address)
	url := "postgres://claimdesk@" + address + "/postgres?sslmode=disable"
	home.run("initdb", "--pgdata=data", "--username=claimdesk", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
	home.serve(func() error {
		connection, err := pgx.Connect(tb.Context(), url)
		if err != nil {
			return err
		}
		return connection.Close(tb.Context())
	}, "postgres", "-D", "data", "-h", host, "-p", port, "-k", "", "-F")
	return url
}
