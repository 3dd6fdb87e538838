package modules

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"go.yaml.in/yaml/v3"

	"github.com/claimdesk/claimdesk/manifest"
)

func isPulumiProject(name string) bool { return name == "Pulumi.yaml" || name == "Pulumi.yml" }

func isPulumiSource(name string) bool {
	return isPulumiProject(name) || path.Ext(name) == ".csproj" ||
		slices.Contains([]string{"Main.yaml", "package.json", "requirements.txt", "pyproject.toml", "go.mod"}, name)
}

// pulumiPackage finds a provider's SDK among the dependencies of a program in any language.
var pulumiPackage = regexp.MustCompile(`(?i)(?:@pulumi/|\bpulumi[-_.])([a-z0-9]+)`)

// ReadPulumi reads the config of a Pulumi project.
func ReadPulumi(folders Folders, folder string) (*Program, error) {
	files, err := folders(folder)
	if err != nil {
		return nil, err
	}
	files = slices.DeleteFunc(slices.Clone(files), func(file File) bool { return !isPulumiSource(path.Base(file.Name)) })
	p := &Program{}
	for _, file := range files {
		if extension := path.Ext(file.Name); extension != ".yaml" && extension != ".yml" {
			for _, match := range pulumiPackage.FindAllSubmatch(file.Data, -1) {
				p.Providers = append(p.Providers, strings.ToLower(string(match[1])))
			}
		} else if err := p.readPulumiYAML(file); err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name, err)
		}
	}
	if p.name == "" {
		return nil, fmt.Errorf("%s has no Pulumi.yaml that names a project", folder)
	}
	return p.finish(files), nil
}

func (p *Program) readPulumiYAML(file File) error {
	documents, err := manifest.Parse(file.Data)
	if err != nil || len(documents) == 0 {
		return err
	}
	project := documents[0].Object()
	for _, resource := range manifest.Mapping(project, "resources") {
		resource, _ := resource.(manifest.Object)
		token := manifest.Text(resource, "type")
		if provider, isProvider := strings.CutPrefix(token, "pulumi:providers:"); isProvider {
			p.Providers = append(p.Providers, provider)
		} else if provider, _, found := strings.Cut(token, ":"); found {
			p.Providers, p.Types = append(p.Providers, provider), append(p.Types, token)
		}
	}
	if !isPulumiProject(path.Base(file.Name)) {
		return nil
	}
	p.name, p.description = manifest.Text(project, "name"), manifest.Text(project, "description")
	var ordered struct{ Config yaml.Node }
	if err := yaml.Unmarshal(file.Data, &ordered); err != nil {
		return err
	}
	config, m := manifest.Mapping(project, "config"), newMeter()
	if len(config) > maxInputs {
		return fmt.Errorf("config has more keys than the limit of %d", maxInputs)
	}
	for i := 0; config != nil && i < len(ordered.Config.Content); i += 2 {
		key := ordered.Config.Content[i].Value
		declared, isDeclaration := config[key].(manifest.Object)
		if !isDeclaration {
			declared = manifest.Object{"default": config[key], "type": typeNameOf(config[key])}
		}
		// A key with a value, or of another package, is a setting of the project and no input.
		if name := strings.TrimPrefix(key, p.name+":"); declared["value"] == nil && !strings.Contains(name, ":") && p.input(name) == nil {
			in := &input{name: name, description: manifest.Text(declared, "description"), sensitive: declared["secret"] == true}
			in.kind, in.whole = namedType(declared)
			if err := in.setFallback(m, declared["default"]); err != nil {
				return err
			}
			p.inputs = append(p.inputs, in)
		}
	}
	return nil
}

func typeNameOf(value any) string {
	switch value.(type) {
	case string:
		return "string"
	case bool:
		return "boolean"
	case int64:
		return "integer"
	}
	return ""
}

// namedType reads the type names of Pulumi and of Revisions. One that is not known takes any value.
func namedType(declared manifest.Object) (kind cty.Type, whole bool) {
	name := strings.ToLower(manifest.Text(declared, "type"))
	if inner, isList := strings.CutPrefix(name, "list<"); isList {
		name, declared = "array", manifest.Object{"items": manifest.Object{"type": strings.TrimSuffix(inner, ">")}}
	}
	switch name {
	case "string":
		return cty.String, false
	case "integer", "int":
		return cty.Number, true
	case "number":
		return cty.Number, false
	case "boolean", "bool":
		return cty.Bool, false
	case "array":
		if item, whole := namedType(manifest.Mapping(declared, "items")); item != cty.DynamicPseudoType {
			return cty.List(item), whole
		}
	}
	return cty.DynamicPseudoType, false
}

// setFallback takes a default from a manifest. Nil is none.
func (in *input) setFallback(m *meter, given any) error {
	if given == nil {
		return nil
	}
	value, findings := in.read(m, given, nil)
	if in.fallback = value; !findings.Valid() {
		return errors.New("the default does not fit: " + findings.FirstError())
	}
	return nil
}
