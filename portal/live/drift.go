package live

import (
	"slices"

	"github.com/claimdesk/claimdesk/gitops/cluster"
	"github.com/claimdesk/claimdesk/manifest"
)

// differences lists where a live spec is not what Git asks for. Before is Git's side.
func (x expectation) differences(o *cluster.Object) []manifest.Difference {
	if o.APIVersion != x.id.APIVersion {
		return nil
	}
	all := manifest.Diff(manifest.Object{"spec": x.spec}, manifest.Object{"spec": o.Spec}, nil)
	return slices.DeleteFunc(all, func(d manifest.Difference) bool {
		switch {
		case overlaps(d.Path, x.unresolved):
			return true // its value comes from a Secret, or from a variable that is not known here
		case d.Before.Set:
			// The API server drops a null, and gives 1.0 back as 1.
			return d.Before.Value == nil || d.After.Set && d.Before.String() == d.After.String()
		}
		if x.module != nil && x.id.Kind == "Terraform" && len(d.Path) > 1 && steersRun(d) {
			return false
		}
		return !d.Path[len(d.Path)-1].IsIndex && x.controllerMayAdd(d.Path)
	})
}

// controllerMayAdd reports whether a field that Git leaves out may be a controller's.
// Crossplane writes only its own part of a spec; of other controllers nothing is known.
func (x expectation) controllerMayAdd(path manifest.Path) bool {
	if x.kind == nil || !x.kind.FromXRD || len(path) < 2 {
		return true
	}
	field := x.kind.Spec.Property(path[1].Key)
	return field != nil && field.Machinery
}

func overlaps(path manifest.Path, others []manifest.Path) bool {
	return slices.ContainsFunc(others, func(other manifest.Path) bool { return path.Within(other) || other.Within(path) })
}
