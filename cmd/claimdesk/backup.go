package main

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/claimdesk/claimdesk/portal/server"
	"github.com/claimdesk/claimdesk/portal/store"
)

func backupCommand() *cobra.Command {
	command := &cobra.Command{Use: "backup FILE", Short: "Copy the SQLite database to a new file, also while the server runs", Args: cobra.ExactArgs(1)}
	dataDir := command.Flags().String("data-dir", cmp.Or(os.Getenv("CLAIMDESK_DATA_DIR"), server.DefaultDataDir), "the server's data directory")
	command.RunE = func(command *cobra.Command, args []string) error {
		var postgres string
		if err := readDatabaseURL(&postgres); err != nil {
			return err
		}
		if postgres != "" {
			return errors.New("CLAIMDESK_DATABASE_URL is set, so the data is in PostgreSQL; back it up with pg_dump")
		}
		return store.Backup(command.Context(), filepath.Join(*dataDir, server.DatabaseFile), args[0])
	}
	return command
}
