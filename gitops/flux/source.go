package flux

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/manifest"
)

// source is the artifact that a Kustomization builds from, as a view of the repository.
type source struct {
	tree   *files.Dir
	ignore *ignoreRules
	// mounts come in the order of copying, so a later one overwrites an earlier one.
	mounts []mount
	// generator is the file that holds the ArtifactGenerator, if one makes this artifact.
	generator string
	// partial is set when the artifact also holds files from elsewhere.
	partial bool
}

// mount puts a file or folder of the repository at a path of the artifact.
type mount struct {
	from, to string
	// glob, if set, must match the start of a repository path.
	glob    []string
	exclude []string
	merge   bool
}

// node is a file or folder of an artifact. Its origin in the repository is empty for a folder that only the artifact has.
type node struct {
	origin string
	file   *files.File
	dir    *files.Dir
	isDir  bool
	// merged is set on a file that is merged into another, so that neither is applied as written.
	merged bool
}

// rebase moves a path from one folder to another.
func rebase(name, from, to string) (moved string, within bool) {
	switch {
	case !files.Within(name, from):
		return "", false
	case from == to:
		return name, true
	case from == ".":
		return path.Join(to, name), true
	}
	return path.Join(to, name[len(from):]), true
}

// copies reports whether the mount takes a repository file that lies within its from.
func (m mount) copies(name string) bool {
	if m.glob == nil && m.exclude == nil {
		return true
	}
	parts := strings.Split(name, "/")
	if len(parts) < len(m.glob) {
		return false
	}
	for i, pattern := range m.glob {
		if matches, _ := path.Match(pattern, parts[i]); !matches {
			return false
		}
	}
	for ; name != "." && files.Within(name, m.from); name = path.Dir(name) {
		relative, _ := rebase(name, m.from, ".")
		for _, pattern := range m.exclude {
			if doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern, relative) ||
				!strings.Contains(pattern, "/") && doublestar.MatchUnvalidated(pattern, path.Base(name)) {
				return false
			}
		}
	}
	return true
}

// find looks a path up in the artifact. Only Index may call it, since it remembers what is ignored.
func (s *source) find(name string) node {
	var found node
	for _, m := range slices.Backward(s.mounts) {
		origin, within := rebase(name, m.to, m.from)
		if !within {
			found.isDir = found.isDir || files.Within(m.to, name)
			continue
		}
		entry := s.tree.Lookup(origin)
		switch {
		case entry.Dir != nil && found.file == nil:
			return node{origin: origin, dir: entry.Dir, isDir: true}
		case entry.File == nil || !m.copies(origin):
		case s.ignore.verdicts.get(origin, func() bool { return s.ignore.excludes(origin) }):
		case found.file != nil:
			found.merged = true
			return found
		case m.merge:
			found = node{origin: origin, file: entry.File}
		default:
			return node{origin: origin, file: entry.File}
		}
	}
	return found
}

// names lists what a folder of the artifact may hold; find has the last word.
func (s *source) names(dir string) []string {
	var names []string
	for _, m := range s.mounts {
		if origin, within := rebase(dir, m.to, m.from); within {
			for _, entry := range s.tree.Dir(origin).Entries() {
				names = append(names, entry.Name)
			}
		} else if below, within := rebase(m.to, dir, "."); within {
			first, _, _ := strings.Cut(below, "/")
			names = append(names, first)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// holdsAny reports whether a folder is in the artifact, which keeps no empty ones.
func (s *source) holdsAny(dir string) bool {
	return slices.ContainsFunc(s.names(dir), func(name string) bool {
		found := s.find(path.Join(dir, name))
		return found.file != nil || found.isDir && s.holdsAny(path.Join(dir, name))
	})
}

// pathsOf lists where a repository file, which need not exist yet, lies in the artifact, ignore rules aside.
func (s *source) pathsOf(origin string) []string {
	var paths []string
	for i, m := range s.mounts {
		name, within := rebase(origin, m.from, m.to)
		overwrites := func(later mount) bool {
			other, within := rebase(name, later.to, later.from)
			return within && other != origin && s.tree.File(other) != nil && later.copies(other)
		}
		if within && m.copies(origin) && !slices.ContainsFunc(s.mounts[i+1:], overwrites) {
			paths = append(paths, name)
		}
	}
	return paths
}

// originsOf lists the repository paths that a path of the artifact may stand for, likeliest first.
func (s *source) originsOf(name string) []string {
	var origins []string
	for _, m := range slices.Backward(s.mounts) {
		if origin, within := rebase(name, m.to, m.from); within {
			origins = append(origins, origin)
		}
	}
	return origins
}

// addCopy reads one copy operation of an ArtifactGenerator, whose source is this repository.
// It reports false if there is nothing to copy.
func (s *source) addCopy(pattern string, operation manifest.Object) bool {
	destination := strings.TrimPrefix(manifest.Text(operation, "to"), "@artifact")
	m := mount{
		from:    cleanPath(pattern),
		to:      cleanPath(destination),
		exclude: manifest.Only[string](manifest.List(operation, "exclude")),
		merge:   manifest.Text(operation, "strategy") == "Merge",
	}
	isGlob := func(text string) bool { return strings.ContainsAny(text, "*?[]") }
	switch folder := path.Dir(m.from); {
	case path.Base(m.from) == "**" && !isGlob(folder):
		m.from = folder
	case isGlob(m.from):
		// Any other pattern keeps the whole path of what it matches.
		m.glob = strings.Split(m.from, "/")
		m.from = cleanPath(path.Join(m.glob[:slices.IndexFunc(m.glob, isGlob)]...))
		m.to = path.Join(m.to, m.from)
	case s.tree.File(m.from) == nil || strings.HasSuffix(destination, "/") || s.find(m.to).isDir:
		m.to = path.Join(m.to, path.Base(m.from))
	}
	s.mounts = append(s.mounts, m)
	for name := range s.tree.Under(m.from) {
		if m.copies(name) && !s.ignore.excludes(name) {
			return true
		}
	}
	return operation["optional"] == true
}
