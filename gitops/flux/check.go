package flux

import (
	"slices"

	"sigs.k8s.io/kustomize/kyaml/resid"
)

// liveObject is what two resources must share to be the same object in a cluster.
type liveObject struct{ root, cluster, group, kind, namespace, name string }

// holder is a file that holds a live object, and the build that applies it.
type holder struct {
	file string
	unit *unit
}

func (g *Graph) liveObject(u *unit, id resid.ResId) liveObject {
	live := liveObject{u.root, u.cluster, id.Group, id.Kind, id.EffectiveNamespace(), id.Name}
	if len(g.options.ClusterScoped) > 0 && slices.Contains(g.options.ClusterScoped, id.Kind+"."+id.Group) {
		live.namespace = ""
	}
	return live
}

// check records what a unit applies, and finds what would fail its build without building it.
func (g *Graph) check(u *unit) {
	t := &tracer{work: g.work, matched: map[*step]int{}}
	u.dropped = map[[2]string]string{}
	for _, sc := range u.scopes {
		for file, doc := range sc.documents {
			id, applied := t.identify(sc, doc)
			if t.failure != nil {
				u.fail(file, "%v", t.failure)
			}
			if !applied {
				u.dropped[[2]string{doc.id.Kind, doc.id.Name}] = file
			}
			if !applied || doc.hashed {
				continue
			}
			live := g.liveObject(u, id)
			if other := g.applied[live]; other.unit == u && live.namespace != "" {
				u.fail(file, "%s %s is also in %s", id.Kind, id.Name, other.file)
			}
			g.applied[live] = holder{file, u}
			if doc.badVariable && u.variables.mode == always {
				if _, err := sc.render(doc, g.work); err != nil {
					u.fail(file, "%v", err)
				}
			}
		}
	}
	for _, at := range u.needy {
		switch {
		case at.reads != nil:
			g.checkSource(at)
		case t.matched[at] == 0 && !u.partial:
			u.fail(at.file, "it lacks %s", at.needs)
		case t.matched[at] > 1 && at.alone:
			u.fail(at.file, "more than one resource is or was %s", at.needs)
		}
	}
}

func (g *Graph) checkSource(at *step) {
	switch sources := at.findSources(g.work); {
	case len(sources) == 1:
		source := &subject{ids: sources[0].ids, work: g.work}
		source.set(sources[0].object)
		if err := at.apply(source, at); err != nil {
			at.unit.fail(at.file, "%v", err)
		}
	case len(sources) > 1 || !at.unit.partial:
		at.unit.fail(at.file, "the source of a replacement matches %d resources", len(sources))
	}
}
