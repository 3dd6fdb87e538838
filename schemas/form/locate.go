package form

import (
	"regexp"
	"slices"
	"strings"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas"
)

var (
	// selection matches a rule's use of a field, and dottedWord a message's.
	selection  = regexp.MustCompile(`\bself((?:\.\??\w+)+)`)
	dottedWord = regexp.MustCompile(`\w+(?:\.\w+)*`)
)

// otherName is the box for the spec's unknown keys. Those of a group stand beside the group.
const otherName = rootName + ":other"

// Locate returns the name of the control that a finding stands beside, and the name of the control that
// its path leads to. They differ for a rule over several fields. Both are "" for a path outside the spec.
func (f *Form) Locate(finding schemas.Finding) (control, scope string) {
	if len(finding.Path) == 0 || finding.Path[0].Key != rootName {
		return "", ""
	}
	at := f.top().nearest(finding.Path[1:])
	if at.name == rootName && at.in.other != "" && len(finding.Path) > 1 && at.field.Property(finding.Path[1].Key) == nil {
		return otherName, at.name
	}
	for _, rule := range at.field.Schema.XValidations {
		if rule.FieldPath == "" && (rule.Message != "" && strings.HasPrefix(finding.Message, strings.TrimSpace(rule.Message)) || strings.Contains(finding.Message, strings.TrimSpace(rule.Rule))) {
			return at.nearest(subjectOf(rule.Rule, rule.Message)).name, at.name
		}
	}
	return at.name, at.name
}

// subjectOf picks the field that a rule is about: the first that its message names, or else the last that it reads.
func subjectOf(rule, message string) manifest.Path {
	var read []string
	for _, match := range selection.FindAllStringSubmatch(rule, -1) {
		read = append(read, strings.ReplaceAll(match[1], "?", ""))
	}
	if len(read) == 0 {
		return nil
	}
	subject := read[len(read)-1]
	for _, word := range dottedWord.FindAllString(message, -1) {
		if i := slices.IndexFunc(read, func(path string) bool { return strings.HasSuffix(path, "."+strings.TrimPrefix(word, rootName+".")) }); i >= 0 {
			subject = read[i]
			break
		}
	}
	return manifest.Keys(strings.Split(subject, ".")[1:]...)
}

// nearest follows a path below n for as long as there is a control in view for it.
func (n node) nearest(path manifest.Path) node {
	for _, step := range path {
		row := -1
		switch widget, field := n.in.widgetOf(n.field), n.field.Property(step.Key); {
		case widget == Group && field != nil && !n.in.field(step.Key).dormant:
			n = n.property(field)
			continue
		case widget == List && step.IsIndex && step.Index < len(n.in.rows):
			row = step.Index
		case widget == Map:
			row = slices.IndexFunc(n.in.rows, func(row *input) bool { return row.key == step.Key })
		}
		if row < 0 {
			break
		}
		n = n.row(row)
	}
	return n
}

// Erase forgets what was entered at a path in the resource, so that it is not shown again.
func (f *Form) Erase(path manifest.Path) {
	if len(path) == 0 || path[0].Key != rootName {
		return
	}
	in := f.top().nearest(path[1:]).in
	in.text, in.other = "", ""
	for _, row := range in.rows {
		row.key = "" // a path that ends at a map means one of its keys
	}
}
