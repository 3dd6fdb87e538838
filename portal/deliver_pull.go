package portal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/claimdesk/claimdesk/gitops"
	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/gitops/forge"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/portal/request"
)

// rememberedCommits is how far a forge's view of a branch may lag behind our pushes.
const rememberedCommits = 20

// reconcilePull takes a request as far as it can go through its pull request. Every step can be repeated.
func (d *delivery) reconcilePull(ctx context.Context, s *plan.Snapshot, r *record) error {
	if time.Now().Before(d.forgeResumes) {
		r.waitFor("The forge's rate limit is used up. Delivery goes on when it ends.")
		return errSoon
	}
	landed, err := d.options.Repository.Landed(ctx, s.Commit, r.ID)
	if err != nil {
		return err
	}
	planned, planErr := r.plan(ctx, s)
	// A commit that leaves the request as it was is no reason to call the forge.
	quiet := r.Pull != nil && r.State == request.Pending && landed == "" && planErr == nil &&
		r.Pull.Content == contentOf(s, r, planned) && time.Now().Before(d.watched[r.ID].due)
	if r.Pull != nil && !r.Pull.Done && !quiet {
		if err := d.observe(ctx, r); err != nil {
			return err
		}
	}
	if r.Delivering = false; landed != "" {
		r.land(landed, r.State == request.Approved && (r.Pull == nil || r.Pull.Digest == r.Digest), "")
	}
	if planned, err = r.follow(s, planned, planErr); err != nil {
		return err
	}
	if r.Pull != nil && (r.State.Final() || r.Pull.TakenOver && r.State.Underway()) {
		if err := d.retire(ctx, r); err != nil || r.State.Final() {
			return err
		}
		r.Pull = nil
	}
	if planned != nil {
		if err := d.propose(ctx, s, r, planned); err != nil {
			return err
		}
	}
	if err := d.report(ctx, r); err != nil || r.State != request.Approved {
		return err
	}
	return d.merge(ctx, r)
}

// observe reads what people and CI have done on the forge.
func (d *delivery) observe(ctx context.Context, r *record) error {
	if r.Pull.Head == "" {
		return nil
	}
	// A pull request may have been opened without its number being saved.
	if r.Pull.Number == 0 {
		if err := d.describe(ctx, r); err != nil {
			return err
		}
	}
	seen, err := d.options.Forge.Get(ctx, r.Pull.Number)
	if err != nil {
		return err
	}
	r.Pull.Checks = seen.Checks
	ours := slices.Contains(r.Pull.Ours, seen.Head) || seen.Head == ""
	switch {
	case seen.State == forge.Merged && seen.Base == d.options.Branch:
		// Whoever sees a request as merged must find its resource.
		if _, err := d.refresh(ctx, nil); err != nil {
			return err
		}
		r.land(seen.MergeCommit, r.State == request.Approved && seen.Head == r.Pull.Head && r.Pull.Digest == r.Digest, seen.MergedBy)
	case r.State.Final() || r.Pull.TakenOver && r.State.Underway():
	case seen.State != forge.Open:
		r.move(claimdesk(), request.Rejected, "The pull request was closed on the forge.")
	case !ours || seen.Base != d.options.Branch:
		r.takenOver()
	}
	return nil
}

func (r *record) takenOver() {
	r.Pull.TakenOver = true
	r.move(claimdesk(), request.Conflict, "Someone changed the pull request on the forge, which voids its approvals. Their commits stay on the branch "+
		r.Pull.Branch+". Amend the request to start a new pull request.")
}

// contentOf hashes what a commit for the plan would change. While it stays the same, the pull request stays mergeable.
func contentOf(s *plan.Snapshot, r *record, planned *plan.Plan) string {
	var before []string
	for _, change := range planned.Changes {
		if file := s.Commit.Tree.File(change.Path); file != nil {
			before = append(before, file.Hash())
		}
	}
	return plan.Hash(struct {
		Before      []string
		Changes     []files.Change
		Description string
	}{before, planned.Changes, r.Intent.Description})
}

// propose makes the pull request hold the plan.
func (d *delivery) propose(ctx context.Context, s *plan.Snapshot, r *record, planned *plan.Plan) error {
	if r.Pull == nil {
		r.Pulls++
		r.Pull = &request.Pull{Branch: fmt.Sprintf("claimdesk/%s-%d", r.ID, r.Pulls)}
	}
	if content := contentOf(s, r, planned); content != r.Pull.Content {
		if err := d.push(ctx, s, r, planned); err != nil || r.Pull.TakenOver {
			return err
		}
		r.Pull.Content = content
	}
	r.Pull.Digest = r.Digest
	d.turns.take(r.Request)
	// Saved before the forge is called, so that a pull request which gets opened is always found again.
	if err := d.save(ctx, r); err != nil {
		return err
	}
	return d.describe(ctx, r)
}

// push replaces the branch's commit, unless the branch holds one that is not ours.
func (d *delivery) push(ctx context.Context, s *plan.Snapshot, r *record, planned *plan.Plan) error {
	commit, err := d.options.Repository.Build(s.Commit, d.draft(r, planned))
	if err != nil {
		return err
	}
	pull := r.Pull
	current, err := d.options.Repository.BranchHead(ctx, pull.Branch)
	if err != nil {
		return err
	}
	if current != "" && !slices.Contains(pull.Ours, current) {
		r.takenOver()
		return nil
	}
	pull.Ours = append(slices.DeleteFunc(pull.Ours, func(id string) bool { return id == current }), current, commit.ID)
	pull.Ours, pull.Content = pull.Ours[max(0, len(pull.Ours)-rememberedCommits):], ""
	if err := d.save(ctx, r); err != nil {
		return err
	}
	if current != commit.ID {
		if err := d.options.Repository.Push(ctx, pull.Branch, current, commit); err != nil {
			return err
		}
	}
	pull.Head, pull.Pushed = commit.ID, time.Now().UTC()
	return nil
}

// describe opens the pull request, or brings its text up to date.
func (d *delivery) describe(ctx context.Context, r *record) error {
	proposal := forge.Proposal{Branch: r.Pull.Branch, Base: d.options.Branch, Title: r.Intent.Title(), Body: pullBody(r.Request, d.RequestURL(r.ID))}
	described := plan.Hash(proposal)
	if r.Pull.Described == described {
		return nil
	}
	opened, err := d.options.Forge.Ensure(ctx, proposal)
	if err != nil {
		return err
	}
	if r.Pull.Number == 0 {
		r.log(claimdesk(), request.PullOpened, opened.URL)
	}
	r.Pull.Number, r.Pull.URL, r.Pull.Described = opened.Number, opened.URL, described
	return nil
}

// report posts the status that branch protection can require, since the forge sees only our bot as the author.
func (d *delivery) report(ctx context.Context, r *record) error {
	if r.Pull == nil || r.Pull.Number == 0 {
		return nil
	}
	status := forge.Status{State: forge.Failed, Description: "The request is " + string(r.State) + " in Claimdesk", URL: d.RequestURL(r.ID)}
	switch r.State {
	case request.Approved:
		status.State = forge.Passed
	case request.Pending:
		status.State = forge.Pending
	}
	reported := r.Pull.Head + " " + string(r.State)
	if r.Pull.Reported == reported {
		return nil
	}
	// Cleared first: a status that is posted but not recorded must not be taken for the one before it.
	r.Pull.Reported = ""
	if err := d.save(ctx, r); err != nil {
		return err
	}
	if err := d.options.Forge.SetStatus(ctx, r.Pull.Head, status); err != nil {
		return err
	}
	r.Pull.Reported = reported
	return nil
}

func (d *delivery) merge(ctx context.Context, r *record) error {
	r.Delivering = true
	if err := d.save(ctx, r); err != nil {
		return err
	}
	commit, err := d.options.Forge.Merge(ctx, r.Pull.Number, r.Pull.Head)
	wait, waits := errors.AsType[*forge.WaitError](err)
	if _, limited := errors.AsType[*forge.RateLimitError](err); waits || limited || errors.Is(err, forge.ErrHeadMoved) {
		r.Delivering = false
		if waits {
			r.waitFor("Waiting for the forge: " + wait.Reason)
		} else if limited {
			return err
		}
		return errSoon
	}
	if err == nil {
		_, err = d.refresh(ctx, nil)
	}
	if err != nil {
		return err // it may have merged, which the next look at the pull request will show
	}
	d.turns.end(r.ID)
	d.kick()
	r.land(cmp.Or(commit, r.Pull.Head), true, "")
	if err := d.save(ctx, r); err != nil {
		return err
	}
	return errors.Join(d.nudge(ctx, branchNudge), d.retire(ctx, r))
}

// retire closes the pull request if it is open, and deletes its branch unless a person's commit is on it.
func (d *delivery) retire(ctx context.Context, r *record) error {
	if r.Pull.Done {
		return nil
	}
	if r.Pull.Number != 0 {
		if !r.State.Landed() && !r.Pull.TakenOver {
			if err := d.report(ctx, r); err != nil {
				return err
			}
		}
		if err := d.options.Forge.Close(ctx, r.Pull.Number); err != nil {
			return err
		}
	}
	current, err := d.options.Repository.BranchHead(ctx, r.Pull.Branch)
	if err == nil && current != "" && slices.Contains(r.Pull.Ours, current) {
		err = d.options.Repository.DeleteBranch(ctx, r.Pull.Branch, current)
	}
	if err != nil && !errors.Is(err, gitops.ErrStale) && !errors.Is(err, gitops.ErrRejected) {
		return err
	}
	r.Pull.Done = true
	return nil
}
