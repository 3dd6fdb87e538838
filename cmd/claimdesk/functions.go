package main

import (
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/portal/server"
	"github.com/claimdesk/claimdesk/schemas/compose"
)

// functionFlags declares the flags that say where composition functions are.
func functionFlags(flags *pflag.FlagSet, options *compose.Options) {
	flags.StringToStringVar(&options.Addresses, "function", nil, "a composition function's gRPC address, as NAME=ADDRESS; may be given several times")
	flags.StringVar(&options.CertsDir, "function-certs", "", "a folder with ca.crt, tls.crt and tls.key, for mutual TLS with functions")
	flags.BoolVar(&options.Insecure, "function-insecure", false, "reach functions without TLS")
	flags.DurationVar(&options.Timeout, "function-timeout", compose.DefaultTimeout, "how long one resource's pipeline may take")
}

// offlineFlags declares the flags of a command that may fetch packages, and returns a function that makes its tools.
// As for the server, each flag can be a variable.
func offlineFlags(commandFlags *pflag.FlagSet, composes bool) func() (plan.Tools, error) {
	var s server.Settings
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	userCache, _ := os.UserCacheDir() // without a home, the cache is in the current folder
	cacheDir := flags.String("cache-dir", filepath.Join(userCache, "claimdesk"), "where to keep fetched packages")
	flags.StringVar(&s.CAFile, "ca-file", "", "PEM certificates to trust, beside the system's")
	flags.StringVar(&s.RepoURL, "repo-url", "", "the Flux repository; git sources on its server get CLAIMDESK_GIT_TOKEN")
	if composes {
		functionFlags(flags, &s.Functions)
	}
	commandFlags.AddFlagSet(flags)
	return func() (plan.Tools, error) {
		err := flagsFromEnvironment(flags)
		if err == nil {
			err = readSecrets(&s)
		}
		if err != nil {
			return plan.Tools{}, err
		}
		return s.OfflineTools(*cacheDir)
	}
}
