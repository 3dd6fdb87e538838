package cluster

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/claimdesk/claimdesk/manifest"
)

const (
	maxMessage    = 2000
	maxName       = 253
	maxConditions = 20
	maxChildren   = 500
	// claimFinalizer tells a claim from the objects of other APIs that have a resourceRef too.
	claimFinalizer = "finalizer.apiextensions.crossplane.io"
)

// Object is what is kept of a live object. It has none of its labels, annotations or managed fields.
type Object struct {
	manifest.Identity
	Generation int64
	Deleting   bool
	Conditions []Condition
	// Spec and Status are nil for a kind that is watched only because it is composed.
	Spec, Status manifest.Object

	uid    string
	owners []string
	// edited is when its spec was last written.
	edited time.Time
	// composite is set on a claim, claim on its composite, and composed on any composite.
	composite, claim manifest.Identity
	composed         []manifest.Identity
	plan             *planPart
}

// Condition is one of an object's conditions.
type Condition struct {
	Type    string    `json:"type"`
	Status  string    `json:"status"`
	Reason  string    `json:"reason,omitempty"`
	Message string    `json:"message,omitempty"`
	Since   time.Time `json:"since,omitzero"`
	// Outdated marks one that is about an earlier generation of the object.
	Outdated bool `json:"outdated,omitempty"`

	// Generation is the one that it is about, or zero where the controller does not say.
	Generation int64 `json:"-"`
}

// Condition returns the condition of a type, or the zero one.
func (o *Object) Condition(conditionType string) Condition {
	if i := slices.IndexFunc(o.Conditions, func(c Condition) bool { return c.Type == conditionType }); i >= 0 {
		return o.Conditions[i]
	}
	return Condition{}
}

func reduce(s subject, live *unstructured.Unstructured) *Object {
	o := &Object{
		Identity: manifest.Identify(live.Object), Generation: live.GetGeneration(), Deleting: live.GetDeletionTimestamp() != nil,
		uid: string(live.GetUID()), edited: live.GetCreationTimestamp().Time,
	}
	for _, owner := range live.GetOwnerReferences() {
		o.owners = append(o.owners, string(owner.UID))
	}
	for _, entry := range manifest.Mappings(live.Object, "metadata", "managedFields") {
		if at := timeOf(entry, "time"); at.After(o.edited) && manifest.Get(entry, "fieldsV1", "f:spec") != nil {
			o.edited = at
		}
	}
	spec, status := manifest.Mapping(live.Object, "spec"), manifest.Mapping(live.Object, "status")
	o.readConditions(status)
	o.readReferences(spec, slices.Contains(live.GetFinalizers(), claimFinalizer))
	if !s.composed {
		delete(status, "conditions")
		o.Spec, o.Status = spec, status
	}
	if s.holdsPlans() {
		o.plan = planPartOf(live)
	}
	if s.GroupKind() == fluxKind(kustomization).GroupKind() {
		o.trimKustomization()
	}
	return o
}

func (o *Object) readConditions(status manifest.Object) {
	all := manifest.Mappings(status, "conditions")
	for _, c := range all[:min(len(all), maxConditions)] {
		ofCondition, _ := c["observedGeneration"].(int64)
		ofStatus, _ := status["observedGeneration"].(int64)
		observed := cmp.Or(ofCondition, ofStatus)
		o.Conditions = append(o.Conditions, Condition{
			Type: textOf(c, "type", maxName), Status: textOf(c, "status", maxName), Reason: textOf(c, "reason", maxName), Message: textOf(c, "message", maxMessage),
			Since: timeOf(c, "lastTransitionTime"), Outdated: observed != 0 && observed < o.Generation, Generation: observed,
		})
	}
}

func (o *Object) readReferences(spec manifest.Object, isClaim bool) {
	refer := func(reference manifest.Object) manifest.Identity {
		id := manifest.Identity{
			APIVersion: textOf(reference, "apiVersion", maxName), Kind: textOf(reference, "kind", maxName),
			Namespace: cmp.Or(textOf(reference, "namespace", maxName), o.Namespace), Name: textOf(reference, "name", maxName),
		}
		if id.APIVersion == "" || id.Kind == "" || id.Name == "" {
			return manifest.Identity{}
		}
		return id
	}
	o.claim = refer(manifest.Mapping(spec, "claimRef"))
	if isClaim {
		o.composite = refer(manifest.Mapping(spec, "resourceRef"))
	}
	for _, reference := range manifest.Only[manifest.Object](slices.Concat(manifest.List(spec, "crossplane", "resourceRefs"), manifest.List(spec, "resourceRefs"))) {
		if id := refer(reference); id.Name != "" && len(o.composed) < maxChildren {
			o.composed = append(o.composed, id)
		}
	}
}

func (o *Object) children() []manifest.Identity {
	if o.composite.Name != "" {
		return []manifest.Identity{o.composite}
	}
	return o.composed
}

type objectKey struct{ namespace, name string }

// content is what one feed has seen: objects, or else events.
type content struct {
	objects map[objectKey]*Object
	// composedKinds counts the objects' references to each kind.
	composedKinds map[schema.GroupKind]int
	events        *eventLog
}

func newContent() *content {
	return &content{objects: map[objectKey]*Object{}, composedKinds: map[schema.GroupKind]int{}}
}

func (c *content) put(s subject, live *unstructured.Unstructured) {
	if s.GroupKind() == EventKind().GroupKind() {
		if c.events == nil {
			c.events = newEventLog()
		}
		c.events.put(live)
		return
	}
	c.drop(live)
	o := reduce(s, live)
	c.objects[objectKey{o.Namespace, o.Name}] = o
	for _, child := range o.children() {
		c.composedKinds[kindOf(child)]++
	}
}

func (c *content) drop(live *unstructured.Unstructured) {
	key := objectKey{live.GetNamespace(), live.GetName()}
	if old := c.objects[key]; old != nil {
		delete(c.objects, key)
		for _, child := range old.children() {
			if c.composedKinds[kindOf(child)]--; c.composedKinds[kindOf(child)] == 0 {
				delete(c.composedKinds, kindOf(child))
			}
		}
	}
}

func kindOf(id manifest.Identity) schema.GroupKind {
	return schema.GroupKind{Group: id.Group(), Kind: id.Kind}
}

// Shorten cuts text from a cluster to the length of a message.
func Shorten(text string) string { return cut(text, maxMessage) }

func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

func textOf(object manifest.Object, key string, limit int) string {
	return cut(manifest.Text(object, key), limit)
}

// timeOf returns the zero time for anything but a timestamp.
func timeOf(object manifest.Object, keys ...string) time.Time {
	at, _ := time.Parse(time.RFC3339, manifest.Text(object, keys...))
	return at
}
