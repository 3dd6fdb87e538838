package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"dario.cat/mergo"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/claimdesk/claimdesk/manifest"
)

const (
	nameAnnotation    = "gotemplating.fn.crossplane.io/composition-resource-name"
	readyAnnotation   = "gotemplating.fn.crossplane.io/ready"
	directiveVersion  = "meta.gotemplating.fn.crossplane.io/v1alpha1"
	extraResourcesKey = "apiextensions.crossplane.io/extra-resources"
)

type templateInput struct {
	header
	Source string `json:"source"`
	Inline struct {
		Template  string   `json:"template"`
		Templates []string `json:"templates"`
	} `json:"inline"`
	Delims struct {
		Left  string `json:"left"`
		Right string `json:"right"`
	} `json:"delims"`
	Options []string `json:"options"`
}

func (t *templating) run(ctx context.Context, request *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	if source := request.GetInput().GetFields()["source"].GetStringValue(); source != "Inline" {
		return nil, fmt.Errorf("%w: the template source %q", ErrUnsupported, source)
	}
	in, err := decode[templateInput](request.GetInput())
	if err != nil {
		return nil, err
	}
	key := templateKey{text: cmp.Or(in.Inline.Template, strings.Join(in.Inline.Templates, "\n---\n"))}
	if key.text == "" {
		return nil, errors.New("the input has no inline template")
	}
	if in.Delims.Left != "" && in.Delims.Right != "" {
		key.left, key.right = in.Delims.Left, in.Delims.Right
	}
	data, err := templateData(request)
	if err != nil {
		return nil, err
	}
	text, err := t.execute(ctx, key, in.Options, data)
	if err != nil {
		return nil, err
	}
	out := newOutput(request)
	for decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(text), 1024); ; {
		var document *unstructured.Unstructured
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return out.response(request)
		} else if err != nil {
			// The decoder's message goes on to quote the document, which may hold a secret.
			cause, _, _ := strings.Cut(err.Error(), " in '")
			return nil, fmt.Errorf("the template's output is not a list of resources: %s", cause)
		}
		if document != nil {
			if err := out.add(document); err != nil {
				return nil, err
			}
		}
	}
}

// templateData is the request as JSON, which is what a template sees.
func templateData(request *fnv1.RunFunctionRequest) (manifest.Object, error) {
	var data manifest.Object
	encoded, err := protojson.Marshal(request)
	if err == nil {
		err = json.Unmarshal(encoded, &data)
	}
	if data["extraResources"] == nil && data["requiredResources"] != nil {
		data["extraResources"] = data["requiredResources"]
	}
	return data, err
}

// output collects what a template's documents say.
type output struct {
	observed           manifest.Identity
	composite, context manifest.Object
	resources          map[string]*fnv1.Resource
	requirements       map[string]*fnv1.ResourceSelector
}

func newOutput(request *fnv1.RunFunctionRequest) *output {
	out := &output{
		observed:  manifest.Identify(Object(request.GetObserved().GetComposite().GetResource())),
		composite: Object(request.GetDesired().GetComposite().GetResource()), context: Object(request.GetContext()),
		resources: map[string]*fnv1.Resource{}, requirements: map[string]*fnv1.ResourceSelector{},
	}
	maps.Copy(out.resources, request.GetDesired().GetResources())
	return out
}

func (o *output) add(document *unstructured.Unstructured) error {
	object, id := document.Object, manifest.Identify(document.Object)
	annotations, _, err := unstructured.NestedStringMap(object, "metadata", "annotations")
	if err != nil {
		return fmt.Errorf("the annotations of a %s are not all text", id.Kind)
	}
	if id.APIVersion == directiveVersion {
		return o.direct(object)
	}
	if ready, set := annotations[readyAnnotation]; set && !slices.Contains([]string{"True", "False", "Unspecified", "Unknown"}, ready) {
		return fmt.Errorf("the annotation %s must be True, False or Unspecified", readyAnnotation)
	}
	name, named := annotations[nameAnnotation]
	switch {
	case named:
		delete(annotations, nameAnnotation)
		delete(annotations, readyAnnotation)
		document.SetAnnotations(annotations)
		resource, err := structpb.NewStruct(object)
		o.resources[name] = &fnv1.Resource{Resource: resource}
		return err
	case id.APIVersion != o.observed.APIVersion || id.Kind != o.observed.Kind:
		return fmt.Errorf("a %s lacks the annotation %s", id.Kind, nameAnnotation)
	case object["status"] == nil:
		return nil
	}
	return mergo.Merge(&o.composite, manifest.Object{"status": object["status"]}, mergo.WithOverride)
}

// direct follows a document that is meant for the function itself.
func (o *output) direct(directive manifest.Object) error {
	switch directive["kind"] {
	case "CompositeConnectionDetails", "ClaimConditions":
		return nil
	case "Context":
		return mergo.Merge(&o.context, manifest.Mapping(directive, "data"), mergo.WithOverride)
	case "ExtraResources":
		for name, value := range manifest.Mapping(directive, "requirements") {
			wanted, _ := value.(manifest.Object)
			labels, _, err := unstructured.NestedStringMap(wanted, "matchLabels")
			if err != nil {
				return fmt.Errorf("the labels of the requirement %s are not all text", name)
			}
			if earlier := o.requirements[name]; earlier != nil && earlier.Namespace == nil {
				return fmt.Errorf("there are two requirements named %s", name)
			}
			text := func(key string) string { return manifest.Text(wanted, key) }
			o.requirements[name] = Selector(text("apiVersion"), text("kind"), text("namespace"), text("matchName"), labels)
		}
		return nil
	}
	return fmt.Errorf("%w: the directive %v", ErrUnsupported, directive["kind"])
}

func (o *output) response(request *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	if required := request.GetRequiredResources(); len(required) > 0 {
		known := manifest.Object{}
		maps.Copy(known, manifest.Mapping(o.context, extraResourcesKey))
		for name, found := range required {
			answer := manifest.Object{}
			for _, item := range found.GetItems() {
				answer["items"] = append(manifest.List(answer, "items"), manifest.Object{"resource": Object(item.GetResource())})
			}
			known[name] = answer
		}
		o.context[extraResourcesKey] = known
	}
	composite, compositeErr := structpb.NewStruct(o.composite)
	pipeline, contextErr := structpb.NewStruct(o.context)
	response := &fnv1.RunFunctionResponse{Desired: &fnv1.State{Composite: &fnv1.Resource{Resource: composite}, Resources: o.resources}, Context: pipeline}
	if len(o.requirements) > 0 {
		// Those without a namespace also go in the older field, whose answers templates read as .extraResources.
		older := maps.Clone(o.requirements)
		maps.DeleteFunc(older, func(_ string, selector *fnv1.ResourceSelector) bool { return selector.Namespace != nil })
		response.Requirements = &fnv1.Requirements{Resources: o.requirements, ExtraResources: older}
	}
	return response, errors.Join(compositeErr, contextErr)
}
