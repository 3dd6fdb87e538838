// Package cluster keeps a picture of one Kubernetes cluster up to date, and says what Flux and the
// controllers have done with a resource.
//
// It issues only get, list and watch, and never reads a Secret. It makes one watch for each kind, and
// answers every question from memory, so a cluster that is down delays nobody: the last picture stays,
// marked with its age. Text from the cluster is cut to a bounded length, and is still untrusted.
// A Cluster is safe for concurrent use, and the objects that it returns never change.
package cluster

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/claimdesk/claimdesk/manifest"
)

const (
	// maxComposedKinds bounds the watches that references in the cluster can start.
	maxComposedKinds = 250
	adjustInterval   = 100 * time.Millisecond
)

// Cluster is one cluster, as last seen.
type Cluster struct {
	reader reader
	mapper meta.RESTMapper
	log    *slog.Logger
	// changed wakes Run, which looks whether other kinds need watching.
	changed chan struct{}

	mu     sync.RWMutex
	wanted []schema.GroupVersionKind
	feeds  map[schema.GroupKind][]*feed
	// version counts the changes to the picture.
	version uint64
}

// Open prepares a cluster without calling it. Credentials is InCluster, or a kubeconfig as FILE or FILE#CONTEXT.
// CAFile, which may be empty, is trusted where the kubeconfig names no authority of its own.
func Open(credentials, caFile string, log *slog.Logger) (*Cluster, error) {
	config, err := loadConfig(credentials)
	if err != nil {
		return nil, err
	}
	if config.CAFile == "" && len(config.CAData) == 0 && !config.Insecure {
		config.CAFile = caFile
	}
	c := &Cluster{log: log, changed: make(chan struct{}, 1), feeds: map[schema.GroupKind][]*feed{}}
	if c.reader, c.mapper, err = connect(config); err != nil {
		return nil, err
	}
	return c, nil
}

// Want says which kinds to watch. Without a version, the cluster's preferred one is taken.
// The kinds that their objects compose are watched as well.
func (c *Cluster) Want(kinds []schema.GroupVersionKind) {
	c.update(func() { c.wanted = kinds })
}

// Version changes whenever the picture does.
func (c *Cluster) Version() uint64 {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.version
}

func (c *Cluster) update(change func()) {
	c.mu.Lock()
	change()
	c.version++
	c.mu.Unlock()
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

// Run watches until ctx ends.
func (c *Cluster) Run(ctx context.Context) {
	// Not waited for: one that is inside discovery cannot be interrupted, and holds nothing that needs closing.
	start := func(f *feed) {
		var watching context.Context
		watching, f.stop = context.WithCancel(ctx)
		go c.run(watching, f)
	}
	for {
		select {
		case <-ctx.Done():
			return
		case <-c.changed:
			c.adjust(start)
			sleep(ctx, adjustInterval)
		}
	}
}

// subject is what one feed watches.
type subject struct {
	schema.GroupVersionKind
	// composed limits it to what Crossplane composed, and to their conditions.
	composed bool
}

// subjects works out what needs watching now. It needs the lock.
func (c *Cluster) subjects() map[subject]bool {
	needed, covered := map[subject]bool{}, map[schema.GroupKind]bool{SecretKind(): true}
	for _, kind := range c.wanted {
		if kind.GroupKind() != SecretKind() {
			needed[subject{GroupVersionKind: kind}], covered[kind.GroupKind()] = true, kind != PlanKind()
		}
	}
	limit := len(needed) + maxComposedKinds
	for queue := slices.Clone(c.wanted); len(queue) > 0; queue = queue[1:] {
		for _, f := range c.feeds[queue[0].GroupKind()] {
			for _, kind := range slices.SortedFunc(maps.Keys(f.content.composedKinds), compareKinds) {
				if !covered[kind] && len(needed) < limit {
					needed[subject{kind.WithVersion(""), true}], covered[kind] = true, true
					queue = append(queue, kind.WithVersion(""))
				}
			}
		}
	}
	return needed
}

func (c *Cluster) adjust(start func(*feed)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	needed := c.subjects()
	for kind, feeds := range c.feeds {
		c.feeds[kind] = slices.DeleteFunc(feeds, func(f *feed) bool {
			keep := needed[f.subject]
			if delete(needed, f.subject); !keep {
				f.stop()
			}
			return !keep
		})
		if len(c.feeds[kind]) == 0 {
			delete(c.feeds, kind)
		}
	}
	for s := range needed {
		f := &feed{subject: s, content: newContent(), sight: Sight{State: Unread}}
		c.feeds[s.GroupKind()] = append(c.feeds[s.GroupKind()], f)
		start(f)
	}
}

// feedOf returns the feed of a kind, in that version if there is one, or nil. It needs the lock.
func (c *Cluster) feedOf(kind schema.GroupVersionKind) *feed {
	var found *feed
	for _, f := range c.feeds[kind.GroupKind()] {
		if !f.holdsPlans() && (found == nil || f.Version == kind.Version) {
			found = f
		}
	}
	return found
}

// Get returns an object, or nil if none was seen. Only with a Current sight does nil mean that there is none.
func (c *Cluster) Get(id manifest.Identity) (*Object, Sight) {
	return c.get(schema.FromAPIVersionAndKind(id.APIVersion, id.Kind), id.Namespace, id.Name)
}

func (c *Cluster) get(kind schema.GroupVersionKind, namespace, name string) (*Object, Sight) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	f := c.feedOf(kind)
	if f == nil {
		return nil, Sight{State: Unread}
	}
	// Overlays and references give a namespace to objects that have none.
	return cmp.Or(f.content.objects[objectKey{namespace, name}], f.content.objects[objectKey{"", name}]), f.sight
}

// List returns every object of a kind, by name.
func (c *Cluster) List(kind schema.GroupVersionKind) []*Object {
	c.mu.RLock()
	defer c.mu.RUnlock()
	f := c.feedOf(kind)
	if f == nil {
		return nil
	}
	return slices.SortedFunc(maps.Values(f.content.objects), func(a, b *Object) int { return strings.Compare(a.Name, b.Name) })
}

// Watch is how the watching of one kind goes.
type Watch struct {
	Kind schema.GroupVersionKind
	// Resource is the kind's plural name, once the cluster has told it.
	Resource string
	Sight
}

// Watches lists every kind that needs watching.
func (c *Cluster) Watches() []Watch {
	c.mu.RLock()
	defer c.mu.RUnlock()
	var all []Watch
	for s := range c.subjects() {
		watch := Watch{Kind: s.GroupVersionKind, Sight: Sight{State: Unread}}
		if f := c.feedFor(s); f != nil {
			watch.Resource, watch.Sight = f.resource, f.sight
		}
		all = append(all, watch)
	}
	slices.SortFunc(all, func(a, b Watch) int { return strings.Compare(a.Kind.String(), b.Kind.String()) })
	return all
}

// Sight says how well the cluster is seen at all, going by its Flux Kustomizations.
func (c *Cluster) Sight() Sight {
	_, sight := c.get(fluxKind(kustomization), "", "")
	return sight
}

func compareKinds(a, b schema.GroupKind) int { return strings.Compare(a.String(), b.String()) }

// SecretKind is the kind that is never read.
func SecretKind() schema.GroupKind { return schema.GroupKind{Kind: "Secret"} }

func sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}
