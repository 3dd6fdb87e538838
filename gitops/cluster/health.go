package cluster

import (
	"cmp"
	"slices"
	"time"
)

// Health is how an object is doing.
type Health string

// The healths.
const (
	Ready       Health = "ready"
	Unknown     Health = "unknown"
	Progressing Health = "progressing"
	Missing     Health = "missing"
	Failing     Health = "failing"
)

// Healths lists them from best to worst.
func Healths() []Health { return []Health{Ready, Unknown, Progressing, Missing, Failing} }

// Compare orders healths from best to worst.
func (h Health) Compare(other Health) int {
	return slices.Index(Healths(), h) - slices.Index(Healths(), other)
}

// settleTime is how long a controller that names no generation gets to take its Ready back after an edit.
// It is Crossplane's poll interval.
const settleTime = time.Minute

// Verdict is a health with its grounds.
type Verdict struct {
	Health  Health `json:"health"`
	Message string `json:"message,omitempty"`
}

// judge reads an object's own conditions. One about an earlier generation counts neither for nor against it.
func (o *Object) judge(now time.Time) Verdict {
	for _, c := range o.Conditions {
		if !c.Outdated && c.fails() {
			return Verdict{Failing, c.words()}
		}
	}
	ready := cmp.Or(o.Condition("Ready"), o.Condition("Available"))
	switch {
	case o.Deleting:
		return Verdict{Progressing, "It is being deleted."}
	case ready.Type == "":
		return Verdict{Unknown, "It reports no readiness."}
	case ready.Outdated || o.Condition("Synced").Outdated:
		return Verdict{Progressing, "Its controller has not yet reported on the latest change."}
	case ready.Status == "False" && !isPassing(ready.Reason):
		return Verdict{Failing, ready.words()}
	case ready.Status != "True":
		return Verdict{Progressing, ready.words()}
	case ready.Generation == 0 && o.Generation > 1 && !ready.Since.After(o.edited) && now.Sub(o.edited) < settleTime:
		return Verdict{Progressing, "It was ready before the latest change, and its controller does not say which generation it has seen."}
	}
	return Verdict{Health: Ready}
}

// fails reports a condition that means trouble whatever Ready says.
func (c Condition) fails() bool {
	switch c.Type {
	case "Synced", "LastAsyncOperation":
		return c.Status == "False"
	case "Stalled", "ReplicaFailure", "Failed":
		return c.Status == "True"
	}
	return c.Reason == "ProgressDeadlineExceeded"
}

// isPassing reports a reason for not being ready that is part of the normal course of things.
func isPassing(reason string) bool {
	return slices.Contains([]string{
		"", "Creating", "Updating", "Deleting", "Waiting", "Pending", "Progressing", "Reconciling", "Provisioning",
		"DependencyNotReady", "MinimumReplicasUnavailable", "NotReadyInProgress",
	}, reason)
}

func (c Condition) words() string {
	if c.Message != "" {
		return c.Message
	}
	if c.Reason != "" {
		return c.Type + " is " + c.Status + " (" + c.Reason + ")."
	}
	return c.Type + " is " + c.Status + "."
}
