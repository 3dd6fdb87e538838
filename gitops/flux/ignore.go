package flux

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"

	"github.com/claimdesk/claimdesk/gitops/files"
)

// ignoreFile is a .sourceignore file, or the spec.ignore of a GitRepository.
type ignoreFile struct {
	// name is the file that holds the text.
	name   string
	domain []string
	text   string
}

func (f ignoreFile) patterns() []gitignore.Pattern {
	return sourceignore.ReadPatterns(strings.NewReader(f.text), f.domain)
}

func findIgnoreFiles(dir *files.Dir, domain []string) []ignoreFile {
	var found []ignoreFile
	if file := dir.File(sourceignore.IgnoreFile); file != nil {
		if data, err := file.Bytes(); err == nil {
			found = append(found, ignoreFile{path.Join(path.Join(domain...), sourceignore.IgnoreFile), slices.Clone(domain), string(data)})
		}
	}
	domain = append(domain, "")
	for _, entry := range dir.Entries() {
		if entry.Dir != nil {
			domain[len(domain)-1] = entry.Name
			found = append(found, findIgnoreFiles(entry.Dir, domain)...)
		}
	}
	return found
}

// ignoreRules says which files source-controller leaves out of a repository's artifact.
type ignoreRules struct {
	// files come in rising priority.
	files    []ignoreFile
	matcher  gitignore.Matcher
	verdicts *memo[string, bool]
}

func (w *workspace) ignoreRules(specIgnore ignoreFile) *ignoreRules {
	rules := &ignoreRules{files: append(slices.Clip(w.ignoreFiles), specIgnore)}
	var patterns []gitignore.Pattern
	for _, file := range rules.files {
		patterns = append(patterns, file.patterns()...)
	}
	// A single pattern of the user's own replaces all of Flux's defaults but those for Git's files.
	if len(patterns) == 0 {
		patterns = sourceignore.DefaultPatterns(nil)
	}
	rules.matcher = sourceignore.NewMatcher(append(sourceignore.VCSPatterns(nil), patterns...))
	key := fmt.Sprintf("%q", rules.files)
	if w.verdicts[key] == nil {
		w.verdicts[key] = nextMemo(w.verdictsBefore[key])
	}
	rules.verdicts = w.verdicts[key]
	return rules
}

// excludes judges a file by its whole path: unlike Git, Flux lets a pattern bring back a file of an excluded folder.
func (r *ignoreRules) excludes(name string) bool {
	return r.matcher.Match(strings.Split(name, "/"), false)
}

// fix says how to stop leaving out a file's folder.
func (r *ignoreRules) fix(name string) string {
	for _, file := range slices.Backward(r.files) {
		if !sourceignore.NewMatcher(file.patterns()).Match(strings.Split(name, "/"), false) {
			continue
		}
		folder, _ := rebase(path.Dir(name), cleanPath(path.Join(file.domain...)), ".")
		where := file.name
		if path.Base(where) != sourceignore.IgnoreFile {
			where = "spec.ignore in " + where
		}
		return fmt.Sprintf("Add the line `!%s` at the end of %s.", path.Join("/", folder, "**"), where)
	}
	return "Flux leaves this path out by default: choose another."
}
