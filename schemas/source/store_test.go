package source_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-containerregistry/pkg/crane"

	"github.com/claimdesk/claimdesk/schemas/source"
	"github.com/claimdesk/claimdesk/schemas/source/sourcetest"
)

func newStore(t *testing.T) *source.Store {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	return &source.Store{Dir: t.TempDir(), Transport: http.DefaultTransport}
}

func fetch(t *testing.T, store *source.Store, image string) source.Resolved {
	return store.Fetch(t.Context(), []source.Pin{{Image: image}})[0]
}

func TestPinsResolveAsCrossplaneInstallsThem(t *testing.T) {
	registry := sourcetest.Start(t)
	host := registry.Host + "/"
	needs := func(entries ...string) string {
		return sourcetest.Meta + "spec: {dependsOn: [" + strings.ReplaceAll(strings.Join(entries, ", "), "HOST/", host) + "]}"
	}
	old := registry.Publish("core:v1.2.0", sourcetest.Meta, "kind: Old")
	registry.Publish("core:v1.10.0", needs(`{configuration: "HOST/aws", version: ">=v1"}`))
	registry.Publish("core:v2.0.0", sourcetest.Meta)
	registry.Publish("aws:v1", needs(`{configuration: "HOST/core", version: "<v2"}`, `{provider: "HOST/s3", version: v1}`))
	registry.Publish("gcp:v1", needs(`{apiVersion: pkg.crossplane.io/v1, kind: Configuration, package: "HOST/core", version: "`+old+`"}`))
	registry.Publish("azure:v1", needs(`{configuration: "HOST/core", version: ">=v3"}`))
	registry.Publish("provider:v1", "apiVersion: meta.pkg.crossplane.io/v1\nkind: Provider")
	registry.Publish("broken:v1", sourcetest.Meta, "a: [")
	registry.Publish("huge:v1", sourcetest.Meta, strings.Repeat(" ", 65<<20))
	for image, file := range map[string]string{"plain:v1": "package.yaml", "other:v1": "bin/sh"} {
		content, err := crane.Image(map[string][]byte{file: []byte(sourcetest.Meta)})
		if err == nil {
			err = crane.Push(content, host+image)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	for name, test := range map[string]struct {
		pins, want []string
		fault      string
	}{
		"a digest wins over its tag":         {pins: []string{"core:v2.0.0@" + old}, want: []string{"core:v2.0.0@" + old}},
		"the highest in range, with a cycle": {pins: []string{"aws:v1"}, want: []string{"aws:v1", "core:v1.10.0"}},
		"a dependency by digest":             {pins: []string{"gcp:v1"}, want: []string{"gcp:v1", "core@" + old}},
		"a pinned dependency is left alone":  {pins: []string{"aws:v1", "core:v1.2.0"}, want: []string{"aws:v1"}},
		"no layer is marked":                 {pins: []string{"plain:v1"}, want: []string{"plain:v1"}},
		"nothing in range":                   {pins: []string{"azure:v1"}, fault: "none of its 3 tags is in that range"},
		"no such tag":                        {pins: []string{"core:v9"}, fault: "MANIFEST_UNKNOWN"},
		"a provider":                         {pins: []string{"provider:v1"}, fault: "a Provider package"},
		"not a package":                      {pins: []string{"other:v1"}, fault: "no package.yaml"},
		"not YAML":                           {pins: []string{"broken:v1"}, fault: "not valid YAML"},
		"too large":                          {pins: []string{"huge:v1"}, fault: "limit of 64 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			var pins []source.Pin
			for _, image := range test.pins {
				pins = append(pins, source.Pin{Image: host + image})
			}
			resolved := newStore(t).Fetch(t.Context(), pins)[0]
			if (resolved.Err == nil) != (test.fault == "") || !strings.Contains(fmt.Sprint(resolved.Err), test.fault) {
				t.Fatalf("got the error %v, want %q", resolved.Err, test.fault)
			}
			var got []string
			for _, found := range resolved.Packages {
				got = append(got, strings.TrimPrefix(found.Name, host))
			}
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestTheCacheOutlivesTheRegistryAndTheProcess(t *testing.T) {
	registry, store := sourcetest.Start(t), newStore(t)
	registry.Publish("core:v1.0.0", sourcetest.Meta, "kind: Thing")
	registry.Publish("aws:v1", sourcetest.Meta+"spec: {dependsOn: [{configuration: '"+registry.Host+"/core', version: '>=v1'}]}")
	pins := []source.Pin{{Image: registry.Host + "/aws:v1"}}
	if err := store.Cached(pins)[0].Err; !errors.Is(err, source.ErrNotFetched) {
		t.Fatalf("before any fetch: %v", err)
	}
	want := store.Fetch(t.Context(), pins)[0].Packages
	registry.Down.Store(true)
	restarted := &source.Store{Dir: store.Dir}
	if diff := cmp.Diff(want, restarted.Cached(pins)[0].Packages); diff != "" || len(want) != 2 {
		t.Fatalf("%d packages; after a restart: %s", len(want), diff)
	}

	cached, _ := filepath.Glob(filepath.Join(store.Dir, "*"))
	if err := os.Truncate(cached[0], 20); err != nil {
		t.Fatal(err)
	}
	restarted = &source.Store{Dir: store.Dir, Transport: store.Transport}
	restarted.Fetch(t.Context(), pins)
	if err := restarted.Cached(pins)[0].Err; !strings.Contains(fmt.Sprint(err), "503") {
		t.Fatalf("a damaged cache and no registry: %v", err)
	}
	registry.Down.Store(false)
	if diff := cmp.Diff(want, restarted.Fetch(t.Context(), pins)[0].Packages); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyAlwaysFollowsAMovedTag(t *testing.T) {
	registry, store := sourcetest.Start(t), newStore(t)
	digest := func(always bool) string {
		return store.Fetch(t.Context(), []source.Pin{{Image: registry.Host + "/apis:main", Always: always}})[0].Packages[0].Digest
	}
	first := registry.Publish("apis:main", sourcetest.Meta)
	got := []string{digest(false)}
	second := registry.Publish("apis:main", sourcetest.Meta, "kind: New")
	got = append(got, digest(false), digest(true))
	registry.Down.Store(true)
	if diff := cmp.Diff([]string{first, first, second, second}, append(got, digest(true))); diff != "" {
		t.Error(diff)
	}
}

func TestAPrivateRegistryTakesDockersCredentials(t *testing.T) {
	registry, store := sourcetest.Start(t), newStore(t)
	registry.Publish("apis:v1", sourcetest.Meta)
	registry.Private.Store(true)
	if err := fetch(t, store, registry.Host+"/apis:v1").Err; !strings.Contains(fmt.Sprint(err), "401") {
		t.Fatalf("without credentials: %v", err)
	}
	config := fmt.Sprintf(`{"auths": {%q: {"username": "reader", "password": "let-me-in"}}}`, registry.Host)
	if err := os.WriteFile(filepath.Join(os.Getenv("DOCKER_CONFIG"), "config.json"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := fetch(t, store, registry.Host+"/apis:v1").Err; err != nil {
		t.Fatal(err)
	}
}

// schemes records calls, and makes none.
type schemes chan string

func (s schemes) RoundTrip(r *http.Request) (*http.Response, error) {
	s <- r.URL.Scheme
	return nil, errors.New("no route")
}

func TestNoGuessedRegistryAndNoPlainHTTP(t *testing.T) {
	store, calls := newStore(t), make(schemes, 100)
	store.Transport = calls
	if err := fetch(t, store, "team/apis:v1").Err; !strings.Contains(fmt.Sprint(err), "must start with the registry") || len(calls) > 0 {
		t.Errorf("after %d calls: %v", len(calls), err)
	}
	if err := fetch(t, store, "10.0.0.1:5000/apis:v1").Err; !strings.Contains(fmt.Sprint(err), "loopback only") {
		t.Error(err)
	}
	for len(calls) > 0 {
		if scheme := <-calls; scheme != "https" {
			t.Errorf("a call by %s", scheme)
		}
	}
}
