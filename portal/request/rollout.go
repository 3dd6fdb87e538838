package request

import "time"

// The events of a rollout, beside its changes of state.
const (
	// Stuck is a fault on the cluster that keeps a merged request from being ready.
	Stuck EventType = "stuck"
	// Unfollowed ends the following of a request that did not get as far as ready.
	Unfollowed EventType = "unfollowed"
)

// Rollout is how a merged request fares on the connected clusters.
type Rollout struct {
	// Until is when Claimdesk stops following it, ready or not.
	Until time.Time `json:"until"`
	Ended bool      `json:"ended,omitempty"`
	// Message says what it waits for, why it is Stuck, or why the following has Ended.
	Message string `json:"message,omitempty"`
	Stuck   bool   `json:"stuck,omitempty"`
	Advice  string `json:"advice,omitempty"`
	// Reported holds hashes of the faults that the timeline has, since controllers retry and fail in the same way.
	Reported []string `json:"reported,omitempty"`
}

// Landed reports whether the request is merged, however far it has got since.
func (s State) Landed() bool { return s == Merged || s == Applied || s == Ready }

// RollingOut reports whether the request has a rollout that has not been ended.
func (r *Request) RollingOut() bool { return r.Rollout != nil && !r.Rollout.Ended }

// AtRest reports whether nothing more will happen to the request, by people or on a cluster.
func (r *Request) AtRest() bool {
	return r.State.Final() && (!r.RollingOut() || time.Now().After(r.Rollout.Until))
}
