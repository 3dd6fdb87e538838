package compose

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas"
)

const extensionsGroup = "apiextensions.crossplane.io"

// Lookup lists the objects of one kind that the repository gives a cluster. Where keep is not nil,
// only those that it accepts are wanted, which saves working out how the others are applied.
type Lookup func(kind schema.GroupKind, keep func(manifest.Object) bool) []manifest.Object

// Cluster is what the repository says about one cluster.
type Cluster struct {
	catalog *schemas.Catalog
	lookup  Lookup
	// definitions holds each XRD under its composite's kind, and under its claim's.
	definitions map[schema.GroupKind]*definition
	activation  func() activation
	access      func() access
}

// definition is what an XRD says about composing.
type definition struct {
	composite           schema.GroupKind
	apiVersion          string
	legacy              bool
	preferred, enforced string
}

// NewCluster makes a cluster that serves the kinds of some XRDs.
func NewCluster(catalog *schemas.Catalog, xrds []manifest.Object, lookup Lookup) *Cluster {
	c := &Cluster{catalog: catalog, lookup: lookup, definitions: map[schema.GroupKind]*definition{}}
	c.activation, c.access = sync.OnceValue(c.readActivation), sync.OnceValue(c.readAccess)
	for _, xrd := range xrds {
		spec := manifest.Mapping(xrd, "spec")
		d := &definition{
			composite: schema.GroupKind{Group: manifest.Text(spec, "group"), Kind: manifest.Text(spec, "names", "kind")},
			legacy:    spec["scope"] == "LegacyCluster" || spec["scope"] == nil && xrd["apiVersion"] == extensionsGroup+"/v1",
			preferred: manifest.Text(spec, "defaultCompositionRef", "name"), enforced: manifest.Text(spec, "enforcedCompositionRef", "name"),
		}
		for _, version := range manifest.Mappings(spec, "versions") {
			if version["referenceable"] == true {
				d.apiVersion = d.composite.Group + "/" + manifest.Text(version, "name")
			}
		}
		c.definitions[d.composite] = d
		if claim := manifest.Text(spec, "claimNames", "kind"); claim != "" {
			c.definitions[schema.GroupKind{Group: d.composite.Group, Kind: claim}] = d
		}
	}
	return c
}

// KindOf returns an object's group and kind.
func KindOf(object manifest.Object) schema.GroupKind {
	id := manifest.Identify(object)
	return schema.GroupKind{Group: id.Group(), Kind: id.Kind}
}

func nameOf(object manifest.Object) string { return manifest.Text(object, "metadata", "name") }

func (c *Cluster) all(group, kind string) []manifest.Object {
	return c.lookup(schema.GroupKind{Group: group, Kind: kind}, nil)
}

// machinery is where Crossplane's own fields are in a composite or claim.
func (d *definition) machinery() []string {
	if d.legacy {
		return []string{"spec"}
	}
	return []string{"spec", "crossplane"}
}

// compositions lists those that can compose a definition's composite, by name.
func (c *Cluster) compositions(d *definition) []manifest.Object {
	found := c.lookup(schema.GroupKind{Group: extensionsGroup, Kind: "Composition"}, func(composition manifest.Object) bool {
		reference := manifest.Mapping(composition, "spec", "compositeTypeRef")
		return reference["kind"] == d.composite.Kind && reference["apiVersion"] == d.apiVersion
	})
	slices.SortStableFunc(found, func(a, b manifest.Object) int { return strings.Compare(nameOf(a), nameOf(b)) })
	return slices.CompactFunc(found, func(a, b manifest.Object) bool { return nameOf(a) == nameOf(b) })
}

// Choices lists the Compositions that a resource of a kind can have, and the field that names one.
func (c *Cluster) Choices(kind *schemas.Kind) (field manifest.Path, names []string) {
	d := c.definitions[schema.GroupKind{Group: kind.Group, Kind: kind.Kind}]
	if d == nil {
		return nil, nil
	}
	for _, composition := range c.compositions(d) {
		if name := nameOf(composition); cmp.Or(d.enforced, name) == name {
			names = append(names, name)
		}
	}
	return manifest.Keys(append(d.machinery(), "compositionRef", "name")...), names
}

// candidates narrows Compositions as Crossplane does: the enforced one, the one named, those selected, the default, or all.
func (d *definition) candidates(all []manifest.Object, object manifest.Object) ([]manifest.Object, error) {
	own := manifest.Mapping(object, d.machinery()...)
	name := cmp.Or(d.enforced, manifest.Text(own, "compositionRef", "name"))
	if name == "" && own["compositionSelector"] == nil {
		name = d.preferred
	}
	kept := slices.DeleteFunc(slices.Clone(all), func(composition manifest.Object) bool {
		if name != "" {
			return nameOf(composition) != name
		}
		for key, value := range manifest.Mapping(own, "compositionSelector", "matchLabels") {
			if !manifest.Equal(value, manifest.Get(composition, "metadata", "labels", key)) {
				return true
			}
		}
		return false
	})
	switch {
	case len(kept) > 0:
		return kept, nil
	case name != "":
		return nil, fmt.Errorf("%s has no Composition named %.80s", d.composite.Kind, name)
	}
	return nil, fmt.Errorf("no Composition of %s has the selected labels", d.composite.Kind)
}

// Fingerprint names what in the repository decides how a resource is composed, or is "" if it has no Composition.
//
// It runs no function, so neither an outage nor a template's random values can change it. What a pipeline
// uses is told from its text: the composites that it names, its Functions, and the EnvironmentConfigs that it may pick.
func (c *Cluster) Fingerprint(object manifest.Object) string {
	top := c.definitions[KindOf(object)]
	if top == nil {
		return ""
	}
	queue, _ := top.candidates(c.compositions(top), object) // a resource without any has no fingerprint
	var parts []string
	add := func(value any) string {
		text, _ := json.Marshal(value) // every value has a JSON form
		parts = append(parts, string(text))
		return string(text)
	}
	seen := map[*definition]bool{top: true}
	for ; len(queue) > 0; queue = queue[1:] {
		text := add([]any{nameOf(queue[0]), queue[0]["spec"]})
		for _, step := range manifest.Mappings(queue[0], "spec", "pipeline") {
			add(c.functionImage(manifest.Text(step, "functionRef", "name")))
		}
		for kind, d := range c.definitions {
			if !seen[d] && strings.Contains(text, kind.Group) && hasWord(text, kind.Kind) {
				seen[d], queue = true, append(queue, c.compositions(d)...)
			}
		}
		if !strings.Contains(strings.ToLower(text), "environmentconfig") {
			continue
		}
		for _, config := range c.all(extensionsGroup, "EnvironmentConfig") {
			if hasWord(text, nameOf(config)) || strings.Contains(text, `"type":"Selector"`) || strings.Contains(text, "kind: EnvironmentConfig") {
				add([]any{nameOf(config), manifest.Get(config, "metadata", "labels"), config["data"]})
			}
		}
	}
	if len(parts) == 0 {
		return ""
	}
	slices.Sort(parts)
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(slices.Compact(parts), "\n"))))
}

// hasWord reports whether word occurs in text with no letter right after it.
func hasWord(text, word string) bool {
	return slices.ContainsFunc(strings.Split(text, word)[1:], func(rest string) bool {
		return rest == "" || rest[0]|0x20 < 'a' || rest[0]|0x20 > 'z'
	})
}

func (c *Cluster) functionImage(name string) string {
	for _, function := range c.all("pkg.crossplane.io", "Function") {
		if nameOf(function) == name {
			return manifest.Text(function, "spec", "package")
		}
	}
	return ""
}
