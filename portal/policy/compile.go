// Package policy runs the CEL rules and cost estimates of claimdesk.yaml on a change.
//
// A rule that cannot be evaluated asks for review, and never allows a secret. No message holds a value
// of the change. Each evaluation is bounded by the API server's cost limit and by a time limit,
// and a Set is safe for concurrent use.
package policy

import (
	"fmt"
	"maps"
	"slices"

	"github.com/google/cel-go/cel"

	"github.com/claimdesk/claimdesk/manifest"
)

// Effect is what happens when a rule matches.
type Effect string

// The effects that a rule can have.
const (
	Deny        Effect = "deny"
	Review      Effect = "review"
	Warn        Effect = "warn"
	AllowSecret Effect = "allow-secret"
)

// Rule is one entry of policies. Empty Kinds or Targets stand for all.
type Rule struct {
	Name    string   `json:"name"`
	Kinds   []string `json:"kinds,omitempty"`
	Targets []string `json:"targets,omitempty"`
	When    string   `json:"when"`
	Effect  Effect   `json:"effect"`
	Message string   `json:"message,omitempty"`
}

// Cost estimates what one resource of a kind costs.
type Cost struct {
	// Monthly is CEL over object and target that gives a number.
	Monthly  string `json:"monthly"`
	Currency string `json:"currency,omitempty"`
}

// CompileError says which setting is wrong, as in policies[2].when or costs.App.monthly.
type CompileError struct {
	Path    manifest.Path
	Message string
}

func (e *CompileError) Error() string { return e.Path.String() + ": " + e.Message }

// Set is the compiled rules and costs. A nil Set has none.
type Set struct {
	rules []rule
	costs map[string]estimator
}

type rule struct {
	Rule
	when *expression
}

type estimator struct {
	monthly  *expression
	currency string
}

// Compile checks the rules, and the costs by kind. A mistake in them gives a *CompileError.
func Compile(rules []Rule, costs map[string]Cost) (*Set, error) {
	set := &Set{costs: map[string]estimator{}}
	if len(rules)+len(costs) == 0 {
		return set, nil
	}
	envs, err := newEnvironments()
	if err != nil {
		return nil, fmt.Errorf("set up CEL: %w", err)
	}
	for i, r := range rules {
		if err := set.addRule(envs, manifest.Keys("policies").Item(i), r, costs); err != nil {
			return nil, err
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(costs)) {
		monthly, err := compile(envs.cost, costs[kind].Monthly, "a number", cel.DoubleType, cel.IntType, cel.UintType)
		if err != nil {
			return nil, &CompileError{manifest.Keys("costs", kind, "monthly"), err.Error()}
		}
		set.costs[kind] = estimator{monthly, costs[kind].Currency}
	}
	return set, nil
}

func (s *Set) addRule(envs environments, path manifest.Path, r Rule, costs map[string]Cost) error {
	switch {
	case r.Name == "":
		return &CompileError{path.Key("name"), "a policy needs a name"}
	case slices.ContainsFunc(s.rules, func(earlier rule) bool { return earlier.Name == r.Name }):
		return &CompileError{path.Key("name"), fmt.Sprintf("another policy is already named %q", r.Name)}
	case !slices.Contains([]Effect{Deny, Review, Warn, AllowSecret}, r.Effect):
		return &CompileError{path.Key("effect"), "the effect must be deny, review, warn or allow-secret"}
	}
	env := envs.rule
	if r.Effect == AllowSecret {
		env = envs.secret
	}
	when, err := compile(env, r.When, "true or false", cel.BoolType)
	if err != nil {
		return &CompileError{path.Key("when"), err.Error()}
	}
	if when.reads["cost"] && !slices.ContainsFunc(slices.Collect(maps.Keys(costs)), func(kind string) bool { return covers(r.Kinds, kind) }) {
		return &CompileError{path.Key("when"), "it uses cost, but costs has no estimate for any of the policy's kinds"}
	}
	s.rules = append(s.rules, rule{r, when})
	return nil
}

func covers(names []string, name string) bool { return len(names) == 0 || slices.Contains(names, name) }
