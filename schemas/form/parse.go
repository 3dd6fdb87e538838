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

var errNoField = errors.New("this kind has no such field")

// Stray is something typed for a field that the schema has lost since. It blocks the form until it is cleared.
type Stray struct {
	// Name is what it is posted under, and Path its name for people.
	Name, Path, Text string
}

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
		if errors.Is(err, errNoField) {
			err = form.addStray(path, role, posted[0], &budget)
		} else if err == nil {
			err = in.set(role, posted)
		}
		if err != nil {
			return nil, fmt.Errorf("form field %.80q: %w", name, err)
		}
	}
	slices.SortFunc(form.strays, func(a, b Stray) int { return strings.Compare(a.Name, b.Name) })
	return form, nil
}

func (f *Form) addStray(path, role, text string, budget *int) error {
	if strings.TrimSpace(text) == "" || role == "row" || role == "blank" || role == "given" {
		return nil
	}
	if *budget--; *budget < 0 {
		return ErrTooManyRows
	}
	if unescaped, err := url.QueryUnescape(text); err == nil && role == string(Choice) {
		role, text = string(YAML), unescaped
	}
	f.strays = append(f.strays, Stray{path + ":" + role, fmt.Sprintf("%.200s", strings.ReplaceAll(path, "/", ".")), strings.ReplaceAll(text, "\r\n", "\n")})
	return nil
}

// Values returns what Parse would make this form from again.
func (f *Form) Values() url.Values {
	values := url.Values{}
	for _, stray := range f.strays {
		values.Set(stray.Name, stray.Text)
	}
	f.top().walk(nil, func(n node) {
		for role, text := range map[string]string{string(n.in.widget): n.in.text, "blank": string(n.in.blank), "key": n.in.key, "other": n.in.other} {
			if text != "" || role == string(Lines) {
				values.Set(n.name+":"+role, text)
			}
		}
		if n.isRow {
			values.Set(n.name+":row", "1")
		} else if n.in.given && f.hints.Fields[n.hintKey].ShowWhen != "" {
			values.Set(n.name+":given", "1")
		}
	})
	return values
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
			if err != nil {
				return nil, nil, errNoField
			}
			if index < 0 || step != strconv.Itoa(index) {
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
			return nil, nil, errNoField
		}
		in = in.field(key)
	}
	return in, field, nil
}

func (in *input) set(role string, posted []string) error {
	text := strings.ReplaceAll(posted[0], "\r\n", "\n")
	switch role {
	case string(Text), string(Lines), string(Number), string(Choice), string(YAML):
		if text == "" && role != string(Lines) {
			break // an emptied box gives way to the field's usual control
		}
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
	case "given":
		in.given = true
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
	if errors.Is(err, errNoField) {
		return "", nil // the schema has changed under the page, which is shown again as it is now
	} else if err != nil {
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
