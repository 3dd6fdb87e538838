package compose

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas/compose/builtin"
)

const (
	maxNesting   = 8
	maxResources = 1000
)

// Resource is one composed resource.
type Resource struct {
	// Key is its name in the Composition, after those of the composites that it is nested in: database/backup.
	Key    string
	Object manifest.Object
}

// Status says how far a preview got.
type Status int

// The statuses, from best to worst.
const (
	// Exact is what Crossplane composes at first.
	Exact Status = iota
	// Possible is one of several outcomes, or lacks the resources of a nested composite.
	Possible
	// NoComposition means that the cluster has none for the kind, as far as the repository says.
	NoComposition
	// Unavailable means that a function gave no answer.
	Unavailable
	// Failed means that the pipeline refused the resource, or that no Composition fits it.
	Failed
)

// Result is a preview. Its objects and notes may hold secrets.
type Result struct {
	Status      Status
	Composition string
	// Resources lists each composite before what it composes.
	Resources []Resource
	// Notes are sentences: why the status is not Exact, and what functions warned of.
	Notes []string
	Traps []Trap
}

// Rendered reports whether the result has the Composition's resources.
func (r Result) Rendered() bool { return r.Status <= Possible }

// rendering is one preview under way.
type rendering struct {
	Result
	engine  *Engine
	cluster *Cluster
}

func (r *rendering) note(status Status, format string, args ...any) {
	r.Status = max(r.Status, status)
	if text := fmt.Sprintf(format, args...); !slices.Contains(r.Notes, text) {
		r.Notes = append(r.Notes, text)
	}
}

var errNoComposition = errors.New("the repository has no Composition for it")

// Render previews a claim or composite, given as the cluster gets it. Any other resource composes nothing.
func (e *Engine) Render(ctx context.Context, cluster *Cluster, object manifest.Object) Result {
	ctx, cancel := context.WithTimeout(ctx, e.timeout)
	defer cancel()
	r := &rendering{engine: e, cluster: cluster}
	err := r.compose(ctx, object, nil)
	switch {
	case err == nil:
		return r.Result
	case errors.Is(err, errNoComposition):
		r.Status = NoComposition
	case errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled):
		r.note(Unavailable, "There is no preview: the pipeline took longer than the limit of %s.", e.timeout)
	case errors.Is(err, errUnavailable) || errors.Is(err, builtin.ErrUnsupported):
		r.note(Unavailable, "There is no preview: %v.", err)
	default:
		r.note(Failed, "The Composition fails on this resource: %v.", err)
	}
	r.Resources, r.Traps = nil, nil
	return r.Result
}

// compose adds the resources of one composite. Within lists the keys that lead to it.
func (r *rendering) compose(ctx context.Context, object manifest.Object, within []string) error {
	d := r.cluster.definitions[KindOf(object)]
	if d == nil {
		return nil
	}
	if len(within) == maxNesting {
		return fmt.Errorf("composites are nested deeper than the limit of %d", maxNesting)
	}
	all := r.cluster.compositions(d)
	if len(all) == 0 {
		return errNoComposition
	}
	composite, err := r.cluster.compositeOf(ctx, d, object)
	if err != nil {
		return err
	}
	composition, err := r.choose(d, all, composite)
	if err != nil {
		return err
	}
	if len(within) == 0 {
		r.Composition = nameOf(composition)
	}
	d.configure(composite, composition)
	desired, err := r.runPipeline(ctx, composite, composition)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(desired)) {
		keys := append(slices.Clip(within), name)
		resource := Resource{Key: strings.Join(keys, "/"), Object: builtin.Object(desired[name].GetResource())}
		if err := r.adopt(composite, name, resource.Object); err != nil {
			return fmt.Errorf("the resource %s %w", resource.Key, err)
		}
		if r.Resources = append(r.Resources, resource); len(r.Resources) > maxResources {
			return fmt.Errorf("%w: more resources than the limit of %d", builtin.ErrUnsupported, maxResources)
		}
		r.Traps = append(r.Traps, r.cluster.traps(resource)...)
		if err := r.compose(ctx, resource.Object, keys); errors.Is(err, errNoComposition) {
			r.note(Possible, "What %s composes is not shown: %v.", resource.Key, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (r *rendering) choose(d *definition, all []manifest.Object, composite manifest.Object) (manifest.Object, error) {
	candidates, err := d.candidates(all, composite)
	if err != nil {
		return nil, err
	}
	name := nameOf(candidates[0])
	if len(candidates) > 1 {
		r.note(Possible, "%d Compositions fit this %s, and Crossplane picks one at random. This preview is of %s. To be sure, name one in %s.compositionRef.name.",
			len(candidates), d.composite.Kind, name, strings.Join(d.machinery(), "."))
	}
	if own := manifest.Mapping(composite, d.machinery()...); own["compositionUpdatePolicy"] == "Manual" || own["compositionRevisionSelector"] != nil {
		r.note(Possible, "This %s may run an earlier revision of %s. The preview is of the repository's.", d.composite.Kind, name)
	}
	return candidates[0], nil
}
