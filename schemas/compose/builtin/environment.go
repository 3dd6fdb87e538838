package builtin

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/crossplane/crossplane-runtime/v2/pkg/fieldpath"
	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/claimdesk/claimdesk/manifest"
)

const environmentKey = "apiextensions.crossplane.io/environment"

type environmentInput struct {
	header
	Spec struct {
		DefaultData manifest.Object     `json:"defaultData"`
		Sources     []environmentSource `json:"environmentConfigs"`
		Policy      struct {
			Resolution string `json:"resolution"`
		} `json:"policy"`
	} `json:"spec"`
}

type environmentSource struct {
	Type string `json:"type"`
	Ref  struct {
		Name string `json:"name"`
	} `json:"ref"`
	Selector struct {
		Mode   string         `json:"mode"`
		Min    int            `json:"minMatch"`
		Max    *uint          `json:"maxMatch"`
		SortBy string         `json:"sortByFieldPath"`
		Labels []labelMatcher `json:"matchLabels"`
	} `json:"selector"`
	ToFieldPath string `json:"toFieldPath"`
}

type labelMatcher struct {
	Type   string `json:"type"`
	Key    string `json:"key"`
	Value  string `json:"value"`
	Path   string `json:"valueFromFieldPath"`
	Policy string `json:"fromFieldPathPolicy"`
}

func requirementName(index int) string { return "environment-config-" + strconv.Itoa(index) }

// environmentConfigs asks for EnvironmentConfigs and, once it has them, puts their data into the context.
func environmentConfigs(_ context.Context, request *fnv1.RunFunctionRequest) (*fnv1.RunFunctionResponse, error) {
	response := unchanged(request)
	in, err := decode[environmentInput](request.GetInput())
	if err != nil || in.Spec.Sources == nil {
		return response, err
	}
	composite, pipeline := Object(request.GetObserved().GetComposite().GetResource()), Object(request.GetContext())
	environment := manifest.Mapping(pipeline, environmentKey)
	if len(request.GetRequiredResources()) > 0 {
		data, err := in.gather(request.GetRequiredResources())
		if err != nil {
			return nil, err
		}
		environment = overlay(in.Spec.DefaultData, overlay(environment, data))
		if environment["apiVersion"] == nil && environment["kind"] == nil {
			environment["apiVersion"], environment["kind"] = "internal.crossplane.io/v1alpha1", "Environment"
		}
		pipeline[environmentKey] = environment
		if response.Context, err = structpb.NewStruct(pipeline); err != nil {
			return nil, err
		}
	}
	response.Requirements = &fnv1.Requirements{Resources: map[string]*fnv1.ResourceSelector{}}
	for i, source := range in.Spec.Sources {
		name, labels, err := source.wants(composite, environment)
		if err != nil {
			return nil, err
		}
		if name != "" || len(labels) > 0 {
			response.Requirements.Resources[requirementName(i)] = Selector("apiextensions.crossplane.io/v1beta1", "EnvironmentConfig", "", name, labels)
		}
	}
	return response, nil
}

func (s environmentSource) wants(composite, environment manifest.Object) (name string, labels map[string]string, err error) {
	if s.Type != "Selector" {
		if s.Type != "" && s.Type != "Reference" || s.Ref.Name == "" {
			return "", nil, fmt.Errorf("%w: a source that is neither a named Reference nor a Selector", ErrUnsupported)
		}
		return s.Ref.Name, nil, nil
	}
	labels = map[string]string{}
	for _, matcher := range s.Selector.Labels {
		from := composite
		switch matcher.Type {
		case "Value":
			labels[matcher.Key] = matcher.Value
			continue
		case "FromEnvironmentFieldPath":
			from = environment
		case "", "FromCompositeFieldPath":
		default:
			return "", nil, fmt.Errorf("%w: a label of the type %s", ErrUnsupported, matcher.Type)
		}
		if value, err := fieldpath.Pave(from).GetString(matcher.Path); err == nil {
			labels[matcher.Key] = value
		} else if matcher.Policy != "Optional" {
			return "", nil, fmt.Errorf("the label %s has no value: %w", matcher.Key, err)
		}
	}
	return "", labels, nil
}

// gather merges the data of what each source found, later ones winning.
func (in environmentInput) gather(found map[string]*fnv1.Resources) (manifest.Object, error) {
	merged := manifest.Object{}
	for i, source := range in.Spec.Sources {
		answer, asked := found[requirementName(i)]
		if !asked {
			continue
		}
		var configs []manifest.Object
		for _, item := range answer.GetItems() {
			configs = append(configs, Object(item.GetResource()))
		}
		configs, err := source.pick(configs, in.Spec.Policy.Resolution == "Optional")
		if err != nil {
			return nil, err
		}
		for _, config := range configs {
			data := manifest.Mapping(config, "data")
			if source.ToFieldPath != "" {
				data = manifest.Object{}
				err = fieldpath.Pave(data).SetValue(source.ToFieldPath, config["data"])
			}
			if err != nil || data == nil {
				return nil, fmt.Errorf("the data of the EnvironmentConfig %s cannot be read", manifest.Identify(config).Name)
			}
			merged = overlay(merged, data)
		}
	}
	return merged, nil
}

func (s environmentSource) pick(configs []manifest.Object, optional bool) ([]manifest.Object, error) {
	switch selector := s.Selector; {
	case s.Type != "Selector":
		if len(configs) == 0 && !optional {
			return nil, fmt.Errorf("the EnvironmentConfig %s was not found", s.Ref.Name)
		}
	case selector.Mode == "" || selector.Mode == "Single":
		if len(configs) != 1 {
			return nil, fmt.Errorf("a selector must match one EnvironmentConfig, and matches %d", len(configs))
		}
	case selector.Mode != "Multiple":
		return nil, fmt.Errorf("%w: the selector mode %s", ErrUnsupported, selector.Mode)
	case len(configs) < selector.Min:
		return nil, fmt.Errorf("a selector must match at least %d EnvironmentConfigs, and matches %d", selector.Min, len(configs))
	default:
		err := sortBy(configs, cmp.Or(selector.SortBy, "metadata.name"))
		if selector.Max != nil {
			configs = configs[:min(uint(len(configs)), *selector.Max)]
		}
		return configs, err
	}
	return configs, nil
}

// sortBy orders by a field that is all text or all numbers. A missing one counts as empty.
func sortBy(configs []manifest.Object, path string) error {
	types := map[string]bool{}
	key := func(config manifest.Object) (text string, number float64) {
		switch value, _ := fieldpath.Pave(config).GetValue(path); typed := value.(type) {
		case nil:
		case string:
			types["text"], text = true, typed
		case int64:
			types["number"], number = true, float64(typed)
		case float64:
			types["number"], number = true, typed
		default:
			types["other"] = true
		}
		return text, number
	}
	slices.SortStableFunc(configs, func(a, b manifest.Object) int {
		textA, numberA := key(a)
		textB, numberB := key(b)
		return cmp.Or(cmp.Compare(textA, textB), cmp.Compare(numberA, numberB))
	})
	if len(types) > 1 || types["other"] {
		return fmt.Errorf("EnvironmentConfigs cannot be sorted by %s, which is not all text or all numbers", path)
	}
	return nil
}

// overlay merges mappings deeply. Unlike in a merge patch, a null is a value.
func overlay(below, above manifest.Object) manifest.Object {
	merged := manifest.Object{}
	maps.Copy(merged, below)
	for key, value := range above {
		if lower, upper := manifest.Mapping(below, key), manifest.Mapping(above, key); lower != nil && upper != nil {
			value = overlay(lower, upper)
		}
		merged[key] = value
	}
	return merged
}
