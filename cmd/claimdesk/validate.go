package main

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/claimdesk/claimdesk/portal/offline"
	"github.com/claimdesk/claimdesk/portal/plan"
)

func validateCommand() *cobra.Command {
	var sources []string
	var output string
	var tools func() (plan.Tools, error)
	command := &cobra.Command{
		Use: "validate [--schemas PATH]... [--output json] FILE...", Short: "Check manifests offline, as the API server would",
		Long: "Check manifests offline, as the API server would. A FILE may be a folder, or - for standard input.\nWithout --schemas, the schemas are those of the claimdesk.yaml in the current folder.",
		Args: cobra.MinimumNArgs(1), DisableFlagsInUseLine: true,
		RunE: func(command *cobra.Command, args []string) error {
			if err := checkOutput(output, "text", "json"); err != nil {
				return err
			}
			opened, err := tools()
			if err != nil {
				return err
			}
			defer opened.Functions.Close()
			catalog, err := offline.LoadCatalog(command.Context(), opened, sources, command.ErrOrStderr())
			if err != nil {
				return err
			}
			results, err := offline.Validate(command.Context(), catalog, args, command.InOrStdin())
			if err != nil {
				return err
			}
			if output == "json" {
				err = writeJSON(command.OutOrStdout(), results)
			} else {
				_, err = io.WriteString(command.OutOrStdout(), offline.Report(results))
			}
			if err == nil && slices.ContainsFunc(results, func(r offline.Result) bool { return !r.Valid }) {
				return errInvalid
			}
			return err
		},
	}
	command.Flags().StringArrayVar(&sources, "schemas", nil, "a file or folder of XRDs and CRDs; may be given several times")
	command.Flags().StringVarP(&output, "output", "o", "text", "text or json")
	tools = offlineFlags(command.Flags(), false)
	return command
}

func writeJSON[T any](out io.Writer, value T) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func checkOutput(output string, formats ...string) error {
	if !slices.Contains(formats, output) {
		return fmt.Errorf("--output must be %s, not %q", strings.Join(formats, " or "), output)
	}
	return nil
}
