package flux

// Breaks reports whether one of Problems is a build that fails, rather than something that was not followed.
func (g *Graph) Breaks(problem Problem) bool { return g.breaks[problem] }
