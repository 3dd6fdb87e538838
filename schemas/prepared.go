package schemas

import (
	"errors"

	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
)

var errSomewhere = errors.New("not valid")

// preparedValidator is the library's OpenAPI validator, made once for each schema and not once for each value.
// It does not know where a value stands, so it says only whether there is an error. Its zero value accepts anything.
type preparedValidator struct{ *validate.SchemaValidator }

func prepare(schema *spec.Schema) preparedValidator {
	fields := make(map[string]preparedValidator, len(schema.Properties))
	for name, property := range schema.Properties {
		fields[name] = prepare(&property)
	}
	own := *schema
	var item, other preparedValidator
	if schema.Items != nil && schema.Items.Schema != nil {
		item = prepare(schema.Items.Schema)
	}
	if schema.AdditionalProperties == nil && len(fields) > 0 {
		// The library copies the schema of every declared property, present or not. As a map's entries, only those present are visited.
		own.Properties, own.AdditionalProperties = nil, &spec.SchemaOrBool{Allows: true, Schema: &spec.Schema{}}
	} else if schema.AdditionalProperties != nil && schema.AdditionalProperties.Schema != nil {
		other = prepare(schema.AdditionalProperties.Schema)
	}
	return preparedValidator{validate.NewSchemaValidator(&own, nil, "", strfmt.Default, func(options *validate.SchemaValidatorOptions) {
		options.NewValidatorForIndex = func(int, *spec.Schema, any, string, strfmt.Registry, ...validate.Option) validate.ValueValidator {
			return item
		}
		options.NewValidatorForField = func(name string, _ *spec.Schema, _ any, _ string, _ strfmt.Registry, _ ...validate.Option) validate.ValueValidator {
			if field, declared := fields[name]; declared {
				return field
			}
			return other
		}
	})}
}

func (p preparedValidator) Validate(value any) *validate.Result {
	result := p.SchemaValidator.Validate(value)
	if !result.IsValid() {
		result.Errors = []error{errSomewhere}
	}
	return result
}
