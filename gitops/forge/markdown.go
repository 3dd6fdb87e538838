package forge

import (
	"regexp"
	"strings"
	"unicode"
)

var (
	backticks = regexp.MustCompile("`+")
	// plainWords cannot be markup, a link, a mention or a reference on any forge.
	plainWords = regexp.MustCompile(`^\pL[\pL,']*([.,]? [\pL,']+)*\.?$`)
	// commitID matches words that a forge would link to a commit.
	commitID = regexp.MustCompile(`(?i)\b[a-f]{7,}\b`)
	language = regexp.MustCompile(`^[a-z0-9]*$`)
)

// Text renders a user's text as one line of inert Markdown. Anything but plain words becomes a code
// span, since forges find mentions and references even behind backslash escapes.
// In a table, whose cells end at any bar, the caller must also replace "|" with "\|".
func Text(s string) string {
	s = oneLine(s)
	if s == "" || plainWords.MatchString(s) && !commitID.MatchString(s) {
		return s
	}
	if strings.Contains(s, "`") {
		s = " " + s + " "
	}
	fence := fenceFor(s, 1)
	return fence + s + fence
}

// Block renders text as a fenced block that it cannot end. The result starts and ends on a line of its own.
// Its lines are indented by a space, which Markdown removes, so that none is a quick action, or a
// trailer when the body becomes a commit message.
func Block(lang, s string) string {
	if !language.MatchString(lang) {
		lang = ""
	}
	s = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(s)
	s = strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && hidden(r) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.TrimSuffix(s, "\n"))
	fence := " " + fenceFor(s, 3)
	return "\n" + fence + lang + "\n " + strings.ReplaceAll(s, "\n", "\n ") + "\n" + fence + "\n"
}

func fenceFor(s string, shortest int) string {
	for _, run := range backticks.FindAllString(s, -1) {
		shortest = max(shortest, len(run)+1)
	}
	return strings.Repeat("`", shortest)
}

func oneLine(s string) string {
	return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return unicode.IsSpace(r) || hidden(r) }), " ")
}

// hidden reports the characters that could make a reviewer read something other than what is there.
func hidden(r rune) bool { return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }
