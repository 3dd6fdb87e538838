package backstage

import (
	"context"
	"time"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/portal/refusal"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/portal/wire"
	"github.com/claimdesk/claimdesk/schemas/form"
)

const (
	longestWait  = 10 * time.Second
	waitInterval = 100 * time.Millisecond
)

// changeInput is a change, whose values may come from one of our forms.
type changeInput struct {
	plan.Change
	Form *struct {
		Spec manifest.Content `json:"spec"`
	} `json:"form"`
}

type checkInput struct {
	changeInput
	Explain bool `json:"explain"`
}

type requestInput struct {
	changeInput
	TaskID string `json:"taskId"`
	Wait   bool   `json:"wait"`
}

type validateOutput struct {
	wire.Verdict
	Report string `json:"report"`
}

type previewOutput struct {
	wire.Preview
	Report string `json:"report"`
}

// change reads the form's values, if there are any, into the change.
func (d *Door) change(user auth.User, input changeInput) (plan.Change, error) {
	change := input.Change
	if input.Form == nil {
		return change, nil
	}
	if change.Spec != nil || change.Patch != nil {
		return change, refusal.New(refusal.Malformed, "A change takes a form in place of a spec or a patch, not beside one.")
	}
	s, err := d.Portal.Snapshot()
	if err != nil || !s.MayRequest(user, change.Target) {
		return change, err // the use case refuses it, before anything is said about kinds
	}
	kind, err := s.Catalog.Find(change.APIVersion, change.Kind)
	if err != nil {
		return change, refusal.New(refusal.Invalid, "The form cannot be read: %v.", err)
	}
	isPatch := change.Action == request.Update
	values, findings := form.ReadJSON(kind, input.Form.Spec, isPatch)
	switch {
	case !findings.Valid():
		return change, &refusal.Error{Reason: refusal.Invalid, Message: findings.FirstError(), Findings: findings}
	case isPatch:
		change.Patch = values
	default:
		change.Spec = values
	}
	return change, nil
}

// plan works out a change. With Explain, whatever would stop its submission is an error.
func (d *Door) plan(ctx context.Context, planner wire.Planner, user auth.User, input checkInput) (*plan.Plan, error) {
	change, err := d.change(user, input.changeInput)
	if err != nil {
		return nil, err
	}
	planned, err := wire.Plan(ctx, planner, user, change)
	if err == nil && input.Explain {
		err = planned.Refusal()
	}
	return planned, err
}

func (d *Door) validate(ctx context.Context, user auth.User, input checkInput) (validateOutput, error) {
	planned, err := d.plan(ctx, d.Portal.Validate, user, input)
	if err != nil {
		return validateOutput{}, err
	}
	verdict := wire.VerdictOf(planned)
	return validateOutput{verdict, verdictReport(verdict)}, nil
}

func (d *Door) preview(ctx context.Context, user auth.User, input checkInput) (previewOutput, error) {
	planned, err := d.plan(ctx, d.Portal.Preview, user, input)
	if err != nil {
		return previewOutput{}, err
	}
	preview := wire.PreviewOf(ctx, planned)
	return previewOutput{preview, previewReport(preview)}, nil
}

func (d *Door) request(ctx context.Context, user auth.User, input requestInput) (wire.Request, error) {
	change, err := d.change(user, input.changeInput)
	if err != nil {
		return wire.Request{}, err
	}
	key := ""
	if input.TaskID != "" {
		// One task may ask for several resources.
		key = "backstage-" + plan.Hash([]string{input.TaskID, string(change.Action), change.Target, change.Kind, change.Name, change.Path, change.Namespace})
	}
	submitted, err := d.Portal.Submit(ctx, user, change, key)
	if err != nil {
		return wire.Request{}, err
	}
	for deadline := time.Now().Add(longestWait); ; time.Sleep(waitInterval) {
		r, err := wire.Describe(ctx, d.Portal, user, submitted.ID)
		waitsForReview := r.State == request.Pending && d.FilesURL == ""
		if err != nil || !input.Wait || !r.State.Underway() || r.PullRequest != nil || waitsForReview || time.Now().After(deadline) {
			return r, err
		}
	}
}

func (d *Door) getResource(_ context.Context, user auth.User, at plan.Address) (portal.LiveResource, error) {
	return d.Portal.LiveResource(user, at)
}

func (d *Door) getRequest(ctx context.Context, user auth.User, input struct{ ID string }) (wire.Request, error) {
	return wire.Describe(ctx, d.Portal, user, input.ID)
}
