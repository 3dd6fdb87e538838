package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/time/rate"

	"github.com/claimdesk/claimdesk/portal/config"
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
	tree, err := offline.ReadFolder(dir)
	if err != nil {
		return offline.Audit{}, err
	}
	if tree.File(config.FileName) == nil {
		return offline.Audit{}, errors.New(dir + " has no claimdesk.yaml; claimdesk init drafts one")
	}
	head, err := offline.Open(ctx, tools, tree, nil)
	if err != nil {
		return offline.Audit{}, err
	}
	base, err := openBase(ctx, tools, head, dir, revision)
	if err != nil {
		return offline.Audit{}, err
	}
	sometimes := rate.Sometimes{Interval: progressInterval}
	sometimes.Do(func() {})
	return offline.Check(ctx, head, base, func(done, total int) {
		sometimes.Do(func() { _, _ = fmt.Fprintf(progress, "checked %d of %d resources\n", done, total) })
	})
}

// openBase returns no snapshot if there is nothing to compare: no revision, or a head without a config.
func openBase(ctx context.Context, tools plan.Tools, head *plan.Snapshot, dir, revision string) (base *plan.Snapshot, err error) {
	if revision == "" || head.ConfigError != nil {
		return base, nil
	}
	tree, err := offline.ReadRevision(dir, revision)
	if err == nil {
		base, err = offline.Open(ctx, tools, tree, head.ConfigText)
	}
	if err != nil {
		return nil, fmt.Errorf("--base: %w", err)
	}
	return base, nil
}
