package plan

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/refusal"
)

// Resource is a document of a known kind.
type Resource struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	// Namespace is the one that Flux gives it, where that is one.
	Namespace string `json:"namespace"`
	Target    string `json:"target"`
	Path      string `json:"path"`
	// Applied reports whether any Flux Kustomization applies it.
	Applied bool `json:"applied"`
	// Health and Drifted are set by the portal, where a connected cluster applies the resource.
	Health  string `json:"health,omitempty"`
	Drifted bool   `json:"drifted,omitempty"`

	document manifest.Document
	// key orders the inventory, and text is what a search looks through.
	key, text string
}

func (s *Snapshot) takeInventory() []Resource {
	var found []*Resource
	for name, file := range s.Commit.Tree.Under(".") {
		if !files.IsManifest(name) {
			continue
		}
		documents, _ := file.Documents() // reported by Problems where it matters
		for _, document := range documents {
			if id := s.Identify(document.Object()); id.Name != "" && s.Catalog.Knows(id) && !s.Graph.IsInput(name) && !s.isOnlyPreset(name) {
				found = append(found, new(s.resource(name, id, document)))
			}
		}
	}
	slices.SortFunc(found, func(a, b *Resource) int {
		return cmp.Or(strings.Compare(a.key, b.key), a.document.Index-b.document.Index)
	})
	all := make([]Resource, len(found))
	for i, r := range found {
		all[i] = *r
	}
	return all
}

func (s *Snapshot) resource(path string, id manifest.Identity, document manifest.Document) Resource {
	r := Resource{APIVersion: id.APIVersion, Kind: id.Kind, Name: id.Name, Namespace: id.Namespace, Target: s.Config.TargetOf(path), Path: path, document: document}
	r.key = strings.Join([]string{r.Target, r.Kind, r.Name, r.Path, id.Namespace}, "\x00")
	applied := s.Graph.Identities(path, document.Object())
	if r.Applied = len(applied) > 0; r.Applied && !slices.ContainsFunc(applied, func(other manifest.Identity) bool { return other.Namespace != applied[0].Namespace }) {
		r.Namespace = applied[0].Namespace
	}
	r.text = strings.ToLower(r.key + "\x00" + r.Namespace)
	return r
}

// Inventory lists every resource, whoever may see it. Callers must not change it.
func (s *Snapshot) Inventory() []Resource { return s.inventory() }

// Query picks a page of the inventory. Its zero fields pick everything.
type Query struct {
	Target, Kind string
	// Words must all occur in a resource's name, kind, namespace, target or path.
	Words  string
	Cursor string
	Limit  int
	// Keep, if not nil, has the last word on what matches.
	Keep func(*Resource) bool
}

// Page is part of the inventory. Total counts all matches, and Next is the cursor of the page after.
type Page struct {
	Items []Resource `json:"items"`
	Total int        `json:"total"`
	Next  string     `json:"next"`
}

// Resources lists the resources that a user may see, by target, kind and name.
func (s *Snapshot) Resources(user auth.User, query Query) (Page, error) {
	after, err := base64.RawURLEncoding.DecodeString(query.Cursor)
	if err != nil {
		return Page{}, refusal.New(refusal.Malformed, "The cursor is not one that this server gave out.")
	}
	words := slices.Compact(slices.Sorted(strings.FieldsSeq(strings.ToLower(query.Words))))
	page := Page{Items: []Resource{}}
	target, visible := "", false
	all := s.inventory()
	for i := range all {
		r := &all[i]
		if r.Target != target {
			target, visible = r.Target, s.MaySee(user, r.Target) && cmp.Or(query.Target, r.Target) == r.Target
		}
		if !visible || query.Kind != "" && !strings.EqualFold(query.Kind, r.Kind) || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(r.text, word) }) {
			continue
		}
		if query.Keep != nil && !query.Keep(r) {
			continue
		}
		page.Total++
		switch {
		case r.key <= string(after):
		case len(page.Items) < query.Limit:
			page.Items = append(page.Items, *r)
		case page.Next == "" && len(page.Items) > 0:
			page.Next = base64.RawURLEncoding.EncodeToString([]byte(page.Items[len(page.Items)-1].key))
		}
	}
	return page, nil
}

// Address names a resource. Path and Namespace pick among namesakes, and are otherwise optional.
type Address struct{ Target, Kind, Name, Path, Namespace string }

// Find returns one resource that a user may see.
func (s *Snapshot) Find(user auth.User, at Address) (Resource, error) {
	all, prefix := s.inventory(), at.Target+"\x00"+at.Kind+"\x00"+at.Name+"\x00"
	first, _ := slices.BinarySearchFunc(all, prefix, func(r Resource, prefix string) int { return strings.Compare(r.key, prefix) })
	var found []Resource
	var paths []string
	for _, r := range all[first:] {
		if !strings.HasPrefix(r.key, prefix) || !s.MaySee(user, r.Target) {
			break
		}
		if cmp.Or(at.Path, r.Path) == r.Path && cmp.Or(at.Namespace, r.Namespace) == r.Namespace {
			found, paths = append(found, r), append(paths, r.Path)
		}
	}
	switch len(found) {
	case 0:
		if err := s.Unavailable(at.Kind); err != nil {
			return Resource{}, err
		}
		return Resource{}, refusal.New(refusal.NotFound, "There is no %.80s named %.80q in the target %.80q that you may see.", at.Kind, at.Name, at.Target)
	case 1:
		return found[0], nil
	}
	return Resource{}, refusal.New(refusal.Conflict, "Several resources have this kind and name. Pick one by its path (%s) or, within one file, by its namespace.", strings.Join(slices.Compact(paths), ", "))
}
