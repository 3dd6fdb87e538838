package form

import (
	"cmp"
	"slices"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas"
)

// roomInView is how many fields of a group are shown before its optional ones are folded.
const roomInView = 8

// View is a whole form, ready to render.
type View struct {
	// Root carries the spec's own findings and other fields. Where the spec is not a Group, it is the only control.
	Root     *Control
	Sections []Section
}

// Section is a titled part of the form. Those that are not Basic start folded.
type Section struct {
	Title    string
	Basic    bool
	Controls []*Control
}

// Set reports whether anything is entered in the section.
func (s Section) Set() bool { return AnySet(s.Controls) }

// AnySet reports whether anything visible is entered in the controls.
func AnySet(controls []*Control) bool {
	return slices.ContainsFunc(controls, func(c *Control) bool { return c.Set && !c.Hidden })
}

// AnyOpen reports whether any of the controls must be in view.
func AnyOpen(controls []*Control) bool { return slices.ContainsFunc(controls, isOpen) }

// View lays the form out.
func (f *Form) View(options Options) View {
	b := builder{Options: options, findings: map[string][]schemas.Finding{}}
	for _, finding := range options.Findings {
		name := f.Locate(finding.Path)
		b.findings[name] = append(b.findings[name], finding)
	}
	root := b.control(place{name: rootName, original: manifest.Slot{Value: options.Original, Set: options.Original != nil}}, f.spec, f.root)
	if root.Widget != Group {
		return View{Root: root}
	}
	return View{Root: root, Sections: sections(root.Children, options.Hints)}
}

// Prominent reports whether a control is never folded away.
func (c *Control) Prominent() bool { return c.Required || c.hint.Tier == Basic }

func sections(controls []*Control, hints Hints) []Section {
	groups := slices.Clone(hints.Groups)
	slices.SortStableFunc(groups, func(a, b GroupHint) int { return cmp.Compare(a.Order, b.Order) })
	all := []Section{{Title: "Essentials", Basic: true}}
	hinted := map[string]int{}
	for _, basic := range []bool{true, false} {
		for _, group := range groups {
			if (group.Tier == Basic) == basic {
				hinted[group.ID] = len(all)
				all = append(all, Section{Title: cmp.Or(group.Label, group.ID), Basic: basic})
			}
		}
	}
	options, advanced, machinery := len(all), len(all)+1, len(all)+2
	all = append(all, Section{Title: "Options", Basic: len(hints.Fields) == 0}, Section{Title: "More settings"}, Section{Title: "Crossplane"})
	singles := 0
	for _, c := range controls {
		i, grouped := hinted[c.hint.Group]
		switch {
		case grouped && (all[i].Basic || !c.Prominent()):
		case c.Prominent():
			i = 0
		case c.field.Machinery:
			i = machinery
		case c.field.Display.Advanced || !c.Compound() && singles >= roomInView:
			i = advanced
		default:
			i = options
			singles++
		}
		all[i].Controls = append(all[i].Controls, c)
	}
	return slices.DeleteFunc(all, func(s Section) bool { return len(s.Controls) == 0 })
}

// fold splits a group's sorted fields into those in view and the rest.
func fold(controls []*Control) (shown, more []*Control) {
	hinted := slices.ContainsFunc(controls, func(c *Control) bool { return c.hint.Tier == Basic })
	for _, c := range controls {
		if c.Prominent() || !hinted && !c.field.Display.Advanced && (len(shown) < roomInView || len(controls) <= roomInView+2) {
			shown = append(shown, c)
		} else {
			more = append(more, c)
		}
	}
	return shown, more
}
