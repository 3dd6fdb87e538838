// Package request is the record of one requested change: what was asked, who approved it, and how far it got.
//
//	pending → approved → merged → applied → ready
//
// A request goes back to pending when its digest changes. From changes-requested, conflict and failed,
// the requester goes on by amending it. Nobody can change a request that is merged, rejected or
// cancelled. It goes past merged only where a cluster is connected.
package request

import (
	"slices"
	"time"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/gitops/forge"
	"github.com/claimdesk/claimdesk/manifest"
)

// Action is what a change does to a resource.
type Action string

// The actions.
const (
	Create Action = "create"
	Update Action = "update"
	Delete Action = "delete"
)

// State is how far a request got.
type State string

// The states.
const (
	Pending          State = "pending"
	Approved         State = "approved"
	Merged           State = "merged"
	Applied          State = "applied"
	Ready            State = "ready"
	ChangesRequested State = "changes-requested"
	Rejected         State = "rejected"
	Cancelled        State = "cancelled"
	Conflict         State = "conflict"
	Failed           State = "failed"
)

// States lists every state.
func States() []State {
	return []State{Pending, Approved, Merged, Applied, Ready, ChangesRequested, Conflict, Failed, Rejected, Cancelled}
}

// Final reports whether nobody can change the request any more.
func (s State) Final() bool { return s.Landed() || s == Rejected || s == Cancelled }

// Underway reports whether the request is heading for a merge.
func (s State) Underway() bool { return s == Pending || s == Approved }

// Intent is a change to one resource, in a form that can be planned again on any later commit.
type Intent struct {
	Action     Action `json:"action"`
	Target     string `json:"target"`
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	// Path and Namespace find the existing resource of an update or delete.
	Path        string `json:"path,omitempty"`
	Namespace   string `json:"namespace,omitempty"`
	Description string `json:"description,omitempty"`
	// Base is the resource as its author saw it, and Wanted as they left it. Their difference is the edit.
	Base   manifest.Saved `json:"base"`
	Wanted manifest.Saved `json:"wanted"`
	// Approves is set on an update that changes no value, and approves the plan that a module's controller has made.
	Approves *PlanApproval `json:"approves,omitempty"`
}

// PlanApproval is a reviewer's consent to a controller's plan.
type PlanApproval struct {
	ID string `json:"id"`
	// Content is a hash of the resource that the plan was made for, which its id does not depend on.
	Content string `json:"content"`
	// Digest names the plan's text too, as the first reviewer read it.
	Digest string `json:"digest"`
	// Authors asked for the changes that the plan carries out.
	Authors []auth.User `json:"authors,omitempty"`
}

// Title sums the change up in a few words.
func (i Intent) Title() string {
	verb := map[Action]string{Create: "Create", Update: "Update", Delete: "Delete"}[i.Action]
	if i.Approves != nil {
		verb = "Approve the plan of"
	}
	if i.Target == "_" {
		return verb + " " + i.Kind + " " + i.Name
	}
	return verb + " " + i.Kind + " " + i.Name + " in " + i.Target
}

// Approval is one person's consent to one digest.
type Approval struct {
	By     auth.User `json:"by"`
	Digest string    `json:"digest"`
	At     time.Time `json:"at"`
}

// Request is a stored change.
type Request struct {
	ID string `json:"id"`
	// Sequence orders requests by age. Version counts saves, so that no save overwrites another.
	Sequence int64 `json:"-"`
	Version  int64 `json:"-"`

	Intent    Intent    `json:"intent"`
	Requester auth.User `json:"requester"`
	Created   time.Time `json:"created"`
	Updated   time.Time `json:"updated"`
	// IdempotencyKey is the caller's name for the submission, and Fingerprint a hash of what it held.
	IdempotencyKey string `json:"idempotencyKey,omitempty"`
	Fingerprint    string `json:"fingerprint,omitempty"`

	State State `json:"state"`
	// Reason says why the request stopped, or what it waits for.
	Reason    string     `json:"reason,omitempty"`
	Digest    string     `json:"digest"`
	Summary   Summary    `json:"summary"`
	Approvals []Approval `json:"approvals,omitempty"`

	// Delivering is set while a push or merge may be under way. Nobody can change the request then.
	Delivering bool `json:"delivering,omitempty"`
	// Protected records that the branch refused a direct commit, so that the request needs a pull request.
	Protected bool  `json:"protected,omitempty"`
	Pull      *Pull `json:"pull,omitempty"`
	// Pulls counts the pull requests begun, so that each gets a branch of its own.
	Pulls  int    `json:"pulls,omitempty"`
	Commit string `json:"commit,omitempty"`
	// Rollout is set at the merge, if a connected cluster applies the resource.
	Rollout *Rollout `json:"rollout,omitempty"`
}

// Pull is a request's branch and pull request on the forge.
type Pull struct {
	Branch string `json:"branch"`
	Number int64  `json:"number,omitempty"`
	URL    string `json:"url,omitempty"`
	// Ours lists the latest commits made for the branch, each recorded before its push. Any other head is a person's.
	Ours []string `json:"ours,omitempty"`
	// Head is the commit known to be pushed, and Content a hash of what it changes.
	Head    string    `json:"head,omitempty"`
	Content string    `json:"content,omitempty"`
	Pushed  time.Time `json:"pushed"`
	// Digest is the request's digest when Head was last seen to match it.
	Digest string `json:"digest,omitempty"`
	// Described and Reported are hashes of the body and the status last sent.
	Described string        `json:"described,omitempty"`
	Reported  string        `json:"reported,omitempty"`
	Checks    []forge.Check `json:"checks,omitempty"`
	// TakenOver is set once a person has pushed to the branch.
	TakenOver bool `json:"takenOver,omitempty"`
	// Done is set once the pull request is merged or closed, and its branch is cleaned up.
	Done bool `json:"done,omitempty"`
}

// Active reports whether delivery has anything left to do or to watch.
func (r *Request) Active() bool {
	return r.State.Underway() || r.Delivering || r.Pull != nil && !r.Pull.Done
}

// IsOwn reports whether a user asked for what the request does, and so may not review it.
func (r *Request) IsOwn(user auth.User) bool {
	return user.MayBe(r.Requester) || r.Intent.Approves != nil && slices.ContainsFunc(r.Intent.Approves.Authors, user.MayBe)
}

// Targets names the targets whose people may see the request.
func (r *Request) Targets() []string {
	targets := []string{r.Intent.Target}
	for _, review := range r.Summary.Reviews {
		if !slices.Contains(targets, review.Target) {
			targets = append(targets, review.Target)
		}
	}
	return targets
}
