package request

import "github.com/claimdesk/claimdesk/portal/policy"

// Summary is what a reviewer is shown of a plan. It is stored, so it can be read after the merge.
type Summary struct {
	Fields   []FieldChange    `json:"fields"`
	Files    []FileDiff       `json:"files"`
	Warnings []string         `json:"warnings"`
	Policies []policy.Result  `json:"policies"`
	Cost     *policy.Estimate `json:"cost,omitempty"`
	Reviews  []Review         `json:"reviews"`
	Applied  []Application    `json:"applied"`
	// Infrastructure is set for the delete of a module's resource.
	Infrastructure Fate `json:"infrastructure,omitempty"`
	// Compositions is empty where the repository has no Composition for the kind.
	Compositions []Composition `json:"compositions,omitempty"`
}

// Fate is what a delete does to the infrastructure that a module manages.
type Fate string

// The fates.
const (
	Destroyed Fate = "destroyed"
	Left      Fate = "left"
)

// FieldChange is one field before and after, as YAML. An unset side is empty.
type FieldChange struct {
	Path   string `json:"path"`
	Before string `json:"before"`
	After  string `json:"after"`
}

// FileDiff is one file's unified diff.
type FileDiff struct {
	Path string `json:"path"`
	Diff string `json:"diff"`
}

// Review is the consent that one target's reviewers must give.
type Review struct {
	Target    string   `json:"target"`
	Approvals int      `json:"approvals"`
	Reasons   []string `json:"reasons"`
}

// Application is one way in which Flux applies a resource.
type Application struct {
	Kustomization string `json:"kustomization"`
	Root          string `json:"root"`
	// Namespace and Name are the resource's on the cluster.
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Suspended bool   `json:"suspended"`
	// Prunes reports that removing the resource from Git deletes the live one.
	Prunes bool `json:"prunes"`
}
