package web

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas/form"
	"github.com/claimdesk/claimdesk/templates"
)

// metadataSection is the labels or the annotations: those in the repository, and the change to them.
type metadataSection struct {
	name   string
	stored manifest.Object
	edits  map[string]*string
}

func (e *editor) metadataSections() []metadataSection {
	stored := contentOf(e.existing)
	return []metadataSection{
		{"labels", manifest.Mapping(stored, "metadata", "labels"), e.change.Labels},
		{"annotations", manifest.Mapping(stored, "metadata", "annotations"), e.change.Annotations},
	}
}

func (e *editor) clearMetadata() {
	e.change.Labels, e.change.Annotations = map[string]*string{}, map[string]*string{}
}

func (e *editor) offeredKeys() []string {
	var keys []string
	for _, target := range e.targets {
		keys = append(keys, target.Metadata...)
	}
	return keys
}

// fill puts a resource's values into the form.
func (e *editor) fill(object manifest.Object) {
	e.form = form.New(e.kind, manifest.Mapping(object, "spec"))
	e.clearMetadata()
	for _, section := range e.metadataSections() {
		for _, difference := range manifest.Diff(section.stored, manifest.Mapping(object, "metadata", section.name), nil) {
			key := difference.Path[0].Key
			if section.edits[key] = nil; difference.After.Set {
				section.edits[key] = new(manifest.Text(object, "metadata", section.name, key))
			}
		}
	}
}

// borrow fills the form from another resource or version, without the labels and annotations that are not offered.
func (e *editor) borrow(object manifest.Object) {
	e.fill(object)
	for _, section := range e.metadataSections() {
		maps.DeleteFunc(section.edits, func(key string, _ *string) bool { return !slices.Contains(e.offeredKeys(), key) })
	}
}

// readMetadata takes each posted box as the wanted value. Planning works out which of them were edited.
func (e *editor) readMetadata(values url.Values) {
	e.clearMetadata()
	for _, section := range e.metadataSections() {
		for name := range values {
			escaped, inSection := strings.CutPrefix(name, section.name+"/")
			key, err := url.PathUnescape(escaped)
			if !inSection || err != nil {
				continue
			}
			stored, isStored := section.stored[key].(string)
			switch value := unixLines(values.Get(name)); {
			case isStored && value == unixLines(stored):
				section.edits[key] = &stored // a box cannot tell empty from unset, nor keep a carriage return
			case value == "":
				section.edits[key] = nil
			default:
				section.edits[key] = &value
			}
		}
	}
}

// metadata lists the boxes: those that the targets offer, and those that a manifest has brought along.
func (e *editor) metadata() []templates.MetadataField {
	var fields []templates.MetadataField
	for _, section := range e.metadataSections() {
		keys, wanted := slices.AppendSeq(e.offeredKeys(), maps.Keys(section.edits)), section.wanted()
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			fields = append(fields, templates.MetadataField{Section: section.name, Key: key, Value: manifest.Text(wanted, key)})
		}
	}
	return fields
}

func (s metadataSection) wanted() manifest.Object {
	patch := manifest.Object{}
	for key, value := range s.edits {
		if patch[key] = nil; value != nil {
			patch[key] = *value
		}
	}
	return manifest.Patch(s.stored, patch)
}
