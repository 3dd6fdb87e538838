package plan

import (
	"cmp"
	"slices"

	"github.com/claimdesk/claimdesk/schemas"
)

// installs reports whether a root's cluster has a package. One that pins none itself is taken to have all.
// A nil package stands for the repository's own files.
func installs(pins []pin, root string, wanted *loadedPackage) bool {
	return wanted == nil || root == "" || !slices.ContainsFunc(pins, func(p pin) bool { return p.root == root }) ||
		slices.ContainsFunc(pins, func(p pin) bool { return (p.root == root || p.root == "") && slices.Contains(p.packages, wanted) })
}

// joinCatalogs joins definitions, each from the package at the same index. Clusters may pin different versions,
// as during a rollout, so each that pins any gets a catalog of its own. In the joint one, the first in order wins.
func joinCatalogs(all []schemas.Definitions, from []*loadedPackage, pins []pin, order []string) (*schemas.Catalog, map[string]*schemas.Catalog) {
	var roots []string
	for _, p := range pins {
		if p.root != "" && !slices.Contains(roots, p.root) {
			roots = append(roots, p.root)
		}
	}
	if len(roots) < 2 {
		return schemas.NewCatalog(all...), nil
	}
	slices.SortFunc(roots, func(a, b string) int { return cmp.Or(slices.Index(order, a)-slices.Index(order, b), cmp.Compare(a, b)) })
	var joint schemas.Definitions
	byRoot, seen := map[string]*schemas.Catalog{}, map[[2]string]bool{}
	for _, root := range roots {
		var own []schemas.Definitions
		for i, definitions := range all {
			if installs(pins, root, from[i]) {
				own = append(own, definitions)
			}
		}
		byRoot[root] = schemas.NewCatalog(own...)
		joint.Problems = append(joint.Problems, byRoot[root].Problems()...)
		for _, kind := range byRoot[root].Kinds() {
			if key := [2]string{kind.APIVersion, kind.Kind}; !seen[key] {
				seen[key], joint.Kinds = true, append(joint.Kinds, kind)
			}
		}
	}
	return schemas.NewCatalog(joint), byRoot
}

// CatalogOf returns the kinds that a root's cluster serves.
func (s *Snapshot) CatalogOf(root string) *schemas.Catalog {
	return cmp.Or(s.definitions.byRoot[root], s.Catalog)
}

// kindIn returns the plan's kind as a root's cluster serves it.
func (p *Plan) kindIn(root string) *schemas.Kind {
	kind, _ := p.snapshot.CatalogOf(root).Find(p.Kind.APIVersion, p.Kind.Kind) // checkServed reports it
	return cmp.Or(kind, p.Kind)
}

// checkServed refuses a resource for a cluster whose own pins do not give its kind.
func (p *Plan) checkServed() error {
	if p.module != nil {
		return nil
	}
	for _, e := range p.effective() {
		root := e.Application.Root
		_, err := p.snapshot.CatalogOf(root).Find(p.Kind.APIVersion, p.Kind.Kind)
		switch {
		case err == nil || e.Object == nil:
		case slices.ContainsFunc(p.snapshot.pins, func(each pin) bool { return each.root == root && each.fault != "" }):
			return p.snapshot.lacks(p.Kind.Kind)
		case p.After != nil:
			p.Add(schemas.Errorf(nil, "In the packages that %s pins, %v.", root, err))
		}
	}
	return nil
}
