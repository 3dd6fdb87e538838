package form

import (
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas"
)

// node is an input with its field and its place in the form.
type node struct {
	name, hintKey string
	path          manifest.Path
	isRow         bool
	field         *schemas.Field
	in            *input
}

func (f *Form) top() node {
	return node{name: rootName, path: manifest.Keys(rootName), field: f.spec, in: f.root}
}

func (n node) property(field *schemas.Field) node {
	return node{propertyName(n.name, field.Name), hintKeyOf(n.hintKey, field.Name), n.path.Key(field.Name), false, field, n.in.field(field.Name)}
}

func (n node) row(i int) node {
	path := n.path.Item(i)
	if n.field.Schema.Type == "object" {
		path = n.path.Key(n.in.rows[i].key)
	}
	return node{rowName(n.name, i), n.hintKey, path, true, n.field.Element, n.in.rows[i]}
}

// walk visits a node, and then those below it. Of the fields that were never reached, which are most of a
// large kind, it visits only those whose hint keys are among also.
func (n node) walk(also map[string]bool, visit func(node)) {
	visit(n)
	switch n.in.widgetOf(n.field) {
	case Group:
		for _, field := range n.field.Fields {
			if n.in.fields[field.Name] != nil || len(also) > 0 && also[hintKeyOf(n.hintKey, field.Name)] {
				n.property(field).walk(also, visit)
			}
		}
	case List, Map:
		for i := range n.in.rows {
			n.row(i).walk(also, visit)
		}
	}
}

func (in *input) widgetOf(field *schemas.Field) Widget {
	if in.widget != "" {
		return in.widget
	}
	return widgetFor(field)
}

// field returns the input of a group's field, making a blank one if there is none.
func (in *input) field(name string) *input {
	if in.fields == nil {
		in.fields = map[string]*input{}
	}
	if in.fields[name] == nil {
		in.fields[name] = &input{}
	}
	return in.fields[name]
}

// State names the controls that hold something, and those that a condition hides.
type State struct {
	Set     []string `json:"set"`
	Dormant []string `json:"dormant"`
}

// State says what a page that shows the form must mark.
func (f *Form) State() State {
	state := State{Set: []string{}, Dormant: []string{}}
	f.top().walk(nil, func(n node) {
		if n.in.dormant {
			state.Dormant = append(state.Dormant, n.name)
		} else if n.isRow || n.in.isSet() {
			state.Set = append(state.Set, n.name)
		}
	})
	return state
}
