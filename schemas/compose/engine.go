// Package compose previews what Crossplane makes of a claim or composite: it chooses the Composition,
// runs its function pipeline, and checks the result against the repository for common traps.
//
// A preview is Crossplane's first pass, in which nothing is observed yet. Functions are given what the
// repository holds, and never a credential. An Engine and a Cluster are safe for concurrent use.
package compose

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/claimdesk/claimdesk/schemas/compose/builtin"
)

const (
	// DefaultTimeout bounds one preview, with its nested composites.
	DefaultTimeout = 10 * time.Second
	// restAfterTimeout is how long a function that did not answer is left alone, so that previews do not queue up behind it.
	restAfterTimeout = 15 * time.Second
)

// errUnavailable reports a function that gave no answer, which says nothing about the resource.
var errUnavailable = errors.New("is not available")

// Options say where functions are.
type Options struct {
	// Addresses maps a Function's name, or the last part of its package's, to a gRPC target.
	Addresses map[string]string
	// CertsDir holds ca.crt, tls.crt and tls.key for mutual TLS. Without it, Insecure must be set.
	CertsDir string
	Insecure bool
	// Timeout is DefaultTimeout if zero.
	Timeout time.Duration
}

// Engine runs pipelines.
type Engine struct {
	remote, builtIn map[string]builtin.Function
	connections     []*grpc.ClientConn
	timeout         time.Duration
}

// NewEngine connects to a function when it is first needed.
func NewEngine(options Options) (*Engine, error) {
	e := &Engine{remote: map[string]builtin.Function{}, builtIn: builtin.Functions(), timeout: cmp.Or(options.Timeout, DefaultTimeout)}
	security, err := options.security()
	if err != nil {
		return nil, err
	}
	reconnect := backoff.DefaultConfig
	reconnect.MaxDelay = 5 * time.Second
	for name, address := range options.Addresses {
		connection, err := grpc.NewClient(address, grpc.WithTransportCredentials(security),
			grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: e.timeout}))
		if err != nil {
			e.Close()
			return nil, fmt.Errorf("the address of %s: %w", name, err)
		}
		e.connections = append(e.connections, connection)
		e.remote[name] = (&remote{name: name, client: fnv1.NewFunctionRunnerServiceClient(connection), timeout: e.timeout}).run
	}
	return e, nil
}

// Close ends the connections.
func (e *Engine) Close() {
	for _, connection := range e.connections {
		_ = connection.Close() // fails only if it is closed already
	}
}

func (o Options) security() (credentials.TransportCredentials, error) {
	switch {
	case o.CertsDir != "" && o.Insecure:
		return nil, errors.New("functions are reached either with certificates or without TLS, not both")
	case o.CertsDir == "" && !o.Insecure && len(o.Addresses) > 0:
		return nil, errors.New("with a function's address, give certificates for mutual TLS or turn TLS off")
	case o.CertsDir == "":
		return insecure.NewCredentials(), nil
	}
	authority, err := os.ReadFile(filepath.Join(o.CertsDir, "ca.crt"))
	if err != nil {
		return nil, err
	}
	// The pair is read for each connection, so that it can be renewed without a restart.
	config := &tls.Config{MinVersion: tls.VersionTLS12, RootCAs: x509.NewCertPool()}
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		pair, err := tls.LoadX509KeyPair(filepath.Join(o.CertsDir, "tls.crt"), filepath.Join(o.CertsDir, "tls.key"))
		return &pair, err
	}
	if !config.RootCAs.AppendCertsFromPEM(authority) {
		return nil, errors.New("ca.crt holds no PEM certificate")
	}
	_, err = config.GetClientCertificate(nil)
	return credentials.NewTLS(config), err
}

// function finds what runs a step. Image is the package of the repository's Function of that name, or "".
func (e *Engine) function(name, image string) (builtin.Function, error) {
	if found := e.remote[name]; found != nil {
		return found, nil
	}
	// A Function that Crossplane installs as a dependency is named after its package, as in owner-function-kcl.
	known := name
	if image != "" {
		known = image[strings.LastIndex(image, "/")+1:]
		known = known[:strings.IndexAny(known+":", ":@")]
	}
	for _, functions := range []map[string]builtin.Function{e.remote, e.builtIn} {
		for rest, more := known, true; more; _, rest, more = strings.Cut(rest, "-") {
			if found := functions[rest]; found != nil && (rest == known || image == "" && strings.HasPrefix(rest, "function-")) {
				return found, nil
			}
		}
	}
	return nil, fmt.Errorf("the function %s %w: it is not built in, and has no address", name, errUnavailable)
}

type remote struct {
	name    string
	client  fnv1.FunctionRunnerServiceClient
	timeout time.Duration
	resumes atomic.Int64
}

func (r *remote) run(ctx context.Context, request *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	started := time.Now()
	if started.UnixNano() >= r.resumes.Load() {
		response, err := r.client.RunFunction(ctx, request)
		switch {
		case err == nil:
			return response, nil
		case status.Code(err) != codes.DeadlineExceeded:
			return nil, fmt.Errorf("the function %s %w: %s", r.name, errUnavailable, status.Convert(err).Message())
		case time.Since(started) > r.timeout/2: // Otherwise, earlier steps used up the time.
			r.resumes.Store(time.Now().Add(restAfterTimeout).UnixNano())
		}
	}
	return nil, fmt.Errorf("the function %s %w: it did not answer in time", r.name, errUnavailable)
}
