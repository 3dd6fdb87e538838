package flux

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/gitops/yamledit"
	"github.com/claimdesk/claimdesk/manifest"
)

// listing adds entries to one kustomization file.
type listing struct {
	file *files.File
	// listed holds the entries, cleaned.
	listed map[string]bool
	// dotted is set when the file spells its entries with ./ in front.
	dotted bool
	// template is the file with sampleEntry added, so that a long list is not parsed again for every name that is tried.
	template func() ([]byte, error)
}

const sampleEntry = "claimdesk-sample-entry.yaml"

// plainEntry matches the entries that are written just as sampleEntry is, in any style of list.
var plainEntry = regexp.MustCompile(`^(\.\.?/)*\w[\w./-]*\.(yaml|yml|json)$`)

func newListing(file *files.File, entries []string) *listing {
	l := &listing{file: file, listed: make(map[string]bool, len(entries))}
	for _, entry := range entries {
		l.listed[path.Clean(entry)] = true
		if !strings.HasPrefix(entry, "..") && !remoteEntry.MatchString(entry) {
			l.dotted = strings.HasPrefix(entry, "./")
		}
	}
	l.template = sync.OnceValues(func() ([]byte, error) { return l.splice(sampleEntry) })
	return l
}

func (l *listing) spell(entry string) string {
	if l.dotted && !files.Within(entry, "..") || remoteEntry.MatchString(entry) {
		return "./" + entry
	}
	return entry
}

func (l *listing) add(entry string) ([]byte, error) {
	entry = l.spell(entry)
	if plainEntry.MatchString(entry) {
		if template, err := l.template(); err == nil && bytes.Count(template, []byte(sampleEntry)) == 1 {
			return bytes.Replace(template, []byte(sampleEntry), []byte(entry), 1), nil
		}
	}
	return l.splice(entry)
}

func (l *listing) splice(entry string) ([]byte, error) {
	return editKustomization(l.file, func(settings manifest.Object) {
		settings["resources"] = append(slices.Clip(manifest.List(settings, "resources")), entry)
	})
}

// editKustomization splices a change of the top-level settings into a kustomization file.
func editKustomization(file *files.File, edit func(settings manifest.Object)) ([]byte, error) {
	documents, err := file.Documents()
	if err != nil {
		return nil, err
	}
	data, _ := file.Bytes() // Documents has read it.
	settings := manifest.Object{}
	if len(documents) > 0 {
		maps.Copy(settings, documents[0].Object())
		edit(settings)
		return yamledit.Update(data, 0, settings, nil)
	}
	edit(settings)
	added, err := manifest.Encode(settings, nil)
	if len(data) > 0 && !bytes.HasSuffix(data, []byte("\n")) {
		return fmt.Appendf(nil, "%s\n%s", data, added), err
	}
	return slices.Concat(data, added), err
}
