package form

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas"
)

// MaxRows bounds the list items and map entries of one form, all together.
const MaxRows = 10_000

const rootName = "spec"

// ErrTooManyRows reports a form past MaxRows, or a row number that could not be reached within it.
var ErrTooManyRows = errors.New("the form has more than the limit of 10,000 list items")

// Parse reads a posted form. Values whose names are not a spec's are left alone.
func Parse(kind *schemas.Kind, values url.Values) (*Form, error) {
	form := &Form{spec: kind.Spec, root: &input{}}
	budget := MaxRows
	for name, posted := range values {
		path, role, _ := strings.Cut(name, ":")
		if path != rootName && !strings.HasPrefix(path, rootName+"/") || len(posted) == 0 {
			continue
		}
		in, _, err := form.reach(path, &budget)
		if err == nil {
			err = in.set(role, posted)
		}
		if err != nil {
			return nil, fmt.Errorf("form field %.80q: %w", name, err)
		}
	}
	return form, nil
}

// reach returns the input with a name, making it and the rows before it out of budget.
func (f *Form) reach(name string, budget *int) (*input, *schemas.Field, error) {
	in, field := f.root, f.spec
	if strings.Count(name, "/") > manifest.MaxDepth {
		return nil, nil, manifest.ErrTooDeep
	}
	for _, step := range strings.Split(name, "/")[1:] {
		if field.Element != nil {
			index, err := strconv.Atoi(step)
			if errors.Is(err, strconv.ErrRange) || index-len(in.rows) >= *budget {
				return nil, nil, ErrTooManyRows
			}
			if err != nil || index < 0 || step != strconv.Itoa(index) {
				return nil, nil, errors.New("a row's number is missing")
			}
			for len(in.rows) <= index {
				in.rows = append(in.rows, &input{})
				*budget--
			}
			in, field = in.rows[index], field.Element
			continue
		}
		key, err := url.PathUnescape(step)
		if field = field.Property(key); err != nil || field == nil {
			return nil, nil, errors.New("this kind has no such field; its schema may have changed since the page was opened")
		}
		if in.fields == nil {
			in.fields = map[string]*input{}
		}
		if in.fields[key] == nil {
			in.fields[key] = &input{}
		}
		in = in.fields[key]
	}
	return in, field, nil
}

func (in *input) set(role string, posted []string) error {
	text := strings.ReplaceAll(posted[0], "\r\n", "\n")
	switch role {
	case string(Text), string(Lines), string(Number), string(Choice), string(YAML):
		if in.widget != "" {
			return errors.New("the field is given twice")
		}
		in.widget, in.text = Widget(role), text
	case "blank":
		for _, blank := range []Blank{Absent, Empty, Null} {
			if slices.Contains(posted, string(blank)) {
				in.blank = blank
			}
		}
	case "key":
		in.key = text
	case "other":
		in.other = text
	case "row":
	default:
		return errors.New("the name does not end in a known role")
	}
	return nil
}

// Apply carries out one of the form's own buttons: "add:NAME" and "remove:NAME" for rows, and
// "lines:NAME" to give a text field several lines. It returns the name of the control to go to.
func (f *Form) Apply(operation string) (string, error) {
	verb, name, _ := strings.Cut(operation, ":")
	budget := MaxRows
	in, field, err := f.reach(name, &budget)
	if err != nil {
		return "", fmt.Errorf("form button %.80q: %w", operation, err)
	}
	switch {
	case verb == "add" && field.Element != nil:
		in.rows, in.blank = append(in.rows, &input{}), ""
		return rowName(name, len(in.rows)-1), nil
	case verb == "lines" && widgetFor(field) == Text:
		in.widget = Lines
		return name, nil
	case verb == "remove" && strings.Contains(name, "/"):
		parentName := name[:strings.LastIndex(name, "/")]
		parent, _, err := f.reach(parentName, &budget)
		if err != nil {
			return "", err
		}
		parent.rows = slices.DeleteFunc(parent.rows, func(row *input) bool { return row == in })
		return parentName, nil
	}
	return "", fmt.Errorf("form button %.80q does not fit its field", operation)
}

// Locate returns the name of the control for a path in the resource, or of the nearest one above it.
// It returns "" for a path outside the spec.
func (f *Form) Locate(path manifest.Path) string {
	if len(path) == 0 || path[0].Key != rootName {
		return ""
	}
	name, _ := f.locate(path)
	return name
}

func (f *Form) locate(path manifest.Path) (string, *input) {
	name, in, field := rootName, f.root, f.spec
	for _, step := range path[1:] {
		row := -1
		switch widget := in.widgetOf(field); {
		case widget == Group && field.Property(step.Key) != nil:
			name, in, field = propertyName(name, step.Key), in.field(step.Key), field.Property(step.Key)
			continue
		case widget == List && step.IsIndex && step.Index < len(in.rows):
			row = step.Index
		case widget == Map:
			row = slices.IndexFunc(in.rows, func(row *input) bool { return row.key == step.Key })
		}
		if row < 0 {
			break
		}
		name, in, field = rowName(name, row), in.rows[row], field.Element
	}
	return name, in
}

// Erase forgets what was entered at a path in the resource, so that it is not shown again.
func (f *Form) Erase(path manifest.Path) {
	if f.Locate(path) == "" {
		return
	}
	_, in := f.locate(path)
	in.text, in.other = "", ""
	for _, row := range in.rows {
		row.key = "" // a path that ends at a map means one of its keys
	}
}

func (in *input) widgetOf(field *schemas.Field) Widget {
	if in.widget != "" {
		return in.widget
	}
	return widgetFor(field)
}

func (in *input) field(name string) *input {
	if nested := in.fields[name]; nested != nil {
		return nested
	}
	return &input{}
}
