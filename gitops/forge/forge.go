// Package forge describes pull requests in terms that GitHub, GitLab and Gitea share; its subpackages
// speak to each of them. Every call can be repeated after a timeout, a merge names the commit that
// was approved, and no error holds a credential.
package forge

import (
	"context"
	"errors"
	"net/http"
	"time"
)

// Forge is one repository on a code host.
type Forge interface {
	// Ensure finds the branch's pull request, in any state, or opens it. An open one gets the
	// proposal's title and body. The answer has no Checks.
	Ensure(ctx context.Context, proposal Proposal) (PullRequest, error)
	// Get reads a pull request with the checks on its head.
	Get(ctx context.Context, number int64) (PullRequest, error)
	// SetStatus reports StatusContext on a commit.
	SetStatus(ctx context.Context, commit string, status Status) error
	// Merge merges a pull request whose head is the given commit, and returns the commit on the base
	// branch. One that is already merged at that head counts as success. It fails with ErrHeadMoved,
	// with ErrClosed, or with a *WaitError while a check or the forge's own rules are in the way.
	Merge(ctx context.Context, number int64, head string) (commit string, err error)
	// Close closes a pull request, unless it is closed or merged already.
	Close(ctx context.Context, number int64) error
}

// StatusContext names the commit status that branch protection should require.
const StatusContext = "claimdesk/approved"

// Proposal asks to merge Branch into Base. Title is plain text. Body is Markdown, in which users'
// text must have passed through Text or Block.
type Proposal struct{ Branch, Base, Title, Body string }

// State is where a pull request stands.
type State string

// The states of a pull request.
const (
	Open   State = "open"
	Merged State = "merged"
	Closed State = "closed"
)

// PullRequest is a pull request, or GitLab's merge request.
type PullRequest struct {
	Number int64
	URL    string
	State  State
	// Head is the head commit; for a merged pull request, the head that was merged.
	Head string
	// Base is the base branch's name.
	Base string
	// MergeCommit and MergedBy are set once it is merged.
	MergeCommit, MergedBy string
	// Checks leaves out StatusContext.
	Checks []Check
}

// CheckState is a check's outcome so far.
type CheckState string

// The states of a check.
const (
	Pending CheckState = "pending"
	Passed  CheckState = "passed"
	Failed  CheckState = "failed"
)

// Check is a job or status that somebody else reports on a commit.
type Check struct {
	Name  string     `json:"name"`
	State CheckState `json:"state"`
	URL   string     `json:"url,omitempty"`
}

// Status is Claimdesk's own verdict on a commit.
type Status struct {
	State            CheckState
	Description, URL string
}

var (
	// ErrHeadMoved reports that a pull request's head is not the expected commit.
	ErrHeadMoved = errors.New("the pull request's head is not the expected commit")
	// ErrClosed reports an attempt to merge a pull request that was closed.
	ErrClosed = errors.New("the pull request is closed")
)

// WaitError reports that the forge does not allow the merge yet.
type WaitError struct{ Reason string }

func (e *WaitError) Error() string { return "cannot merge yet: " + e.Reason }

// RateLimitError reports that the forge takes no more calls until a time.
type RateLimitError struct{ Until time.Time }

func (e *RateLimitError) Error() string {
	return "the forge's rate limit is reached until " + e.Until.UTC().Format(time.RFC3339)
}

// Webhook checks that a delivery comes from the forge. An event is only a hint to poll.
type Webhook func(header http.Header, body []byte) error
