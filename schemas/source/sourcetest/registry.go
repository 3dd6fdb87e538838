// Package sourcetest runs an OCI registry on loopback, and publishes Crossplane packages to it.
package sourcetest

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/crane"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// Meta starts a Configuration package.
const Meta = "apiVersion: meta.pkg.crossplane.io/v1\nkind: Configuration\nmetadata: {name: apis}\n"

// Registry is a running registry.
type Registry struct {
	// Host is its address, without a scheme.
	Host string
	// Down makes it answer 503, and Private makes it ask for the user "reader" with the password "let-me-in".
	Down, Private atomic.Bool

	tb testing.TB
}

// Start runs a registry until the test ends.
func Start(tb testing.TB) *Registry {
	r := &Registry{tb: tb}
	handler := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch user, password, _ := request.BasicAuth(); {
		case r.Down.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
		case r.Private.Load() && user+":"+password != "reader:let-me-in":
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
		default:
			handler.ServeHTTP(w, request)
		}
	}))
	tb.Cleanup(server.Close)
	r.Host = server.Listener.Addr().String()
	return r
}

// Publish pushes documents as the package repository:tag, and returns its digest.
func (r *Registry) Publish(image string, documents ...string) string {
	r.tb.Helper()
	layer, err := crane.Layer(map[string][]byte{"package.yaml": []byte(strings.Join(documents, "\n---\n"))})
	r.must(err)
	content, err := mutate.Append(empty.Image, mutate.Addendum{Layer: layer, Annotations: map[string]string{"io.crossplane.xpkg": "base"}})
	r.must(err)
	reference, err := name.ParseReference(r.Host + "/" + image)
	r.must(err)
	r.must(remote.Write(reference, content))
	digest, err := content.Digest()
	r.must(err)
	return digest.String()
}

func (r *Registry) must(err error) {
	r.tb.Helper()
	if err != nil {
		r.tb.Fatal(err)
	}
}
