package gitea

import (
	"context"
	"fmt"
	"net/http"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/claimdesk/claimdesk/gitops/forge"
	"github.com/claimdesk/claimdesk/gitops/forge/internal/flow"
)

const pageSize = 50

type api struct {
	url, token  string
	http        *http.Client
	owner, name string
}

// library makes a client for one call, because the SDK keeps the context in the client.
func (a *api) library(ctx context.Context) *sdk.Client {
	// Without its version check, nothing in here can fail.
	client, _ := sdk.NewClient(a.url, sdk.SetGiteaVersion(""), sdk.SetToken(a.token), sdk.SetHTTPClient(a.http), sdk.SetContext(ctx))
	return client
}

func (a *api) Find(ctx context.Context, proposal forge.Proposal) (int64, error) {
	pull, _, err := a.library(ctx).GetPullRequestByBaseHead(a.owner, a.name, proposal.Base, proposal.Branch)
	if flow.Refusal(err, http.StatusNotFound) != nil {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	return pull.Index, nil
}

func (a *api) Create(ctx context.Context, proposal forge.Proposal) (flow.Pull, error) {
	pull, _, err := a.library(ctx).CreatePullRequest(a.owner, a.name,
		sdk.CreatePullRequestOption{Head: proposal.Branch, Base: proposal.Base, Title: proposal.Title, Body: proposal.Body})
	if err != nil {
		return flow.Pull{}, err
	}
	return convert(pull), nil
}

func (a *api) Read(ctx context.Context, number int64) (flow.Pull, error) {
	read, _, err := a.library(ctx).GetPullRequest(a.owner, a.name, number)
	if err != nil {
		return flow.Pull{}, err
	}
	pull := convert(read)
	if pull.State != forge.Merged {
		return pull, nil
	}
	// The reported head follows the branch even after the merge, whereas this reference stays.
	refs, _, err := a.library(ctx).GetRepoRefs(a.owner, a.name, fmt.Sprintf("pull/%d/head", number))
	if len(refs) == 1 && refs[0].Object != nil {
		pull.Head = refs[0].Object.SHA
	}
	return pull, err
}

func convert(from *sdk.PullRequest) flow.Pull {
	pull := flow.Pull{PullRequest: forge.PullRequest{Number: from.Index, URL: from.HTMLURL, State: forge.Open}, Title: from.Title, Body: from.Body}
	if from.Head != nil && from.Base != nil {
		pull.Head, pull.Base = from.Head.Sha, from.Base.Ref
	}
	switch {
	case from.HasMerged:
		pull.State = forge.Merged
		if from.MergedCommitID != nil {
			pull.MergeCommit = *from.MergedCommitID
		}
		if from.MergedBy != nil {
			pull.MergedBy = from.MergedBy.UserName
		}
	case from.State == sdk.StateClosed:
		pull.State = forge.Closed
	case from.Draft:
		pull.Blocked = flow.Draft
	case !from.Mergeable:
		pull.Blocked = flow.Conflict + ", or " + flow.Computing
	}
	return pull
}

func (a *api) Edit(ctx context.Context, number int64, title, body string) error {
	_, _, err := a.library(ctx).EditPullRequest(a.owner, a.name, number, sdk.EditPullRequestOption{Title: title, Body: &body})
	return err
}

func (a *api) Close(ctx context.Context, number int64) error {
	_, _, err := a.library(ctx).EditPullRequest(a.owner, a.name, number, sdk.EditPullRequestOption{State: new(sdk.StateClosed)})
	return err
}

// Reports reads every status, because the SDK cannot page through the combined one.
func (a *api) Reports(ctx context.Context, commit string) ([]flow.Report, error) {
	var statuses []*sdk.Status
	for page := 1; page != 0; {
		more, response, err := a.library(ctx).ListStatuses(a.owner, a.name, commit,
			sdk.ListStatusesOption{ListOptions: sdk.ListOptions{Page: page, PageSize: pageSize}})
		if err != nil {
			return nil, err
		}
		statuses, page = append(statuses, more...), response.NextPage
	}
	return flow.Latest(statuses, func(status *sdk.Status) (int64, flow.Report) {
		check := forge.Check{Name: status.Context, State: checkState(status.State), URL: status.TargetURL}
		return status.ID, flow.Report{Check: check, Description: status.Description}
	}), nil
}

func checkState(state sdk.StatusState) forge.CheckState {
	switch state {
	case sdk.StatusSuccess, "skipped":
		return forge.Passed
	case sdk.StatusPending:
		return forge.Pending
	}
	return forge.Failed
}

func (a *api) SetStatus(ctx context.Context, commit string, status forge.Status) error {
	state := map[forge.CheckState]sdk.StatusState{forge.Pending: sdk.StatusPending, forge.Passed: sdk.StatusSuccess, forge.Failed: sdk.StatusFailure}[status.State]
	_, _, err := a.library(ctx).CreateStatus(a.owner, a.name, commit,
		sdk.CreateStatusOption{State: state, Context: forge.StatusContext, Description: status.Description, TargetURL: status.URL})
	return err
}

// Merge always gives the message, as a template may use the pull request's body, which is inert only as Markdown.
func (a *api) Merge(ctx context.Context, pull flow.Pull) (string, error) {
	library := a.library(ctx)
	repository, _, err := library.GetRepo(a.owner, a.name)
	if err != nil {
		return "", err
	}
	options := sdk.MergePullRequestOption{HeadCommitId: pull.Head, Title: pull.Title}
	switch {
	case repository.AllowMerge:
		options.Style = sdk.MergeStyleMerge
	case repository.AllowRebase:
		options.Style = sdk.MergeStyleRebase
	case repository.AllowRebaseMerge:
		options.Style = sdk.MergeStyleRebaseMerge
	case repository.AllowSquash: // Before fast-forward, which stops working whenever the base moves.
		head, _, err := library.GetSingleCommit(a.owner, a.name, pull.Head)
		if err != nil {
			return "", err
		}
		options.Style = sdk.MergeStyleSquash
		options.Title, options.Message = flow.SplitMessage(head.RepoCommit.Message)
	case repository.AllowFastForwardOnlyMerge:
		options.Style = sdk.MergeStyleFastForwardOnly
	default:
		return "", &forge.WaitError{Reason: "the repository allows no merge method"}
	}
	options.Title += fmt.Sprintf(" (#%d)", pull.Number)
	_, _, err = library.MergePullRequest(a.owner, a.name, pull.Number, options)
	return "", err
}
