package api

import (
	"github.com/gin-gonic/gin"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/schemas"
)

type verdict struct {
	Valid    bool              `json:"valid"`
	Findings []schemas.Finding `json:"findings"`
	Omitted  int               `json:"omittedFindings,omitempty"`
}

type preview struct {
	verdict
	request.Summary
	Composed []manifest.Object `json:"composed"`
	Digest   string            `json:"digest"`
}

func (a *API) plan(c *gin.Context, user auth.User) (*plan.Plan, verdict, error) {
	change, err := read[plan.Change](c)
	if err != nil {
		return nil, verdict{}, err
	}
	planned, err := a.Portal.Preview(c.Request.Context(), user, change)
	if err != nil {
		return nil, verdict{}, err
	}
	if len(planned.Conflicts) > 0 {
		return nil, verdict{}, planned.Refusal()
	}
	return planned, verdict{planned.Valid(), append([]schemas.Finding{}, planned.List...), planned.Omitted}, nil
}

func (a *API) validate(c *gin.Context, user auth.User) error {
	_, answer, err := a.plan(c, user)
	if err != nil {
		return err
	}
	return ok(c, answer)
}

func (a *API) preview(c *gin.Context, user auth.User) error {
	planned, answer, err := a.plan(c, user)
	if err != nil {
		return err
	}
	return ok(c, preview{answer, planned.Summary(), []manifest.Object{}, planned.Digest()})
}
