package cluster

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/claimdesk/claimdesk/manifest"
)

const (
	// planLabel is on the ConfigMaps in which tofu-controller keeps its plans as text.
	planLabel = "infra.contrib.fluxcd.io/plan-name"
	// maxPlanBytes is what fits into one of them. A longer plan is cut there.
	maxPlanBytes = 1 << 20
)

// PlanKind, when it is wanted, stands for the ConfigMaps that hold tofu-controller's plans, and for no others.
func PlanKind() schema.GroupVersionKind {
	return schema.GroupVersionKind{Version: "v1", Kind: "ConfigMap"}
}

func (s subject) holdsPlans() bool { return !s.composed && s.GroupVersionKind == PlanKind() }

// planPart is one ConfigMap of a plan.
type planPart struct {
	id, text string
	index    int
}

func planPartOf(live *unstructured.Unstructured) *planPart {
	annotations := live.GetAnnotations()
	part := &planPart{id: annotations["savedPlan"]}
	// Only the first is kept: it is as much as anyone reads.
	if part.index, _ = strconv.Atoi(annotations["infra.contrib.fluxcd.io/plan-chunk"]); part.index == 0 {
		part.text = cut(manifest.Text(live.Object, "data", "tfplan"), maxPlanBytes)
	}
	return part
}

// Plan returns the text of an object's plan with some id, or "", and whether that is all of it.
func (c *Cluster) Plan(of *Object, id string) (text string, whole bool, sight Sight) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	f := c.feedFor(subject{GroupVersionKind: PlanKind()})
	if f == nil {
		return "", false, Sight{State: Unread}
	}
	var parts []*Object
	for _, o := range f.content.objects {
		// A name or a label alone must not pass one resource's plan off as another's.
		if o.Namespace == of.Namespace && slices.Contains(o.owners, of.uid) && o.plan.id == id {
			parts = append(parts, o)
		}
	}
	if len(parts) == 0 {
		return "", false, f.sight
	}
	first := slices.MinFunc(parts, func(a, b *Object) int { return cmp.Or(a.plan.index-b.plan.index, strings.Compare(a.Name, b.Name)) })
	return first.plan.text, len(parts) == 1, f.sight
}

// feedFor returns the feed of a subject, or nil. It needs the lock.
func (c *Cluster) feedFor(s subject) *feed {
	if i := slices.IndexFunc(c.feeds[s.GroupKind()], func(f *feed) bool { return f.subject == s }); i >= 0 {
		return c.feeds[s.GroupKind()][i]
	}
	return nil
}
