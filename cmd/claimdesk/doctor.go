package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/claimdesk/claimdesk/portal/server"
)

const doctorHelp = `Check a server's set-up: the issuer, the database, the forge and its branch protection, the repository,
the schema sources, the functions and the rights on each cluster. Then print the least ClusterRole that it needs.

It takes the flags and variables of serve, and changes nothing.`

func doctorCommand() *cobra.Command {
	command := &cobra.Command{Use: "doctor", Short: "Check a server's set-up, and print the ClusterRole that it needs", Long: doctorHelp, Args: cobra.NoArgs}
	settings := settingsFrom(command.Flags())
	roleOnly := command.Flags().Bool("role", false, "write only the ClusterRole to the output, and the findings to standard error")
	command.RunE = func(command *cobra.Command, _ []string) error {
		s, err := settings()
		if err != nil {
			return err
		}
		report, err := server.Doctor(command.Context(), s)
		if err != nil {
			return err
		}
		findings, heading, fine := command.OutOrStdout(), "\n# The least ClusterRole for reading status. It has no Secrets, and no verb that writes.\n", report.Healthy()
		if *roleOnly {
			findings, heading, fine = command.ErrOrStderr(), "", report.Role != ""
		}
		if err = report.Print(findings); err == nil && report.Role != "" {
			_, err = fmt.Fprint(command.OutOrStdout(), heading, report.Role)
		}
		if err == nil && !fine {
			return errInvalid
		}
		return err
	}
	return command
}
