package cluster_test

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/claimdesk/claimdesk/gitops/cluster"
	"github.com/claimdesk/claimdesk/gitops/cluster/clustertest"
	"github.com/claimdesk/claimdesk/manifest"
)

const (
	older = "1111111111111111111111111111111111111111"
	newer = "2222222222222222222222222222222222222222"

	kustomization = `{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %q, namespace: flux},
  spec: {sourceRef: {kind: %s, name: %[1]q}, %[3]s}, status: {%s}}`
	gitRepository = `{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: %q, namespace: flux}, %s}`
)

func notReady(reason string) string {
	return `conditions: [{type: Ready, status: "False", reason: ` + reason + `, message: in its words}]`
}

func TestHowFarAKustomizationHasGot(t *testing.T) {
	const applied, attempted = "lastAppliedRevision: main@sha1:" + older + ", ", "lastAttemptedRevision: main@sha1:" + newer + ", "
	tests := map[string]struct {
		spec, status, source string
		want                 cluster.SyncState
		commit, holdup       string
	}{
		"new":              {want: cluster.SyncRunning},
		"applied":          {status: applied, want: cluster.SyncRunning, commit: older},
		"old-flux":         {status: "lastAppliedRevision: main/" + older, want: cluster.SyncRunning, commit: older},
		"from-an-image":    {status: "lastAppliedRevision: v1@sha256:" + newer + newer[:24] + ", lastAppliedOriginRevision: main@sha1:" + older, want: cluster.SyncRunning, commit: older},
		"applying":         {status: applied + attempted, want: cluster.SyncRunning, commit: older},
		"checking-health":  {status: applied + attempted + `conditions: [{type: Healthy, status: Unknown, message: "checks for main@sha1:` + newer + `"}]`, want: cluster.SyncRunning, commit: newer},
		"unhealthy":        {status: applied + attempted + notReady("HealthCheckFailed"), want: cluster.SyncRunning, commit: newer},
		"failed":           {status: applied + attempted + notReady("BuildFailed"), want: cluster.SyncFailed, commit: older, holdup: "Flux's Kustomization flux/failed failed: in its words"},
		"waiting":          {status: notReady("DependencyNotReady"), want: cluster.SyncWaiting, holdup: "Flux's Kustomization flux/waiting waits for a dependency: in its words"},
		"suspended":        {spec: "suspend: true", status: notReady("BuildFailed"), want: cluster.SyncSuspended, holdup: "Flux's Kustomization flux/suspended is suspended."},
		"source-failed":    {source: "status: {" + notReady("GitOperationFailed") + "}", want: cluster.SyncFailed, holdup: "Flux's GitRepository flux/source-failed failed: in its words"},
		"source-suspended": {source: "spec: {suspend: true}", want: cluster.SyncSuspended, holdup: "Flux's GitRepository flux/source-suspended is suspended."},
		"remote":           {spec: "kubeConfig: {secretRef: {name: other}}", want: cluster.SyncRunning},
	}
	server := clustertest.New(t)
	for name, test := range tests {
		server.Put(kustomization, name, "GitRepository", test.spec, test.status)
		server.Put(gitRepository, name, test.source)
	}
	c := read(t, server, cluster.FluxKinds(nil)...)
	for name, test := range tests {
		got := c.Sync("flux/" + name)
		if got.State != test.want || strings.Join(got.Commits, " ") != test.commit || got.Holdup() != test.holdup || got.Remote != (name == "remote") {
			t.Errorf("%s: got %+v, held up by %q", name, got, got.Holdup())
		}
	}
	if got := c.Sync("flux/absent"); got.State != cluster.SyncMissing {
		t.Errorf("one that the cluster lacks is %+v", got)
	}
	if got := open(t, server.Kubeconfig).Sync("flux/absent"); got.State != cluster.SyncUnknown {
		t.Errorf("one on a cluster that was never read is %+v", got)
	}
}

func TestAGeneratedArtifactStandsForTheCommitThatItWasMadeOf(t *testing.T) {
	tests := map[string]struct {
		madeOf, listed, applied string
		holds                   bool
	}{
		"applied":         {newer, "sha256:b", "sha256:b", true},
		"not-made-yet":    {older, "sha256:b", "sha256:b", false},
		"not-listed-yet":  {newer, "sha256:a", "sha256:b", false},
		"not-applied-yet": {newer, "sha256:b", "sha256:a", false},
	}
	server := clustertest.New(t)
	server.Put(gitRepository, "repo", `status: {artifact: {digest: "sha256:r", revision: "main@sha1:`+newer+`", url: "http://source/r.tgz"}}`)
	for name, test := range tests {
		observed := sha256.Sum256(fmt.Appendf(nil, "git=[digest=sha256:r,revision=main@sha1:%s,url=http://source/r.tgz]", test.madeOf))
		server.Put(`{apiVersion: source.extensions.fluxcd.io/v1beta1, kind: ArtifactGenerator, metadata: {name: %s, namespace: flux},
  spec: {sources: [{alias: git, kind: GitRepository, name: repo}]}, status: {observedSourcesDigest: "sha256:%x", inventory: [{name: %[1]s, digest: %[3]q}]}}`, name, observed, test.listed)
		server.Put(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: ExternalArtifact, metadata: {name: %s, namespace: flux},
  spec: {sourceRef: {kind: ArtifactGenerator, name: %[1]s}}, status: {artifact: {digest: "sha256:b"}}}`, name)
		server.Put(kustomization, name, "ExternalArtifact", "", "lastAppliedRevision: latest@"+test.applied)
	}
	c := read(t, server, cluster.FluxKinds([]manifest.Object{{}})...)
	for name, test := range tests {
		if got := c.Sync("flux/" + name); slices.Contains(got.Commits, newer) != test.holds {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
