package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"

	sdk "github.com/google/go-github/v88/github"

	"github.com/claimdesk/claimdesk/gitops/forge"
	"github.com/claimdesk/claimdesk/gitops/forge/internal/flow"
)

const pageSize = 100

// methodRefused matches GitHub's refusals of one merge method, which a branch's rules can add to the repository's.
var methodRefused = regexp.MustCompile(`(?i)merge commits|merge method|rebase|squash|linear`)

type api struct {
	library     *sdk.Client
	owner, name string
}

func (a *api) Find(ctx context.Context, proposal forge.Proposal) (int64, error) {
	var newest int64
	options := &sdk.PullRequestListOptions{State: "all", Head: a.owner + ":" + proposal.Branch, ListOptions: sdk.ListOptions{PerPage: pageSize}}
	for pull, err := range a.library.PullRequests.ListIter(ctx, a.owner, a.name, options) {
		switch {
		case err != nil:
			return 0, err
		case pull.GetHead().GetRef() != proposal.Branch: // GitHub ignores a filter that it cannot resolve.
		case pull.GetState() == "open":
			return int64(pull.GetNumber()), nil
		default:
			newest = max(newest, int64(pull.GetNumber()))
		}
	}
	return newest, nil
}

func (a *api) Create(ctx context.Context, proposal forge.Proposal) (flow.Pull, error) {
	pull, _, err := a.library.PullRequests.Create(ctx, a.owner, a.name,
		&sdk.NewPullRequest{Head: &proposal.Branch, Base: &proposal.Base, Title: &proposal.Title, Body: &proposal.Body})
	return convert(pull), err
}

func (a *api) Read(ctx context.Context, number int64) (flow.Pull, error) {
	pull, _, err := a.library.PullRequests.Get(ctx, a.owner, a.name, int(number))
	return convert(pull), err
}

func convert(from *sdk.PullRequest) flow.Pull {
	pull := flow.Pull{
		PullRequest: forge.PullRequest{
			Number: int64(from.GetNumber()), URL: from.GetHTMLURL(), State: forge.Open,
			Head: from.GetHead().GetSHA(), Base: from.GetBase().GetRef(),
		},
		Title: from.GetTitle(), Body: from.GetBody(), Blocked: blocked(from),
	}
	if from.GetMerged() { // Until then, the merge commit is only a trial.
		pull.State, pull.MergeCommit, pull.MergedBy = forge.Merged, from.GetMergeCommitSHA(), from.GetMergedBy().GetLogin()
	} else if from.GetState() == "closed" {
		pull.State = forge.Closed
	}
	return pull
}

func blocked(pull *sdk.PullRequest) string {
	if pull.GetDraft() {
		return flow.Draft
	}
	switch pull.GetMergeableState() {
	case "clean", "has_hooks", "unstable": // The last means a check that is not required, and we read those ourselves.
		return ""
	case "dirty":
		return flow.Conflict
	case "behind":
		return flow.Behind
	case "blocked":
		return "branch protection asks for a review or a check that is missing"
	}
	return flow.Computing
}

func (a *api) Edit(ctx context.Context, number int64, title, body string) error {
	_, _, err := a.library.PullRequests.Edit(ctx, a.owner, a.name, int(number), &sdk.PullRequest{Title: &title, Body: &body})
	return err
}

func (a *api) Close(ctx context.Context, number int64) error {
	_, _, err := a.library.PullRequests.Edit(ctx, a.owner, a.name, int(number), &sdk.PullRequest{State: new("closed")})
	return err
}

// Reports joins GitHub's two kinds of check: commit statuses and check runs.
func (a *api) Reports(ctx context.Context, commit string) ([]flow.Report, error) {
	var reports []flow.Report
	for page := 1; page != 0; {
		combined, response, err := a.library.Repositories.GetCombinedStatus(ctx, a.owner, a.name, commit, &sdk.ListOptions{Page: page, PerPage: pageSize})
		if err != nil {
			return nil, err
		}
		for _, status := range combined.Statuses {
			check := forge.Check{Name: status.GetContext(), State: checkState(status.GetState()), URL: status.GetTargetURL()}
			reports = append(reports, flow.Report{Check: check, Description: status.GetDescription()})
		}
		page = response.NextPage
	}
	options := &sdk.ListCheckRunsOptions{Filter: new("latest"), ListOptions: sdk.ListOptions{PerPage: pageSize}}
	for run, err := range a.library.Checks.ListCheckRunsForRefIter(ctx, a.owner, a.name, commit, options) {
		if err != nil {
			return nil, err
		}
		state := checkState(cmp.Or(run.GetConclusion(), "pending"))
		reports = append(reports, flow.Report{Check: forge.Check{Name: run.GetName(), State: state, URL: run.GetHTMLURL()}})
	}
	return reports, nil
}

func checkState(state string) forge.CheckState {
	switch state {
	case "success", "neutral", "skipped":
		return forge.Passed
	case "pending":
		return forge.Pending
	}
	return forge.Failed
}

func (a *api) SetStatus(ctx context.Context, commit string, status forge.Status) error {
	state := map[forge.CheckState]string{forge.Pending: "pending", forge.Passed: "success", forge.Failed: "failure"}[status.State]
	request := sdk.RepoStatus{State: &state, Context: new(forge.StatusContext), Description: &status.Description}
	if status.URL != "" {
		request.TargetURL = &status.URL
	}
	_, _, err := a.library.Repositories.CreateStatus(ctx, a.owner, a.name, commit, request)
	return err
}

func (a *api) Merge(ctx context.Context, pull flow.Pull) (string, error) {
	repository, _, err := a.library.Repositories.Get(ctx, a.owner, a.name)
	if err != nil {
		return "", err
	}
	err = &forge.WaitError{Reason: "the repository allows no merge method"}
	for _, method := range []struct {
		name    string
		allowed *bool // Hidden from some tokens.
	}{{"merge", repository.AllowMergeCommit}, {"rebase", repository.AllowRebaseMerge}, {"squash", repository.AllowSquashMerge}} {
		if method.allowed != nil && !*method.allowed {
			continue
		}
		var commit string
		commit, err = a.mergeBy(ctx, pull, method.name)
		if refusal := flow.Refusal(err, http.StatusMethodNotAllowed); refusal == nil || !methodRefused.MatchString(refusal.Message) {
			return commit, err
		}
	}
	return "", err
}

// mergeBy always gives the message, as the default may be the pull request's body, which is inert only as Markdown.
func (a *api) mergeBy(ctx context.Context, pull flow.Pull, method string) (string, error) {
	subject, rest := pull.Title, ""
	if method == "squash" {
		head, _, err := a.library.Git.GetCommit(ctx, a.owner, a.name, pull.Head)
		if err != nil {
			return "", err
		}
		subject, rest = flow.SplitMessage(head.GetMessage())
	}
	result, _, err := a.library.PullRequests.Merge(ctx, a.owner, a.name, int(pull.Number), rest, &sdk.PullRequestOptions{
		SHA: pull.Head, MergeMethod: method, CommitTitle: fmt.Sprintf("%s (#%d)", subject, pull.Number), DontDefaultIfBlank: true,
	})
	return result.GetSHA(), err
}
