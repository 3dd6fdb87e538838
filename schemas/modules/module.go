// Package modules offers OpenTofu, Terraform and Pulumi modules as kinds.
//
// A module's kind is served by no cluster. Its resources are stored as the objects of the controller that runs the
// module: View reads such an object as a resource whose spec is the module's inputs, and Write puts a change
// back, together with all that the platform fixes. Nothing is run. Reading and evaluating HCL is bounded, and has no
// function that reads a file, the environment or the network. A Module never changes, and is safe for concurrent use.
package modules

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas"
)

// The API group and version of every module's kind.
const (
	Group      = "modules.claimdesk.io"
	APIVersion = Group + "/v1"
)

// Source is where the cluster gets a module from.
type Source struct {
	// Name and Namespaces say where the GitRepository is.
	Name       string
	Namespaces []string
	URL, Ref   string
	// Own marks the branch that Claimdesk commits to.
	Own bool
}

// Module is a listed module at one version.
type Module struct {
	Entry
	*Program
	Kind *schemas.Kind

	source     Source
	controller *controller
}

// New makes the kind of a module. It fails where the platform's settings do not fit the module.
func New(entry Entry, source Source, program *Program) (*Module, error) {
	m := &Module{Entry: entry, Program: program, source: source, controller: entry.controller()}
	if program.input(lifecycle) != nil {
		return nil, errors.New("an input may not be named " + lifecycle)
	}
	if m.controller.kind == configurationKind && source.URL == "" {
		return nil, errors.New("the repository has no GitRepository " + source.Name + " to take its URL from")
	}
	for _, target := range m.targets() {
		if err := m.In(target).checkFixedInputs(); err != nil {
			return nil, err
		}
	}
	description := cmp.Or(entry.Description, program.description, fmt.Sprintf("The module %s, run by %s.", cmp.Or(program.name, entry.Path), m.controller.title))
	var err error
	if m.Kind, err = schemas.StandIn(manifest.Identity{APIVersion: APIVersion, Kind: entry.Name}, description, m.schema(), m.schemaOrder); err != nil {
		return nil, err
	}
	m.Kind.Source, m.Kind.Digest = cmp.Or(entry.Revision, entry.Path), digestOf(program.digest, source.URL, source.Ref, m.Kind.Digest)
	m.markOptions()
	return m, nil
}

// targets names those that take the module. Where none does, "" stands for the module's own settings.
func (m *Module) targets() []string {
	if len(m.ByTarget) == 0 {
		return []string{""}
	}
	return slices.Sorted(maps.Keys(m.ByTarget))
}

// Controller returns the API version and the kind of the objects that the module's resources are stored as.
func (m *Module) Controller() manifest.Identity { return m.controller.identity() }

// Runs reports whether a controller's object uses the module, at whatever version.
func (m *Module) Runs(object manifest.Object) bool {
	return object["kind"] == m.controller.kind && manifest.Identify(object).Group() == m.Controller().Group() && m.controller.uses(m, object)
}

// Shadows reports whether the objects that are written for another module would pass for this one's.
func (m *Module) Shadows(other *Module) bool {
	b, namespaces := other.In(""), other.source.Namespaces
	if len(namespaces) == 0 {
		namespaces = []string{""}
	}
	return slices.ContainsFunc(namespaces, func(namespace string) bool {
		at := Place{Namespace: namespace}
		object := b.blank(at)
		object["metadata"] = manifest.Object{"namespace": namespace}
		return m.Runs(b.enforce(object, at))
	})
}

// Bound is a module with the settings that it has in one target.
type Bound struct {
	*Module
	settings Settings
	target   string
}

// In returns the module as a target has it.
func (m *Module) In(target string) Bound {
	return Bound{m, m.With(m.ByTarget[target]), target}
}

// Faults says, by target, why the module cannot run there as it is set up.
func (m *Module) Faults() map[string]error {
	faults := map[string]error{}
	for _, target := range m.targets() {
		if err := m.In(target).fault(); err != nil {
			faults[target] = err
		}
	}
	return faults
}

func (b Bound) fault() error {
	switch {
	case b.controller.kind == terraformKind && b.mode() == Manual && b.source.Own:
		return errors.New("manual approval would loop, because the module comes from this repository's own branch: each approval is a commit, " +
			"which makes a new plan. Set mode to auto or drift, or take the module from a GitRepository that pins a tag")
	case b.Engine == Terranetes && cmp.Or(b.settings.Provider, b.provider) == "":
		return errors.New("it needs a provider")
	}
	return nil
}

func (b Bound) mode() Mode { return cmp.Or(b.settings.Mode, b.controller.modes[0]) }

func (b Bound) checkFixedInputs() error {
	for _, name := range slices.Sorted(maps.Keys(b.settings.Inputs)) {
		in, given := b.input(name), b.settings.Inputs[name]
		_, isReference := referenceIn(given)
		switch own, isOwn := strings.CutPrefix(name, b.name+":"); {
		case isOwn && b.input(own) != nil:
			return fmt.Errorf("under inputs, write %s as %s", name, own)
		case in == nil && b.controller.foreign(name):
		case in == nil:
			return fmt.Errorf("inputs sets %s, which the module does not have%s", name, schemas.Suggest(name, b.inputNames()))
		case in.sensitive && !isReference:
			return fmt.Errorf("%s is sensitive, so it takes only {%s: {name, key}}", name, referenceKey)
		}
	}
	return nil
}

func (p *Program) inputNames() []string {
	names := make([]string, len(p.inputs))
	for i, in := range p.inputs {
		names[i] = in.name
	}
	return names
}
