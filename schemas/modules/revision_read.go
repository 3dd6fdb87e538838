package modules

import (
	"errors"
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/claimdesk/claimdesk/manifest"
)

// ReadRevision reads the inputs of a Terranetes Revision.
func ReadRevision(revision manifest.Object) (*Program, error) {
	spec, m := manifest.Mapping(revision, "spec"), newMeter()
	p := &Program{
		name: manifest.Text(spec, "plan", "name"), version: manifest.Text(spec, "plan", "revision"),
		description: manifest.Text(spec, "plan", "description"), provider: manifest.Text(spec, "configuration", "providerRef", "name"),
	}
	switch {
	case p.name == "" || p.version == "":
		return nil, errors.New("the Revision needs spec.plan.name and spec.plan.revision")
	case len(manifest.List(spec, "inputs")) > maxInputs:
		return nil, fmt.Errorf("the Revision has more inputs than the limit of %d", maxInputs)
	}
	for i, item := range manifest.List(spec, "inputs") {
		declared, _ := item.(manifest.Object)
		in := &input{name: manifest.Text(declared, "key"), description: manifest.Text(declared, "description"), nullable: true}
		if !hclsyntax.ValidIdentifier(in.name) || p.input(in.name) != nil {
			return nil, fmt.Errorf("input %d of the Revision needs a key of its own that is a variable's name", i+1)
		}
		// Terranetes does not read the type, so it may be any text.
		if in.kind, in.whole = namedType(declared); in.kind == cty.DynamicPseudoType {
			if in.readType(m, hcl.StaticExpr(cty.StringVal(manifest.Text(declared, "type")), hcl.Range{})) != nil {
				in.kind, in.defaults = cty.DynamicPseudoType, nil
			}
		}
		fallback := manifest.Get(declared, "default", "value")
		if fallback == nil && declared["required"] != true {
			fallback = manifest.Get(spec, "configuration", "variables", in.name)
		}
		if err := in.setFallback(m, fallback); err != nil {
			return nil, err
		}
		if in.required() && (declared["required"] != true || declared["default"] != nil) {
			in.fallback = cty.NullVal(cty.DynamicPseudoType)
		}
		p.inputs = append(p.inputs, in)
	}
	return p.finish(spec), nil
}
