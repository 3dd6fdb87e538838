package config

import (
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/schemas"
	"github.com/claimdesk/claimdesk/schemas/modules"
)

// Unassigned names the admins' target, which holds whatever is in no other.
const Unassigned = "_"

// Review says whether a change waits for approval.
type Review string

// The values of a target's review and deletes.
const (
	ReviewRequired Review = "required"
	ReviewNone     Review = "none"
)

// Target is a folder that resources go into, and who may put them there.
type Target struct {
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Path        string   `json:"path"`
	Namespace   string   `json:"namespace"`
	Owners      []string `json:"owners"`
	Reviewers   []string `json:"reviewers"`
	Review      Review   `json:"review"`
	Deletes     Review   `json:"deletes"`
	Approvals   int      `json:"approvals"`
	Metadata    []string `json:"metadata"`
	Kinds       []string `json:"kinds"`
	Layout      string   `json:"layout"`
	// Modules holds the target's own settings for modules, by name. It takes each of them.
	Modules map[string]modules.Settings `json:"modules"`

	// barred holds the controllers' own kinds, as Kind.group, through which any module could be run in any way.
	barred []string
}

func (t *Target) fillDefaults() *Target {
	t.Review = cmp.Or(t.Review, ReviewRequired)
	t.Deletes = cmp.Or(t.Deletes, ReviewRequired)
	t.Approvals = cmp.Or(t.Approvals, 1)
	t.Layout = cmp.Or(t.Layout, "{kind}-{name}.yaml")
	return t
}

func unassigned() *Target {
	return (&Target{Name: Unassigned, Description: "Resources outside every target"}).fillDefaults()
}

// Target returns the target with a name, or nil.
func (c *Config) Target(name string) *Target {
	if name == Unassigned {
		return unassigned()
	}
	if i := slices.IndexFunc(c.Targets, func(t *Target) bool { return t.Name == name }); i >= 0 {
		return c.Targets[i]
	}
	return nil
}

// TargetOf names the target that a file or folder belongs to: the one with the longest matching path.
func (c *Config) TargetOf(name string) string {
	best, longest := Unassigned, -1
	for _, target := range c.Targets {
		if length := len(strings.TrimSuffix(target.Path, ".")); length > longest && files.Within(name, target.Path) {
			best, longest = target.Name, length
		}
	}
	return best
}

// Takes reports whether resources of a kind may be requested in the target.
func (t *Target) Takes(kind *schemas.Kind) bool {
	if _, named := t.Modules[kind.Kind]; named && kind.Group == modules.Group {
		return true
	}
	if len(t.barred) > 0 && slices.Contains(t.barred, kind.Kind+"."+kind.Group) {
		return false
	}
	if t.Kinds == nil {
		return t.Name != Unassigned && kind.FromXRD && kind.Namespaced && kind.Offered
	}
	return slices.Contains(t.Kinds, kind.Kind) || slices.Contains(t.Kinds, kind.Kind+"."+kind.Group)
}

// FileFor returns the path of a new resource's file. The name must be a valid resource name.
func (t *Target) FileFor(kind, name string) string {
	return path.Join(t.Path, t.fileName(kind, name))
}

func (t *Target) fileName(kind, name string) string {
	return strings.NewReplacer("{kind}", strings.ToLower(kind), "{name}", name).Replace(t.Layout)
}

func (t *Target) checkLayout() error {
	sample := t.fileName("kind", "name")
	switch extension := path.Ext(sample); {
	case !strings.Contains(t.Layout, "{name}"):
		return errors.New("the layout must hold {name}")
	case strings.ContainsAny(sample, "{}"):
		return errors.New("the layout knows only {kind} and {name}")
	case extension != ".yaml" && extension != ".yml":
		return errors.New("the layout must end in .yaml or .yml")
	}
	return files.CheckPath(sample)
}
