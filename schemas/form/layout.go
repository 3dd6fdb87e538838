package form

import (
	"cmp"
	"slices"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas"
)

const (
	// roomInView is how many fields of a group are shown before its optional ones are folded.
	roomInView = 8
	// roomAtFirst is how many optional fields the first screen takes where no hints choose them.
	roomAtFirst = 5
)

// View is a whole form, ready to render.
type View struct {
	// Shells are the spec, and a group that wraps all its fields, such as parameters. Their fields are in
	// Sections. A spec that is not a Group is the one control of the one section instead.
	Shells   []*Control
	Sections []Section
	// Hidden controls only post their values back.
	Hidden []*Control
	Strays []Stray
	// Unknown are the findings about the keys in the spec's box for other fields.
	Unknown []schemas.Finding
}

// Section is a titled part of the form. Those that are not Basic start folded.
type Section struct {
	Title    string
	Basic    bool
	Controls []*Control
}

// Split sets apart the fields of a Basic section that their hints call advanced or expert.
func (s Section) Split() (shown, more []*Control) {
	for _, c := range s.Controls {
		if s.Basic && c.hint.Tier != "" && !c.Prominent() {
			more = append(more, c)
		} else {
			shown = append(shown, c)
		}
	}
	if len(shown) == 0 {
		return more, nil
	}
	return shown, more
}

// Dormant reports whether conditions hide all that is in the section.
func (s Section) Dormant() bool {
	return !slices.ContainsFunc(s.Controls, func(c *Control) bool { return !c.Dormant })
}

// AnySet reports whether anything visible is entered in the controls.
func AnySet(controls []*Control) bool {
	return slices.ContainsFunc(controls, func(c *Control) bool { return c.Set && !c.Hidden && !c.Dormant })
}

// AnyOpen reports whether any of the controls must be in view.
func AnyOpen(controls []*Control) bool { return slices.ContainsFunc(controls, isOpen) }

// AnyWrong reports whether an error stands at or below any of the controls.
func AnyWrong(controls []*Control) bool {
	return slices.ContainsFunc(controls, func(c *Control) bool {
		return c.Open && (slices.ContainsFunc(c.Findings, func(f schemas.Finding) bool { return f.Severity == schemas.Error }) || AnyWrong(c.inner()))
	})
}

// View lays the form out.
func (f *Form) View(options Options) View {
	b := builder{Options: options, hints: f.hints, findings: map[string][]schemas.Finding{}}
	for _, finding := range options.Findings {
		name, _ := f.Locate(finding)
		b.findings[name] = append(b.findings[name], finding)
	}
	root := b.control(place{name: rootName, original: manifest.Slot{Value: options.Original, Set: options.Original != nil}}, f.spec, f.root)
	view := View{Strays: f.strays, Unknown: b.findings[otherName]}
	if root.Widget != Group {
		view.Sections = []Section{{Title: "Settings", Basic: true, Controls: []*Control{root}}}
		return view
	}
	view.Shells = []*Control{root}
	controls := root.Children
	if i := wrapperIn(controls); i >= 0 {
		view.Shells = append(view.Shells, controls[i])
		controls = slices.Concat(controls[i].inner(), controls[:i], controls[i+1:])
	}
	var visible []*Control
	for _, c := range controls {
		if c.Hidden {
			view.Hidden = append(view.Hidden, c)
		} else {
			visible = append(visible, c)
		}
	}
	view.Sections = sections(visible, f.hints)
	return view
}

// wrapperIn finds a group that is the spec's only field of its own, or returns -1.
func wrapperIn(controls []*Control) int {
	own := slices.DeleteFunc(slices.Clone(controls), func(c *Control) bool { return c.field.Machinery })
	if len(own) != 1 || own[0].Widget != Group || own[0].Switch != nil || len(own[0].field.Fields) == 0 || own[0].hint.ShowWhen != "" {
		return -1
	}
	return slices.Index(controls, own[0])
}

// Prominent reports whether a control is never folded away.
func (c *Control) Prominent() bool { return c.Required || c.Bare || c.hint.Tier == Basic }

// Roomy reports whether a control holds groups of fields, and so needs the form's whole width.
func (c *Control) Roomy() bool {
	if c.Widget == List || c.Widget == Map {
		return slices.Contains([]Widget{Group, List, Map}, widgetFor(c.field.Element))
	}
	return c.Widget == Group
}

// sections puts what is required or hinted as basic on the first screen. Without hints, so do the first few
// single values, and each larger field is a section of its own.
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
	more, machinery := Section{Title: "More settings"}, Section{Title: "Crossplane"}
	room := roomAtFirst
	if slices.ContainsFunc(controls, func(c *Control) bool { return c.hint.Tier != "" }) {
		room = 0
	}
	for _, c := range controls {
		switch i, grouped := hinted[c.hint.Group]; {
		case grouped && (all[i].Basic || !c.Prominent()):
			all[i].Controls = append(all[i].Controls, c)
		case c.Prominent():
			all[0].Controls = append(all[0].Controls, c)
		case c.field.Machinery:
			machinery.Controls = append(machinery.Controls, c)
		case c.Roomy() && len(groups) == 0:
			all = append(all, Section{Title: c.Label, Controls: []*Control{c}})
		case !c.Roomy() && !c.field.Display.Advanced && room > 0:
			all[0].Controls, room = append(all[0].Controls, c), room-1
		default:
			more.Controls = append(more.Controls, c)
		}
	}
	all = slices.DeleteFunc(append(all, more, machinery), func(s Section) bool { return len(s.Controls) == 0 })
	for i, section := range all {
		only := section.Controls[0]
		only.Bare = len(section.Controls) == 1 && only.Label == section.Title && only.Compound()
		all[i].Basic = section.Basic || i == 0 && !only.field.Machinery
	}
	return all
}

// fold splits a group's sorted fields into those in view and the rest.
func fold(controls []*Control) (shown, more []*Control) {
	hinted := slices.ContainsFunc(controls, func(c *Control) bool { return c.hint.Tier == Basic })
	for _, c := range controls {
		if c.Prominent() || c.Hidden || !hinted && !c.field.Display.Advanced && (len(shown) < roomInView || len(controls) <= roomInView+2) {
			shown = append(shown, c)
		} else {
			more = append(more, c)
		}
	}
	return shown, more
}
