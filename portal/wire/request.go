package wire

import (
	"context"
	"time"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/gitops/forge"
	"github.com/claimdesk/claimdesk/portal"
	"github.com/claimdesk/claimdesk/portal/request"
)

// Request is a request with its timeline.
type Request struct {
	ID          string         `json:"id"`
	URL         string         `json:"url"`
	State       request.State  `json:"state"`
	Reason      string         `json:"reason,omitempty"`
	Digest      string         `json:"digest"`
	Action      request.Action `json:"action"`
	Target      string         `json:"target"`
	APIVersion  string         `json:"apiVersion"`
	Kind        string         `json:"kind"`
	Name        string         `json:"name"`
	Description string         `json:"description,omitempty"`
	Requester   string         `json:"requester"`
	Approvers   []string       `json:"approvers"`
	Created     time.Time      `json:"created"`
	Updated     time.Time      `json:"updated"`
	Commit      string         `json:"commit,omitempty"`
	PullRequest *PullRequest   `json:"pullRequest,omitempty"`
	Rollout     *Rollout       `json:"rollout,omitempty"`
	request.Summary
	Events []request.Event `json:"events"`
}

// PullRequest is a request's pull request on the forge.
type PullRequest struct {
	Number int64         `json:"number"`
	URL    string        `json:"url"`
	Checks []forge.Check `json:"checks"`
}

// Describe returns a request that the user may see.
func Describe(ctx context.Context, p *portal.Portal, user auth.User, id string) (Request, error) {
	r, events, err := p.Request(ctx, user, id)
	if err != nil {
		return Request{}, err
	}
	body := Request{
		ID: r.ID, URL: p.RequestURL(r.ID), State: r.State, Reason: r.Reason, Digest: r.Digest,
		Action: r.Intent.Action, Target: r.Intent.Target, APIVersion: r.Intent.APIVersion, Kind: r.Intent.Kind, Name: r.Intent.Name, Description: r.Intent.Description,
		Requester: r.Requester.Name, Approvers: []string{}, Created: r.Created, Updated: r.Updated, Commit: r.Commit, Summary: r.Summary, Events: events,
		Rollout: rolloutOf(p, r),
	}
	for _, approval := range r.Approvals {
		body.Approvers = append(body.Approvers, approval.By.Name)
	}
	if r.Pull != nil && r.Pull.Number != 0 {
		body.PullRequest = &PullRequest{r.Pull.Number, r.Pull.URL, append([]forge.Check{}, r.Pull.Checks...)}
	}
	return body, nil
}
