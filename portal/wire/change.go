package wire

import (
	"context"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/schemas"
)

// Verdict says whether a change is valid, and why not.
type Verdict struct {
	Valid    bool              `json:"valid"`
	Findings []schemas.Finding `json:"findings"`
	Omitted  int               `json:"omittedFindings,omitempty"`
}

// Preview is a verdict with what the change would do.
type Preview struct {
	Verdict
	request.Summary
	Composed []manifest.Object `json:"composed"`
	Digest   string            `json:"digest"`
}

// Planner is a portal's Preview or Validate.
type Planner func(context.Context, auth.User, plan.Change) (*plan.Plan, error)

// Plan works out a change. A conflict between fields is an error, as it is for a submission.
func Plan(ctx context.Context, planner Planner, user auth.User, change plan.Change) (*plan.Plan, error) {
	planned, err := planner(ctx, user, change)
	if err == nil && len(planned.Conflicts) > 0 {
		return nil, planned.Refusal()
	}
	return planned, err
}

// VerdictOf gives a plan's verdict.
func VerdictOf(planned *plan.Plan) Verdict {
	return Verdict{planned.Valid(), append([]schemas.Finding{}, planned.List...), planned.Omitted}
}

// PreviewOf runs a plan's pipelines, and describes it.
func PreviewOf(ctx context.Context, planned *plan.Plan) Preview {
	planned.RunPipelines(ctx)
	summary := planned.Summary()
	planned.Add(planned.Remarks()...)
	return Preview{VerdictOf(planned), summary, append([]manifest.Object{}, planned.Composed...), planned.Digest()}
}
