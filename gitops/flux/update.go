package flux

import (
	"slices"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/gitops/yamledit"
	"github.com/claimdesk/claimdesk/manifest"
)

// Update plans a change of one document, which index names as manifest.Document does. Values that are
// as Typed gave them keep their spelling, and if all are, the outcome has no Changes.
func (g *Graph) Update(path string, index int, typed manifest.Object, order manifest.KeyOrder) (Outcome, error) {
	data, documents, err := g.open(path, index)
	if err != nil {
		return Outcome{}, err
	}
	old, scopes := documents[index].Object(), g.placed[path]
	if sopsMAC(old) != "" {
		return Outcome{}, refuse(nil, "the resource is encrypted with SOPS, and any change would break it")
	}
	if field := changedIdentity(old, typed); field != nil {
		return Outcome{}, refuse(field, "this cannot be changed: create a new resource instead")
	}
	outcome := Outcome{Stored: old}
	if !manifest.Equal(g.Typed(path, old), typed) {
		if outcome.Stored, err = g.spell(scopes, typed, old); err != nil {
			return Outcome{}, err
		}
		if data, err = yamledit.Update(data, index, outcome.Stored, order); err != nil {
			return Outcome{}, refuse(nil, "%s cannot be changed safely: %v", path, err)
		}
		outcome.Changes = []files.Change{{Path: path, Data: data}}
	}
	if outcome.Effective, err = effective(scopes, outcome.Stored); err != nil {
		return Outcome{}, err
	}
	if len(outcome.Changes) > 0 && g.reachesFurther(path, old, outcome.Stored) {
		if _, err := g.after(outcome.Changes); err != nil {
			return Outcome{}, err
		}
	}
	return outcome, nil
}

// open reads the file that holds a resource.
func (g *Graph) open(path string, index int) ([]byte, []manifest.Document, error) {
	file := g.tree.File(path)
	if file == nil {
		return nil, nil, refuse(nil, "%s does not exist", path)
	}
	if g.IsInput(path) || isKustomizationFile(path) {
		return nil, nil, refuse(nil, "%s configures a build, as a patch does, and is not a resource of its own", path)
	}
	documents, err := file.Documents()
	if err != nil {
		return nil, nil, refuse(nil, "%s cannot be read: %v", path, err)
	}
	if index < 0 || index >= len(documents) || documents[index].Object() == nil {
		return nil, nil, refuse(nil, "%s has no resource as its document %d", path, index+1)
	}
	data, _ := file.Bytes() // Documents has read it.
	return data, documents, nil
}

func changedIdentity(old, typed manifest.Object) manifest.Path {
	switch before, now := manifest.Identify(old), manifest.Identify(typed); {
	case before.Group() != now.Group():
		return manifest.Keys("apiVersion")
	case before.Kind != now.Kind:
		return manifest.Keys("kind")
	case unescape(before.Name) != now.Name && before.Name != now.Name:
		return manifest.Keys("metadata", "name")
	case before.Namespace != now.Namespace:
		return manifest.Keys("metadata", "namespace")
	}
	return nil
}

// reachesFurther reports whether a change could break a build in a way that the resource's own chain does not show.
func (g *Graph) reachesFurther(path string, old, stored manifest.Object) bool {
	return newDocument(stored).role != noRole || g.inputs[path] || !slices.Equal(g.Identities(path, old), g.Identities(path, stored))
}
