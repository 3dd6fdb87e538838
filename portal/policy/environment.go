package policy

import (
	"github.com/google/cel-go/cel"
	"k8s.io/apimachinery/pkg/util/version"
	apiservercel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/environment"
)

// environments declare what each sort of expression may use, on top of the API server's libraries
// and cost limit. All but a resource's content is typed, so a misspelt field fails at compile time.
type environments struct{ cost, rule, secret *cel.Env }

func newEnvironments() (environments, error) {
	text, number := apiservercel.StringType, apiservercel.DoubleType
	type fields = map[string]*apiservercel.DeclType
	layers := []environment.VersionedOptions{
		declare(
			map[string]fields{"target": {"name": text, "namespace": text, "path": text}},
			cel.Variable("object", cel.DynType),
		),
		declare(
			map[string]fields{
				"user": {"name": text, "email": text, "groups": apiservercel.NewListType(text, -1)},
				"cost": {"monthly": number, "previous": number, "change": number},
			},
			cel.Variable("oldObject", cel.DynType),
			cel.Variable("action", cel.StringType),
			cel.Variable("composed", cel.ListType(cel.DynType)),
		),
		declare(map[string]fields{"secret": {"path": text, "rule": text}}),
	}
	var envs environments
	set := environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion())
	for i, env := range []**cel.Env{&envs.cost, &envs.rule, &envs.secret} {
		var err error
		if set, err = set.Extend(layers[i]); err != nil {
			return envs, err
		}
		*env = set.StoredExpressionsEnv()
	}
	return envs, nil
}

// declare adds a variable for each record, beside those in variables.
func declare(records map[string]map[string]*apiservercel.DeclType, variables ...cel.EnvOption) environment.VersionedOptions {
	options := environment.VersionedOptions{IntroducedVersion: version.MajorMinor(1, 0), EnvOptions: variables}
	for name, fieldTypes := range records {
		fields := map[string]*apiservercel.DeclField{}
		for field, fieldType := range fieldTypes {
			fields[field] = apiservercel.NewDeclField(field, fieldType, true, nil, nil)
		}
		record := apiservercel.NewObjectType("claimdesk."+name, fields)
		options.DeclTypes = append(options.DeclTypes, record)
		options.EnvOptions = append(options.EnvOptions, cel.Variable(name, record.CelType()))
	}
	return options
}
