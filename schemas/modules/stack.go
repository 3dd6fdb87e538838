package modules

import (
	"strings"
	"sync"

	"github.com/claimdesk/claimdesk/manifest"
)

// stack is the Pulumi operator's object.
var stack = sync.OnceValue(func() *controller {
	within := text("How recent its last success must be, such as 1h.", `^([0-9]+(\.[0-9]+)?(ms|s|m|h))+$`)
	return &controller{
		title: "the Pulumi operator", apiVersion: "pulumi.com/v1", kind: stackKind, modes: []Mode{Auto, Preview},
		managed: []string{
			"fluxSource", "projectRepo", "programRef", "repoDir", "branch", "commit", "config", "secrets", "secretsRef", "preview", "destroyOnFinalize", "serviceAccountName",
		},
		state: []string{"stack", "backend"},
		options: []option{
			dependsOnOption("prerequisites", manifest.Object{"requirement": group("", manifest.Object{"succeededWithinDuration": within})}),
			targetsOption("Manage only the resources with these URNs."),
		},
		uses: func(m *Module, object manifest.Object) bool {
			return m.isAt(object, manifest.Mapping(object, "spec", "fluxSource", "sourceRef"), manifest.Text(object, "spec", "fluxSource", "dir"))
		},
		bindings: stackBindings, bind: stackBind, initial: stackInitial, fixed: stackFixed,
		applies:  func(spec manifest.Object) bool { return spec["preview"] != true },
		destroys: func(object manifest.Object) bool { return manifest.Get(object, "spec", "destroyOnFinalize") == true },
	}
})

func stackBindings(m *Module, spec manifest.Object) bindings {
	all := bindings{byName: map[string]binding{}, open: spec["environment"] != nil}
	set := func(key string, to binding) { all.byName[strings.TrimPrefix(key, m.name+":")] = to }
	for key, value := range manifest.Mapping(spec, "config") {
		set(key, literal(value, manifest.Keys("spec", "config", key)))
	}
	for _, field := range []string{"configRef", "secrets", "secretsRef"} {
		for key, from := range manifest.Mapping(spec, field) {
			if set(key, binding{elsewhere: true}); field == "secretsRef" && mapping(from)["type"] == "Secret" {
				set(key, binding{secret: &reference{manifest.Text(mapping(from), "secret", "name"), manifest.Text(mapping(from), "secret", "key")}})
			}
		}
	}
	return all
}

func stackBind(m *Module, spec manifest.Object, name string, to binding) {
	key := name
	for _, field := range []string{"config", "configRef", "secrets", "secretsRef"} {
		if slotAt(spec, field, m.name+":"+name).Set {
			key = m.name + ":" + name
		}
		put(spec, manifest.Slot{}, field, name)
		put(spec, manifest.Slot{}, field, m.name+":"+name)
	}
	if put(spec, to.Slot, "config", key); to.secret != nil {
		from := manifest.Object{"type": "Secret", "secret": manifest.Object{"name": to.secret.name, "key": to.secret.key}}
		put(spec, manifest.Slot{Value: from, Set: true}, "secretsRef", key)
	}
}

func stackInitial(b Bound, at Place) manifest.Object {
	return manifest.Object{
		// Neither a target's name nor a resource's holds an underscore, so no two resources share a stack.
		"stack": b.target + "_" + at.Name,
		"fluxSource": manifest.Object{
			"sourceRef": manifest.Object{"apiVersion": "source.toolkit.fluxcd.io/v1", "kind": "GitRepository", "name": b.source.Name}, "dir": b.Path,
		},
	}
}

func stackFixed(b Bound, _ Place, object manifest.Object) manifest.Object {
	spec := manifest.Object{"preview": flag(b.mode() == Preview, object, "spec", "preview")}
	if b.settings.ServiceAccount != "" {
		spec["serviceAccountName"] = b.settings.ServiceAccount
	}
	if b.settings.Destroy != nil {
		spec["destroyOnFinalize"] = flag(*b.settings.Destroy, object, "spec", "destroyOnFinalize")
	}
	return manifest.Object{"spec": spec}
}
