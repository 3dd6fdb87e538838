package api

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/gitops/forge"
	"github.com/claimdesk/claimdesk/portal"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/portal/refusal"
	"github.com/claimdesk/claimdesk/portal/request"
)

type requestBody struct {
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
	PullRequest *pullRequest   `json:"pullRequest,omitempty"`
	request.Summary
	Events []request.Event `json:"events"`
}

type pullRequest struct {
	Number int64         `json:"number"`
	URL    string        `json:"url"`
	Checks []forge.Check `json:"checks"`
}

func (a *API) describe(ctx context.Context, user auth.User, id string) (requestBody, error) {
	r, events, err := a.Portal.Request(ctx, user, id)
	if err != nil {
		return requestBody{}, err
	}
	body := requestBody{
		ID: r.ID, URL: a.Portal.RequestURL(r.ID), State: r.State, Reason: r.Reason, Digest: r.Digest,
		Action: r.Intent.Action, Target: r.Intent.Target, APIVersion: r.Intent.APIVersion, Kind: r.Intent.Kind, Name: r.Intent.Name, Description: r.Intent.Description,
		Requester: r.Requester.Name, Approvers: []string{}, Created: r.Created, Updated: r.Updated, Commit: r.Commit, Summary: r.Summary, Events: events,
	}
	for _, approval := range r.Approvals {
		body.Approvers = append(body.Approvers, approval.By.Name)
	}
	if r.Pull != nil && r.Pull.Number != 0 {
		body.PullRequest = &pullRequest{r.Pull.Number, r.Pull.URL, append([]forge.Check{}, r.Pull.Checks...)}
	}
	return body, nil
}

// answer returns a function that renders the outcome of a use case.
func (a *API) answer(c *gin.Context, user auth.User, status int) func(*request.Request, error) error {
	return func(r *request.Request, err error) error {
		if err != nil {
			return err
		}
		body, err := a.describe(c.Request.Context(), user, r.ID)
		if err != nil {
			return err
		}
		if status == http.StatusCreated {
			c.Header("Location", Prefix+"/requests/"+r.ID)
		}
		c.JSON(status, body)
		return nil
	}
}

func (a *API) submit(c *gin.Context, user auth.User) error {
	change, err := read[plan.Change](c)
	if err != nil {
		return err
	}
	return a.answer(c, user, http.StatusCreated)(a.Portal.Submit(c.Request.Context(), user, change, c.GetHeader("Idempotency-Key")))
}

func (a *API) amend(c *gin.Context, user auth.User) error {
	change, err := read[plan.Change](c)
	if err != nil {
		return err
	}
	return a.answer(c, user, http.StatusOK)(a.Portal.Amend(c.Request.Context(), user, c.Param("id"), change))
}

func (a *API) approve(c *gin.Context, user auth.User) error {
	body, err := read[struct {
		Digest string `json:"digest"`
	}](c)
	if err != nil {
		return err
	}
	if body.Digest == "" {
		return refusal.New(refusal.Malformed, "An approval must name the digest that was reviewed.")
	}
	return a.answer(c, user, http.StatusOK)(a.Portal.Approve(c.Request.Context(), user, c.Param("id"), body.Digest))
}

func (a *API) withText(useCase func(ctx context.Context, user auth.User, id, text string) (*request.Request, error)) handler {
	return func(c *gin.Context, user auth.User) error {
		body, err := read[struct {
			Reason string `json:"reason"`
			Text   string `json:"text"`
		}](c)
		if err != nil {
			return err
		}
		return a.answer(c, user, http.StatusOK)(useCase(c.Request.Context(), user, c.Param("id"), cmp.Or(body.Reason, body.Text)))
	}
}

func (a *API) cancel(c *gin.Context, user auth.User) error {
	return a.answer(c, user, http.StatusOK)(a.Portal.Cancel(c.Request.Context(), user, c.Param("id")))
}

func (a *API) request(c *gin.Context, user auth.User) error {
	body, err := a.describe(c.Request.Context(), user, c.Param("id"))
	if err != nil {
		return err
	}
	return ok(c, body)
}

func (a *API) requests(c *gin.Context, user auth.User) error {
	limit, before, err := pageOf(c)
	if err != nil {
		return err
	}
	query := portal.RequestQuery{View: portal.View(c.Query("view")), State: request.State(c.Query("state")), Before: before, Limit: limit}
	found, next, err := a.Portal.Requests(c.Request.Context(), user, query)
	if err != nil {
		return err
	}
	page := list[requestBody]{Items: make([]requestBody, len(found)), Next: cursorOf(next)}
	for i, r := range found {
		if page.Items[i], err = a.describe(c.Request.Context(), user, r.ID); err != nil {
			return err
		}
	}
	return ok(c, page)
}
