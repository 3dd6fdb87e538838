// Package clustertest plays as much of a Kubernetes API server as a reader needs: discovery, list and watch.
// It is for tests that run without a real one. It checks nothing, and keeps each object as it was given.
package clustertest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/claimdesk/claimdesk/manifest"
)

const kubeconfig = `apiVersion: v1
kind: Config
clusters: [{name: test, cluster: {server: %q}}]
contexts: [{name: test, context: {cluster: test}}]
current-context: test
`

// Server is a cluster on loopback. It is safe for concurrent use.
type Server struct {
	// Kubeconfig is the file that leads to it. Its only context is test.
	Kubeconfig string

	tb   testing.TB
	site *httptest.Server

	mu        sync.Mutex
	kinds     []schema.GroupVersionKind
	forbidden []string
	down      bool
	calls     []string
	// history holds every change. An object's resource version is its place in it, from one.
	history []change
	// grown is closed when history grows.
	grown chan struct{}
}

type change struct {
	Type   watch.EventType            `json:"type"`
	Object *unstructured.Unstructured `json:"object"`
}

// New starts a server that has Flux, Crossplane's XRDs, events and Secrets, and no object.
func New(tb testing.TB) *Server {
	tb.Helper()
	s := &Server{tb: tb, Kubeconfig: filepath.Join(tb.TempDir(), "kubeconfig"), grown: make(chan struct{})}
	s.Serve("v1", "Event", "Secret")
	s.Serve("kustomize.toolkit.fluxcd.io/v1", "Kustomization")
	s.Serve("source.toolkit.fluxcd.io/v1", "GitRepository")
	s.Serve("apiextensions.crossplane.io/v2", "CompositeResourceDefinition")
	s.site = httptest.NewServer(http.HandlerFunc(s.answer))
	tb.Cleanup(func() {
		s.SetDown(true)
		s.site.Close()
	})
	if err := os.WriteFile(s.Kubeconfig, fmt.Appendf(nil, kubeconfig, s.site.URL), 0o600); err != nil {
		tb.Fatal(err)
	}
	return s
}

// Serve installs kinds.
func (s *Server) Serve(apiVersion string, kinds ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range kinds {
		if kind := schema.FromAPIVersionAndKind(apiVersion, name); !slices.Contains(s.kinds, kind) {
			s.kinds = append(s.kinds, kind)
		}
	}
}

// Put stores the objects of some YAML, made as by fmt.Sprintf, and installs their kinds.
func (s *Server) Put(format string, args ...any) {
	s.tb.Helper()
	s.record(watch.Modified, fmt.Appendf(nil, format, args...))
}

// Delete removes the objects that some YAML names.
func (s *Server) Delete(format string, args ...any) {
	s.tb.Helper()
	s.record(watch.Deleted, fmt.Appendf(nil, format, args...))
}

func (s *Server) record(how watch.EventType, text []byte) {
	s.tb.Helper()
	documents, err := manifest.Parse(text)
	if err != nil {
		s.tb.Fatalf("%v in:\n%s", err, text)
	}
	for _, document := range documents {
		object := &unstructured.Unstructured{Object: manifest.Clone(document.Object())}
		s.Serve(object.GetAPIVersion(), object.GetKind())
		s.mu.Lock()
		object.SetResourceVersion(fmt.Sprint(len(s.history) + 1))
		s.history = append(s.history, change{how, object})
		s.wake()
		s.mu.Unlock()
	}
}

// wake needs the lock.
func (s *Server) wake() {
	close(s.grown)
	s.grown = make(chan struct{})
}

// Forbid refuses new lists and watches of these kinds, and allows those of all others.
func (s *Server) Forbid(kinds ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forbidden = kinds
}

// SetDown ends every watch and fails every call, or stops doing so.
func (s *Server) SetDown(down bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = down
	s.wake()
}

// Calls lists the method and address of every call so far.
func (s *Server) Calls() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}
