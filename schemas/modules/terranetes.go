package modules

import (
	"cmp"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/claimdesk/claimdesk/manifest"
)

const (
	// ApplyAnnotation approves whatever plan Terranetes has. Flux would put it back after every plan, so it stays out of Git.
	ApplyAnnotation  = "terraform.appvia.io/apply"
	orphanAnnotation = "terraform.appvia.io/orphan"
)

func terranetes(kind string) *controller {
	return &controller{
		title: "Terranetes", apiVersion: "terraform.appvia.io/v1alpha1", kind: kind, modes: []Mode{Manual, Auto},
		managed:  []string{"module", "plan", "providerRef", "variables", "valueFrom", "tfVars", "enableAutoApproval"},
		state:    []string{"providerRef"},
		options:  outputOptions("writeConnectionSecretToRef", "keys"),
		bindings: terranetesBindings, bind: terranetesBind, initial: terranetesInitial, fixed: terranetesFixed,
		applies: func(spec manifest.Object) bool { return spec["enableAutoApproval"] == true },
		destroys: func(object manifest.Object) bool {
			return manifest.Text(object, "metadata", "annotations", orphanAnnotation) != "true"
		},
	}
}

var configuration = sync.OnceValue(func() *controller {
	c := terranetes(configurationKind)
	c.uses = func(m *Module, object manifest.Object) bool {
		repository, folder, _ := splitAddress(manifest.Text(object, "spec", "module"))
		return repository == RepositoryOf(m.source.URL) && m.isFolder(folder)
	}
	return c
})

var cloudResource = sync.OnceValue(func() *controller {
	c := terranetes(cloudResourceKind)
	c.uses = func(m *Module, object manifest.Object) bool {
		return manifest.Text(object, "spec", "plan", "name") == m.name
	}
	return c
})

var addressStart = regexp.MustCompile(`^(git::)?([a-z]+://)?([^/@]+@)?`)

// RepositoryOf spells a Git URL so that the ways to reach one repository are equal.
func RepositoryOf(address string) string {
	address = strings.Replace(addressStart.ReplaceAllString(address, ""), ":", "/", 1)
	return strings.ToLower(strings.TrimSuffix(strings.TrimSuffix(address, "/"), ".git"))
}

// splitAddress reads a module's address: repository//folder?ref=ref.
func splitAddress(address string) (repository, folder, ref string) {
	address, query, _ := strings.Cut(address, "?")
	start := addressStart.FindString(address)
	repository, folder, _ = strings.Cut(address[len(start):], "//")
	values, _ := url.ParseQuery(query) // what cannot be read names no ref
	return RepositoryOf(repository), folder, values.Get("ref")
}

// isCurrent reports whether an object runs the version of the module that was read.
// Those of the other controllers name no version, and follow their GitRepository.
func (m *Module) isCurrent(object manifest.Object) bool {
	switch m.controller.kind {
	case configurationKind:
		_, _, ref := splitAddress(manifest.Text(object, "spec", "module"))
		return ref == m.source.Ref
	case cloudResourceKind:
		return manifest.Text(object, "spec", "plan", "revision") == m.version
	}
	return true
}

func variableOf(from any) string {
	return cmp.Or(manifest.Text(mapping(from), "name"), manifest.Text(mapping(from), "key"))
}

func terranetesBindings(_ *Module, spec manifest.Object) bindings {
	all := bindings{byName: map[string]binding{}, open: spec["tfVars"] != nil}
	for name, value := range manifest.Mapping(spec, "variables") {
		all.byName[name] = literal(value, manifest.Keys("spec", "variables", name))
	}
	for _, item := range manifest.List(spec, "valueFrom") {
		from := binding{elsewhere: true}
		if secret := manifest.Text(mapping(item), "secret"); secret != "" {
			from = binding{secret: &reference{secret, manifest.Text(mapping(item), "key")}}
		}
		all.byName[variableOf(item)] = from
	}
	return all
}

func terranetesBind(_ *Module, spec manifest.Object, name string, to binding) {
	put(spec, to.Slot, "variables", name)
	sources := slices.DeleteFunc(manifest.List(spec, "valueFrom"), func(from any) bool { return variableOf(from) == name })
	if to.secret != nil {
		sources = append(sources, manifest.Object{"name": name, "secret": to.secret.name, "key": to.secret.key})
	}
	putList(spec, sources, "valueFrom")
}

// terranetesInitial names a Revision's provider, since Terranetes would put the cluster's default one before it.
func terranetesInitial(b Bound, _ Place) manifest.Object {
	return manifest.Object{"enableDriftDetection": true, "providerRef": manifest.Object{"name": b.provider}}
}

func terranetesFixed(b Bound, _ Place, object manifest.Object) manifest.Object {
	spec := manifest.Object{"enableAutoApproval": flag(b.mode() == Auto, object, "spec", "enableAutoApproval")}
	switch {
	case b.isCurrent(object) && b.controller.uses(b.Module, object):
	case b.controller.kind == cloudResourceKind:
		spec["plan"] = manifest.Object{"name": b.name, "revision": b.version}
	default:
		spec["module"] = "git::" + b.source.URL + strings.TrimSuffix("/"+path.Clean("/"+b.Path), "//") + "?ref=" + url.QueryEscape(b.source.Ref)
	}
	if b.settings.Provider != "" {
		spec["providerRef"] = manifest.Object{"name": b.settings.Provider}
	}
	annotations := manifest.Object{ApplyAnnotation: nil}
	if b.settings.Destroy != nil {
		if annotations[orphanAnnotation] = "true"; *b.settings.Destroy {
			annotations[orphanAnnotation] = nil
		}
	}
	patch := manifest.Object{"annotations": annotations}
	if len(manifest.Patch(manifest.Mapping(object, "metadata", "annotations"), annotations)) == 0 {
		patch["annotations"] = nil
	}
	return manifest.Object{"metadata": patch, "spec": spec}
}
