package compose

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/claimdesk/claimdesk/manifest"
)

// Named is what the text of a kind's Compositions says that it composes.
type Named struct {
	Kinds []schema.GroupKind
	// Partial is set where a function that has an address may compose more than the text says.
	Partial bool
	// Stateful is set where a pipeline reads the resources that exist already, of which a preview has none.
	Stateful bool
}

// Named reads every Composition of a kind, and those of the composites that they name. It runs no function.
func (e *Engine) Named(c *Cluster, kind schema.GroupKind) Named {
	var named Named
	seen := map[*definition]bool{nil: true}
	for queue := []schema.GroupKind{kind}; len(queue) > 0; queue = queue[1:] {
		d := c.definitions[queue[0]]
		if seen[d] {
			continue
		}
		seen[d] = true
		for _, composition := range c.compositions(d) {
			spec := manifest.Mapping(composition, "spec")
			kinds, stateful := kindsIn([]any{spec["pipeline"], spec["resources"]})
			named.Stateful = named.Stateful || stateful
			for _, each := range kinds {
				if !slices.Contains(named.Kinds, each) {
					named.Kinds, queue = append(named.Kinds, each), append(queue, each)
				}
			}
			named.Partial = named.Partial || e != nil && len(e.remote) > 0 && slices.ContainsFunc(manifest.Mappings(spec, "pipeline"), func(step manifest.Object) bool {
				return e.isRemote(c, manifest.Text(step, "functionRef", "name"))
			})
		}
	}
	return named
}

func (e *Engine) isRemote(c *Cluster, name string) bool {
	_, err := (&Engine{remote: e.remote}).function(name, c.functionImage(name))
	return err == nil
}

// typeField finds apiVersion and kind as YAML, JSON, KCL, CUE and Python write them.
var typeField = regexp.MustCompile(`\b(apiVersion|kind)["']?\s*[:=]\s*["']?([\w./-]+)`)

// observing holds the ways in which templates and KCL reach the observed composed resources.
var observing = []string{"observed.resources", "getComposedResource", "ocds"}

func kindsIn(content any) (kinds []schema.GroupKind, stateful bool) {
	add := func(apiVersion, kind string) {
		if kind != "" && strings.Contains(apiVersion, "/") {
			kinds = append(kinds, KindOf(manifest.Object{"apiVersion": apiVersion, "kind": kind}))
		}
	}
	manifest.Walk(nil, content, func(_ manifest.Path, value any) {
		switch typed := value.(type) {
		case manifest.Object:
			add(manifest.Text(typed, "apiVersion"), manifest.Text(typed, "kind"))
		case string:
			stateful = stateful || slices.ContainsFunc(observing, func(word string) bool { return strings.Contains(typed, word) })
			fields := typeField.FindAllStringSubmatchIndex(typed, -1)
			for i, field := range fields {
				if typed[field[2]:field[3]] != "apiVersion" {
					continue
				}
				// Its kind is the nearer of its neighbours.
				kind, nearest := "", len(typed)
				for _, other := range fields[max(i-1, 0):min(i+2, len(fields))] {
					if distance := max(other[0]-field[1], field[0]-other[1]); typed[other[2]:other[3]] == "kind" && distance <= nearest {
						kind, nearest = typed[other[4]:other[5]], distance
					}
				}
				add(typed[field[4]:field[5]], kind)
			}
		}
	})
	return kinds, stateful
}
