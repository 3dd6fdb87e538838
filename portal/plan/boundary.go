package plan

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/claimdesk/claimdesk/portal/config"
	"github.com/claimdesk/claimdesk/portal/policy"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/schemas"
	"github.com/claimdesk/claimdesk/schemas/compose"
	"github.com/claimdesk/claimdesk/schemas/modules"
)

type namedKey struct {
	root string
	kind schema.GroupKind
}

func (s *Snapshot) namedBy(root string, kind *schemas.Kind) compose.Named {
	key := namedKey{root, schema.GroupKind{Group: kind.Group, Kind: kind.Kind}}
	named, known := s.named.Load(key)
	if !known {
		named, _ = s.named.LoadOrStore(key, s.tools.Functions.Named(s.clusters()[root], key.kind))
	}
	return named.(compose.Named)
}

// Crossings runs the built-in policies on a resource of a kind, as a root's cluster gets it.
// Preview is called only where its Compositions may hold a foundation.
func (s *Snapshot) Crossings(root string, kind *schemas.Kind, preview func() compose.Result) []policy.Result {
	boundary := s.Config.Boundary
	if offered := s.modules.of(kind); offered != nil {
		return boundary.OfProviders(offered.in(root).Providers)
	}
	if !kind.FromXRD || boundary.Foundations.Effect == policy.None {
		return nil
	}
	named := s.namedBy(root, kind)
	if !named.Partial && len(boundary.FoundationsAmong(named.Kinds)) == 0 {
		return nil
	}
	result := preview()
	composed := make([]schema.GroupKind, len(result.Resources))
	for i, resource := range result.Resources {
		composed[i] = compose.KindOf(resource.Object)
	}
	// A pipeline may hold a resource back until another is ready, so what the first preview lacks is not ruled out.
	if certain := boundary.OfComposed(composed, result.Status == compose.Exact); len(certain) > 0 || result.Status == compose.Exact && !named.Stateful {
		return certain
	}
	return boundary.OfComposed(named.Kinds, false)
}

func (p *Plan) crossings(ctx context.Context, subject int) []policy.Result {
	root := p.subjects[subject].application.Root
	return p.snapshot.Crossings(root, p.Kind, func() compose.Result {
		result := p.render(ctx, subject)
		p.unseen = p.unseen || result.Status == compose.Unavailable
		return result
	})
}

// KeepBoundary carries over the review that the boundary asked of the same content earlier, so that an outage of a
// function lifts none.
func (p *Plan) KeepBoundary(summary *request.Summary, earlier request.Summary) {
	isFoundations := func(result policy.Result) bool {
		return result.Name == policy.FoundationsPolicy && result.Effect == policy.Review
	}
	if p.unseen && slices.ContainsFunc(earlier.Policies, isFoundations) && !slices.ContainsFunc(summary.Policies, isFoundations) {
		summary.Policies, summary.Warnings = earlier.Policies, earlier.Warnings
		for _, review := range earlier.Reviews {
			if !slices.ContainsFunc(summary.Reviews, func(now request.Review) bool { return now.Target == review.Target }) {
				summary.Reviews = append(summary.Reviews, review)
			}
		}
	}
}

// Crossing is what a built-in policy says of an offered kind or, where Kind is empty, of several.
type Crossing struct {
	Kind string
	policy.Result
}

// OfferedCrossings runs the built-in policies on the modules, and on the kinds that targets take.
func (s *Snapshot) OfferedCrossings() []Crossing {
	var crossings []Crossing
	var managed []policy.Managed
	boundary := s.Config.Boundary
	add := func(kind string, results []policy.Result) {
		for _, result := range results {
			crossings = append(crossings, Crossing{kind, result})
		}
	}
	for _, kind := range s.Catalog.Kinds() {
		switch offered := s.modules.of(kind); {
		case offered != nil:
			add(kind.Kind, boundary.OfProviders(offered.Providers))
			tool := "OpenTofu"
			if offered.Engine == modules.Pulumi {
				tool = "Pulumi"
			}
			for _, each := range offered.Types {
				managed = append(managed, policy.ManagedByModule(kind.Kind, tool, each))
			}
		case !kind.Preferred || !slices.ContainsFunc(s.Config.Targets, func(t *config.Target) bool { return t.Takes(kind) }):
		case kind.FromXRD:
			var named []schema.GroupKind
			for _, root := range append([]string{""}, s.Graph.Roots()...) {
				named = append(named, s.namedBy(root, kind).Kinds...)
			}
			add(kind.Kind, boundary.OfComposed(named, false))
			for _, each := range named {
				managed = append(managed, policy.ManagedByController(kind.Kind, "Crossplane", each))
			}
		default:
			managed = append(managed, policy.ManagedByController(kind.Kind, "its own controller", schema.GroupKind{Group: kind.Group, Kind: kind.Kind}))
		}
	}
	add("", boundary.OfManaged(managed))
	return crossings
}
