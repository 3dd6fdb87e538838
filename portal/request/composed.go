package request

import "slices"

// Composition is what Crossplane makes of a change, with secret values masked.
type Composition struct {
	Name string `json:"name"`
	// Where names the Flux Kustomization, if several apply the resource with different results.
	Where string `json:"where,omitempty"`
	// Rendered is false where there is no preview. Notes then say why.
	Rendered bool     `json:"rendered"`
	Notes    []string `json:"notes,omitempty"`
	Traps    []Trap   `json:"traps,omitempty"`
	// Resources lists removals first.
	Resources []Composed `json:"resources"`
}

// Trap is a reason why Crossplane will not create a composed resource, with the line that fixes it.
type Trap struct {
	Message string `json:"message"`
	Fix     string `json:"fix"`
}

// Effect is what a change does to a composed resource.
type Effect string

// The effects, in the order in which they are listed.
const (
	Removed   Effect = "removed"
	Changed   Effect = "changed"
	Added     Effect = "added"
	Unchanged Effect = "unchanged"
	// Uncompared is a resource after the change, where there is no preview from before it.
	Uncompared Effect = "uncompared"
)

// Composed is one composed resource.
type Composed struct {
	Effect Effect `json:"effect"`
	// Key is its name in the Composition, after those of the composites that it is nested in.
	Key        string `json:"key"`
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// Name ends in * where the cluster generates the rest.
	Name string `json:"name"`
	// Text is a unified diff for a changed resource, and YAML for any other. It is empty where it is too long to keep.
	Text string `json:"text"`
}

// Count tells how many resources a change has an effect on.
func (c Composition) Count(effect Effect) int {
	count := 0
	for _, resource := range c.Resources {
		if resource.Effect == effect {
			count++
		}
	}
	return count
}

// KeepComposed carries over the preview of an earlier plan with the same digest. What reviewers saw then
// stays, whether a function has since gone away or gives other random values.
func (s *Summary) KeepComposed(earlier Summary) {
	rendered := func(all []Composition) bool {
		return len(all) > 0 && !slices.ContainsFunc(all, func(c Composition) bool { return !c.Rendered })
	}
	switch {
	case !rendered(s.Compositions) && len(earlier.Compositions) > 0:
		s.Compositions = earlier.Compositions
	case rendered(earlier.Compositions) && len(s.Compositions) == len(earlier.Compositions):
		for i := range s.Compositions {
			s.Compositions[i].Resources = earlier.Compositions[i].Resources
		}
	}
}
