package flux

import (
	"fmt"
	"maps"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/claimdesk/claimdesk/manifest"
)

// operation is one transformer of a kustomization, as it acts on a single resource.
type operation struct {
	// selects rules out resources by their identities so far. Nil selects all.
	selects func(history) bool
	// rename is what apply does to an identity, if anything.
	rename func(resid.ResId) resid.ResId
	// opaque is set when only apply can tell the identity afterwards.
	opaque bool
	apply  func(s *subject, at *step) error
	// needs describes the resource without which the build fails, if there is one.
	needs string
	// alone is set when the build also fails if there are several.
	alone bool
	// reads picks the resource that the operation copies a value from.
	reads func(history) bool
}

// step is an operation at its place in a build. Following next gives all that happens to a resource, in order.
type step struct {
	*operation
	unit *unit
	// file holds the operation.
	file string
	next *step
	// sources are the resources that reads picks, as they are at this step. Index fills them in.
	sources []*subject
	sourced bool
}

// history lists the identities that a resource has had: selectors also match earlier ones.
type history []resid.ResId

func (h history) current() resid.ResId { return h[len(h)-1] }

func (h history) with(id resid.ResId) history {
	if id == h.current() {
		return h
	}
	return append(h, id)
}

// subject is a resource on its way through the steps. Its object is nil once it is deleted.
// It owns the object's top level and metadata, and shares everything else.
type subject struct {
	object manifest.Object
	ids    history
	// doubt names a file whose effect on the resource cannot be worked out.
	doubt string
	work  *workspace
}

func (s *subject) set(object manifest.Object) {
	s.object = maps.Clone(object)
	if object != nil {
		metadata := manifest.Object{}
		maps.Copy(metadata, manifest.Mapping(object, "metadata"))
		s.object["metadata"] = metadata
	}
}

func (s *subject) metadata() manifest.Object { return manifest.Mapping(s.object, "metadata") }

func (s *subject) kustomize(j job) error {
	done := s.work.remember(func() result {
		object, err := j.run(s.object)
		return result{object: object, err: err}
	}, j, s.object)
	if done.err == nil {
		s.set(done.object)
	}
	return done.err
}

// buildError is a failure of the build, in the named file. Its cause may quote other resources.
type buildError struct {
	file  string
	cause error
}

func (e *buildError) Error() string { return fmt.Sprintf("%s: %v", e.file, e.cause) }
func (e *buildError) Unwrap() error { return e.cause }

// tracer takes resources through their steps. Its zero value keeps no record and is the only one used after Index.
type tracer struct {
	work *workspace
	// matched counts, for the steps that need one, the resources that identify took through them.
	matched map[*step]int
	needy   []*step
	ids     history
	// failure is why identify last could not finish.
	failure error
}

func (t *tracer) selects(at *step, ids history) bool {
	if at.selects != nil && !at.selects(ids) {
		return false
	}
	if at.needs != "" && t.matched != nil {
		t.needy = append(t.needy, at)
	}
	return true
}

// transform takes a resource from its first step up to, but not through, stop.
func (t *tracer) transform(doc document, first, stop *step) (*subject, error) {
	s := &subject{ids: history{doc.id}, work: t.work}
	s.set(doc.object)
	for at := first; at != stop; at = at.next {
		if !t.selects(at, s.ids) {
			continue
		}
		if err := at.apply(s, at); err != nil {
			return s, &buildError{at.file, err}
		}
		switch {
		case s.object == nil:
			return s, nil
		case at.opaque:
			s.ids = s.ids.with(idOf(s.object))
		case at.rename != nil:
			s.ids = s.ids.with(at.rename(s.ids.current()))
		}
	}
	return s, nil
}

// trace follows only the identity, which is far cheaper than transform. It gives up at an opaque step.
func (t *tracer) trace(doc document, first, stop *step) (known bool) {
	t.ids = append(t.ids[:0], doc.id)
	for at := first; at != stop; at = at.next {
		switch {
		case !at.opaque && at.rename == nil && at.needs == "", !t.selects(at, t.ids):
		case at.opaque:
			return false
		case at.rename != nil:
			t.ids = t.ids.with(at.rename(t.ids.current()))
		}
	}
	return true
}

// identify returns the identity under which a scope applies a resource, unless it drops it.
func (t *tracer) identify(sc *scope, doc document) (id resid.ResId, applied bool) {
	t.failure, t.needy = nil, t.needy[:0]
	if t.trace(doc, sc.first, nil) {
		id, applied = t.ids.current(), !doc.local
	} else {
		var s *subject
		t.needy = t.needy[:0]
		s, t.failure = t.transform(doc, sc.first, nil)
		id, applied = s.ids.current(), s.object != nil && !isLocal(s.object)
	}
	for _, at := range t.needy {
		t.matched[at]++
	}
	if vars := &sc.unit.variables; (holdsDollar(id.Name) || holdsDollar(id.Namespace)) && vars.applyTo(doc.object) {
		id.Name, id.Namespace = vars.expand(id.Name), vars.expand(id.Namespace)
	}
	return id, applied
}

// passes reports whether a scope's resources go through a step.
func (sc *scope) passes(wanted *step) bool {
	at := sc.first
	for at != nil && at != wanted {
		at = at.next
	}
	return at != nil
}

// findSources looks, once, for the resources that the step reads.
func (at *step) findSources(work *workspace) []*subject {
	if at.sourced {
		return at.sources
	}
	at.sourced = true
	t := &tracer{work: work}
	for _, sc := range slices.DeleteFunc(slices.Clone(at.unit.scopes), func(sc *scope) bool { return !sc.passes(at) }) {
		for _, doc := range sc.documents {
			if t.trace(doc, sc.first, at) && !at.reads(t.ids) {
				continue
			}
			if s, err := t.transform(doc, sc.first, at); err == nil && s.object != nil && at.reads(s.ids) {
				s.work = nil
				at.sources = append(at.sources, s)
			}
		}
	}
	return at.sources
}
