package secrets

import (
	"regexp"
	"strings"
	"unicode"
)

const (
	// maxValue bounds how much of an assigned value is read.
	maxValue = 256
	// patternsPerValue is about how often it is read.
	patternsPerValue = 4
)

// A call, an index or a field of an object: code that fetches a secret, and not the secret.
var code = regexp.MustCompile(`^[A-Za-z_][A-Za-z_.?]*(?:[(\[]|\.[A-Za-z_]+$)`)

// assignments finds secrets written in text as NAME=value, "name": "value", --name value, or as a
// name line with a value line.
func (s *scan) assignments(text string) []hit {
	var hits []hit
	lastName := ""
	for i := range len(text) {
		separator := text[i]
		if separator != '=' && separator != ':' && separator != ' ' {
			continue
		}
		rest := text[i+1 : min(i+1+maxValue, len(text))]
		name := nameBefore(text[:i], separator)
		switch {
		case name == "" || rest == "" || rest[0] == '=' || rest[0] == '>':
			continue
		case separator == ' ' && (rest[0] == '-' || !takesValue(name)):
			continue
		// A colon with nothing after it divides an address or an identifier.
		case separator == ':' && !strings.ContainsAny(rest[:1], " \t\"'") && text[i-1] != '"':
			continue
		case name == "value":
			name, lastName = lastName, ""
		}
		if name != "name" && classify(name) == ordinary {
			continue
		}
		rest = upTo(rest, "\r\n")
		if s.budget -= patternsPerValue * len(rest); s.budget < 0 {
			break
		}
		value, quoted := valueAt(rest)
		if name == "name" {
			lastName = value
			continue
		}
		if !quoted && (code.MatchString(value) || separator == ':' && isProse(value, rest)) {
			continue
		}
		if h, found := judge(name, value); found {
			hits = append(hits, h)
		}
	}
	return hits
}

func nameBefore(text string, separator byte) string {
	text = text[max(len(text)-maxName, 0):]
	if separator != ' ' {
		text = strings.TrimRight(text, " \t\"'\\")
	}
	start := len(text)
	for ; start > 0; start-- {
		if c := text[start-1]; !isLower(c) && !isUpper(c) && !isDigit(c) && c != '_' && c != '-' && c != '.' {
			break
		}
	}
	return text[start:]
}

// valueAt reads the quoted text or the word that starts a line's remainder.
func valueAt(rest string) (value string, quoted bool) {
	rest = strings.TrimLeft(rest, " \t\\")
	if rest != "" && strings.ContainsAny(rest[:1], "\"'`") {
		return strings.TrimSuffix(upTo(rest[1:], rest[:1]), `\`), true
	}
	if match := variable.FindStringIndex(rest); match != nil && !strings.ContainsAny(rest[:match[0]], " \t") {
		return rest[:match[1]], false
	}
	return strings.TrimRight(upTo(rest, " \t&;\"'`"), ",.)}"), false
}

func upTo(text, stops string) string {
	if i := strings.IndexAny(text, stops); i >= 0 {
		return text[:i]
	}
	return text
}

// isProse reports whether a plain word only opens a sentence, as in "password: see the ticket".
func isProse(value, rest string) bool {
	line := strings.TrimSpace(upTo(rest, "#"))
	return line != value && !strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) })
}
