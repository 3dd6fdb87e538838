package main

import (
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/claimdesk/claimdesk/portal/demo"
)

func demoCommand() *cobra.Command {
	var options demo.Options
	var readBackstage func() error
	command := &cobra.Command{
		Use: "demo", Short: "Run the whole portal on this machine, with its own issuer, repository and database", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := readBackstage(); err != nil {
				return err
			}
			options.Out, options.Log = command.OutOrStdout(), slog.New(slog.NewTextHandler(command.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelWarn}))
			return demo.Run(command.Context(), options)
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.From, "from", "", "a Flux repository to copy, in place of the built-in one; it is never written to")
	flags.StringVar(&options.Config, "config", "", "a claimdesk.yaml that replaces the copy's")
	flags.StringVar(&options.DataDir, "data-dir", "", "where to keep the repository and database (default: a temporary folder, removed at exit)")
	flags.StringVar(&options.Listen, "listen", "127.0.0.1:7777", "a loopback address")
	functionFlags(flags, &options.Functions)
	readBackstage = backstageFlag(flags, &options.Backstage)
	return command
}
