package flux

import "strings"

// Breaks reports whether one of Problems is a build that fails, rather than something that was not followed.
func (g *Graph) Breaks(problem Problem) bool { return g.breaks[problem] }

// FailsBuild tells, of Effective's refusals, a build that fails from one whose result cannot be worked out.
func (r *Refusal) FailsBuild() bool { return strings.HasPrefix(r.Message, "Flux's build would fail") }
