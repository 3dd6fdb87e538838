package schemas_test

import (
	"strings"
	"testing"

	"github.com/claimdesk/claimdesk/schemas"
	"github.com/claimdesk/claimdesk/schemas/schematest"
)

// A rule sees only the schemas of the fields that it names, so each way of naming one must still find it.
func TestRulesSeeEveryFieldHoweverTheyReachIt(t *testing.T) {
	const valid, invalid = `{size: small, scaling: {max: 7}, ports: [{name: a, port: 7}], min-size: 7}`, `{size: small, scaling: {max: 8}, ports: [{name: a, port: 8}], min-size: 8}`
	for _, rule := range []string{
		"self.scaling.max == 7", "self.?scaling.?max.orValue(0) == 7", "[self.scaling][0].max == 7", "dyn(self)['scaling']['max'] == 7",
		"self.ports[0].port == 7", "[self].all(s, s.scaling.max == 7)", "(true ? self : self).scaling.max == 7", "self.min__dash__size == 7",
		"has(self.scaling.max) && self == oldSelf", "self.scaling == oldSelf.scaling", ".self.scaling.max == 7",
	} {
		xrd := strings.NewReplacer("required: [size]", "required: [size]\n              x-kubernetes-validations: [{rule: \""+rule+"\", message: refused}]",
			"note: {type: string}", "min-size: {type: integer}").Replace(schematest.WidgetXRD)
		defined := schemas.Define(t.Context(), "", []byte(xrd))
		if len(defined.Problems) > 0 {
			t.Errorf("%s: %v", rule, defined.Problems)
			continue
		}
		old := schematest.WidgetWith(t, valid)
		accepted := defined.Kinds[0].Validate(t.Context(), schemas.Submission{Object: old, Old: old})
		refused := defined.Kinds[0].Validate(t.Context(), schemas.Submission{Object: schematest.WidgetWith(t, invalid), Old: old})
		created := defined.Kinds[0].Validate(t.Context(), schemas.Submission{Object: old})
		if !accepted.Valid() || !created.Valid() || refused.FirstError() != "refused" {
			t.Errorf("%s: got %v, %v and %v", rule, accepted.List, created.List, refused.List)
		}
	}
}
