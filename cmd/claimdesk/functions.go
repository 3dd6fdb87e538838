package main

import (
	"github.com/spf13/pflag"

	"github.com/claimdesk/claimdesk/schemas/compose"
)

// functionFlags declares the flags that say where composition functions are.
func functionFlags(flags *pflag.FlagSet, options *compose.Options) {
	flags.StringToStringVar(&options.Addresses, "function", nil, "a composition function's gRPC address, as NAME=ADDRESS; may be given several times")
	flags.StringVar(&options.CertsDir, "function-certs", "", "a folder with ca.crt, tls.crt and tls.key, for mutual TLS with functions")
	flags.BoolVar(&options.Insecure, "function-insecure", false, "reach functions without TLS")
	flags.DurationVar(&options.Timeout, "function-timeout", compose.DefaultTimeout, "how long one resource's pipeline may take")
}
