package modules

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// File is one file of a module.
type File struct {
	Name string
	Data []byte
}

// Folders returns the files of a folder that IsSource accepts, by name.
type Folders func(folder string) ([]File, error)

// Program is what was read of a module's own files, or of a Revision. It never changes.
type Program struct {
	// Providers and Types list, in order, the providers that it uses and the types of resource that it manages.
	Providers, Types []string

	description string
	// name is a Pulumi project's, or the name of a Revision's plan. Version is the Revision's.
	name, version string
	// provider is the one that a Revision names.
	provider string
	inputs   []*input
	locals   map[string]hclsyntax.Expression
	digest   string
}

// input is a variable of an OpenTofu module, a key of a Pulumi project's config, or an input of a Revision.
type input struct {
	name, description string
	kind              cty.Type
	defaults          *typeexpr.Defaults
	// fallback is the value where none is given. It is cty.NilVal if there is no such value.
	fallback cty.Value
	// whole narrows the numbers in kind to whole ones.
	whole               bool
	sensitive, nullable bool
	deprecation         string
	rules               []rule
	// choices are for the form: the rules give the verdict.
	choices []any
	// autoFile is the last file of the module that OpenTofu loads a value from by itself.
	autoFile string
}

func (in *input) required() bool { return in.fallback == cty.NilVal }

// rule is a validation block.
type rule struct{ condition, message hclsyntax.Expression }

func (p *Program) input(name string) *input {
	if i := slices.IndexFunc(p.inputs, func(in *input) bool { return in.name == name }); i >= 0 {
		return p.inputs[i]
	}
	return nil
}

func (p *Program) finish(content ...any) *Program {
	slices.Sort(p.Providers)
	slices.Sort(p.Types)
	p.Providers, p.Types, p.digest = slices.Compact(p.Providers), slices.Compact(p.Types), digestOf(content...)
	return p
}

func digestOf(content ...any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(content) // files, settings and manifests all have a JSON form
	return hex.EncodeToString(hash.Sum(nil))
}
