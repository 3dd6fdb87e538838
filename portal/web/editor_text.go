package web

import (
	"cmp"
	"maps"
	"slices"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas"
)

// text is a whole manifest as it was typed, with what keeps it from filling the form.
type text struct {
	yaml     string
	findings schemas.Findings
}

func (t *text) fail(format string, args ...any) { t.findings.Add(schemas.Errorf(nil, format, args...)) }

// object is the resource as the form has it. The namespace is left to the target.
func (e *editor) object() manifest.Object {
	spec, _ := e.form.Spec() // callers have asked whether it is readable
	metadata := manifest.Object{"name": e.change.Name}
	for _, section := range e.metadataSections() {
		if wanted := section.wanted(); len(wanted) > 0 {
			metadata[section.name] = wanted
		}
	}
	return manifest.Object{"apiVersion": e.kind.APIVersion, "kind": e.kind.Kind, "metadata": metadata, "spec": spec}
}

// showText switches to the YAML view.
func (e *editor) showText() {
	if e.text == nil {
		encoded, _ := manifest.Encode(e.object(), e.kind.KeyOrder) // every value can be encoded
		e.text = &text{yaml: string(encoded)}
	}
}

// showForm switches to the form, and says what of the manifest is wrong or was left out.
// One without a name is still being filled in, so its errors stay beside the manifest.
func (e *editor) showForm(findings schemas.Findings) {
	if e.text == nil {
		return
	}
	if e.change.Name == "" {
		findings = e.text.findings
	}
	e.findings, e.text = findings, nil
}

// readText fills the form from a manifest.
func (e *editor) readText(yaml string) {
	e.text = &text{yaml: yaml}
	e.fill(contentOf(e.existing))
	value, err := manifest.ParseTyped(yaml)
	object, _ := value.(manifest.Object)
	switch id := manifest.Identify(object); {
	case err != nil:
		e.text.fail("The YAML cannot be read: %v.", err)
	case id.Kind != e.kind.Kind || id.APIVersion != e.kind.APIVersion:
		e.text.fail("This form takes a manifest with apiVersion: %s and kind: %s.", e.kind.APIVersion, e.kind.Kind)
	case e.existing != nil && id.Name != e.existing.Name:
		e.text.fail("The name must stay %s. To get a resource with another name, duplicate this one.", e.existing.Name)
	default:
		if e.text.checkShape(object); e.text.findings.Valid() {
			e.change.Name = id.Name
			e.fill(object)
			e.checkNamespace(id.Namespace)
		}
	}
}

// checkShape makes sure that nothing in a manifest is lost without a word.
func (t *text) checkShape(object manifest.Object) {
	metadata := manifest.Mapping(object, "metadata")
	t.warnOfOthers("", object, "apiVersion", "kind", "metadata", "spec")
	t.warnOfOthers("metadata.", metadata, "name", "namespace", "labels", "annotations")
	for _, at := range []manifest.Path{manifest.Keys("spec"), manifest.Keys("metadata"), manifest.Keys("metadata", "labels"), manifest.Keys("metadata", "annotations")} {
		value, _ := at.Lookup(object)
		entries, isObject := value.(manifest.Object)
		if value != nil && !isObject {
			t.fail("%s must be a set of fields.", at)
		}
		for key, entry := range entries {
			if _, isText := entry.(string); !isText && (len(at) == 2 || at[0].Key == "metadata" && key == "name") {
				t.fail("%.200s must be text; put it in quotes.", at.Key(key))
			}
		}
	}
}

func (t *text) warnOfOthers(prefix string, object manifest.Object, known ...string) {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if !slices.Contains(known, key) {
			t.findings.Add(schemas.Warningf(nil, "%s%.80s is left out, since a request cannot set it%s", prefix, key, cmp.Or(schemas.Suggest(key, known), ".")))
		}
	}
}

func (e *editor) checkNamespace(namespace string) {
	expected := ""
	if e.existing != nil {
		expected = e.existing.Namespace
	} else if target := e.visit.snapshot.Config.Target(e.change.Target); target != nil && e.visit.snapshot.MaySee(e.visit.user, target.Name) {
		expected = target.Namespace
	}
	if namespace != "" && namespace != expected {
		e.text.findings.Add(schemas.Warningf(nil, "The namespace %.80s is left out, since the target decides it.", namespace))
	}
}
