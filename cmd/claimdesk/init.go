package main

import (
	"github.com/spf13/cobra"

	"github.com/claimdesk/claimdesk/portal/draft"
	"github.com/claimdesk/claimdesk/portal/offline"
)

func initCommand() *cobra.Command {
	var groups draft.Groups
	command := &cobra.Command{
		Use: "init [DIR]", Short: "Read a Flux repository and print a first claimdesk.yaml", Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			tree, err := offline.ReadFolder(append(args, ".")[0])
			if err != nil {
				return err
			}
			text, err := draft.Config(command.Context(), tree, groups)
			if err != nil {
				return err
			}
			_, err = command.OutOrStdout().Write(text)
			return err
		},
	}
	command.Flags().StringSliceVar(&groups.Admins, "admins", []string{"platform"}, "the groups to name as admins")
	command.Flags().StringSliceVar(&groups.Owners, "owners", nil, "groups to name as owners of every target")
	return command
}
