// Package inert keeps text, in a commit message or a pull request, from acting on a forge.
// It changes as little as it can.
package inert

import (
	"regexp"
	"strings"
	"unicode"
)

var (
	closing   = regexp.MustCompile(`(?i)\b((?:clos|fix|resolv|implement|reopen)(?:e|es|ed|s|ing)?)(:?\s+(?:issues?\s+)?(?:\S*(?:://|[#!]\d)|\[issue:|[a-z]\w*-\d+\b))`)
	reference = regexp.MustCompile(`([#!])(\d)`)
	mention   = regexp.MustCompile(`(^|[^A-Za-z0-9])@([\w"])`)
	skipCI    = regexp.MustCompile(`(?i)\[(\s*(?:(?:skip|no)[\s_-]+\w+|\w+[\s_-]+skip)\s*)\]`)
	trailer   = regexp.MustCompile(`(?im)^[ \t]*((?:\w+(?:-\w+)+|changelog)[ \t]*:|---)`)
)

// Text disarms closing keywords, references, mentions, CI switches and trailers.
func Text(s string) string {
	s = strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, s)
	s = closing.ReplaceAllString(s, `"$1"$2`)
	s = reference.ReplaceAllString(s, "$1 $2")
	// Twice, as one match may use up the character that stands before the next.
	s = mention.ReplaceAllString(mention.ReplaceAllString(s, "$1@ $2"), "$1@ $2")
	s = skipCI.ReplaceAllString(s, "($1)")
	return trailer.ReplaceAllString(strings.TrimSpace(s), "> $1")
}

// Line is Text on one line.
func Line(s string) string { return Text(strings.Join(strings.Fields(s), " ")) }

// Keywords disarms closing keywords alone, with a character of no width so that a quoted diff looks
// the same. GitLab obeys them even in a code block.
func Keywords(s string) string { return closing.ReplaceAllString(s, "$1\u2060$2") }
