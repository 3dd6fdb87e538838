// Package flow is what the forges have in common: the order of calls that makes each operation
// repeatable, the conditions of a merge, and the HTTP client. An adapter only translates single calls.
package flow

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/claimdesk/claimdesk/gitops/forge"
)

// Pull is a pull request as an adapter reads it.
type Pull struct {
	forge.PullRequest
	Title, Body string
	// Blocked is why the forge's own rules do not allow a merge, or "".
	Blocked string
	// MustSquash is set where the pull request itself dictates the method.
	MustSquash bool
}

// Report is the latest word of one check.
type Report struct {
	forge.Check
	Description string
}

// Pulls translates the calls on pull requests.
type Pulls interface {
	// Find returns the number of the branch's pull request, an open one if there are several, or 0.
	Find(ctx context.Context, proposal forge.Proposal) (int64, error)
	Create(ctx context.Context, proposal forge.Proposal) (Pull, error)
	Read(ctx context.Context, number int64) (Pull, error)
	Edit(ctx context.Context, number int64, title, body string) error
	Close(ctx context.Context, number int64) error
}

// Commits translates the calls on a pull request's head.
type Commits interface {
	Reports(ctx context.Context, commit string) ([]Report, error)
	SetStatus(ctx context.Context, commit string, status forge.Status) error
	// Merge merges only if the head is still pull.Head. It returns "" if the forge does not name the commit.
	Merge(ctx context.Context, pull Pull) (commit string, err error)
}

// Forge implements forge.Forge on an adapter.
type Forge struct {
	pulls   Pulls
	commits Commits
}

var _ forge.Forge = (*Forge)(nil)

// New makes a Forge.
func New(pulls Pulls, commits Commits) *Forge { return &Forge{pulls: pulls, commits: commits} }

// Ensure implements forge.Forge.
func (f *Forge) Ensure(ctx context.Context, proposal forge.Proposal) (forge.PullRequest, error) {
	proposal.Title, proposal.Body = title(proposal.Title), body(proposal.Body)
	pull, err := f.findOrCreate(ctx, proposal)
	if err == nil && pull.State == forge.Open && (pull.Title != proposal.Title || strings.TrimSpace(pull.Body) != proposal.Body) {
		err = f.pulls.Edit(ctx, pull.Number, proposal.Title, proposal.Body)
	}
	if err != nil {
		return forge.PullRequest{}, fmt.Errorf("open a pull request for %s: %w", proposal.Branch, err)
	}
	pull.Checks = nil
	return pull.PullRequest, nil
}

func (f *Forge) findOrCreate(ctx context.Context, proposal forge.Proposal) (Pull, error) {
	number, err := f.pulls.Find(ctx, proposal)
	if err != nil {
		return Pull{}, err
	}
	if number == 0 {
		pull, err := f.pulls.Create(ctx, proposal)
		if Refusal(err, http.StatusConflict, http.StatusUnprocessableEntity) == nil {
			return pull, err
		}
		// Another replica, or a call that timed out, may have got there first.
		if number, _ = f.pulls.Find(ctx, proposal); number == 0 {
			return Pull{}, err
		}
	}
	return f.pulls.Read(ctx, number)
}

// Get implements forge.Forge.
func (f *Forge) Get(ctx context.Context, number int64) (forge.PullRequest, error) {
	pull, err := f.pulls.Read(ctx, number)
	if err == nil {
		err = f.addChecks(ctx, &pull)
	}
	if err != nil {
		return forge.PullRequest{}, fmt.Errorf("read pull request %d: %w", number, err)
	}
	return pull.PullRequest, nil
}

func (f *Forge) addChecks(ctx context.Context, pull *Pull) error {
	if pull.Head == "" { // GitLab is still preparing it.
		return nil
	}
	reports, err := f.commits.Reports(ctx, pull.Head)
	for _, report := range reports {
		if report.Name != forge.StatusContext {
			report.URL = webLink(report.URL)
			pull.Checks = append(pull.Checks, report.Check)
		}
	}
	slices.SortStableFunc(pull.Checks, func(a, b forge.Check) int { return strings.Compare(a.Name, b.Name) })
	return err
}

// SetStatus implements forge.Forge. It writes only a change, as forges cap the statuses of a commit.
func (f *Forge) SetStatus(ctx context.Context, commit string, status forge.Status) error {
	status.Description = shorten(status.Description, maxDescriptionRunes)
	wanted := Report{forge.Check{Name: forge.StatusContext, State: status.State, URL: status.URL}, status.Description}
	reports, err := f.commits.Reports(ctx, commit)
	if err == nil && !slices.Contains(reports, wanted) {
		err = f.commits.SetStatus(ctx, commit, status)
	}
	if err != nil {
		return fmt.Errorf("set the status of %s: %w", commit, err)
	}
	return nil
}

// Merge implements forge.Forge.
func (f *Forge) Merge(ctx context.Context, number int64, head string) (string, error) {
	commit, err := f.merge(ctx, number, head)
	if err != nil {
		return "", fmt.Errorf("merge pull request %d: %w", number, err)
	}
	return commit, nil
}

func (f *Forge) merge(ctx context.Context, number int64, head string) (string, error) {
	pull, err := f.readAt(ctx, number, head)
	if err != nil || pull.State == forge.Merged {
		return pull.MergeCommit, err
	}
	if err := f.addChecks(ctx, &pull); err != nil {
		return "", err
	}
	if reason := waitReason(pull); reason != "" {
		return "", &forge.WaitError{Reason: reason}
	}
	commit, err := f.commits.Merge(ctx, pull)
	refusal := Refusal(err, http.StatusUnauthorized, http.StatusForbidden, // The bot may not merge.
		http.StatusMethodNotAllowed, http.StatusNotAcceptable, http.StatusConflict, http.StatusUnprocessableEntity)
	if commit != "" || err != nil && refusal == nil {
		return commit, err
	}
	// The forges use the same codes for a moved head, a conflict and a merge that somebody else just made.
	if pull, err = f.readAt(ctx, number, head); err != nil || pull.State == forge.Merged {
		return pull.MergeCommit, err
	}
	if refusal != nil {
		return "", &forge.WaitError{Reason: "the forge says: " + refusal.Message}
	}
	return "", &forge.WaitError{Reason: "the forge is still merging"}
}

// readAt reads a pull request that is open or merged at the given head.
func (f *Forge) readAt(ctx context.Context, number int64, head string) (Pull, error) {
	pull, err := f.pulls.Read(ctx, number)
	switch {
	case err != nil:
		return Pull{}, err
	case pull.State == forge.Closed:
		return Pull{}, forge.ErrClosed
	case pull.Head == "":
		return Pull{}, &forge.WaitError{Reason: Computing}
	case pull.Head != head:
		return Pull{}, forge.ErrHeadMoved
	}
	return pull, nil
}

// Reasons to wait that every forge has.
const (
	Computing = "the forge is still working out whether it can be merged"
	Conflict  = "it conflicts with the base branch"
	Behind    = "the branch must be up to date with its base"
	Draft     = "it is marked as a draft"
)

func waitReason(pull Pull) string {
	names := map[forge.CheckState][]string{}
	for _, check := range pull.Checks {
		names[check.State] = append(names[check.State], check.Name)
	}
	switch {
	case len(names[forge.Failed]) > 0:
		return shorten("checks failed: "+strings.Join(names[forge.Failed], ", "), maxTitleRunes)
	case len(names[forge.Pending]) > 0:
		return shorten("checks are running: "+strings.Join(names[forge.Pending], ", "), maxTitleRunes)
	}
	return pull.Blocked
}

// Close implements forge.Forge.
func (f *Forge) Close(ctx context.Context, number int64) error {
	pull, err := f.pulls.Read(ctx, number)
	if err == nil && pull.State == forge.Open {
		err = f.pulls.Close(ctx, number)
	}
	if err != nil {
		return fmt.Errorf("close pull request %d: %w", number, err)
	}
	return nil
}

// SplitRepo parses "owner/name".
func SplitRepo(repo string) (owner, name string, err error) {
	owner, name, _ = strings.Cut(repo, "/")
	if owner == "" || name == "" || strings.Contains(name, "/") {
		return "", "", errors.New(`the forge's repository must be given as "owner/name"`)
	}
	return owner, name, nil
}

// Latest keeps, of each check's statuses, the one with the highest id.
func Latest[S any](statuses []S, read func(S) (id int64, report Report)) []Report {
	ids, reports := map[string]int64{}, map[string]Report{}
	for _, status := range statuses {
		if id, report := read(status); id >= ids[report.Name] {
			ids[report.Name], reports[report.Name] = id, report
		}
	}
	return slices.Collect(maps.Values(reports))
}
