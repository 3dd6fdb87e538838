package main

import (
	"errors"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/claimdesk/claimdesk/portal/offline"
)

const previewHelp = `Print the resources that Crossplane composes for claims, with secret values masked.
A FILE may be a folder, or - for standard input. Findings go to standard error.
Without --schemas, the current folder is the Flux repository.`

func previewCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "preview [--schemas PATH]... [--base REV] [--output json] FILE...", Short: "Print what claims become", Long: previewHelp,
		Args: cobra.MinimumNArgs(1), DisableFlagsInUseLine: true,
	}
	sources := command.Flags().StringArray("schemas", nil, "a file or folder of XRDs, Compositions and what they read; may be given several times")
	revision := command.Flags().String("base", "", "a Git revision: print what is added, changed and removed since then")
	output := command.Flags().StringP("output", "o", "text", "text or json")
	command.MarkFlagsMutuallyExclusive("schemas", "base")
	tools := offlineFlags(command.Flags(), true)
	command.RunE = func(command *cobra.Command, args []string) error {
		ctx := command.Context()
		if err := checkOutput(*output, "text", "json"); err != nil {
			return err
		}
		opened, err := tools()
		if err != nil {
			return err
		}
		defer opened.Functions.Close()
		head, err := offline.LoadSnapshot(ctx, opened, *sources, command.ErrOrStderr())
		if err != nil {
			return err
		}
		base, err := offline.OpenBase(ctx, opened, head, ".", *revision)
		if err != nil {
			return err
		}
		all, err := offline.Preview(ctx, head, base, args, command.InOrStdin())
		if err == nil {
			err = writePreviews(command, all, *output == "json", base != nil)
		}
		switch {
		case err != nil:
			return err
		case slices.ContainsFunc(all, func(p offline.Previewed) bool { return !p.Valid }):
			return errInvalid
		case slices.ContainsFunc(all, func(p offline.Previewed) bool { return !p.Composition.Rendered }):
			return errors.New("not every resource could be previewed")
		}
		return nil
	}
	return command
}

func writePreviews(command *cobra.Command, all []offline.Previewed, asJSON, compared bool) error {
	if asJSON {
		return writeJSON(command.OutOrStdout(), all)
	}
	results := make([]offline.Result, len(all))
	for i, previewed := range all {
		results[i] = previewed.Result
	}
	_, err := io.WriteString(command.OutOrStdout(), offline.Manifests(all, compared))
	if err == nil {
		_, err = io.WriteString(command.ErrOrStderr(), offline.Report(results))
	}
	return err
}
