package api

import (
	"cmp"
	"context"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/portal"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/portal/refusal"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/portal/wire"
)

// answer returns a function that renders the outcome of a use case.
func (a *API) answer(c *gin.Context, user auth.User, status int) func(*request.Request, error) error {
	return func(r *request.Request, err error) error {
		if err != nil {
			return err
		}
		body, err := wire.Describe(c.Request.Context(), a.Portal, user, r.ID)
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
	change, err := wire.Read[plan.Change](c.Request.Body)
	if err != nil {
		return err
	}
	return a.answer(c, user, http.StatusCreated)(a.Portal.Submit(c.Request.Context(), user, change, c.GetHeader("Idempotency-Key")))
}

func (a *API) amend(c *gin.Context, user auth.User) error {
	change, err := wire.Read[plan.Change](c.Request.Body)
	if err != nil {
		return err
	}
	return a.answer(c, user, http.StatusOK)(a.Portal.Amend(c.Request.Context(), user, c.Param("id"), change))
}

func approvedDigest(c *gin.Context) (string, error) {
	body, err := wire.Read[struct {
		Digest string `json:"digest"`
	}](c.Request.Body)
	if err == nil && body.Digest == "" {
		err = refusal.New(refusal.Malformed, "An approval must name the digest that was reviewed.")
	}
	return body.Digest, err
}

func (a *API) approve(c *gin.Context, user auth.User) error {
	digest, err := approvedDigest(c)
	if err != nil {
		return err
	}
	return a.answer(c, user, http.StatusOK)(a.Portal.Approve(c.Request.Context(), user, c.Param("id"), digest))
}

func (a *API) approvePlan(c *gin.Context, user auth.User) error {
	digest, err := approvedDigest(c)
	if err != nil {
		return err
	}
	return a.answer(c, user, http.StatusCreated)(a.Portal.ApprovePlan(c.Request.Context(), user, addressOf(c), digest))
}

func (a *API) withText(useCase func(ctx context.Context, user auth.User, id, text string) (*request.Request, error)) handler {
	return func(c *gin.Context, user auth.User) error {
		body, err := wire.Read[struct {
			Reason string `json:"reason"`
			Text   string `json:"text"`
		}](c.Request.Body)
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
	body, err := wire.Describe(c.Request.Context(), a.Portal, user, c.Param("id"))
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
	page := list[wire.Request]{Items: make([]wire.Request, len(found)), Next: cursorOf(next)}
	for i, r := range found {
		if page.Items[i], err = wire.Describe(c.Request.Context(), a.Portal, user, r.ID); err != nil {
			return err
		}
	}
	return ok(c, page)
}
