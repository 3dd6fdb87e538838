package config

import (
	"cmp"
	"path"
	"slices"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas"
	"github.com/claimdesk/claimdesk/schemas/modules"
)

// OwnSource names the GitRepository that is this repository.
func (c *Config) OwnSource() string { return cmp.Or(c.Source, "flux-system") }

func (c *Config) checkModules(source *document) {
	var names []string
	for i := range c.Modules {
		entry, at := &c.Modules[i], manifest.Keys("modules").Item(i)
		c.checkPlace(source, entry, at)
		entry.Check(entry.Settings, failBelow(source, at))
		for _, earlier := range c.Modules[:i] {
			if earlier.Name == entry.Name {
				source.failf(at.Key("name"), "another module is named %s", entry.Name)
			} else if earlier.Path == entry.Path && earlier.Revision == entry.Revision && earlier.SourceRef == entry.SourceRef && slices.Equal(earlier.Controllers(), entry.Controllers()) {
				source.failf(at, "%s is the same module under the same engine, so their resources could not be told apart", earlier.Name)
			}
		}
		names, entry.ByTarget = append(names, entry.Name), map[string]modules.Settings{}
		for j, target := range c.Targets {
			if target.Takes(&schemas.Kind{Kind: entry.Name, Group: modules.Group}) {
				entry.ByTarget[target.Name] = target.Modules[entry.Name]
				entry.Check(target.Modules[entry.Name], failBelow(source, manifest.Keys("targets").Item(j).Key("modules").Key(entry.Name)))
			}
			for _, controller := range entry.Controllers() {
				target.barred = append(target.barred, controller.Kind+"."+controller.Group())
			}
		}
	}
	for i, target := range c.Targets {
		for name := range target.Modules {
			if !slices.Contains(names, name) {
				source.failf(manifest.Keys("targets").Item(i).Key("modules").Key(name), "no module is named %s%s", name, schemas.Suggest(name, names))
			}
		}
	}
}

func failBelow(source *document, at manifest.Path) func(manifest.Path, string) {
	return func(below manifest.Path, message string) { source.failf(slices.Concat(at, below), "%s", message) }
}

// checkPlace checks where a module is read from, and fills in the default.
func (c *Config) checkPlace(source *document, entry *modules.Entry, at manifest.Path) {
	switch {
	case entry.Revision != "" && entry.Engine != modules.Terranetes:
		source.failf(at.Key("revision"), "only Terranetes has revisions")
	case entry.Revision != "" && (entry.Path != "" || entry.SourceRef.Name != ""):
		source.failf(at.Key("revision"), "a revision names its own module, so leave out sourceRef and path")
	case entry.Revision != "":
	case entry.Path == "":
		source.failf(at, "a module needs a path; write . for a repository's top folder")
	default:
		entry.Path, entry.SourceRef.Name = path.Clean(entry.Path), cmp.Or(entry.SourceRef.Name, c.OwnSource())
		if err := files.CheckPath(entry.Path); err != nil && entry.Path != "." {
			source.failf(at.Key("path"), "%v", err)
		}
	}
}
