package cluster

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	pageSize     = 500
	listTimeout  = 2 * time.Minute
	watchTimeout = 10 * time.Minute
	firstRetry   = 250 * time.Millisecond
	longestRetry = 10 * time.Second
	// startTime is how long after an outage a refusal is not believed: an API server that has just
	// started answers 403 until it has read its roles.
	startTime = 3 * longestRetry
	// compositeLabel is on everything that Crossplane composes.
	compositeLabel = "crossplane.io/composite"
)

// SightState says whether a kind is being watched, or why not.
type SightState string

// The states of a Sight.
const (
	Current     SightState = "current"
	Unread      SightState = "unread"
	Unreachable SightState = "unreachable"
	Forbidden   SightState = "forbidden"
	NotServed   SightState = "not-served"
)

// Sight says how far the picture of a kind can be trusted.
type Sight struct {
	State SightState
	// LastSeen is when it stopped being Current. It is zero if it is, or never was.
	LastSeen time.Time
	// Err may name the server and the account, so it is for admins.
	Err error
}

// Lasting reports a fault that the cluster itself answered with, and that will not pass by waiting.
func (s Sight) Lasting() bool { return s.State == Forbidden || s.State == NotServed }

// feed is one list and watch. The fields after stop need the cluster's lock.
//
// It stands in for client-go's reflector, which hides a broken connection: pages must know the age of what they show.
type feed struct {
	subject
	stop     context.CancelFunc
	resource string
	content  *content
	sight    Sight
}

func (c *Cluster) run(ctx context.Context, f *feed) {
	var lastOutage time.Time
	for wait := firstRetry; ; wait = min(2*wait, longestRetry) {
		began := time.Now()
		err := c.follow(ctx, f)
		if ctx.Err() != nil {
			return
		}
		// A watch whose place in history has expired is routine, unless it keeps happening.
		if lasted := time.Since(began) > longestRetry; lasted {
			if wait = firstRetry; apierrors.IsResourceExpired(err) {
				continue
			}
		}
		state := stateAfter(err)
		if state == Unreachable {
			lastOutage = time.Now()
		} else if time.Since(lastOutage) < startTime {
			state = Unreachable
		}
		c.lose(ctx, f, state, err)
		sleep(ctx, wait)
	}
}

func stateAfter(err error) SightState {
	switch {
	case apierrors.IsForbidden(err):
		return Forbidden
	case apierrors.IsNotFound(err) || meta.IsNoMatchError(err):
		return NotServed
	}
	return Unreachable
}

func (c *Cluster) lose(ctx context.Context, f *feed, state SightState, err error) {
	news := false
	c.update(func() {
		if news = f.sight.State != state; f.sight.State == Current {
			f.sight.LastSeen = time.Now()
		}
		f.sight.State, f.sight.Err = state, err
	})
	if news {
		c.log.WarnContext(ctx, "cannot watch a kind", "kind", f.GroupKind().String(), "error", err)
	}
}

// follow lists a kind, and watches it until something goes wrong.
func (c *Cluster) follow(ctx context.Context, f *feed) error {
	mapping, err := c.mapper.RESTMapping(f.GroupKind(), f.Version)
	if err != nil {
		return err
	}
	c.update(func() { f.resource = mapping.Resource.Resource })
	listed, position, err := c.list(ctx, f, mapping.GroupVersionKind)
	for err == nil {
		position, err = c.watch(ctx, f, mapping.GroupVersionKind, listed, position)
	}
	return err
}

func (f *feed) options(more ...client.ListOption) []client.ListOption {
	switch {
	case f.composed:
		return append(more, client.HasLabels{compositeLabel})
	case f.holdsPlans():
		return append(more, client.HasLabels{planLabel})
	case f.GroupKind() == EventKind().GroupKind():
		return append(more, client.MatchingFieldsSelector{Selector: notAboutPods()})
	}
	return more
}

func listOf(kind schema.GroupVersionKind) *unstructured.UnstructuredList {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	return list
}

func (c *Cluster) list(ctx context.Context, f *feed, kind schema.GroupVersionKind) (listed *content, position string, err error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	listed = newContent()
	for next := ""; ; {
		page := listOf(kind)
		if err := c.reader.List(ctx, page, f.options(client.Limit(pageSize), client.Continue(next))...); err != nil {
			return nil, "", err
		}
		for i := range page.Items {
			listed.put(f.subject, &page.Items[i])
		}
		if next = page.GetContinue(); next == "" {
			return listed, page.GetResourceVersion(), nil
		}
	}
}

// watch brings listed up to date from a position until the server ends the watch, and returns the new position.
func (c *Cluster) watch(ctx context.Context, f *feed, kind schema.GroupVersionKind, listed *content, position string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, watchTimeout+time.Minute)
	defer cancel()
	from := &metav1.ListOptions{ResourceVersion: position, AllowWatchBookmarks: true, TimeoutSeconds: new(int64(watchTimeout.Seconds()))}
	changes, err := c.reader.Watch(ctx, listOf(kind), f.options(&client.ListOptions{Raw: from})...)
	if err != nil {
		return "", err
	}
	defer changes.Stop()
	began := time.Now()
	c.update(func() { f.content, f.sight = listed, Sight{State: Current} })
	for change := range changes.ResultChan() {
		object, ok := change.Object.(*unstructured.Unstructured)
		if !ok || change.Type == watch.Error {
			return "", apierrors.FromObject(change.Object)
		}
		switch position = object.GetResourceVersion(); change.Type {
		case watch.Added, watch.Modified:
			c.update(func() { listed.put(f.subject, object) })
		case watch.Deleted:
			c.update(func() { listed.drop(object) })
		}
	}
	// client-go turns some failures to connect into a watch that is already over.
	if time.Since(began) < time.Second {
		return "", errors.New("the watch ended at once")
	}
	return position, nil
}
