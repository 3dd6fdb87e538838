package compose

import (
	"context"
	"errors"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
)

// Probe finds out whether a step's function is there to be run: known is false for one that is neither built in
// nor has an address, and the error is for an address that does not answer. Image is its package, or "".
func (e *Engine) Probe(ctx context.Context, name, image string) (known bool, err error) {
	function, err := e.function(name, image)
	if err != nil {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, e.timeout)
	defer cancel()
	// Whatever it makes of an empty request, it has answered.
	if _, err := function(ctx, &fnv1.RunFunctionRequest{}); errors.Is(err, errUnavailable) {
		return true, err
	}
	return true, nil
}
