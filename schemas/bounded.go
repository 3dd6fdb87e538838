package schemas

import (
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
)

// maxSchemaErrors is where the OpenAPI check stops looking.
const maxSchemaErrors = 1000

// boundedValidator is the API server's OpenAPI check with an early stop. The library compares each
// new error with all before it, so a list of 100,000 wrong items would take minutes.
type boundedValidator struct {
	schema     *spec.Schema
	ratcheting validation.SchemaValidator
	prepared   preparedValidator
}

func newBoundedValidator(schema *spec.Schema, ratcheting validation.SchemaValidator) boundedValidator {
	return boundedValidator{schema, ratcheting, prepare(schema)}
}

func (b boundedValidator) Validate(value any, _ ...validation.ValidationOption) *validate.Result {
	if result := b.prepared.Validate(value); result.IsValid() {
		return result
	}
	return new(errorCounter).validator(b.schema, nil, "", strfmt.Default).Validate(value)
}

func (b boundedValidator) ValidateUpdate(value, old any, options ...validation.ValidationOption) *validate.Result {
	// Ratcheting only forgives errors, so it has nothing to add where there are none.
	if result := b.Validate(value); result.IsValid() || len(result.Errors) >= maxSchemaErrors {
		return result
	}
	return b.ratcheting.ValidateUpdate(value, old, options...)
}

// errorCounter makes the validator of each field and item, so that it knows how many errors stand so far.
type errorCounter struct{ found int }

func (c *errorCounter) validator(schema *spec.Schema, root any, path string, formats strfmt.Registry) validate.ValueValidator {
	return countingValidator{validate.NewSchemaValidator(schema, root, path, formats, c.install), c}
}

func (c *errorCounter) install(options *validate.SchemaValidatorOptions) {
	options.NewValidatorForIndex = func(_ int, schema *spec.Schema, root any, path string, formats strfmt.Registry, _ ...validate.Option) validate.ValueValidator {
		return c.validator(schema, root, path, formats)
	}
	options.NewValidatorForField = func(_ string, schema *spec.Schema, root any, path string, formats strfmt.Registry, _ ...validate.Option) validate.ValueValidator {
		return c.validator(schema, root, path, formats)
	}
}

type countingValidator struct {
	*validate.SchemaValidator
	counter *errorCounter
}

func (c countingValidator) Validate(value any) *validate.Result {
	before := c.counter.found
	if before >= maxSchemaErrors {
		return &validate.Result{}
	}
	result := c.SchemaValidator.Validate(value)
	c.counter.found = before + len(result.Errors)
	return result
}
