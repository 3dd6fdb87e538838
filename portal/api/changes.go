package api

import (
	"github.com/gin-gonic/gin"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/portal/wire"
)

func (a *API) plan(c *gin.Context, planner wire.Planner, user auth.User) (*plan.Plan, error) {
	change, err := wire.Read[plan.Change](c.Request.Body)
	if err != nil {
		return nil, err
	}
	return wire.Plan(c.Request.Context(), planner, user, change)
}

func (a *API) validate(c *gin.Context, user auth.User) error {
	planned, err := a.plan(c, a.Portal.Validate, user)
	if err != nil {
		return err
	}
	return ok(c, wire.VerdictOf(planned))
}

func (a *API) preview(c *gin.Context, user auth.User) error {
	planned, err := a.plan(c, a.Portal.Preview, user)
	if err != nil {
		return err
	}
	return ok(c, wire.PreviewOf(c.Request.Context(), planned))
}
