package cluster

import (
	"cmp"
	"slices"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/claimdesk/claimdesk/manifest"
)

const (
	eventsPerObject   = 5
	objectsWithEvents = 5000
	// eventLifetime is how long an API server keeps an event by default.
	eventLifetime = time.Hour
)

// Event is a Kubernetes event.
type Event struct {
	Warning bool      `json:"warning"`
	Reason  string    `json:"reason"`
	Message string    `json:"message"`
	Count   int64     `json:"count"`
	At      time.Time `json:"at"`

	uid string
}

// EventKind is the kind to Want for a Tree to have events.
func EventKind() schema.GroupVersionKind {
	return schema.GroupVersionKind{Version: "v1", Kind: "Event"}
}

// notAboutPods leaves out most of a busy cluster's events.
func notAboutPods() fields.Selector {
	return fields.OneTermNotEqualSelector("involvedObject.kind", "Pod")
}

// eventLog holds the latest events of the objects that last had one, by the object's UID.
type eventLog struct {
	byObject *simplelru.LRU[string, []Event]
}

func newEventLog() *eventLog {
	byObject, _ := simplelru.NewLRU[string, []Event](objectsWithEvents, nil) // fails only for a size below one
	return &eventLog{byObject}
}

func (l *eventLog) put(live *unstructured.Unstructured) {
	count, _ := cmp.Or(manifest.Get(live.Object, "series", "count"), live.Object["count"]).(int64)
	event := Event{
		Warning: live.Object["type"] == "Warning", Reason: textOf(live.Object, "reason", maxName), Message: textOf(live.Object, "message", maxMessage),
		At:    cmp.Or(timeOf(live.Object, "series", "lastObservedTime"), timeOf(live.Object, "lastTimestamp"), live.GetCreationTimestamp().Time),
		Count: max(count, 1), uid: string(live.GetUID()),
	}
	about := manifest.Text(live.Object, "involvedObject", "uid")
	earlier, _ := l.byObject.Peek(about)
	events := append([]Event{event}, slices.DeleteFunc(slices.Clone(earlier), func(e Event) bool { return e.uid == event.uid })...)
	slices.SortStableFunc(events, func(a, b Event) int { return b.At.Compare(a.At) })
	l.byObject.Add(about, events[:min(len(events), eventsPerObject)])
}

// eventsOf lists an object's recent events, newest first.
func (c *Cluster) eventsOf(o *Object, now time.Time) []Event {
	c.mu.RLock()
	defer c.mu.RUnlock()
	f := c.feedOf(EventKind())
	if f == nil || f.content.events == nil {
		return nil
	}
	events, _ := f.content.events.byObject.Peek(o.uid)
	return slices.DeleteFunc(slices.Clone(events), func(e Event) bool { return now.Sub(e.At) > eventLifetime })
}
