package portal

import (
	"context"
	"errors"

	"github.com/claimdesk/claimdesk/gitops"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/portal/request"
)

// maxBatch is how many commits share one push.
const maxBatch = 256

// commitDirectly lands approved requests on the branch: one commit each, and one push for all.
func (d *delivery) commitDirectly(ctx context.Context, head *plan.Snapshot, records []*record) error {
	tip := head
	var batch []*record
	var commits []string
	for _, r := range records {
		planned, err := d.planOnto(ctx, head, tip, r)
		if errors.Is(err, errSoon) && len(records) > 1 {
			continue
		}
		if err != nil {
			return err
		}
		if planned == nil || r.State != request.Approved || d.needsPull(r) {
			continue
		}
		commit, err := d.options.Repository.Build(tip.Commit, d.draft(r, planned))
		if err != nil {
			r.move(claimdesk(), request.Failed, "The commit could not be made: "+err.Error())
			continue
		}
		tip, batch, commits = tip.At(ctx, commit), append(batch, r), append(commits, commit.ID)
	}
	if len(batch) == 0 {
		return errSoon
	}
	setDelivering(batch, true)
	if err := d.save(ctx, records...); err != nil {
		return err
	}
	if err := d.options.Repository.Push(ctx, d.options.Branch, head.Commit.ID, tip.Commit); err != nil {
		return d.pushFailed(batch, err)
	}
	d.batchSize = min(2*d.batchSize, maxBatch)
	// Whoever sees a request as merged must find its resource.
	if _, err := d.refresh(ctx, tip); err != nil {
		return err
	}
	for i, r := range batch {
		r.land(commits[i], true, "")
	}
	return d.nudge(ctx, branchNudge)
}

// planOnto plans a request on top of the commits before it in the batch.
// Those may never land, so they are no reason to stop the request or to void its approvals: it waits for the next batch.
func (d *delivery) planOnto(ctx context.Context, head, tip *plan.Snapshot, r *record) (*plan.Plan, error) {
	if tip == head || r.Delivering {
		if planned, err := d.assess(ctx, head, r); tip == head || planned == nil {
			return planned, err
		}
	}
	planned, err := r.plan(ctx, tip)
	if err != nil || len(r.Approvals) > 0 && planned.Digest() != r.Digest {
		return nil, errSoon
	}
	return r.follow(tip, planned, nil)
}

func (d *delivery) pushFailed(batch []*record, err error) error {
	switch {
	case errors.Is(err, gitops.ErrStale):
		d.batchSize = max(1, len(batch)/2)
	case errors.Is(err, gitops.ErrNotSent):
		setDelivering(batch, false) // so that they can be cancelled while they wait
		return err
	case !errors.Is(err, gitops.ErrRejected):
		return err // it may have landed, which the next look at the history will show
	case d.options.Forge != nil:
		for _, r := range batch {
			r.Protected = true
		}
	case len(batch) > 1:
		// One at a time shows which commit the server objects to.
		d.batchSize = 1
	default:
		batch[0].move(claimdesk(), request.Failed, "The commit did not go through: "+err.Error())
	}
	setDelivering(batch, false)
	return nil
}

func setDelivering(records []*record, delivering bool) {
	for _, r := range records {
		r.Delivering = delivering
	}
}
