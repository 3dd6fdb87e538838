package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"sigs.k8s.io/yaml"

	"github.com/claimdesk/claimdesk/portal/backstage"
	"github.com/claimdesk/claimdesk/portal/server"
)

const exportHelp = `Write a running portal's catalog feeds into DIR, as catalog.yaml and resources.yaml.

CLAIMDESK_BACKSTAGE_FEED_TOKEN holds the feed token, or an API token for its user's view.`

func backstageCommand() *cobra.Command {
	var s server.Settings
	command := &cobra.Command{
		Use: "backstage", Short: "Connect Backstage to the portal",
		PersistentPreRunE: func(command *cobra.Command, _ []string) error { return flagsFromEnvironment(command.Flags()) },
	}
	command.PersistentFlags().StringVar(&s.BaseURL, "base-url", "http://127.0.0.1:7777", "where the portal is reached")
	config := &cobra.Command{
		Use: "config", Short: "Print the YAML to paste into Backstage's app-config.yaml", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			text, err := backstage.AppConfig(s.BaseURL)
			if err == nil {
				_, err = io.WriteString(command.OutOrStdout(), text)
			}
			return err
		},
	}
	export := &cobra.Command{
		Use: "export DIR", Short: "Write the catalog feeds as files", Long: exportHelp, Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := readBackstageSecrets(&s.Backstage); err != nil {
				return err
			}
			return s.ExportBackstage(command.Context(), args[0])
		},
	}
	export.Flags().StringVar(&s.CAFile, "ca-file", "", "PEM certificates to trust, beside the system's")
	command.AddCommand(config, export)
	return command
}

// backstageFlag declares --backstage-config, and returns a function that reads its file into settings.
func backstageFlag(flags *pflag.FlagSet, into *backstage.Settings) func() error {
	name := flags.String("backstage-config", "", "a YAML file that says which Backstage to trust, and who its users are")
	return func() error {
		if *name == "" {
			return nil
		}
		text, err := os.ReadFile(*name)
		if err == nil {
			err = yaml.UnmarshalStrict(text, into)
		}
		if err != nil {
			return fmt.Errorf("--backstage-config: %w", err)
		}
		return readBackstageSecrets(into)
	}
}

func readBackstageSecrets(into *backstage.Settings) error {
	return readVariables(map[string]*string{"BACKSTAGE_FEED_TOKEN": &into.FeedToken, "BACKSTAGE_CATALOG_TOKEN": &into.CatalogToken})
}
