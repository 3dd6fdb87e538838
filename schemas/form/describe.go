package form

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/claimdesk/claimdesk/manifest"
)

// describe fills in a control's words from its schema and its hint.
func (c *Control) describe() {
	s := c.field.Schema
	c.Label = cmp.Or(c.hint.Label, s.Title, humanise(c.Key))
	c.Help = strings.TrimSpace(cmp.Or(c.hint.Help, s.Description))
	c.Facts = factsOf(s)
	if s.Default.Object != nil {
		c.Default = inline(s.Default.Object)
	}
	if c.Default != "" {
		c.Placeholder = "Default: " + c.Default
	} else if c.IsExample = c.hint.Example != nil; c.IsExample {
		c.Placeholder = "e.g. " + inline(c.hint.Example)
	}
	// A description that only repeats the label is noise.
	if strings.EqualFold(strings.ReplaceAll(strings.TrimSuffix(c.Help, "."), "-", " "), c.Label) {
		c.Help = ""
	}
	switch c.Widget {
	case Text, Lines:
		c.EmptyAs = `""`
		c.MayBeLines = c.Widget == Text && (s.ValueValidation == nil || s.ValueValidation.Format == "")
	case Group, Map:
		c.EmptyAs = "{}"
	case List:
		c.EmptyAs = "[]"
	case YAML:
		c.Nullable = false
	}
}

func factsOf(s *schema.Structural) string {
	var facts []string
	if s.XIntOrString {
		facts = append(facts, "whole number or text")
	}
	v := s.ValueValidation
	if v == nil {
		return strings.Join(facts, ", ")
	}
	bound := func(limit *float64, exclusive bool, words, exclusiveWords string) {
		if exclusive {
			words = exclusiveWords
		}
		if limit != nil {
			facts = append(facts, words+" "+manifest.Scalar(*limit))
		}
	}
	if v.Minimum != nil && v.Maximum != nil && !v.ExclusiveMinimum && !v.ExclusiveMaximum {
		facts = append(facts, manifest.Scalar(*v.Minimum)+" to "+manifest.Scalar(*v.Maximum))
	} else {
		bound(v.Minimum, v.ExclusiveMinimum, "at least", "above")
		bound(v.Maximum, v.ExclusiveMaximum, "at most", "below")
	}
	if v.MaxItems != nil {
		facts = append(facts, fmt.Sprintf("at most %d items", *v.MaxItems))
	}
	if s.Type == "string" && v.Format != "" {
		facts = append(facts, v.Format)
	}
	return strings.Join(facts, ", ")
}

// inline spells a value on one line, for people.
func inline(value any) string {
	if text, isText := value.(string); isText && text != "" {
		return text
	}
	encoded, err := json.Marshal(value)
	if err != nil {
		return fmt.Sprint(value)
	}
	return string(encoded)
}

// humanise turns minVRAM into "Min VRAM", and storage_size into "Storage size".
func humanise(name string) string {
	runes := []rune(name)
	var words strings.Builder
	for i, r := range runes {
		// The s of a plural acronym, as in allowedCIDRs, does not start a word.
		plural := i+1 < len(runes) && runes[i+1] == 's' && (i+2 == len(runes) || !unicode.IsLower(runes[i+2])) && i > 0 && unicode.IsUpper(runes[i-1])
		lowerNext := i+1 < len(runes) && unicode.IsLower(runes[i+1]) && !plural
		switch {
		case i == 0:
			words.WriteRune(unicode.ToUpper(r))
		case r == '_':
			words.WriteByte(' ')
		case unicode.IsUpper(r) && lowerNext:
			words.WriteString(" " + string(unicode.ToLower(r)))
		case unicode.IsUpper(r) && unicode.IsLower(runes[i-1]):
			words.WriteString(" " + string(r))
		default:
			words.WriteRune(r)
		}
	}
	parts := strings.Split(words.String(), " ")
	for i, word := range parts {
		if len(word) <= longestAcronym && acronym.MatchString(word) {
			parts[i] = strings.ToUpper(word)
		}
	}
	return strings.Join(parts, " ")
}

const longestAcronym = 4

// acronym matches short words that cannot be pronounced, such as dns, and the commonest that can.
var acronym = regexp.MustCompile(`^(?:[B-DF-HJ-NP-TV-XZb-df-hj-np-tv-xz][b-df-hj-np-tv-xz]{1,3}|(?i:api|arn|cidr|[cg]pu|iam|id|ip|ur[il]))$`)
