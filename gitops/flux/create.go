package flux

import (
	"slices"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/manifest"
)

// Create plans a new file that holds one resource, and the line that makes Flux apply it.
func (g *Graph) Create(path string, typed manifest.Object, order manifest.KeyOrder) (Outcome, error) {
	return g.create(path, typed, order, true)
}

// TryCreate refuses what Create refuses, but may leave out the new file's text, which is most of the work.
func (g *Graph) TryCreate(path string, typed manifest.Object) (Outcome, error) {
	return g.create(path, typed, nil, false)
}

func (g *Graph) create(path string, typed manifest.Object, order manifest.KeyOrder, withText bool) (Outcome, error) {
	if err := g.checkNewFile(path, typed); err != nil {
		return Outcome{}, err
	}
	at := g.place(path)
	if at.fix != "" {
		return Outcome{}, refuse(nil, "Flux would not apply %s. An admin can change that: %s", path, at.fix)
	}
	stored, err := g.spell(at.scopes, typed, nil)
	if err != nil {
		return Outcome{}, err
	}
	if err := g.checkUnique(at.scopes, stored); err != nil {
		return Outcome{}, err
	}
	harmless := !allBlocked(at.scopes) && newDocument(stored).role == noRole && !isNamed(at.scopes, stored)
	outcome := Outcome{Changes: []files.Change{{Path: path}}, Stored: stored}
	if withText || !harmless || !manifest.IsModest(stored) {
		if outcome.Changes[0].Data, err = encodeExactly(stored, order); err != nil {
			return Outcome{}, err
		}
	}
	if outcome.Effective, err = effective(at.scopes, stored); err != nil {
		return Outcome{}, err
	}
	if !slices.ContainsFunc(outcome.Effective, func(e Effective) bool { return e.Object != nil }) {
		return Outcome{}, refuse(nil, "Flux would not apply %s: the build of %s drops a resource like this one", path, at.scopes[0].unit.scopes[0].blame())
	}
	if at.lister != "" {
		if list := kustomizationOf(g.tree.File(at.lister)).listing(); !list.listed[at.entry] {
			data, err := list.add(at.entry)
			if err != nil {
				return Outcome{}, refuse(nil, "the new file cannot be listed in %s; an admin must repair or simplify that file", at.lister)
			}
			outcome.Changes = append(outcome.Changes, files.Change{Path: at.lister, Data: data})
		}
	}
	if harmless {
		return outcome, nil
	}
	// The resource may change the graph itself, be the missing piece of a broken build, or make a patch ambiguous.
	after, err := g.after(outcome.Changes)
	if err != nil {
		return Outcome{}, err
	}
	if scopes := after.placed[path]; allBlocked(scopes) {
		return Outcome{}, refuse(nil, "Flux would not apply %s: its build is broken, and an admin must first repair %s", path, at.scopes[0].unit.blocker)
	}
	return outcome, nil
}

func encodeExactly(stored manifest.Object, order manifest.KeyOrder) ([]byte, error) {
	data, err := manifest.Encode(stored, order)
	if err != nil {
		return nil, err
	}
	if written, err := manifest.Parse(data); err != nil {
		return nil, refuse(nil, "the resource cannot be stored: %v", err)
	} else if len(written) != 1 || !manifest.Equal(written[0].Value, stored) {
		return nil, refuse(firstDifference(stored, written), "this value cannot be stored exactly as typed")
	}
	return data, nil
}

func (g *Graph) checkNewFile(path string, typed manifest.Object) error {
	if err := files.CheckPath(path); err != nil {
		return refuse(nil, "%v", err)
	}
	if entry := g.tree.Lookup(path); entry.File != nil || entry.Dir != nil {
		return &Refusal{Message: path + " already exists", Exists: true}
	}
	if !files.IsManifest(path) || isKustomizationFile(path) {
		return refuse(nil, "%s cannot hold a resource: the name must end in .yaml or .yml, and not be that of a kustomization file", path)
	}
	for _, keys := range [][]string{{"apiVersion"}, {"kind"}, {"metadata", "name"}} {
		if manifest.Text(typed, keys...) == "" {
			return refuse(manifest.Keys(keys...), "a resource needs this")
		}
	}
	return nil
}

// checkUnique refuses a resource that would be the same live object as one that is already applied, or would be applied twice by one build.
func (g *Graph) checkUnique(scopes []*scope, stored manifest.Object) error {
	name, doc := manifest.Keys("metadata", "name"), newDocument(stored)
	own := map[liveObject]*unit{}
	for _, sc := range scopes {
		id, applied := (&tracer{}).identify(sc, doc)
		if !applied {
			continue
		}
		if file, taken := sc.unit.dropped[[2]string{doc.id.Kind, doc.id.Name}]; taken {
			return &Refusal{Path: name, Message: "a resource of this kind and name is already part of the same build, from " + file, Exists: true}
		}
		live := g.liveObject(sc.unit, id)
		if other, taken := g.applied[live]; taken {
			return &Refusal{Path: name, Message: "a resource of this kind and name is already applied to the same place, from " + other.file, Exists: true}
		}
		if own[live] == sc.unit {
			return refuse(name, "Flux's build would fail: %s would include this resource twice", sc.unit.scopes[0].blame())
		}
		own[live] = sc.unit
	}
	return nil
}

// isNamed reports whether a patch, or another setting that needs a particular resource, picks this one.
func isNamed(scopes []*scope, stored manifest.Object) bool {
	t := &tracer{matched: map[*step]int{}}
	for _, sc := range scopes {
		t.identify(sc, newDocument(stored))
	}
	return len(t.matched) > 0
}

// firstDifference finds a scalar that did not come back from its file.
func firstDifference(want manifest.Object, written []manifest.Document) manifest.Path {
	var first manifest.Path
	manifest.Walk(nil, want, func(field manifest.Path, value any) {
		if len(written) > 0 && (first == nil || field.Within(first)) {
			if got, found := field.Lookup(written[0].Value); !found || !manifest.Equal(got, value) {
				first = slices.Clone(field)
			}
		}
	})
	return first
}

// after indexes the tree with the changes made, and refuses them if they break a build or leave another file unapplied.
func (g *Graph) after(changes []files.Change) (*Graph, error) {
	tree, err := g.tree.With(changes...)
	if err != nil {
		return nil, refuse(nil, "%v", err)
	}
	after := Index(tree, g.options, g)
	for _, problem := range after.problems {
		if after.breaks[problem] && !g.breaks[problem] {
			return nil, refuse(nil, "Flux's build would fail, because of what %s expects; an admin must change that file first", problem.Path)
		}
	}
	orphan := ""
	for name, scopes := range g.placed {
		if len(after.placed[name]) < len(scopes) && tree.File(name) != nil && (orphan == "" || name < orphan) {
			orphan = name
		}
	}
	if orphan != "" {
		return nil, refuse(nil, "Flux would stop applying other resources, such as those in %s", orphan)
	}
	return after, nil
}
