package cluster_test

import (
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/claimdesk/claimdesk/gitops/cluster"
	"github.com/claimdesk/claimdesk/gitops/cluster/clustertest"
	"github.com/claimdesk/claimdesk/manifest"
)

const (
	version = "test.example.org/v1"
	plain   = "{apiVersion: " + version + ", kind: Widget, metadata: {name: %s, namespace: dev}}"
)

func kind(name string) schema.GroupVersionKind { return schema.FromAPIVersionAndKind(version, name) }

func widget(name string) manifest.Identity {
	return manifest.Identity{APIVersion: version, Kind: "Widget", Namespace: "dev", Name: name}
}

func open(t *testing.T, credentials string) *cluster.Cluster {
	t.Helper()
	c, err := cluster.Open(credentials, "", slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// read watches some kinds, and returns once these and all that they compose have been tried.
func read(t *testing.T, server *clustertest.Server, kinds ...schema.GroupVersionKind) *cluster.Cluster {
	t.Helper()
	c := open(t, server.Kubeconfig)
	c.Want(kinds)
	go c.Run(t.Context())
	eventually(t, "every kind is tried", func() bool {
		return !slices.ContainsFunc(c.Watches(), func(w cluster.Watch) bool { return w.State == cluster.Unread })
	})
	return c
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func TestOnlyTheNamedCredentialsAreUsed(t *testing.T) {
	server := clustertest.New(t)
	t.Setenv("KUBECONFIG", server.Kubeconfig)
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	text, err := os.ReadFile(server.Kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	noContext := server.Kubeconfig + "-no-context"
	if err := os.WriteFile(noContext, []byte(strings.Replace(string(text), "current-context: test", "", 1)), 0o600); err != nil {
		t.Fatal(err)
	}
	for credentials, want := range map[string]string{
		"":                           "read the kubeconfig",
		server.Kubeconfig + "-gone":  "read the kubeconfig",
		server.Kubeconfig + "#other": "other",
		noContext:                    "FILE#CONTEXT",
		cluster.InCluster:            "in-cluster",
	} {
		if _, err := cluster.Open(credentials, "", slog.New(slog.DiscardHandler)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", credentials, err, want)
		}
	}
	if open(t, noContext+"#test"); len(server.Calls()) > 0 {
		t.Errorf("opening called %v", server.Calls())
	}
}

func TestThePictureOutlivesAnOutageAndCatchesUp(t *testing.T) {
	server := clustertest.New(t)
	server.Put(plain, "first")
	c := read(t, server, kind("Widget"))
	sees := func(name string, there bool, state cluster.SightState) cluster.Sight {
		t.Helper()
		var sight cluster.Sight
		eventually(t, name+" is as it should be, and "+string(state), func() bool {
			var o *cluster.Object
			o, sight = c.Get(widget(name))
			return (o != nil) == there && sight.State == state
		})
		return sight
	}
	server.Put(plain, "second")
	sees("second", true, cluster.Current)
	server.Delete(plain, "first")
	sees("first", false, cluster.Current)

	server.SetDown(true)
	server.Delete(plain, "second")
	server.Put(plain, "third")
	if sight := sees("second", true, cluster.Unreachable); sight.LastSeen.IsZero() || sight.Lasting() {
		t.Errorf("during the outage the sight is %+v", sight)
	}
	// An API server refuses everybody for a moment as it starts.
	server.Forbid("Widget")
	server.SetDown(false)
	eventually(t, "it is refused", func() bool { return apierrors.IsForbidden(c.Watches()[0].Err) })
	sees("second", true, cluster.Unreachable)
	server.Forbid()
	sees("second", false, cluster.Current)
	if sight := sees("third", true, cluster.Current); !sight.LastSeen.IsZero() {
		t.Errorf("after the outage the sight is %+v", sight)
	}
}

func TestAKindThatCannotBeWatchedSaysWhyAndIsTriedAgain(t *testing.T) {
	server := clustertest.New(t)
	server.Serve(version, "Widget", "Private")
	server.Forbid("Private")
	c := read(t, server, kind("Widget"), kind("Private"), kind("Later"))
	want := map[string]cluster.SightState{"Widget": cluster.Current, "Private": cluster.Forbidden, "Later": cluster.NotServed}
	for _, watch := range c.Watches() {
		if watch.State != want[watch.Kind.Kind] || watch.Lasting() == (watch.State == cluster.Current) {
			t.Errorf("%s is %+v", watch.Kind.Kind, watch.Sight)
		}
	}
	server.Forbid()
	server.Serve(version, "Later")
	eventually(t, "all are watched", func() bool {
		return !slices.ContainsFunc(c.Watches(), func(w cluster.Watch) bool { return w.State != cluster.Current })
	})
}

func TestSecretsAreNeverRead(t *testing.T) {
	server := clustertest.New(t)
	server.Put(`{apiVersion: %s, kind: Widget, metadata: {name: one, namespace: dev}, spec: {resourceRefs: [{apiVersion: v1, kind: Secret, name: one}]}}`, version)
	c := read(t, server, kind("Widget"), cluster.SecretKind().WithVersion("v1"))
	o, _ := c.Get(widget("one"))
	if secret := c.Tree(o, time.Now()).Children[0]; secret.Message != "Secrets are never read." {
		t.Errorf("the tree has %+v", secret)
	}
	if tried := c.Try(t.Context(), cluster.SecretKind()); tried.Err == nil || !strings.Contains(tried.Err.Error(), "never of Secrets") {
		t.Errorf("trying Secrets gave %+v", tried)
	}
	if tried := c.Try(t.Context(), kind("Widget").GroupKind()); tried.State != cluster.Current || tried.Resource != "widgets" {
		t.Errorf("trying Widgets gave %+v", tried)
	}
	for _, call := range server.Calls() {
		if !strings.HasPrefix(call, "GET ") || strings.Contains(call, "secrets") {
			t.Errorf("it called %s", call)
		}
	}
}
