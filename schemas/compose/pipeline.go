package compose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas/compose/builtin"
)

// maxCalls is how often Crossplane calls a function whose requirements keep changing.
const maxCalls = 6

func (r *rendering) runPipeline(ctx context.Context, composite, composition manifest.Object) (map[string]*fnv1.Resource, error) {
	steps := manifest.Mappings(composition, "spec", "pipeline")
	if len(steps) == 0 || manifest.Text(composition, "spec", "mode") == "Resources" {
		return nil, fmt.Errorf("a pipeline %w: the Composition %s has none", errUnavailable, nameOf(composition))
	}
	observed, err := structpb.NewStruct(composite)
	if err != nil {
		return nil, err
	}
	last := &fnv1.RunFunctionResponse{Desired: &fnv1.State{}, Context: &structpb.Struct{}}
	for _, step := range steps {
		name := manifest.Text(step, "step")
		last, err = r.runStep(ctx, step, &fnv1.RunFunctionRequest{
			Observed: &fnv1.State{Composite: &fnv1.Resource{Resource: observed}}, Desired: last.GetDesired(), Context: last.GetContext(),
			Meta: &fnv1.RequestMeta{Capabilities: []fnv1.Capability{
				fnv1.Capability_CAPABILITY_CAPABILITIES, fnv1.Capability_CAPABILITY_REQUIRED_RESOURCES, fnv1.Capability_CAPABILITY_CONDITIONS,
			}},
		})
		if step["credentials"] != nil || manifest.Get(step, "requirements", "requiredSchemas") != nil {
			r.note(Possible, "The step %s ran without the credentials or schemas that the cluster gives it.", name)
			if err != nil { // That may be why, so it says nothing about the resource.
				err = fmt.Errorf("a result %w: %w", errUnavailable, err)
			}
		}
		if err != nil {
			return nil, fmt.Errorf("in the step %s, %w", name, err)
		}
		for _, result := range last.GetResults() {
			if result.GetSeverity() != fnv1.Severity_SEVERITY_NORMAL {
				r.note(Exact, "The step %s warns: %s", name, result.GetMessage())
			}
		}
	}
	return last.GetDesired().GetResources(), nil
}

// runStep calls a function until it asks for nothing new.
func (r *rendering) runStep(ctx context.Context, step manifest.Object, request *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	name := manifest.Text(step, "functionRef", "name")
	function, err := r.engine.function(name, r.cluster.functionImage(name))
	if err != nil {
		return nil, err
	}
	if input := manifest.Mapping(step, "input"); input != nil {
		if request.Input, err = structpb.NewStruct(input); err != nil {
			return nil, err
		}
	}
	var asked *fnv1.Requirements
	for range maxCalls {
		selectors := declaredRequirements(step)
		maps.Copy(selectors, asked.GetResources())
		older := asked.GetExtraResources() //nolint:staticcheck // Functions written for Crossplane 1 ask here.
		required, requiredErr := r.answer(ctx, selectors)
		extra, extraErr := r.answer(ctx, older)
		if err := cmp.Or(requiredErr, extraErr); err != nil {
			return nil, err
		}
		request.RequiredResources, request.ExtraResources = required, extra //nolint:staticcheck // And are answered here.
		response, err := function(ctx, request)
		for _, result := range response.GetResults() {
			if err == nil && result.GetSeverity() == fnv1.Severity_SEVERITY_FATAL {
				err = errors.New(result.GetMessage())
			}
		}
		if err != nil || proto.Equal(response.GetRequirements(), asked) || asked == nil && proto.Size(response.GetRequirements()) == 0 {
			r.noteMissing(selectors, required)
			r.noteMissing(older, extra)
			return response, err
		}
		if asked, request.Context = response.GetRequirements(), response.GetContext(); len(asked.GetSchemas()) > 0 {
			return nil, fmt.Errorf("what %s asks for %w: the cluster's schemas", name, errUnavailable)
		}
	}
	return nil, fmt.Errorf("%s still asks for other resources after %d calls", name, maxCalls)
}

func declaredRequirements(step manifest.Object) map[string]*fnv1.ResourceSelector {
	selectors := map[string]*fnv1.ResourceSelector{}
	for _, wanted := range manifest.Mappings(step, "requirements", "requiredResources") {
		text := func(key string) string { return manifest.Text(wanted, key) }
		selectors[text("requirementName")] = builtin.Selector(text("apiVersion"), text("kind"), text("namespace"), text("name"), texts(manifest.Mapping(wanted, "matchLabels")))
	}
	return selectors
}

func texts(mapping manifest.Object) labels.Set {
	all := labels.Set{}
	for key := range mapping {
		all[key] = manifest.Text(mapping, key)
	}
	return all
}

// answer finds in the repository what Crossplane would find in the cluster. A Secret comes without its values.
func (r *rendering) answer(ctx context.Context, selectors map[string]*fnv1.ResourceSelector) (map[string]*fnv1.Resources, error) {
	answers := map[string]*fnv1.Resources{}
	for name, selector := range selectors {
		found := slices.DeleteFunc(r.cluster.lookup(schema.FromAPIVersionAndKind(selector.GetApiVersion(), selector.GetKind()).GroupKind(), nil),
			func(object manifest.Object) bool { return !selects(selector, object) })
		slices.SortFunc(found, func(a, b manifest.Object) int {
			return cmp.Compare(manifest.Identify(a).Namespace+"/"+nameOf(a), manifest.Identify(b).Namespace+"/"+nameOf(b))
		})
		answers[name] = &fnv1.Resources{}
		for _, object := range found {
			if id := manifest.Identify(object); isSecret(object) {
				r.note(Possible, "The pipeline reads the Secret %s, whose values it is not given here.", id.Name)
				object = manifest.Object{"apiVersion": id.APIVersion, "kind": id.Kind, "metadata": object["metadata"]}
			} else if kind, err := r.cluster.catalog.Find(id.APIVersion, id.Kind); err == nil {
				object = kind.Default(ctx, object)
			}
			resource, err := structpb.NewStruct(object)
			if err != nil {
				return nil, err
			}
			answers[name].Items = append(answers[name].Items, &fnv1.Resource{Resource: resource})
		}
	}
	return answers, nil
}

func selects(selector *fnv1.ResourceSelector, object manifest.Object) bool {
	id := manifest.Identify(object)
	// A kustomization's namespace also lands on cluster-scoped custom resources, so none asked for means any.
	if cmp.Or(selector.GetNamespace(), id.Namespace) != id.Namespace {
		return false
	}
	if _, byName := selector.GetMatch().(*fnv1.ResourceSelector_MatchName); byName {
		return id.Name == selector.GetMatchName()
	}
	return labels.SelectorFromValidatedSet(selector.GetMatchLabels().GetLabels()).Matches(texts(manifest.Mapping(object, "metadata", "labels")))
}

func (r *rendering) noteMissing(selectors map[string]*fnv1.ResourceSelector, answers map[string]*fnv1.Resources) {
	for _, name := range slices.Sorted(maps.Keys(selectors)) {
		if selector := selectors[name]; len(answers[name].GetItems()) == 0 {
			which := cmp.Or(selector.GetMatchName(), labels.Set(selector.GetMatchLabels().GetLabels()).String(), "any")
			r.note(Possible, "The pipeline asks for a resource that the repository does not hold: %s (%s).", selector.GetKind(), which)
		}
	}
}
