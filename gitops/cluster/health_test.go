package cluster_test

import (
	"strings"
	"testing"
	"time"

	"github.com/claimdesk/claimdesk/gitops/cluster"
	"github.com/claimdesk/claimdesk/gitops/cluster/clustertest"
)

// edited is when the specs of these tests were last written.
const edited = "2030-01-01T12:00:00Z"

func after(elapsed time.Duration) time.Time {
	return time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC).Add(elapsed)
}

func TestHealthIsThatOfTheCurrentGeneration(t *testing.T) {
	const undated = `conditions: [{type: Ready, status: "True", lastTransitionTime: "2030-01-01T11:00:00Z"}]`
	tests := map[string]struct {
		metadata, status string
		elapsed          time.Duration
		want             cluster.Health
		says             string
	}{
		"ready":                    {status: `conditions: [{type: Ready, status: "True", observedGeneration: 2}]`, want: cluster.Ready},
		"available":                {status: `observedGeneration: 2, conditions: [{type: Available, status: "True"}]`, want: cluster.Ready},
		"ready before the edit":    {status: `conditions: [{type: Ready, status: "True", observedGeneration: 1}]`, elapsed: time.Hour, want: cluster.Progressing, says: "latest change"},
		"status before the edit":   {status: `observedGeneration: 1, conditions: [{type: Ready, status: "True"}]`, elapsed: time.Hour, want: cluster.Progressing, says: "latest change"},
		"synced before the edit":   {status: `conditions: [{type: Ready, status: "True"}, {type: Synced, status: "True", observedGeneration: 1}]`, elapsed: time.Hour, want: cluster.Progressing, says: "latest change"},
		"failed before the edit":   {status: `observedGeneration: 1, conditions: [{type: Ready, status: "False", reason: Broken}, {type: Synced, status: "False"}]`, want: cluster.Progressing, says: "latest change"},
		"undated, just edited":     {status: undated, elapsed: time.Second, want: cluster.Progressing, says: "which generation"},
		"undated, settled":         {status: undated, elapsed: 2 * time.Minute, want: cluster.Ready},
		"undated, ready since":     {status: strings.Replace(undated, "11:00:00", "12:00:01", 1), elapsed: time.Second, want: cluster.Ready},
		"ready but not synced":     {status: `observedGeneration: 2, conditions: [{type: Ready, status: "True"}, {type: Synced, status: "False", message: denied}]`, want: cluster.Failing, says: "denied"},
		"stalled":                  {status: `conditions: [{type: Stalled, status: "True", reason: Invalid}]`, want: cluster.Failing, says: "Stalled is True (Invalid)."},
		"being created":            {status: `conditions: [{type: Ready, status: "False", reason: Creating, message: soon}]`, want: cluster.Progressing, says: "soon"},
		"unavailable":              {status: `conditions: [{type: Ready, status: "False", reason: Unavailable}]`, want: cluster.Failing, says: "Unavailable"},
		"being deleted":            {metadata: `deletionTimestamp: "` + edited + `"`, status: `observedGeneration: 2, ` + undated, want: cluster.Progressing, says: "deleted"},
		"silent":                   {want: cluster.Unknown, says: "no readiness"},
		"conditions of wrong type": {status: `conditions: [Ready, 7, {type: [Ready], status: true}]`, want: cluster.Unknown},
		"a long message":           {status: `conditions: [{type: Synced, status: "False", message: a` + strings.Repeat("é", 5000) + `}]`, want: cluster.Failing, says: "é…"},
	}
	server := clustertest.New(t)
	for name, test := range tests {
		server.Put(`{apiVersion: %s, kind: Widget, status: {%s}, metadata: {name: %q, namespace: dev, generation: 2,
  managedFields: [{time: %q, fieldsV1: {"f:spec": {}}}, {time: "2030-01-01T13:00:00Z", fieldsV1: {"f:status": {}}}], %s}}`, version, test.status, name, edited, test.metadata)
	}
	c := read(t, server, kind("Widget"))
	for name, test := range tests {
		o, _ := c.Get(widget(name))
		if got := c.Tree(o, after(test.elapsed)).Verdict; got.Health != test.want || !strings.Contains(got.Message, test.says) {
			t.Errorf("%s: got %+v, want %s with %q", name, got, test.want, test.says)
		}
	}
}

func TestAdviceNamesTheUsualCauses(t *testing.T) {
	for message, want := range map[string]string{
		`Bucket/dev/a dry-run failed: no matches for kind "Bucket" in version "s3.example.org/v1"`:              "install its XRD",
		"cannot get composed resource: Timeout: failed waiting for *unstructured.Unstructured Informer to sync": "aggregate-to-crossplane",
		`deployments.apps is forbidden: User "system:serviceaccount:crossplane-system:crossplane" cannot list`:  "aggregate-to-crossplane",
		"Widget/web namespace not specified: the server could not find the requested resource":                  "targetNamespace",
		"an empty namespace may not be set when a resource name is provided":                                    "the Composition must set it",
		`namespaces "shop" not found`:                                                                      "namespace does not exist",
		"cannot select Composition: no compatible Compositions found":                                      "compositionRef",
		`ProviderConfig.aws.example.org "default" not found`:                                               "ProviderConfig",
		"Synced is False (ReconcilePaused).":                                                               "crossplane.io/paused",
		`widgets is forbidden: User "system:serviceaccount:flux-system:kustomize-controller" cannot patch`: "",
		"the quota is used up":                                                                             "",
	} {
		if got := cluster.Advice(message); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%s: got %q, want %q", message, got, want)
		}
	}
}
