package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/config"
)

// Problem is something in the repository that an admin should put right.
type Problem struct {
	Path    string `json:"path"`
	Message string `json:"message"`
}

// Problems lists what is wrong with the commit. The rest of the portal works in spite of it.
func (s *Snapshot) Problems() []Problem { return s.problems() }

// NotFollowed lists what Flux does that Claimdesk cannot, such as reading a remote base. None of it is a fault.
func (s *Snapshot) NotFollowed() []Problem {
	notes := []Problem{}
	for _, problem := range s.Graph.Problems() {
		if !s.Graph.Breaks(problem) {
			notes = append(notes, Problem(problem))
		}
	}
	return inOrder(notes)
}

// SchemaProblems lists those of the Problems that can keep a kind out of the catalog.
func (s *Snapshot) SchemaProblems() []Problem {
	problems := s.packageProblems()
	for _, problem := range s.Catalog.Problems() {
		problems = append(problems, Problem{problem.Source, problem.Message})
	}
	return problems
}

func (s *Snapshot) findProblems() []Problem {
	problems := slices.Concat(s.hints().problems, s.SchemaProblems(), s.presetProblems(), s.modules.faults())
	add := func(path, format string, args ...any) {
		problems = append(problems, Problem{path, fmt.Sprintf(format, args...)})
	}
	if s.ConfigError != nil {
		add(config.FileName, "The last good configuration stays in force.\n%v", s.ConfigError)
	}
	for _, problem := range s.Graph.Problems() {
		if s.Graph.Breaks(problem) {
			add(problem.Path, "%s", problem.Message)
		}
	}
	checkKinds := func(owner string, kinds ...string) {
		for _, kind := range kinds {
			if name, _, _ := strings.Cut(kind, "."); len(s.Catalog.Named(name)) == 0 {
				add(config.FileName, "%s names the kind %s, which no schema defines.", owner, kind)
			}
		}
	}
	for _, target := range s.Config.Targets {
		checkKinds("The target "+target.Name, target.Kinds...)
		if reached, fix := s.Graph.Reach(target.Path); !reached {
			add(target.Path, "Flux does not reach the target %s, so it takes no new resources. %s", target.Name, fix)
		}
		for name, file := range s.Commit.Tree.Under(target.Path) {
			if !files.IsManifest(name) || s.Config.TargetOf(name) != target.Name {
				continue
			}
			documents, err := file.Documents()
			if err != nil {
				add(name, "The inventory leaves this file out: %v", err)
			}
			for _, document := range documents {
				if err := s.Catalog.Misspelt(manifest.Identify(document.Object())); err != nil {
					add(name, "The inventory leaves line %d out: %v", document.Line, err)
				}
			}
		}
	}
	for _, rule := range s.Config.Rules {
		checkKinds("The policy "+rule.Name, rule.Kinds...)
	}
	for kind := range s.Config.Costs {
		checkKinds("A cost", kind)
	}
	for kind, name := range s.Config.Hints {
		checkKinds("A hints entry", kind)
		checkKinds("A picker in "+name, s.Hints(kind).Pickers()...)
		if versions := s.Catalog.Named(kind); len(versions) > 0 {
			for _, field := range s.Hints(kind).Stale(versions[0]) {
				add(name, "There is a hint for %s, but %s has no such field.", field, kind)
			}
		}
	}
	if _, err := s.Logo(); err != nil && s.Config.Brand.Logo != "" {
		add(config.FileName, "The logo cannot be shown: %v.", err)
	}
	return inOrder(problems)
}

func inOrder(problems []Problem) []Problem {
	slices.SortFunc(problems, func(a, b Problem) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), strings.Compare(a.Message, b.Message))
	})
	return slices.Compact(problems)
}
