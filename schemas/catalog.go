package schemas

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/version"

	"github.com/claimdesk/claimdesk/manifest"
)

// Catalog holds the kinds of several files.
type Catalog struct {
	kinds    []*Kind
	byName   map[string][]*Kind
	problems []Problem
}

// NewCatalog joins definitions. A kind that is defined twice in different ways is left out,
// since either could be the one that the cluster serves.
func NewCatalog(all ...Definitions) *Catalog {
	catalog := &Catalog{byName: map[string][]*Kind{}}
	type key struct{ apiVersion, kind string }
	first, disputed := map[key]*Kind{}, map[key]bool{}
	for _, definitions := range all {
		catalog.problems = append(catalog.problems, definitions.Problems...)
		for _, kind := range definitions.Kinds {
			id := key{kind.APIVersion, kind.Kind}
			if other := first[id]; other == nil {
				first[id] = kind
			} else if other.Digest != kind.Digest {
				disputed[id] = true
				message := fmt.Sprintf("%s %s is defined differently in %s; remove one of them", kind.APIVersion, kind.Kind, other.Source)
				catalog.problems = append(catalog.problems, Problem{kind.Source, message})
			}
		}
	}
	for id, kind := range first {
		if !disputed[id] {
			catalog.kinds = append(catalog.kinds, kind)
		}
	}
	slices.SortFunc(catalog.kinds, compareKinds)
	for _, kind := range catalog.kinds {
		catalog.byName[kind.Kind] = append(catalog.byName[kind.Kind], kind)
	}
	return catalog
}

// With returns a catalog that has some more definitions.
func (c *Catalog) With(more Definitions) *Catalog {
	return NewCatalog(Definitions{c.kinds, c.problems}, more)
}

func compareKinds(a, b *Kind) int {
	if order := cmp.Or(strings.Compare(a.Kind, b.Kind), strings.Compare(a.Group, b.Group)); order != 0 {
		return order
	}
	switch {
	case a.Preferred:
		return -1
	case b.Preferred:
		return 1
	}
	return version.CompareKubeAwareVersionStrings(b.APIVersion[len(b.Group)+1:], a.APIVersion[len(a.Group)+1:])
}

// Kinds lists every version of every kind by name, each kind's preferred version first.
func (c *Catalog) Kinds() []*Kind { return c.kinds }

// Problems lists the definitions that could not be used.
func (c *Catalog) Problems() []Problem { return c.problems }

// Named lists the versions of the kinds with this name, in the order of Kinds.
func (c *Catalog) Named(kind string) []*Kind { return c.byName[kind] }

// Knows reports whether a resource is of a known kind, in whatever version.
func (c *Catalog) Knows(id manifest.Identity) bool {
	return slices.ContainsFunc(c.byName[id.Kind], func(k *Kind) bool { return k.Group == id.Group() })
}

// Misspelt returns an error for a resource of a known group whose kind is almost a known one, or could be no kind at all.
// Other unknown kinds pass, since the catalog may hold only part of a group.
func (c *Catalog) Misspelt(id manifest.Identity) error {
	if c.Knows(id) {
		return nil
	}
	var names []string
	for _, known := range c.kinds {
		if known.Group == id.Group() {
			names = append(names, known.Kind)
		}
	}
	hint := Suggest(id.Kind, names)
	if len(names) == 0 || hint == "" && len(validation.IsDNS1035Label(strings.ToLower(id.Kind))) == 0 {
		return nil
	}
	return fmt.Errorf("no schema defines the kind %q in %s%s", shorten(id.Kind), id.Group(), hint)
}

// Find returns one version of a kind, or an error that says what there is instead.
func (c *Catalog) Find(apiVersion, kind string) (*Kind, error) {
	var served []string
	for _, candidate := range c.byName[kind] {
		if candidate.APIVersion == apiVersion {
			return candidate, nil
		}
		served = append(served, candidate.APIVersion)
	}
	if len(served) > 0 {
		return nil, fmt.Errorf("%s is served as %s, not as %q", kind, strings.Join(served, " and "), shorten(apiVersion))
	}
	names := make([]string, len(c.kinds))
	for i, known := range c.kinds {
		names[i] = known.Kind
	}
	return nil, fmt.Errorf("no schema defines the kind %q%s", shorten(kind), Suggest(kind, names))
}
