package schemas

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/claimdesk/claimdesk/manifest"
)

// combinatorError matches the errors of oneOf and its kin, which have their path in the text.
var combinatorError = regexp.MustCompile(`^"(.*)" must (?:not )?validate .*\((oneOf|anyOf|allOf|not)\)`)

// explain turns one of the API server's errors into a sentence. The offending value is never repeated.
func (k *Kind) explain(object manifest.Object, err *field.Error) Finding {
	if match := combinatorError.FindStringSubmatch(err.Detail); match != nil {
		path := resolve(object, match[1])
		return Errorf(path, "%s %s.", Subject(path), explainCombinator(match[2], k.root.At(path)))
	}
	path := resolve(object, err.Field)
	if predicate := k.predicate(path, err); predicate != "" {
		return Errorf(path, "%s %s.", Subject(path), predicate)
	}
	if rule, unnamed := strings.CutPrefix(err.Detail, "failed rule: "); unnamed {
		return Errorf(path, "%s must satisfy the rule %s", Subject(path), rule)
	}
	return Errorf(path, "%s", shortenTo(cmp.Or(err.Detail, Subject(path)+" is not valid."), 1000))
}

// predicate says what is wrong with a field, or returns "" where the error's own text is a rule's message.
func (k *Kind) predicate(path manifest.Path, err *field.Error) string {
	detail := err.Detail
	if _, complaint, found := strings.Cut(detail, strings.TrimPrefix(err.Field, "<nil>")+" in body "); found {
		return explainSchemaError(complaint)
	}
	switch {
	case err.Type == field.ErrorTypeRequired && (detail == "" || detail == "name or generateName is required"):
		return "is required"
	case err.Type == field.ErrorTypeNotSupported:
		return "must be one of " + strings.ReplaceAll(strings.TrimPrefix(detail, "supported values: "), `"`, "")
	case err.Type == field.ErrorTypeTooLong:
		return strings.Replace(strings.Replace(detail, "may not be more than", "may not be longer than", 1), "bytes", "characters", 1)
	case err.Type == field.ErrorTypeTooMany:
		return detail
	case err.Type == field.ErrorTypeDuplicate && detail == "" && len(path) > 0:
		if list := k.root.At(path[:len(path)-1]); list != nil && len(list.Schema.XListMapKeys) > 0 {
			return "has the same " + strings.Join(list.Schema.XListMapKeys, " and ") + " as an earlier item"
		}
		return "repeats an earlier item"
	case strings.HasPrefix(detail, "a lowercase RFC 1123 subdomain"):
		return "may hold only lower-case letters, digits, - and ., and must start and end with a letter or digit"
	case strings.HasPrefix(detail, "a lowercase RFC 1123 label"):
		return "may hold only lower-case letters, digits and -, and must start and end with a letter or digit"
	case strings.HasPrefix(detail, "a valid label must be"):
		return "may have only values of letters, digits, -, _ and ., which start and end with a letter or digit"
	case strings.HasPrefix(err.Field, "metadata.") && strings.HasPrefix(detail, "must "):
		return detail
	}
	return ""
}

func explainSchemaError(complaint string) string {
	if rest, found := strings.CutPrefix(complaint, "must be of type "); found {
		wanted, _, _ := strings.Cut(rest, ":")
		return "must be " + typeInWords(wanted)
	}
	if pattern, found := strings.CutPrefix(complaint, "should match "); found {
		return "must match the pattern " + pattern
	}
	return strings.NewReplacer(
		"should be greater than or equal to", "must be at least",
		"should be less than or equal to", "must be at most",
		"shouldn't", "must not", "should", "must", "chars", "characters", "properties", "entries",
	).Replace(complaint)
}

func typeInWords(name string) string {
	switch name {
	case "string":
		return "text"
	case "integer":
		return "a whole number"
	case "number":
		return "a number"
	case "boolean":
		return "true or false"
	case "array":
		return "a list"
	case "object":
		return "a set of fields"
	case "integer,string":
		return "a whole number or text"
	}
	return "a valid " + name
}

func explainCombinator(combinator string, at *Field) string {
	switch combinator {
	case "not":
		return "has a value or a combination of fields that is not allowed"
	case "allOf":
		return "must meet all of its conditions"
	}
	amount := "at least one"
	if combinator == "oneOf" {
		amount = "exactly one"
	}
	var choices []string
	if at != nil && at.Schema.ValueValidation != nil {
		alternatives := at.Schema.ValueValidation.AnyOf
		if combinator == "oneOf" {
			alternatives = at.Schema.ValueValidation.OneOf
		}
		for _, alternative := range alternatives {
			if len(alternative.Required) == 0 {
				return "must fit " + amount + " of its allowed forms"
			}
			choices = append(choices, strings.Join(alternative.Required, " with "))
		}
	}
	if len(choices) == 0 {
		return "must fit " + amount + " of its allowed forms"
	}
	return "must set " + amount + " of " + strings.Join(choices, ", ")
}

func (k *Kind) explainUnknownField(path manifest.Path) Finding {
	var names []string
	if parent := k.root.At(path[:max(len(path)-1, 0)]); parent != nil {
		for _, field := range parent.Fields {
			names = append(names, field.Name)
		}
	}
	name := Subject(path)
	return Errorf(path, "%s is not a field here%s", name, cmp.Or(Suggest(name, names), "."))
}

// Subject names the field at a path, as the start of a sentence.
func Subject(path manifest.Path) string {
	if len(path) == 0 {
		return "The resource"
	}
	last := path[len(path)-1]
	if last.IsIndex {
		return fmt.Sprintf("%s item %d", Subject(path[:len(path)-1]), last.Index+1)
	}
	return shorten(last.Key)
}

// resolve reads a path as Kubernetes spells it. Keys may hold dots and brackets, so the object decides where each ends.
func resolve(object manifest.Object, text string) manifest.Path {
	var path manifest.Path
	var value any = object
	for text = strings.TrimPrefix(text, "<nil>"); text != ""; {
		text = strings.TrimPrefix(text, ".")
		mapping, _ := value.(manifest.Object)
		var key string
		key, text = nextKey(mapping, text)
		list, isList := value.([]any)
		if index, err := strconv.Atoi(key); isList && err == nil && index >= 0 && index < len(list) {
			path, value = path.Item(index), list[index]
		} else {
			path, value = path.Key(key), mapping[key]
		}
	}
	return path
}

// nextKey takes the longest key of the mapping that text starts with, or else text up to its first separator.
func nextKey(mapping manifest.Object, text string) (key, rest string) {
	closer, separators := "", ".["
	if inner, bracketed := strings.CutPrefix(text, "["); bracketed {
		text, closer, separators = inner, "]", "]"
	}
	end := strings.IndexAny(text, separators)
	if end < 0 || end == 0 && closer == "" {
		end = len(text)
	}
	longest := -1
	for candidate := range mapping {
		after, found := strings.CutPrefix(text, candidate)
		if found && candidate != "" && len(candidate) > longest && (after == "" || strings.ContainsAny(after[:1], separators)) {
			longest = len(candidate)
		}
	}
	if longest >= 0 {
		end = longest
	}
	return text[:end], strings.TrimPrefix(text[end:], closer)
}
