package main

import (
	"cmp"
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
		return store.Backup(command.Context(), filepath.Join(*dataDir, server.DatabaseFile), args[0])
	}
	return command
}
