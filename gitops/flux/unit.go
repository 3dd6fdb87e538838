package flux

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/claimdesk/claimdesk/manifest"
)

const (
	substituteKey = "kustomize.toolkit.fluxcd.io/substitute"
	pruneKey      = "kustomize.toolkit.fluxcd.io/prune"
	reconcileKey  = "kustomize.toolkit.fluxcd.io/reconcile"
)

// unit is one build: a Flux Kustomization, or a root that none applies.
type unit struct {
	name, root string
	// file declares the Kustomization. For a plain root it is the folder.
	file string
	// spec is nil for a plain root.
	spec       manifest.Object
	unresolved []manifest.Path
	// self is where the Kustomization itself lives, and cluster where it applies.
	self             address
	cluster          string
	path             string
	suspended, prune bool
	// labels and annotations are put on every resource after substitution.
	labels, annotations map[string]string
	variables           variables
	source              *source

	// scopes starts with the top one.
	scopes []*scope
	// needy are the steps that fail without some resource.
	needy  []*step
	inputs []string
	// dropped names, by kind and name, the files of resources that are built but not applied.
	dropped map[[2]string]string
	// partial is set when the build has resources that were not seen.
	partial bool
	// openAPI and vars name a kustomization file that has that setting.
	openAPI, vars string
	fields        []fieldDoubt

	notes, breaks []Problem
	// blocker is a file that stops the build from applying anything.
	blocker string
}

// address names an object in one of the clusters that a root drives. The root's own cluster is "".
type address struct{ cluster, namespace, name string }

// declaration is a Flux object as it is applied.
type declaration struct {
	object     manifest.Object
	unresolved []manifest.Path
	file       string
	parent     *unit
}

func (d declaration) address() address {
	id := manifest.Identify(d.object)
	return address{d.parent.cluster, cmp.Or(id.Namespace, "default"), id.Name}
}

// newRoot makes the unit of a folder that something other than a known Kustomization applies.
// Whether that prunes is unknown, so it assumes the more dangerous answer.
func newRoot(root string) *unit {
	return &unit{name: root, root: root, file: root, path: root, prune: true}
}

func newUnit(d declaration) *unit {
	spec, self := manifest.Mapping(d.object, "spec"), d.address()
	if spec == nil {
		spec = manifest.Object{}
	}
	u := &unit{
		name: self.namespace + "/" + self.name, root: d.parent.root, file: d.file,
		spec: spec, unresolved: d.unresolved, self: self, cluster: self.cluster,
		path:        cleanPath(manifest.Text(spec, "path")),
		suspended:   d.parent.suspended || spec["suspend"] == true,
		prune:       spec["prune"] == true,
		labels:      textPairs(manifest.Mapping(spec, "commonMetadata", "labels")),
		annotations: textPairs(manifest.Mapping(spec, "commonMetadata", "annotations")),
	}
	u.labels["kustomize.toolkit.fluxcd.io/name"] = self.name
	u.labels["kustomize.toolkit.fluxcd.io/namespace"] = self.namespace
	if remote := spec["kubeConfig"]; remote != nil {
		u.cluster = fmt.Sprint(self.cluster, "/", self.namespace, "/", remote)
	}
	return u
}

// isUnresolved reports whether a part of the spec holds a variable of unknown value.
func (u *unit) isUnresolved(keys ...string) bool {
	return len(u.unresolved) > 0 && slices.ContainsFunc(u.unresolved, func(field manifest.Path) bool {
		return field.Within(append(manifest.Keys("spec"), manifest.Keys(keys...)...))
	})
}

func (u *unit) note(file, format string, args ...any) {
	u.notes = append(u.notes, Problem{file, fmt.Sprintf(format, args...)})
}

// skip records something that was not followed, and may hold resources.
func (u *unit) skip(file, what string) {
	u.partial = true
	u.note(file, "%s is not followed", what)
}

func (u *unit) fail(file, format string, args ...any) {
	problem := Problem{file, u.name + " does not build: " + fmt.Sprintf(format, args...)}
	if len(u.breaks) == 0 || u.breaks[len(u.breaks)-1] != problem {
		u.breaks = append(u.breaks, problem)
	}
	u.blocker = cmp.Or(u.blocker, file)
}
