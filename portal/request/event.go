package request

import "time"

// EventType names something that happened to a request.
type EventType string

// The event types. A change of state has the name of the new state.
const (
	Submitted EventType = "submitted"
	Amended   EventType = "amended"
	Commented EventType = "commented"
	// Consented is one person's approval, which may not be the last one needed.
	Consented EventType = "approval"
	// Replanned is a new digest caused by a commit on the branch.
	Replanned  EventType = "replanned"
	PullOpened EventType = "pull-request"
	// Unapproved is a merge made on the forge without the approvals that the content needed.
	Unapproved EventType = "merged-without-approval"
)

// Event is one line of a request's timeline, and of the audit log.
type Event struct {
	Sequence  int64     `json:"sequence"`
	RequestID string    `json:"requestId"`
	At        time.Time `json:"at"`
	Type      EventType `json:"type"`
	// Actor is a person's name, and ActorID their identity. Both are empty for Claimdesk's own steps.
	Actor   string `json:"actor"`
	ActorID string `json:"actorId"`
	// Subject is the request's title.
	Subject string `json:"subject"`
	Text    string `json:"text"`
	Digest  string `json:"digest"`
	Commit  string `json:"commit"`
}
