package fluxtest

import (
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/fluxcd/pkg/sourceignore"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/manifest"
)

// artifact holds the files, by path, that a cluster's source controllers would hand to a build. The flux
// program does not make artifacts, so this file stands in for those controllers.
type artifact map[string]string

// repository reads a folder less what its .sourceignore files, and then specIgnore, leave out.
func repository(tb testing.TB, dir, specIgnore string) artifact {
	tb.Helper()
	tree, err := files.Read(os.DirFS(dir))
	if err != nil {
		tb.Fatal(err)
	}
	patterns, err := sourceignore.LoadIgnorePatterns(dir, nil)
	if err != nil {
		tb.Fatal(err)
	}
	matcher := sourceignore.NewDefaultMatcher(nil, nil)
	if patterns = append(patterns, sourceignore.ReadPatterns(strings.NewReader(specIgnore), nil)...); len(patterns) > 0 {
		matcher = sourceignore.NewMatcher(append(sourceignore.VCSPatterns(nil), patterns...))
	}
	kept := artifact{}
	for name, file := range tree.Under(".") {
		data, err := file.Bytes()
		if err != nil || matcher.Match(strings.Split(name, "/"), false) {
			continue
		}
		// The program would apply a .sourceignore a second time, and more leniently than a cluster does.
		if path.Base(name) == sourceignore.IgnoreFile {
			data = nil
		}
		kept[name] = string(data)
	}
	return kept
}

// generated makes the named artifact, or returns nil if no generator has it.
func generated(tb testing.TB, repo artifact, generators []manifest.Object, name any) artifact {
	tb.Helper()
	for _, generator := range generators {
		for _, item := range manifest.List(generator, "spec", "artifacts") {
			if definition, _ := item.(manifest.Object); definition["name"] == name {
				made := artifact{}
				for _, item := range manifest.List(definition, "copy") {
					operation, _ := item.(manifest.Object)
					made.copy(tb, repo, operation)
				}
				return made
			}
		}
	}
	return nil
}

func (a artifact) copy(tb testing.TB, repo artifact, operation manifest.Object) {
	tb.Helper()
	if operation["strategy"] != nil && operation["strategy"] != "Overwrite" {
		tb.Fatalf("fluxtest cannot copy with the strategy %v", operation["strategy"])
	}
	_, from, _ := strings.Cut(manifest.Text(operation, "from"), "/")
	to := strings.TrimPrefix(manifest.Text(operation, "to"), "@artifact")
	for name, text := range repo {
		if slices.ContainsFunc(manifest.List(operation, "exclude"), func(item any) bool {
			pattern, _ := item.(string)
			return doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern, path.Base(name))
		}) {
			continue
		}
		var below string
		switch folder, contents := strings.CutSuffix(from, "/**"); {
		case contents && files.Within(name, folder):
			below = name[len(folder):]
		case name == from && strings.HasSuffix(to, "/"):
			below = path.Base(name)
		case name == from:
		case files.Within(name, path.Clean(from)):
			below = path.Base(from) + name[len(path.Clean(from)):]
		case doublestar.MatchUnvalidated(from, name):
			below = name
		default:
			continue
		}
		a[path.Join(to, below)[1:]] = text
	}
}
