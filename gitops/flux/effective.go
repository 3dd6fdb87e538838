package flux

import (
	"errors"

	"github.com/claimdesk/claimdesk/manifest"
)

// rendered is a resource as one scope gives it to the cluster.
type rendered struct {
	object     manifest.Object
	unresolved []manifest.Path
	doubt      string
}

func (sc *scope) render(doc document, work *workspace) (rendered, error) {
	u := sc.unit
	s, err := (&tracer{work: work}).transform(doc, sc.first, nil)
	if err != nil || s.object == nil || isLocal(s.object) {
		return rendered{doubt: s.doubt}, err
	}
	doubt := u.doubt(s)
	s.tidyAnnotations()
	delivered := u.variables.deliver(s.object, work)
	if delivered.err != nil {
		return rendered{}, delivered.err
	}
	s.set(delivered.object)
	err = errors.Join(s.addPairs("labels", u.labels), s.addPairs("annotations", u.annotations))
	return rendered{s.object, delivered.unresolved, doubt}, err
}

// Effective returns a resource of a file as each application gives it to the cluster, in the order of Applications.
// The error is a *Refusal: a build would fail on the resource, or what it does cannot be worked out.
func (g *Graph) Effective(path string, stored manifest.Object) ([]Effective, error) {
	return effective(g.placed[path], stored)
}

func effective(scopes []*scope, stored manifest.Object) ([]Effective, error) {
	var all []Effective
	doc := newDocument(stored)
	for _, sc := range scopes {
		done, err := sc.render(doc, nil)
		// The cause of a buildError stays out of the message, as it may quote a patch or another resource.
		if failed, ok := errors.AsType[*buildError](err); ok {
			return nil, refuse(nil, "Flux's build would fail: a patch, replacement or transformer that %s applies does not fit this resource", failed.file)
		}
		if err != nil {
			return nil, refuse(firstText(stored, hasBadVariable), "Flux's build would fail on this resource: %v", err)
		}
		if done.doubt != "" {
			return nil, refuse(nil, "what Flux would apply cannot be worked out: %s has a setting that is not followed, and may change this resource", done.doubt)
		}
		all = append(all, Effective{
			Application: sc.application(),
			Object:      done.object,
			Unresolved:  done.unresolved,
			Prunes:      sc.unit.prune && done.object != nil && !isMarked(done.object, pruneKey) && !isMarked(done.object, reconcileKey),
		})
	}
	return all, nil
}

// firstText returns the path of the first string that passes the test, or nil.
func firstText(object manifest.Object, test func(string) bool) manifest.Path {
	var first manifest.Path
	manifest.Walk(nil, object, func(field manifest.Path, value any) {
		if text, isText := value.(string); isText && first == nil && test(text) {
			first = append(first, field...)
		}
	})
	return first
}

// Typed returns a resource of a file as a requester reads it: escapes removed, variables left.
func (g *Graph) Typed(path string, stored manifest.Object) manifest.Object {
	if anyText(stored, holdsMark) && substitutionOf(g.placed[path], stored) == always {
		return mapObject(stored, unescape)
	}
	return stored
}

// substitutionOf says whether the scopes substitute in a resource, which an overlay can turn off.
func substitutionOf(scopes []*scope, object manifest.Object) substitution {
	var seen [sometimes + 1]bool
	for _, sc := range scopes {
		mode := sc.unit.variables.mode
		if mode != never || len(scopes) > 1 {
			// A failure leaves the resource as far as it got, and is reported when it is rendered.
			s, _ := (&tracer{}).transform(newDocument(object), sc.first, nil)
			if s.object == nil {
				continue
			}
			if isMarked(s.object, substituteKey) {
				mode = never
			}
		}
		seen[mode] = true
	}
	switch {
	case seen[sometimes] || seen[always] && seen[never]:
		return sometimes
	case seen[always]:
		return always
	}
	return never
}
