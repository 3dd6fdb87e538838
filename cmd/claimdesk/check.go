package main

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/time/rate"

	"github.com/claimdesk/claimdesk/portal/offline"
	"github.com/claimdesk/claimdesk/portal/plan"
)

// progressInterval is how long a run stays silent.
const progressInterval = 2 * time.Second

func checkCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "check [DIR] [--base REV] [--output text|json|markdown]", Short: "Check a whole Flux repository, for its CI",
		Args: cobra.MaximumNArgs(1), DisableFlagsInUseLine: true,
	}
	revision := command.Flags().String("base", "", "a Git revision to compare with: what breaks, which defaults change, and whose composed resources")
	output := command.Flags().StringP("output", "o", "text", "text, json or markdown")
	tools := offlineFlags(command.Flags(), true)
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := checkOutput(*output, "text", "json", "markdown"); err != nil {
			return err
		}
		opened, err := tools()
		if err != nil {
			return err
		}
		defer opened.Functions.Close()
		audit, err := check(command.Context(), opened, append(args, ".")[0], *revision, command.ErrOrStderr())
		if err != nil {
			return err
		}
		if *output == "json" {
			err = writeJSON(command.OutOrStdout(), audit)
		} else {
			_, err = io.WriteString(command.OutOrStdout(), audit.Report(*output == "markdown"))
		}
		if err == nil && !audit.Valid {
			return errInvalid
		}
		return err
	}
	return command
}

func check(ctx context.Context, tools plan.Tools, dir, revision string, progress io.Writer) (offline.Audit, error) {
	head, err := offline.Open(ctx, tools, dir)
	if err != nil {
		return offline.Audit{}, err
	}
	base, err := offline.OpenBase(ctx, tools, head, dir, revision)
	if err != nil {
		return offline.Audit{}, err
	}
	sometimes := rate.Sometimes{Interval: progressInterval}
	sometimes.Do(func() {}) // The first call is never held back.
	return offline.Check(ctx, head, base, func(done, total int) {
		sometimes.Do(func() { _, _ = fmt.Fprintf(progress, "checked %d of %d resources\n", done, total) })
	})
}
