package policy

import "slices"

// NeedsComposed reports whether a rule for a kind and target reads the composed resources, which take time to preview.
func (s *Set) NeedsComposed(kind, target string) bool {
	return s != nil && slices.ContainsFunc(s.rules, func(r rule) bool {
		return r.Effect != AllowSecret && r.when.reads["composed"] && covers(r.Kinds, kind) && covers(r.Targets, target)
	})
}

// Impersonal returns the rules that do not depend on who asks, for resources that nobody is asking for.
func (s *Set) Impersonal() *Set {
	if s == nil {
		return nil
	}
	kept := *s
	kept.rules = slices.DeleteFunc(slices.Clone(s.rules), func(r rule) bool { return r.when.reads["user"] })
	return &kept
}
