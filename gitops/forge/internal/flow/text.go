package flow

import (
	"regexp"
	"strings"

	"github.com/claimdesk/claimdesk/gitops/internal/inert"
)

// Each limit is within the strictest of the forges'.
const (
	maxTitleRunes       = 240
	maxDescriptionRunes = 140
	maxBodyBytes        = 60_000
)

const shortenedNotice = "_This description is too long and ends early. The changed files are complete._\n\n"

var draftPrefix = regexp.MustCompile(`(?i)^\W*(wip|draft)\b`)

func title(s string) string {
	s = inert.Line(s)
	if draftPrefix.MatchString(s) {
		s = "Request: " + s
	}
	return shorten(s, maxTitleRunes)
}

// body cuts only between lines: half a code span would be live text, whereas an open fence runs to the end.
func body(s string) string {
	s = inert.Keywords(s)
	if len(s) > maxBodyBytes {
		s = shortenedNotice + s[:strings.LastIndexByte(s[:maxBodyBytes], '\n')+1]
	}
	return strings.TrimSpace(s)
}

func shorten(s string, limit int) string {
	if runes := []rune(s); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return s
}

// webLink drops a check's link unless a page can safely show it.
func webLink(url string) string {
	if strings.HasPrefix(url, "https://") || strings.HasPrefix(url, "http://") {
		return url
	}
	return ""
}

// SplitMessage parts a commit message into its first line and the rest.
func SplitMessage(message string) (subject, rest string) {
	subject, rest, _ = strings.Cut(message, "\n")
	return subject, strings.TrimSpace(rest)
}
