package wire

import (
	"github.com/claimdesk/claimdesk/portal"
	"github.com/claimdesk/claimdesk/portal/live"
	"github.com/claimdesk/claimdesk/portal/request"
)

// Rollout is how a merged request fares on the connected clusters.
type Rollout struct {
	// Following reports that its state can still move on.
	Following bool          `json:"following"`
	Stuck     bool          `json:"stuck"`
	Message   string        `json:"message,omitempty"`
	Advice    string        `json:"advice,omitempty"`
	Outages   []live.Outage `json:"outages,omitempty"`
}

func rolloutOf(p *portal.Portal, r *request.Request) *Rollout {
	if r.Rollout == nil {
		return nil
	}
	return &Rollout{!r.AtRest(), r.Rollout.Stuck, r.Rollout.Message, r.Rollout.Advice, p.Outages(r)}
}
