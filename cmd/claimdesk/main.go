// Command claimdesk is a self-service portal for Crossplane resources in a Flux repository.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
)

// errInvalid ends a command that ran, and has reported something invalid.
var errInvalid = errors.New("something is invalid")

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	code := run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}

// run returns the exit code: 0 fine, 1 something is invalid, 2 could not run.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use: "claimdesk", Short: "A self-service portal for Crossplane resources in a Flux repository",
		Version: version(), SilenceUsage: true, SilenceErrors: true,
	}
	root.AddCommand(demoCommand(), serveCommand(), validateCommand(), previewCommand(), checkCommand(), initCommand(), doctorCommand(), backstageCommand(), backupCommand())
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return 0
	case errors.Is(err, errInvalid):
		return 1
	default:
		_, _ = fmt.Fprintln(stderr, "claimdesk:", err) // there is nowhere else to say it
		return 2
	}
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "unknown"
}
