package modules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/claimdesk/claimdesk/manifest"
)

// Engine names the controller that runs a module.
type Engine string

// The engines. TFController is tofu-controller under its former name.
const (
	TofuController Engine = "tofu-controller"
	TFController   Engine = "tf-controller"
	Terranetes     Engine = "terranetes"
	Pulumi         Engine = "pulumi"
)

// Mode says when a controller applies a change.
type Mode string

// The modes. Drift and Preview never apply.
const (
	Manual  Mode = "manual"
	Auto    Mode = "auto"
	Drift   Mode = "drift"
	Preview Mode = "preview"
)

// Entry is one of the modules of claimdesk.yaml.
type Entry struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Engine      Engine `json:"engine"`
	// SourceRef is the GitRepository that holds Path. Without a name it is the Flux repository itself.
	SourceRef SourceRef `json:"sourceRef"`
	Path      string    `json:"path"`
	// Revision names a Terranetes Revision, in place of SourceRef and Path.
	Revision string `json:"revision"`
	Settings
	// ByTarget has an entry for each target that takes the module.
	ByTarget map[string]Settings `json:"-"`
}

// SourceRef names a GitRepository.
type SourceRef struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

// Settings are what the platform fixes, for a module or for one of its targets.
type Settings struct {
	Mode Mode `json:"mode"`
	// Destroy says whether a delete destroys the infrastructure. Nil leaves that to the object and its controller.
	Destroy        *bool            `json:"destroy"`
	ServiceAccount string           `json:"serviceAccount"`
	Provider       string           `json:"provider"`
	Inputs         manifest.Content `json:"inputs"`
	// Spec holds other fields of the controller's object.
	Spec manifest.Content `json:"spec"`
}

// With lays a target's settings over a module's.
func (s Settings) With(over Settings) Settings {
	inputs := manifest.Content{}
	maps.Copy(inputs, s.Inputs)
	maps.Copy(inputs, over.Inputs)
	return Settings{
		Mode: cmp.Or(over.Mode, s.Mode), Destroy: cmp.Or(over.Destroy, s.Destroy), ServiceAccount: cmp.Or(over.ServiceAccount, s.ServiceAccount),
		Provider: cmp.Or(over.Provider, s.Provider), Inputs: inputs, Spec: manifest.Patch(s.Spec, over.Spec),
	}
}

// Controllers lists the kinds of object that the entry's engine runs.
func (e Entry) Controllers() []manifest.Identity {
	if e.Engine == Terranetes {
		return []manifest.Identity{configuration().identity(), cloudResource().identity()}
	}
	return []manifest.Identity{e.controller().identity()}
}

// Check tells fail what is wrong with some settings for the entry's engine, and under which of their keys.
func (e Entry) Check(s Settings, fail func(at manifest.Path, message string)) {
	c := e.controller()
	failf := func(at manifest.Path, format string, args ...any) { fail(at, fmt.Sprintf(format, args...)) }
	if s.Mode != "" && !slices.Contains(c.modes, s.Mode) {
		failf(manifest.Keys("mode"), "the modes of %s are %q", c.title, c.modes)
	}
	if all := e.With(s); (all.Mode == Drift || all.Mode == Preview) && all.Destroy != nil && *all.Destroy {
		failf(manifest.Keys("destroy"), "the mode %s changes nothing, so a delete may not destroy", all.Mode)
	}
	if e.Engine == Terranetes && s.ServiceAccount != "" {
		failf(manifest.Keys("serviceAccount"), "Terranetes takes the service account from its provider")
	}
	if e.Engine != Terranetes && s.Provider != "" {
		failf(manifest.Keys("provider"), "only Terranetes has providers; fix the provider's settings under inputs or spec")
	}
	for key := range s.Spec {
		if slices.Contains(c.managed, key) {
			failf(manifest.Keys("spec", key), "Claimdesk decides this field, from the module's other keys")
		}
	}
}
