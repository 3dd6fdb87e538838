package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/aymanbagabas/go-udiff"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/schemas/compose"
)

// maxComposedText bounds the YAML and diffs that a request keeps of one preview.
const maxComposedText = 256 << 10

// Describe compares two previews, and returns the objects of the later one. Nothing that it returns holds a secret.
// The functions make the previews: before is nil for a create, and later for a delete.
func (s *Snapshot) Describe(before, later func() compose.Result) (request.Composition, []manifest.Object) {
	var earlier, after compose.Result
	if before != nil {
		earlier = before()
	}
	shown := earlier
	if later != nil {
		after = later()
		shown = after
	}
	described := request.Composition{Name: shown.Composition, Rendered: shown.Rendered(), Resources: []request.Composed{}}
	var pairs []compose.Pair
	if shown.Rendered() {
		pairs = compose.Match(earlier.Resources, after.Resources)
	}
	notes, compared := shown.Notes, earlier.Rendered()
	if shown.Rendered() && !compared {
		notes = append(slices.Clip(notes), "There is no preview from before this change, so what it changes or removes is not known.")
	}
	if slices.ContainsFunc(pairs, func(pair compose.Pair) bool { return effectOf(pair) == request.Changed }) {
		compose.Steady(pairs, before().Resources)
	}
	described.Notes = s.Notes(notes)
	for _, trap := range after.Traps {
		described.Traps = append(described.Traps, request.Trap(trap))
	}
	var objects []manifest.Object
	for _, pair := range pairs {
		effect := effectOf(pair)
		if !compared {
			effect = request.Uncompared
		}
		if pair = pair.Mask(s.secretsIn); pair.After != nil {
			objects = append(objects, pair.After)
		}
		described.Resources = append(described.Resources, describePair(pair, effect))
	}
	order := []request.Effect{request.Removed, request.Changed, request.Added, request.Unchanged}
	slices.SortStableFunc(described.Resources, func(a, b request.Composed) int { return slices.Index(order, a.Effect) - slices.Index(order, b.Effect) })
	room := maxComposedText
	for i, resource := range described.Resources {
		if len(resource.Text) > room {
			described.Resources[i].Text = ""
		}
		room -= len(described.Resources[i].Text)
	}
	return described, objects
}

// Notes makes a preview's notes fit to show: functions can say anything, at any length.
func (s *Snapshot) Notes(notes []string) []string {
	var kept []string
	for _, note := range notes[:min(len(notes), 20)] {
		if len(s.ScanText(note)) > 0 {
			note = "A message of the pipeline is withheld, because it looks like it holds a secret."
		}
		kept = append(kept, fmt.Sprintf("%.600s", note))
	}
	return kept
}

func (s *Snapshot) secretsIn(object manifest.Object) []manifest.Path {
	var paths []manifest.Path
	for _, found := range s.scanner.Scan(nil, object) {
		paths = append(paths, found.Path)
	}
	return paths
}

func effectOf(pair compose.Pair) request.Effect {
	switch {
	case pair.Before == nil:
		return request.Added
	case pair.After == nil:
		return request.Removed
	case manifest.Equal(pair.Before, pair.After):
		return request.Unchanged
	}
	return request.Changed
}

func describePair(pair compose.Pair, effect request.Effect) request.Composed {
	object := pair.After
	if object == nil {
		object = pair.Before
	}
	id := manifest.Identify(object)
	composed := request.Composed{Effect: effect, Key: pair.Key, APIVersion: id.APIVersion, Kind: id.Kind, Name: id.Name, Text: composedText(object)}
	if prefix := manifest.Text(object, "metadata", "generateName"); prefix != "" {
		composed.Name = prefix + "*"
	}
	if effect == request.Changed {
		composed.Text = udiff.Unified("before", "after", composedText(pair.Before), composed.Text)
	}
	return composed
}

// composedText leaves out the owner, which is the same everywhere and has a made-up UID.
func composedText(object manifest.Object) string {
	object = manifest.Patch(object, manifest.Object{"metadata": manifest.Object{"ownerReferences": nil}})
	text, _ := manifest.Encode(object, ConventionalOrder) // every value can be encoded
	return string(text)
}

// ConventionalOrder is a manifest.KeyOrder for resources whose schema is not at hand.
func ConventionalOrder(_ manifest.Path, keys []string) {
	rank := func(key string) int {
		return slices.Index([]string{"metadata", "namespace", "name", "kind", "apiVersion"}, key)
	}
	slices.SortFunc(keys, func(a, b string) int { return cmp.Or(rank(b)-rank(a), cmp.Compare(a, b)) })
}
