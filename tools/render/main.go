// Command render is Crossplane's render engine on its own: a protobuf request in, a protobuf response out.
package main

import (
	"fmt"
	"os"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/logging"
	"github.com/crossplane/crossplane/v2/cmd/crossplane/render"
)

func main() {
	command := render.Command{Timeout: time.Minute}
	err := command.AfterApply()
	if err == nil {
		err = command.Run(logging.NewNopLogger())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
