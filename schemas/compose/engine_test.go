package compose_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"github.com/claimdesk/claimdesk/schemas/compose"
	"github.com/claimdesk/claimdesk/schemas/compose/builtin"
	. "github.com/claimdesk/claimdesk/schemas/compose/composetest"
)

func says(severity fnv1.Severity, message string) builtin.Function {
	return func(context.Context, *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
		return &fnv1.RunFunctionResponse{Results: []*fnv1.Result{{Severity: severity, Message: message}}}, nil
	}
}

// remotely returns a function that previews an App, with the address in place of the built-in template function.
func remotely(t *testing.T, address string, options compose.Options) func() compose.Result {
	options.Addresses, options.Insecure = map[string]string{"function-go-templating": address}, options.CertsDir == ""
	engine, cluster := engineOf(t, options), clusterOf(t, xrd("v2", "App", ""), Composition("a", "App"))
	return func() compose.Result { return engine.Render(t.Context(), cluster, resource(t, "App", "")) }
}

func TestAFunctionsResults(t *testing.T) {
	want(t, remotely(t, Serve(t, says(fnv1.Severity_SEVERITY_NORMAL, "fine")), compose.Options{})(), compose.Exact, "")
	want(t, remotely(t, Serve(t, says(fnv1.Severity_SEVERITY_WARNING, "mind")), compose.Options{})(), compose.Exact, "resources warns: mind")
	want(t, remotely(t, Serve(t, says(fnv1.Severity_SEVERITY_FATAL, "never")), compose.Options{})(), compose.Failed, "in the step resources, never")
	want(t, remotely(t, "unix://"+filepath.Join(t.TempDir(), "none"), compose.Options{})(), compose.Unavailable, "function-go-templating is not available")

	var calls atomic.Int64
	restless := Serve(t, func(context.Context, *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
		wanted := builtin.Selector("v1", "ConfigMap", "", strconv.FormatInt(calls.Add(1), 10), nil)
		return &fnv1.RunFunctionResponse{Requirements: &fnv1.Requirements{Resources: map[string]*fnv1.ResourceSelector{"a": wanted}}}, nil
	})
	want(t, remotely(t, restless, compose.Options{})(), compose.Failed, "after 6 calls")
}

func TestASilentFunctionIsWaitedForOnce(t *testing.T) {
	var calls atomic.Int64
	preview := remotely(t, Serve(t, func(context.Context, *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
		calls.Add(1)
		<-t.Context().Done()
		return nil, t.Context().Err()
	}), compose.Options{Timeout: time.Second})
	want(t, preview(), compose.Unavailable, "did not answer in time")
	if want(t, preview(), compose.Unavailable, "did not answer in time"); calls.Load() > 1 {
		t.Errorf("%d calls", calls.Load())
	}
}

// certificates writes a self-signed certificate for loopback as tls.crt and as ca.crt.
func certificates(t *testing.T) (string, tls.Certificate) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	key, _ := x509.MarshalPKCS8PrivateKey(private)
	dir := t.TempDir()
	for name, block := range map[string]*pem.Block{
		"ca.crt": {Type: "CERTIFICATE", Bytes: certificate}, "tls.crt": {Type: "CERTIFICATE", Bytes: certificate}, "tls.key": {Type: "PRIVATE KEY", Bytes: key},
	} {
		if err := os.WriteFile(filepath.Join(dir, name), pem.EncodeToMemory(block), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	pair, err := tls.LoadX509KeyPair(filepath.Join(dir, "tls.crt"), filepath.Join(dir, "tls.key"))
	if err != nil {
		t.Fatal(err)
	}
	return dir, pair
}

func TestMutualTLS(t *testing.T) {
	ours, pair := certificates(t)
	config := &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool()}
	config.ClientCAs.AddCert(pair.Leaf)
	address := Serve(t, says(fnv1.Severity_SEVERITY_WARNING, "reached"), grpc.Creds(credentials.NewTLS(config)))
	want(t, remotely(t, address, compose.Options{CertsDir: ours})(), compose.Exact, "reached")
	want(t, remotely(t, address, compose.Options{})(), compose.Unavailable, "not available")

	theirs, _ := certificates(t)
	want(t, remotely(t, address, compose.Options{CertsDir: theirs})(), compose.Unavailable, "unknown authority")
	if err := os.Rename(filepath.Join(ours, "ca.crt"), filepath.Join(theirs, "ca.crt")); err != nil {
		t.Fatal(err)
	}
	want(t, remotely(t, address, compose.Options{CertsDir: theirs})(), compose.Unavailable, "not available")

	for _, options := range []compose.Options{{Addresses: map[string]string{"f": address}}, {CertsDir: ours}, {CertsDir: theirs, Insecure: true}} {
		if _, err := compose.NewEngine(options); err == nil {
			t.Errorf("%+v is accepted", options)
		}
	}
}
