package modules

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

const (
	// These bound a module together with the local modules that it calls.
	maxModuleBytes = 8 << 20
	maxFolders     = 200
	maxInputs      = 2000
)

// IsSource reports whether a file can say anything about a module's inputs or providers.
func IsSource(name string) bool {
	name = path.Base(name)
	return !strings.HasPrefix(name, ".") && (isCode(name) || isAutoValues(name) || isPulumiSource(name))
}

func isCode(name string) bool {
	return slices.Contains([]string{".tf", ".tofu"}, path.Ext(strings.TrimSuffix(name, ".json")))
}

func isAutoValues(name string) bool {
	name = strings.TrimSuffix(path.Base(name), ".json")
	return name == "terraform.tfvars" || strings.HasSuffix(name, ".auto.tfvars")
}

func isOverride(name string) bool {
	name = strings.TrimSuffix(path.Base(name), ".json")
	name = strings.TrimSuffix(name, path.Ext(name))
	return name == "override" || strings.HasSuffix(name, "_override")
}

// hclReader reads a module's folder, and then those of the local modules that it calls.
type hclReader struct {
	Program
	meter   *meter
	folders []string
	read    []File
	size    int
}

// ReadHCL reads an OpenTofu or Terraform module. Modules that it calls from outside its repository are not read.
func ReadHCL(folders Folders, folder string) (*Program, error) {
	r := &hclReader{Program: Program{locals: map[string]hclsyntax.Expression{}}, meter: newMeter(), folders: []string{folder}}
	for i := 0; i < len(r.folders); i++ {
		if i == maxFolders {
			return nil, fmt.Errorf("it calls more modules than the limit of %d", maxFolders)
		}
		files, err := folders(r.folders[i])
		if err == nil {
			err = r.readFolder(r.folders[i], files)
		}
		if err != nil {
			return nil, err
		}
	}
	program := r.Program
	return program.finish(r.read), nil
}

// codeOf lists the files that OpenTofu loads, overrides last. A .tofu file hides the .tf file of its name.
func codeOf(files []File) []File {
	names := map[string]bool{}
	for _, file := range files {
		names[file.Name] = true
	}
	var code, overrides []File
	for _, file := range files {
		stem, isJSON := strings.CutSuffix(file.Name, ".json")
		twin := strings.TrimSuffix(stem, ".tf") + ".tofu" + map[bool]string{true: ".json"}[isJSON]
		switch {
		case !isCode(file.Name) || path.Ext(stem) == ".tf" && names[twin]:
		case isOverride(file.Name):
			overrides = append(overrides, file)
		default:
			code = append(code, file)
		}
	}
	return append(code, overrides...)
}

func (r *hclReader) parse(file File) (hcl.Body, error) {
	if r.read, r.size = append(r.read, file), r.size+len(file.Data); r.size > maxModuleBytes {
		return nil, fmt.Errorf("its files are larger than the limit of %d MiB", maxModuleBytes>>20)
	}
	return parseFile(file)
}

func blockSchema(labels int, types ...string) *hcl.BodySchema {
	schema := &hcl.BodySchema{}
	for _, name := range types {
		schema.Blocks = append(schema.Blocks, hcl.BlockHeaderSchema{Type: name, LabelNames: []string{"type", "name"}[:labels]})
	}
	return schema
}

func attributeSchema(names ...string) *hcl.BodySchema {
	schema := &hcl.BodySchema{}
	for _, name := range names {
		schema.Attributes = append(schema.Attributes, hcl.AttributeSchema{Name: name})
	}
	return schema
}

func (r *hclReader) readFolder(folder string, files []File) error {
	code, isRoot := codeOf(files), folder == r.folders[0]
	if len(code) == 0 {
		return fmt.Errorf("%s has no .tf or .tofu file", folder)
	}
	schema := &hcl.BodySchema{Blocks: slices.Concat(
		blockSchema(0, "terraform", "locals").Blocks, blockSchema(1, "variable", "provider", "module").Blocks, blockSchema(2, "resource", "data", "ephemeral").Blocks,
	)}
	var declared declarations
	for _, file := range code {
		body, err := r.parse(file)
		if err != nil {
			return err
		}
		content, _, diagnostics := body.PartialContent(schema)
		if err := faultOf(diagnostics); err != nil {
			return err
		}
		for _, block := range content.Blocks {
			switch {
			case block.Type == "variable" && isRoot:
				err = declared.add(block, isOverride(file.Name))
			case block.Type == "locals" && isRoot:
				err = r.readLocals(block)
			default:
				r.noteUses(folder, block)
			}
			if err != nil {
				return err
			}
		}
	}
	if !isRoot {
		return nil
	}
	for _, each := range declared {
		in, err := each.input(r.meter)
		if err != nil {
			return err
		}
		r.inputs = append(r.inputs, in)
	}
	return r.readAutoValues(files)
}

func (r *hclReader) readLocals(block *hcl.Block) error {
	attributes, diagnostics := block.Body.JustAttributes()
	for name, attribute := range attributes {
		// JSON's lists and objects may hold templates, which are not followed. Such a local stays unknown.
		if _, isNative := attribute.Expr.(hclsyntax.Expression); !isNative {
			if value, _ := attribute.Expr.Value(nil); !value.Type().IsPrimitiveType() {
				continue
			}
		}
		expression, err := native(attribute.Expr, false)
		if err != nil {
			return err
		}
		r.locals[name] = instrument(expression)
	}
	return faultOf(diagnostics)
}

// noteUses records the providers, resource types and local modules that a block names.
func (r *hclReader) noteUses(folder string, block *hcl.Block) {
	switch block.Type {
	case "provider":
		r.Providers = append(r.Providers, block.Labels[0])
	case "resource", "data", "ephemeral":
		provider, _, _ := strings.Cut(block.Labels[0], "_")
		if r.Providers = append(r.Providers, provider); block.Type == "resource" {
			r.Types = append(r.Types, block.Labels[0])
		}
	case "module":
		content, _, _ := block.Body.PartialContent(attributeSchema("source")) // OpenTofu itself reports what is wrong there
		if attribute := content.Attributes["source"]; attribute != nil {
			source := r.text(attribute.Expr)
			if called := path.Join(folder, source); (strings.HasPrefix(source, "./") || strings.HasPrefix(source, "../")) && !slices.Contains(r.folders, called) {
				r.folders = append(r.folders, called)
			}
		}
	case "terraform":
		content, _, _ := block.Body.PartialContent(blockSchema(0, "required_providers"))
		for _, required := range content.Blocks {
			attributes, _ := required.Body.JustAttributes()
			for _, name := range slices.Sorted(maps.Keys(attributes)) {
				r.Providers = append(r.Providers, strings.ToLower(path.Base(cmp.Or(r.sourceOf(attributes[name].Expr), name))))
			}
		}
	}
}

// sourceOf reads a provider's address, which tells what it is whatever the module calls it.
func (r *hclReader) sourceOf(requirement hcl.Expression) string {
	pairs, _ := hcl.ExprMap(requirement) // a bare version has no address
	for _, pair := range pairs {
		if r.text(pair.Key) == "source" {
			return r.text(pair.Value)
		}
	}
	return ""
}

func (r *hclReader) text(expression hcl.Expression) string {
	value, _ := r.meter.constant(expression) // anything but a constant counts as no text
	return textOf(value)
}

// readAutoValues takes the values that OpenTofu loads by itself as defaults, in its order.
func (r *hclReader) readAutoValues(files []File) error {
	files = slices.DeleteFunc(slices.Clone(files), func(file File) bool { return !isAutoValues(file.Name) })
	slices.SortStableFunc(files, func(a, b File) int {
		return strings.Count(path.Base(a.Name), ".auto.") - strings.Count(path.Base(b.Name), ".auto.")
	})
	for _, file := range files {
		body, err := r.parse(file)
		if err != nil {
			return err
		}
		attributes, diagnostics := body.JustAttributes()
		if err := faultOf(diagnostics); err != nil {
			return err
		}
		for _, in := range r.inputs {
			if attribute := attributes[in.name]; attribute != nil {
				var value cty.Value
				if value, err = in.constant(r.meter, attribute.Expr); err != nil {
					return err
				}
				in.fallback, in.autoFile = value, path.Base(file.Name)
			}
		}
	}
	return nil
}
