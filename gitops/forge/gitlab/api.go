package gitlab

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/claimdesk/claimdesk/gitops/forge"
	"github.com/claimdesk/claimdesk/gitops/forge/internal/flow"
)

const pageSize = 100

type api struct {
	library *sdk.Client
	project string
}

func (a *api) Find(ctx context.Context, proposal forge.Proposal) (int64, error) {
	options := &sdk.ListProjectMergeRequestsOptions{SourceBranch: &proposal.Branch, ListOptions: sdk.ListOptions{PerPage: pageSize}}
	requests, err := sdk.ScanAndCollect(func(page sdk.PaginationOptionFunc) ([]*sdk.BasicMergeRequest, *sdk.Response, error) {
		return a.library.MergeRequests.ListProjectMergeRequests(a.project, options, page, sdk.WithContext(ctx))
	})
	var newest int64
	for _, request := range requests {
		switch {
		case request.SourceProjectID != request.TargetProjectID: // A fork's branch of the same name.
		case request.State == "opened":
			return request.IID, nil
		default:
			newest = max(newest, request.IID)
		}
	}
	return newest, err
}

func (a *api) Create(ctx context.Context, proposal forge.Proposal) (flow.Pull, error) {
	request, _, err := a.library.MergeRequests.CreateMergeRequest(a.project, &sdk.CreateMergeRequestOptions{
		SourceBranch: &proposal.Branch, TargetBranch: &proposal.Base, Title: &proposal.Title, Description: &proposal.Body, Squash: new(false),
	}, sdk.WithContext(ctx))
	if err != nil {
		return flow.Pull{}, err
	}
	return convert(request), nil
}

func (a *api) Read(ctx context.Context, number int64) (flow.Pull, error) {
	request, _, err := a.library.MergeRequests.GetMergeRequest(a.project, number, nil, sdk.WithContext(ctx))
	if err != nil {
		return flow.Pull{}, err
	}
	return convert(request), nil
}

func convert(from *sdk.MergeRequest) flow.Pull {
	pull := flow.Pull{
		PullRequest: forge.PullRequest{Number: from.IID, URL: from.WebURL, State: forge.Open, Head: from.SHA, Base: from.TargetBranch},
		Title:       from.Title, Body: from.Description, Blocked: blocked(from.DetailedMergeStatus), MustSquash: from.SquashOnMerge,
	}
	switch from.State {
	case "closed":
		pull.State = forge.Closed
	case "merged": // A fast-forward makes no commit of its own.
		pull.State, pull.MergeCommit = forge.Merged, cmp.Or(from.MergeCommitSHA, from.SquashCommitSHA, from.SHA)
		if from.MergeUser != nil {
			pull.MergedBy = from.MergeUser.Username
		}
	}
	// The head's statuses show neither a pipeline of the merged result, nor one that could not start.
	if pipeline := from.HeadPipeline; pipeline != nil && (pipeline.SHA != from.SHA || pipeline.YamlErrors != "") {
		pull.Checks = []forge.Check{{Name: "pipeline", State: checkState(pipeline.Status, false), URL: pipeline.WebURL}}
	}
	return pull
}

func blocked(status string) string {
	switch status {
	case "mergeable":
		return ""
	case "", "unchecked", "checking", "preparing", "approvals_syncing":
		return flow.Computing
	case "conflict", "broken_status":
		return flow.Conflict
	case "need_rebase":
		return flow.Behind
	case "draft_status":
		return flow.Draft
	}
	return "the project's merge checks say: " + strings.ReplaceAll(status, "_", " ")
}

func (a *api) Edit(ctx context.Context, number int64, title, body string) error {
	return a.update(ctx, number, &sdk.UpdateMergeRequestOptions{Title: &title, Description: &body})
}

func (a *api) Close(ctx context.Context, number int64) error {
	return a.update(ctx, number, &sdk.UpdateMergeRequestOptions{StateEvent: new("close")})
}

func (a *api) update(ctx context.Context, number int64, options *sdk.UpdateMergeRequestOptions) error {
	_, _, err := a.library.MergeRequests.UpdateMergeRequest(a.project, number, options, sdk.WithContext(ctx))
	return err
}

// Reports keeps the newest job of each name, as a commit may have had several pipelines.
func (a *api) Reports(ctx context.Context, commit string) ([]flow.Report, error) {
	options := &sdk.GetCommitStatusesOptions{ListOptions: sdk.ListOptions{PerPage: pageSize}}
	statuses, err := sdk.ScanAndCollect(func(page sdk.PaginationOptionFunc) ([]*sdk.CommitStatus, *sdk.Response, error) {
		return a.library.Commits.GetCommitStatuses(a.project, commit, options, page, sdk.WithContext(ctx))
	})
	return flow.Latest(statuses, func(status *sdk.CommitStatus) (int64, flow.Report) {
		check := forge.Check{Name: status.Name, State: checkState(status.Status, status.AllowFailure), URL: status.TargetURL}
		return status.ID, flow.Report{Check: check, Description: status.Description}
	}), err
}

func checkState(status string, optional bool) forge.CheckState {
	failed := status == "failed" || status == "canceled"
	switch {
	case status == "success", status == "skipped", optional && (failed || status == "manual"):
		return forge.Passed
	case failed:
		return forge.Failed
	}
	return forge.Pending
}

func (a *api) SetStatus(ctx context.Context, commit string, status forge.Status) error {
	state := map[forge.CheckState]sdk.BuildStateValue{forge.Pending: sdk.Pending, forge.Passed: sdk.Success, forge.Failed: sdk.Failed}[status.State]
	options := &sdk.SetCommitStatusOptions{State: state, Name: new(forge.StatusContext), Description: &status.Description}
	if status.URL != "" {
		options.TargetURL = &status.URL
	}
	_, _, err := a.library.Commits.SetCommitStatus(a.project, commit, options, sdk.WithContext(ctx))
	if refusal := flow.Refusal(err, http.StatusBadRequest); refusal != nil && strings.Contains(refusal.Message, "via :enqueue from :pending") {
		return nil // GitLab will not reword a status that stays pending.
	}
	return err
}

// Merge leaves the method to the project. It always gives the messages, as a template may use the
// description, which is inert only as Markdown.
func (a *api) Merge(ctx context.Context, pull flow.Pull) (string, error) {
	options := &sdk.AcceptMergeRequestOptions{
		SHA: &pull.Head, Squash: &pull.MustSquash, MergeCommitMessage: new(fmt.Sprintf("%s (!%d)", pull.Title, pull.Number)),
	}
	if pull.MustSquash {
		head, _, err := a.library.Commits.GetCommit(a.project, pull.Head, nil, sdk.WithContext(ctx))
		if err != nil {
			return "", err
		}
		options.SquashCommitMessage = &head.Message
	}
	request, _, err := a.library.MergeRequests.AcceptMergeRequest(a.project, pull.Number, options, sdk.WithContext(ctx))
	if err != nil {
		return "", err
	}
	return convert(request).MergeCommit, nil
}
