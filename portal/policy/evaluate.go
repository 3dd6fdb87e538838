package policy

import (
	"math"

	"github.com/google/cel-go/common/types"

	"github.com/claimdesk/claimdesk/manifest"
)

// User is who asks for the change.
type User struct {
	Name, Email string
	Groups      []string
}

// Target is where the resource goes.
type Target struct{ Name, Namespace, Path string }

// Input is one change.
type Input struct {
	// Action is create, update or delete.
	Action, Kind string
	// Object and OldObject have their defaults. Object is nil for a delete, and OldObject for a create.
	Object, OldObject manifest.Object
	User              User
	Target            Target
	// Composed is the preview of Object, and counts only if ComposedKnown is set.
	Composed      []manifest.Object
	ComposedKnown bool
}

// Result is a rule that matched or, with Failed and the effect Review, could not be evaluated.
type Result struct {
	Name    string `json:"name"`
	Effect  Effect `json:"effect"`
	Message string `json:"message"`
	Failed  bool   `json:"failed,omitempty"`
}

// Estimate is the monthly cost after and before a change.
type Estimate struct {
	Monthly  float64 `json:"monthly"`
	Previous float64 `json:"previous"`
	Currency string  `json:"currency,omitempty"`
}

// Verdict is what the policies say about a change.
type Verdict struct {
	Results []Result
	// Cost is nil where the kind has no estimate, or the estimate failed.
	Cost *Estimate
}

// Evaluate runs the kind's cost estimate and each deny, review and warn rule that covers the change.
//
// A rule that needs the object of a delete, or the oldObject of a create, is about other actions and
// does not match. If it names this action in quotes, it fails instead.
func (s *Set) Evaluate(in Input) Verdict {
	if s == nil {
		return Verdict{}
	}
	vars, cost := s.variables(in)
	verdict := Verdict{Cost: cost}
	for _, r := range s.rules {
		if r.Effect == AllowSecret {
			continue
		}
		matched, err := r.matches(in, vars)
		if err != nil {
			message := "could not be checked, because " + err.Error()
			verdict.Results = append(verdict.Results, Result{Name: r.Name, Effect: Review, Message: message, Failed: true})
		} else if matched {
			verdict.Results = append(verdict.Results, Result{Name: r.Name, Effect: r.Effect, Message: r.Message})
		}
	}
	return verdict
}

// AllowsSecret reports whether an allow-secret rule lets pass what the scanner's rule found at path.
func (s *Set) AllowsSecret(in Input, path, rule string) bool {
	if s == nil {
		return false
	}
	vars, _ := s.variables(in)
	vars["secret"] = map[string]string{"path": path, "rule": rule}
	for _, r := range s.rules {
		if r.Effect != AllowSecret {
			continue
		}
		if matched, err := r.matches(in, vars); err == nil && matched {
			return true
		}
	}
	return false
}

func (r rule) matches(in Input, vars variables) (bool, error) {
	if !covers(r.Kinds, in.Kind) || !covers(r.Targets, in.Target.Name) {
		return false, nil
	}
	value, err := r.when.eval(vars)
	if err != nil {
		if isAbsent(err) && !r.when.literals[in.Action] {
			return false, nil
		}
		return false, err
	}
	matched, isBool := value.(types.Bool)
	if !isBool {
		return false, reason("it gives something other than true or false")
	}
	return bool(matched), nil
}

func (s *Set) variables(in Input) (variables, *Estimate) {
	target := map[string]string{"name": in.Target.Name, "namespace": in.Target.Namespace, "path": in.Target.Path}
	vars := variables{
		"action":    in.Action,
		"object":    in.Object,
		"oldObject": in.OldObject,
		"composed":  in.Composed,
		"target":    target,
		"user":      manifest.Object{"name": in.User.Name, "email": in.User.Email, "groups": in.User.Groups},
	}
	if !in.ComposedKnown {
		vars["composed"] = reason("it needs the composed resources, and there is no preview of them")
	}
	if in.OldObject == nil {
		vars["oldObject"] = absent("there is no oldObject before a create")
	}
	if in.Object == nil {
		vars["object"] = absent("there is no object after a delete; oldObject holds the resource")
		vars["composed"] = absent("nothing is composed after a delete")
	}

	estimator, priced := s.costs[in.Kind]
	if !priced {
		vars["cost"] = Estimate{}.record()
		return vars, nil
	}
	cost, err := estimator.estimate(in, target)
	if err != nil {
		vars["cost"] = reason("it needs the cost, whose estimate failed: " + err.Error())
		return vars, nil
	}
	vars["cost"] = cost.record()
	return vars, &cost
}

func (e Estimate) record() map[string]float64 {
	return map[string]float64{"monthly": e.Monthly, "previous": e.Previous, "change": e.Monthly - e.Previous}
}

func (e estimator) estimate(in Input, target map[string]string) (Estimate, error) {
	monthly, err := e.amount(in.Object, target)
	if err != nil {
		return Estimate{}, err
	}
	previous, err := e.amount(in.OldObject, target)
	return Estimate{Monthly: monthly, Previous: previous, Currency: e.currency}, err
}

func (e estimator) amount(object manifest.Object, target map[string]string) (float64, error) {
	if object == nil {
		return 0, nil
	}
	value, err := e.monthly.eval(variables{"object": object, "target": target})
	if err != nil {
		return 0, err
	}
	// An amount that is negative or NaN would be within every budget.
	amount, isNumber := value.ConvertToType(types.DoubleType).(types.Double)
	if !isNumber || value.Type() == types.StringType || !(amount >= 0 && amount <= math.MaxFloat64) {
		return 0, reason("it gives something other than an amount of zero or more")
	}
	return float64(amount), nil
}
