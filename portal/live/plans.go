package live

import (
	"errors"
	"fmt"
	"strings"

	"github.com/claimdesk/claimdesk/gitops/cluster"
	"github.com/claimdesk/claimdesk/portal/plan"
)

// PendingPlan is a plan of tofu-controller's that waits for approval.
type PendingPlan struct {
	ID string `json:"id"`
	// Text is empty where the plan cannot be read. Partial marks a text that lacks the plan's end.
	Text     string `json:"text"`
	Partial  bool   `json:"partial,omitempty"`
	Destroys bool   `json:"destroys,omitempty"`
}

func (l *Look) readPlan(f finding) *PendingPlan {
	read := *f.report.Plan
	if text, whole, sight := l.monitor.clusters[f.root].Plan(f.object, read.ID); sight.State == cluster.Current {
		read.Text, read.Partial = text, text != "" && !whole
	}
	return &read
}

// discreetLines withholds the lines that seem to hold a secret. A key that spans lines takes them all with it.
func (l *Look) discreetLines(text string) string {
	if len(l.snapshot.ScanText(text)) == 0 {
		return text
	}
	var kept strings.Builder
	inKey := false
	for line := range strings.Lines(text) {
		inKey = inKey || strings.Contains(line, "-----BEGIN") && strings.Contains(line, "PRIVATE KEY")
		secret := inKey || len(l.snapshot.ScanText(line)) > 0
		if inKey = inKey && !strings.Contains(line, "-----END"); secret {
			line = line[:len(line)-len(strings.TrimLeft(line, " +-~"))] + withheldValue + "\n"
		}
		kept.WriteString(line)
	}
	return kept.String()
}

// ErrNoPlan reports that no plan of a resource waits for a commit of its id.
var ErrNoPlan = errors.New("no plan waits for approval")

// PlanToApprove returns the id of a resource's pending plan, and a digest of all that approving it consents to.
// One commit approves the plan on every cluster that gets the file, so each must have been seen.
func (l *Look) PlanToApprove(r plan.Resource) (id, digest string, err error) {
	expected := l.expectations(r)
	var plans []*PendingPlan
	for _, x := range expected {
		f := l.find(x)
		if x.module == nil || !x.module.ApprovedInGit() {
			return "", "", ErrNoPlan
		}
		if f.report.Plan != nil {
			plans = append(plans, l.readPlan(f))
		}
		switch pending := f.report.Plan; {
		case f.sight.State != cluster.Current:
			err = fmt.Errorf("%s is not being read", x.root)
		case len(f.differences) > 0 || f.object == nil:
			err = fmt.Errorf("%s does not have the resource as Git has it yet, so a new plan is to come", x.root)
		case pending == nil && f.verdict.Health != cluster.Ready:
			err = fmt.Errorf("%s has not made its plan", x.root)
		case pending == nil:
		case plans[len(plans)-1].Text == "":
			err = fmt.Errorf("its text cannot be read on %s", x.root)
		case pending.ID != plans[0].ID:
			err = errors.New("the clusters have plans of different revisions")
		}
	}
	switch {
	case len(plans) == 0:
		return "", "", ErrNoPlan
	case err != nil:
		return "", "", err
	case len(expected) < len(l.snapshot.Effective(r)):
		return "", "", errors.New("the approval would also reach a cluster that is not connected, whose plan nobody has seen here")
	}
	return plans[0].ID, "sha256:" + plan.Hash([]any{l.snapshot.Content(r), plans}), nil
}
