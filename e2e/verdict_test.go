//go:build e2e

package e2e_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/xcrd"
	xpv1 "github.com/crossplane/crossplane/apis/v2/apiextensions/v1"
	"github.com/google/go-cmp/cmp"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/claimdesk/claimdesk/e2e/components"
	"github.com/claimdesk/claimdesk/internal/shareddata"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas"
	"github.com/claimdesk/claimdesk/schemas/schematest"
)

// installXRDs serves what Crossplane would for each XRD.
func installXRDs(tb testing.TB, cluster *rest.Config, objects []manifest.Object) {
	var crds []*extv1.CustomResourceDefinition
	for _, object := range objects {
		var xrd xpv1.CompositeResourceDefinition
		must(tb, runtime.DefaultUnstructuredConverter.FromUnstructured(object, &xrd))
		if xrd.Spec.Scope == nil && strings.HasSuffix(xrd.APIVersion, "/v2") {
			xrd.Spec.Scope = new(xpv1.CompositeResourceScopeNamespaced)
		}
		crd, err := xcrd.ForCompositeResource(&xrd)
		must(tb, err)
		if crds = append(crds, crd); xrd.Spec.ClaimNames != nil {
			crd, err = xcrd.ForCompositeResourceClaim(&xrd)
			must(tb, err)
			crds = append(crds, crd)
		}
	}
	for _, crd := range crds {
		crd.OwnerReferences = nil
	}
	_, err := envtest.InstallCRDs(cluster, envtest.CRDInstallOptions{CRDs: crds})
	must(tb, err)
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

// invent returns a value that mostly fits a field, often at the edge of what it allows.
func invent(random *rand.Rand, field *schemas.Field) any {
	if field == nil || random.IntN(8) == 0 {
		return pick[any](random, nil, "", "x", int64(-1), 1.5, true, []any{}, manifest.Object{})
	}
	switch limits := field.Schema.ValueValidation; {
	case limits != nil && len(limits.Enum) > 0:
		return pick(random, limits.Enum...).Object
	case limits != nil && limits.Maximum != nil && random.IntN(2) == 0:
		return int64(*limits.Maximum) + pick[int64](random, 0, 1)
	case field.Schema.Type == "array":
		return []any{invent(random, field.Element)}
	case field.Schema.Type == "object":
		object := manifest.Object{}
		for _, property := range field.Fields {
			if property.Required || random.IntN(4) == 0 {
				object[property.Name] = invent(random, property)
			}
		}
		return object
	case field.Schema.Type == "string":
		return pick(random, "a", "b", "1Gi", "2027-01-02T03:04:05Z", "0 3 * * *", strings.Repeat("é", 21))
	case field.Schema.Type == "boolean":
		return random.IntN(2) == 0
	}
	return pick[int64](random, 0, 1, 3, 11, 1<<31)
}

// mutate returns a resource with one change somewhere in its spec or its metadata.
func mutate(random *rand.Rand, kind *schemas.Kind, original manifest.Object, metadataToo bool) manifest.Object {
	object := manifest.Clone(original)
	if metadataToo && random.IntN(12) == 0 {
		change := pick(random, manifest.Object{"name": "Upper"}, manifest.Object{"name": strings.Repeat("a", 63+random.IntN(2))}, manifest.Object{"lables": "x"},
			manifest.Object{"labels": manifest.Object{pick(random, "a/b", "a/b/c"): pick[any](random, "ok", "not ok", int64(1))}})
		return manifest.Patch(object, manifest.Object{"metadata": change})
	}
	var places []manifest.Path
	manifest.Walk(nil, object["spec"], func(path manifest.Path, value any) {
		if _, isObject := value.(manifest.Object); isObject {
			places = append(places, slices.Clone(path))
		}
	})
	at := pick(random, places...)
	value, _ := at.Lookup(object["spec"])
	parent, field, key := value.(manifest.Object), kind.Spec.At(at), "unknown"
	if field != nil && len(field.Fields) > 0 && random.IntN(12) > 0 {
		key = pick(random, field.Fields...).Name
	}
	if list, _ := parent[key].([]any); len(list) > 0 && random.IntN(2) == 0 {
		parent[key] = append(list, list[0])
	} else if _, set := parent[key]; set && random.IntN(3) == 0 {
		delete(parent, key)
	} else {
		parent[key] = invent(random, field.At(manifest.Keys(key)))
	}
	return object
}

func TestVerdictsAndDefaultsEqualARealAPIServers(t *testing.T) {
	cluster := components.StartKubernetes(t)
	cluster.QPS, cluster.WarningHandler = -1, rest.NoWarnings{}
	random, counts := rand.New(rand.NewPCG(2, 800)), map[string]int{}
	widgets := []manifest.Object{schematest.WidgetWith(t, `{size: small, region: a, scaling: {}, ports: [{name: a}], source: {git: a}}`)}
	for _, set := range []struct {
		definitions string
		examples    []manifest.Object
		rounds      int
	}{
		{filepath.Join(shareddata.ModuleRoot(t), "schemas/schematest/widget.yaml"), widgets, 400},
		{shareddata.Path(t, "ogenki/repo/apis/*/definition.yaml"), schematest.Objects(t, shareddata.Path(t, "ogenki/examples/*")), 40},
		{shareddata.Path(t, "xrds/vshn*/definitions/*"), schematest.Objects(t, shareddata.Path(t, "xrds/vshn*/examples/*")), 15},
	} {
		installXRDs(t, cluster, schematest.Objects(t, set.definitions))
		server, err := client.New(cluster, client.Options{})
		must(t, err)
		server = client.WithFieldValidation(server, "Strict")
		catalog := schematest.Load(t, set.definitions)
		for n, example := range set.examples {
			if !catalog.Knows(manifest.Identify(example)) {
				continue
			}
			kind := schematest.KindOf(t, catalog, example)
			example = manifest.Patch(example, manifest.Object{"metadata": manifest.Object{"namespace": "default", "name": fmt.Sprint("xplane-", n)}})
			stored := &unstructured.Unstructured{Object: manifest.Clone(example)}
			must(t, server.Create(t.Context(), stored))
			compare := func(verb string, submission schemas.Submission, sent *unstructured.Unstructured, refusal error) {
				verdict := kind.Validate(t.Context(), submission)
				counts[fmt.Sprint(verb, " valid: ", refusal == nil)]++
				if verdict.Valid() != (refusal == nil) {
					t.Errorf("%s %s: we say %v, the server %v, after\n%s", verb, kind.Kind, verdict.List, refusal, cmp.Diff(example, submission.Object))
				} else if diff := cmp.Diff(sent.Object["spec"], verdict.Object["spec"]); refusal == nil && diff != "" {
					t.Errorf("%s %s is defaulted differently: %s", verb, kind.Kind, diff)
				}
			}
			for range set.rounds {
				created := mutate(random, kind, manifest.Patch(example, manifest.Object{"metadata": manifest.Object{"name": "xplane-new"}}), true)
				sent := &unstructured.Unstructured{Object: manifest.Clone(created)}
				compare("create", schemas.Submission{Object: created}, sent, server.Create(t.Context(), sent, client.DryRunAll))

				updated := mutate(random, kind, example, false)
				sent = &unstructured.Unstructured{Object: manifest.Clone(updated)}
				sent.SetResourceVersion(stored.GetResourceVersion())
				compare("update", schemas.Submission{Object: updated, Old: example}, sent, server.Update(t.Context(), sent, client.DryRunAll))
			}
		}
	}
	t.Log(counts)
	for _, outcome := range []string{"create valid: true", "create valid: false", "update valid: true", "update valid: false"} {
		if counts[outcome] < 200 {
			t.Errorf("too few cases ended as %q: %v", outcome, counts)
		}
	}
}
