package plan

import (
	"slices"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/secrets"
)

// maxNames bounds the names that a picker suggests, and the resources of a comparison.
const maxNames = 500

// Logo returns the image that the config names.
func (s *Snapshot) Logo() ([]byte, error) {
	return read(s.Commit.Tree.File(s.Config.Brand.Logo), s.Config.Brand.Logo)
}

// Scan reports the secrets that updated adds to old, whatever policies allow.
func (s *Snapshot) Scan(old, updated manifest.Object) []secrets.Finding {
	return s.scanner.Scan(old, updated)
}

// Names lists the names of a kind's resources in a target, if the user may see it.
func (s *Snapshot) Names(user auth.User, target, kind string) []string {
	page, _ := s.Resources(user, Query{Target: target, Kind: kind, Limit: maxNames}) // only a cursor can be wrong
	names := make([]string, len(page.Items))
	for i, r := range page.Items {
		names[i] = r.Name
	}
	return slices.Compact(names)
}

// Namesakes lists the resources that a user may see with the kind and name of r, which is among them.
func (s *Snapshot) Namesakes(user auth.User, r Resource) []Resource {
	group := manifest.Identity{APIVersion: r.APIVersion}.Group()
	page, _ := s.Resources(user, Query{Kind: r.Kind, Limit: maxNames, Keep: func(other *Resource) bool { // only a cursor can be wrong
		return other.Name == r.Name && manifest.Identity{APIVersion: other.APIVersion}.Group() == group
	}})
	return page.Items
}
