package offline

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/gitops/flux"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/config"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/portal/policy"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/schemas"
)

// Audit is the verdict on a whole repository.
type Audit struct {
	Valid bool `json:"valid"`
	// Problems are about the repository, and not about one resource.
	Problems  []Problem `json:"problems"`
	Resources []Result  `json:"resources"`
	// NotFollowed lists what Flux builds from outside the repository, or in a way that cannot be worked out.
	NotFollowed []plan.Problem `json:"notFollowed"`
	// Base is set when the repository is compared with an earlier revision.
	Base *Comparison `json:"base,omitempty"`
}

// Problem is a fault of the repository or, as a warning, something that could not be checked.
type Problem struct {
	plan.Problem
	Severity schemas.Severity `json:"severity"`
}

// Comparison is what happens to the resources that an earlier revision had too.
type Comparison struct {
	PackagesBefore []string `json:"packagesBefore"`
	PackagesAfter  []string `json:"packagesAfter"`
	// Broken lists the resources that were valid, and no longer are.
	Broken   []Result         `json:"broken"`
	Defaults []DefaultChange  `json:"defaults"`
	Composed []ComposedChange `json:"composed"`
}

// Subject names a resource.
type Subject struct {
	File string `json:"file"`
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// DefaultChange is a field that a resource leaves unset, and whose default changes.
type DefaultChange struct {
	Subject
	request.FieldChange
}

// ComposedChange lists the composed resources that are added, changed or removed in one cluster.
type ComposedChange struct {
	Subject
	Root      string             `json:"root"`
	Resources []request.Composed `json:"resources"`
}

// resource is one document of a known kind.
type resource struct {
	Subject
	line      int
	instances []instance
	// fault says why Flux's build fails on it.
	fault error
}

// instance is a resource as one Kustomization applies it.
type instance struct {
	flux.Effective
	file   string
	stored manifest.Object
}

// place identifies an instance from one revision to the next, even if its file moves.
type place struct{ root, group, kind, namespace, name string }

func (i instance) place() place {
	id := manifest.Identify(i.Object)
	if i.Application.Root == "" {
		id.Namespace += " " + i.file
	}
	return place{i.Application.Root, id.Group(), id.Kind, id.Namespace, id.Name}
}

// resourcesOf lists what Flux applies, and what lies in a target. Known is a further catalog, or nil.
func resourcesOf(s *plan.Snapshot, known *schemas.Catalog) []resource {
	var all []resource
	var stored []manifest.Object
	for name, file := range s.Commit.Tree.Under(".") {
		if !files.IsManifest(name) || s.Graph.IsInput(name) || len(s.Graph.Applications(name)) == 0 && s.Config.TargetOf(name) == config.Unassigned {
			continue
		}
		documents, _ := file.Documents() // a broken file is among the problems
		for _, document := range documents {
			if id := s.Identify(document.Object()); s.Catalog.Knows(id) || known != nil && known.Knows(id) {
				all, stored = append(all, resource{Subject: Subject{name, id.Kind, id.Name}, line: document.Line}), append(stored, document.Object())
			}
		}
	}
	inParallel(len(all), func(i int) {
		var effective []flux.Effective
		if effective, all[i].fault = s.Graph.Effective(all[i].File, stored[i]); all[i].fault != nil {
			return
		}
		for _, e := range plan.AppliedOr(effective, stored[i]) {
			all[i].instances = append(all[i].instances, instance{e, all[i].File, stored[i]})
		}
	})
	return all
}

// Check judges every resource of head. Base may be nil. Progress is told of each resource, from several goroutines.
func Check(ctx context.Context, head, base *plan.Snapshot, progress func(done, total int)) (Audit, error) {
	audit := Audit{Problems: []Problem{}, Resources: []Result{}, NotFollowed: []plan.Problem{}}
	audit.addProblems(head)
	audit.addCrossings(head)
	c := newChecker(head, base)
	var known *schemas.Catalog
	if base != nil {
		known = base.Catalog
		// A change that mends a broken pin must be able to pass.
		if err := base.PackageFaults(); err != nil {
			audit.add(schemas.Warning, "--base", "Its kinds were not compared: "+err.Error())
		}
	}
	resources := resourcesOf(head, known)
	outcomes := make([]outcome, len(resources))
	var done atomic.Int64
	inParallel(len(resources), func(i int) {
		if ctx.Err() == nil {
			outcomes[i] = c.check(ctx, resources[i])
			progress(int(done.Add(1)), len(resources))
		}
	})
	comparison := &Comparison{PackagesAfter: append([]string{}, head.Packages()...), Broken: []Result{}, Defaults: []DefaultChange{}, Composed: []ComposedChange{}}
	for _, o := range outcomes {
		if audit.Resources = append(audit.Resources, o.result); o.broken {
			comparison.Broken = append(comparison.Broken, o.result)
		}
		comparison.Defaults, comparison.Composed = append(comparison.Defaults, o.defaults...), append(comparison.Composed, o.composed...)
		for _, note := range o.unavailable {
			// A function that is away is said once, and not for each resource.
			audit.add(schemas.Warning, o.result.Kind, note)
		}
	}
	if base != nil {
		comparison.Composed = append(c.deletions(ctx, resources), comparison.Composed...)
		audit.Base, comparison.PackagesBefore = comparison, append([]string{}, base.Packages()...)
	}
	audit.Valid = !slices.ContainsFunc(audit.Problems, func(p Problem) bool { return p.Severity == schemas.Error }) &&
		!slices.ContainsFunc(audit.Resources, func(r Result) bool { return !r.Valid })
	return audit, ctx.Err()
}

func (a *Audit) add(severity schemas.Severity, path, message string) {
	if problem := (Problem{plan.Problem{Path: path, Message: message}, severity}); !slices.Contains(a.Problems, problem) {
		a.Problems = append(a.Problems, problem)
	}
}

func (a *Audit) addProblems(s *plan.Snapshot) {
	if s.ConfigError != nil {
		for line := range strings.SplitSeq(s.ConfigError.Error(), "\n") {
			a.add(schemas.Error, config.FileName, line)
		}
		return
	}
	a.NotFollowed = s.NotFollowed()
	hints := slices.Collect(maps.Values(s.Config.Hints))
	for _, problem := range s.Problems() {
		if slices.Contains(hints, problem.Path) { // Hints change only how a form looks.
			a.add(schemas.Warning, problem.Path, problem.Message)
		} else {
			a.add(schemas.Error, problem.Path, problem.Message)
		}
	}
}

// addCrossings reports what the built-in policies say of the kinds on offer, whether or not anyone has asked for them.
func (a *Audit) addCrossings(s *plan.Snapshot) {
	for _, crossing := range s.OfferedCrossings() {
		severity := schemas.Warning
		// A kind may cross the boundary in only some of its uses, each of which is judged by itself.
		if crossing.Effect == policy.Deny && crossing.Name != policy.FoundationsPolicy {
			severity = schemas.Error
		}
		a.add(severity, cmp.Or(crossing.Kind, config.FileName), fmt.Sprintf("Policy %s (%s): %s", crossing.Name, crossing.Effect, crossing.Message))
	}
}
