package modules

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/claimdesk/claimdesk/manifest"
)

// terraform is tofu-controller's object. TF-controller has the same.
var terraform = sync.OnceValue(func() *controller {
	return &controller{
		title: "tofu-controller", apiVersion: "infra.contrib.fluxcd.io/v1alpha2", kind: terraformKind, modes: []Mode{Manual, Auto, Drift},
		managed: []string{"sourceRef", "path", "vars", "varsFrom", "approvePlan", "force", "destroy", "destroyResourcesOnDeletion", "serviceAccountName", "storeReadablePlan"},
		state:   []string{"backendConfig", "backendConfigsFrom", "cloud", "workspace"},
		options: append(outputOptions("writeOutputsToSecret", "outputs"),
			dependsOnOption("dependsOn", manifest.Object{"namespace": text("Only admins may name one.", namePattern)}),
			targetsOption("Manage only these addresses of the module, such as aws_s3_bucket.logs."),
			option{
				keys: []string{"state", "secretSuffix"}, stored: []string{"backendConfig", "secretSuffix"}, adminOnly: true, tidy: dropBareBackend,
				schema: text("Take over the existing state in the Secret tfstate-<workspace>-<suffix>.", namePattern),
			},
			option{keys: []string{"state", "workspace"}, stored: []string{"workspace"}, adminOnly: true, schema: text("The workspace of that state.", namePattern)},
		),
		uses: terraformUses, bindings: terraformBindings, bind: terraformBind, initial: terraformInitial, fixed: terraformFixed,
		applies: func(spec manifest.Object) bool {
			return spec["force"] == true || spec["approvePlan"] == "auto" && spec["planOnly"] != true
		},
		destroys: func(object manifest.Object) bool {
			return manifest.Get(object, "spec", "destroyResourcesOnDeletion") == true
		},
	}
})

// generatedValues is the file that tofu-controller writes the inputs to. OpenTofu loads such files in the order of their names.
const generatedValues = "generated.auto.tfvars.json"

func terraformUses(m *Module, object manifest.Object) bool {
	return m.isAt(object, manifest.Mapping(object, "spec", "sourceRef"), manifest.Text(object, "spec", "path"))
}

// isAt reports whether an object's reference to a Flux source, and a folder of it, are the module's.
func (m *Module) isAt(object, source manifest.Object, folder string) bool {
	namespace := manifest.Text(source, "namespace")
	if namespace == "" && m.SourceRef.Namespace != "" {
		namespace = manifest.Identify(object).Namespace
	}
	return source["kind"] == "GitRepository" && source["name"] == m.source.Name && m.isFolder(folder) &&
		(namespace == "" || slices.Contains(m.source.Namespaces, namespace))
}

func (m *Module) isFolder(folder string) bool {
	return path.Clean("/"+folder) == path.Clean("/"+m.Path)
}

// renaming reads an entry of varsKeys: a key, or key:variable.
func renaming(entry any) (key, variable string) {
	written, _ := entry.(string)
	if key, variable, renamed := strings.Cut(written, ":"); renamed {
		return key, variable
	}
	return written, written
}

// terraformBindings follows the controller's order, in which the later source wins.
func terraformBindings(_ *Module, spec manifest.Object) bindings {
	all := bindings{byName: map[string]binding{}, open: len(manifest.List(spec, "tfVarsFiles")) > 0}
	if spec["values"] != nil {
		all.byName["values"] = binding{elsewhere: true}
	}
	for i, item := range manifest.List(spec, "vars") {
		entry := mapping(item)
		from := literal(entry["value"], manifest.Keys("spec", "vars").Item(i).Key("value"))
		if entry["value"] == nil && entry["valueFrom"] != nil {
			from = binding{elsewhere: true}
		}
		all.byName[manifest.Text(entry, "name")] = from
	}
	for _, item := range manifest.List(spec, "varsFrom") {
		from := mapping(item)
		all.open = all.open || from["varsKeys"] == nil
		for _, entry := range manifest.List(from, "varsKeys") {
			key, variable := renaming(entry)
			if all.byName[variable] = (binding{elsewhere: true}); from["kind"] == "Secret" {
				all.byName[variable] = binding{secret: &reference{manifest.Text(from, "name"), key}}
			}
		}
	}
	return all
}

func terraformBind(_ *Module, spec manifest.Object, name string, to binding) {
	var vars, sources []any
	placed := !to.Set
	for _, item := range manifest.List(spec, "vars") {
		if entry := mapping(item); entry["name"] != name {
			vars = append(vars, item)
		} else if !placed {
			entry["value"], vars, placed = to.Value, append(vars, item), true
		}
	}
	if !placed {
		vars = append(vars, manifest.Object{"name": name, "value": to.Value})
	}
	for _, item := range manifest.List(spec, "varsFrom") {
		if keys := manifest.List(mapping(item), "varsKeys"); len(keys) > 0 {
			keys = slices.DeleteFunc(keys, func(entry any) bool { _, variable := renaming(entry); return variable == name })
			// Without its keys, the source would give every variable.
			if mapping(item)["varsKeys"] = keys; len(keys) == 0 {
				continue
			}
		}
		sources = append(sources, item)
	}
	if to.secret != nil {
		key := strings.TrimSuffix(to.secret.key+":"+name, ":"+to.secret.key)
		sources = append(sources, manifest.Object{"kind": "Secret", "name": to.secret.name, "varsKeys": []any{key}})
	}
	putList(spec, vars, "vars")
	putList(spec, sources, "varsFrom")
}

func terraformInitial(b Bound, _ Place) manifest.Object {
	source := manifest.Object{"kind": "GitRepository", "name": b.source.Name}
	if len(b.source.Namespaces) == 1 {
		source["namespace"] = b.source.Namespaces[0]
	}
	return manifest.Object{"interval": "10m", "sourceRef": source, "path": "./" + strings.TrimPrefix(path.Clean("/"+b.Path), "/")}
}

func terraformFixed(b Bound, at Place, object manifest.Object) manifest.Object {
	// A plan's id does not depend on the inputs, so an approval that stayed would approve the next plan too.
	spec := manifest.Object{"approvePlan": nil, "force": flag(false, object, "spec", "force")}
	switch b.mode() {
	case Manual:
		spec["storeReadablePlan"] = "human"
	case Drift:
		spec["approvePlan"], spec["disableDriftDetection"] = "disable", flag(false, object, "spec", "disableDriftDetection")
	default:
		spec["approvePlan"] = "auto"
	}
	if b.settings.ServiceAccount != "" {
		spec["serviceAccountName"] = b.settings.ServiceAccount
	}
	if b.settings.Destroy != nil {
		spec["destroyResourcesOnDeletion"] = flag(*b.settings.Destroy, object, "spec", "destroyResourcesOnDeletion")
	}
	if manifest.Text(object, "spec", "sourceRef", "namespace") == "" && !slices.Contains(b.source.Namespaces, at.Namespace) {
		spec["sourceRef"] = manifest.Object{"namespace": b.source.Namespaces[0]}
	}
	// The controller reaches the state's Secret with its own credentials only if it is told to.
	if backend := manifest.Mapping(object, "spec", "backendConfig"); len(backend) == 1 && backend["secretSuffix"] != nil {
		spec["backendConfig"] = manifest.Object{"inClusterConfig": true}
	}
	return manifest.Object{"spec": spec}
}

// dropBareBackend removes what terraformFixed put beside a state's suffix.
func dropBareBackend(spec manifest.Object) {
	if backend := manifest.Mapping(spec, "backendConfig"); len(backend) == 1 && backend["inClusterConfig"] != nil {
		delete(spec, "backendConfig")
	}
}

// Approval returns the id of the plan that an object approves, or "".
func Approval(object manifest.Object) string {
	if approved := manifest.Text(object, "spec", "approvePlan"); approved != "auto" && approved != "disable" {
		return approved
	}
	return ""
}

// inheritsApproval reports a change to an object that leaves the approval of an earlier plan in it. Old may be nil.
func inheritsApproval(old, object manifest.Object) bool {
	return Approval(old) != "" && Approval(old) == Approval(object) && !manifest.Equal(old["spec"], object["spec"])
}

// Approve returns an object that approves a plan, and differs in nothing else.
func Approve(object manifest.Object, plan string) manifest.Object {
	return manifest.Patch(object, manifest.Object{"spec": manifest.Object{"approvePlan": plan}})
}

// ApprovedInGit reports whether the module's plans wait for a commit of their id.
func (b Bound) ApprovedInGit() bool {
	return b.controller.kind == terraformKind && b.mode() == Manual && b.fault() == nil
}
