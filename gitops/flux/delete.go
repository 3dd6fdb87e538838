package flux

import (
	"path"
	"slices"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/gitops/yamledit"
	"github.com/claimdesk/claimdesk/manifest"
)

// Delete plans the removal of one document. A file left empty goes with every entry that lists it, and so does
// its folder if only an empty kustomization is left there, unless Options.Keep or a build needs the folder.
func (g *Graph) Delete(path string, index int) (Outcome, error) {
	data, documents, err := g.open(path, index)
	if err != nil {
		return Outcome{}, err
	}
	if len(documents) == 1 {
		return g.deleteFile(path)
	}
	mac := sopsMAC(documents[index].Object())
	if mac != "" && slices.ContainsFunc(documents, func(other manifest.Document) bool { return other.Index != index && sopsMAC(other.Object()) == mac }) {
		return Outcome{}, refuse(nil, "SOPS encrypted %s as a whole, so removing one document would break the others", path)
	}
	if data, err = yamledit.RemoveDocument(data, index); err != nil {
		return Outcome{}, refuse(nil, "%s cannot be changed safely: %v", path, err)
	}
	return g.verified([]files.Change{{Path: path, Data: data}})
}

func (g *Graph) verified(changes []files.Change) (Outcome, error) {
	if _, err := g.after(changes); err != nil {
		return Outcome{}, err
	}
	return Outcome{Changes: changes}, nil
}

func (g *Graph) deleteFile(name string) (Outcome, error) {
	if folder, lister := g.emptiedFolder(name); folder != "" {
		if outcome, err := g.remove([]string{name, lister}, name, folder); err == nil {
			return outcome, nil
		}
	}
	return g.remove([]string{name}, name)
}

// emptiedFolder finds the folder that would hold nothing but a kustomization of nothing once a file is gone.
func (g *Graph) emptiedFolder(name string) (folder, lister string) {
	folder = path.Dir(name)
	lister = g.kustomizationIn(folder)
	needed := func(other string) bool { return files.Within(other, folder) }
	if lister == "" || len(g.tree.Dir(folder).Entries()) != 2 ||
		slices.ContainsFunc(g.options.Keep, needed) || slices.ContainsFunc(g.listers[lister], func(sc *scope) bool { return sc.parent == nil }) ||
		!kustomizationOf(g.tree.File(lister)).bringsNothing(func(entry string) bool { return path.Join(folder, entry) == name }) {
		return "", ""
	}
	return folder, lister
}

// remove deletes files, the resource's own first, and every entry that names one of the unlisted paths.
func (g *Graph) remove(deleted []string, unlisted ...string) (Outcome, error) {
	var changes []files.Change
	for _, name := range deleted {
		changes = append(changes, files.Change{Path: name, Delete: true})
	}
	// Kustomizations that Flux does not reach are kept whole too: someone may switch them on.
	for name, file := range g.tree.Under(".") {
		if !isKustomizationFile(name) || slices.Contains(deleted, name) {
			continue
		}
		isGone := func(entry string) bool { return g.names(name, entry, unlisted) }
		if !slices.ContainsFunc(kustomizationOf(file).Resources, isGone) {
			continue
		}
		data, err := editKustomization(file, func(settings manifest.Object) { unlist(settings, isGone) })
		if err != nil {
			return Outcome{}, refuse(nil, "the entry for this resource cannot be taken out of %s; an admin must repair or simplify that file", name)
		}
		changes = append(changes, files.Change{Path: name, Data: data})
	}
	tree, err := g.tree.With(changes...)
	if err != nil {
		return Outcome{}, refuse(nil, "%v", err)
	}
	// Git keeps no empty folder, and Flux fails on a path that is gone instead of pruning what it held.
	for _, sc := range g.placed[deleted[0]] {
		top := sc.unit.scopes[0].folder
		keeper := files.Change{Path: path.Join(top, ".gitkeep"), Data: []byte{}}
		if top != "" && tree.Dir(top) == nil && !slices.ContainsFunc(changes, func(c files.Change) bool { return c.Path == keeper.Path }) {
			changes = append(changes, keeper)
		}
	}
	return g.verified(changes)
}

// names reports whether an entry of a kustomization file stands for one of the repository paths.
func (g *Graph) names(lister, entry string, paths []string) bool {
	scopes := g.listers[lister]
	if len(scopes) == 0 {
		return slices.Contains(paths, path.Join(path.Dir(lister), entry))
	}
	return slices.ContainsFunc(scopes, func(sc *scope) bool {
		for _, origin := range sc.unit.source.originsOf(path.Join(sc.dir, entry)) {
			if found := g.tree.Lookup(origin); found.File != nil || found.Dir != nil {
				return slices.Contains(paths, origin)
			}
		}
		return false
	})
}

// unlist leaves an emptied list as [], since kustomize rejects a kustomization that has no setting at all.
func unlist(settings manifest.Object, isGone func(entry string) bool) {
	for _, key := range []string{"resources", "bases"} {
		if entries := manifest.List(settings, key); entries != nil {
			settings[key] = slices.DeleteFunc(slices.Clone(entries), func(item any) bool {
				entry, isText := item.(string)
				return isText && isGone(entry)
			})
		}
	}
	if bases, isList := settings["bases"].([]any); isList && len(bases) == 0 {
		delete(settings, "bases")
		settings["resources"] = append([]any{}, manifest.List(settings, "resources")...)
	}
}
