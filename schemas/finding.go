package schemas

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/claimdesk/claimdesk/manifest"
)

// MaxFindings is how many findings an answer lists. The rest are counted.
const MaxFindings = 100

// Severity tells what blocks a change from what is worth knowing.
type Severity string

// The severities of a finding.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Finding is a sentence for a developer about one field, or about the whole resource where Path is empty.
type Finding struct {
	Path     manifest.Path
	Message  string
	Severity Severity
}

// Errorf makes a finding that blocks the change.
func Errorf(path manifest.Path, format string, args ...any) Finding {
	return Finding{Path: path, Message: fmt.Sprintf(format, args...), Severity: Error}
}

// Warningf makes a finding that does not block the change.
func Warningf(path manifest.Path, format string, args ...any) Finding {
	return Finding{Path: path, Message: fmt.Sprintf(format, args...), Severity: Warning}
}

// MarshalJSON implements json.Marshaler.
func (f Finding) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Path     string   `json:"path"`
		Message  string   `json:"message"`
		Severity Severity `json:"severity"`
	}{shortenTo(f.Path.String(), 1000), f.Message, f.Severity})
}

// Findings collects findings without repeats, up to MaxFindings. The zero value is empty and valid.
type Findings struct {
	List []Finding
	// Omitted counts those that List had no room for.
	Omitted int
	invalid bool
}

// Add records findings.
func (f *Findings) Add(findings ...Finding) {
	for _, finding := range findings {
		f.invalid = f.invalid || finding.Severity == Error
		switch {
		case f.Full():
			f.Omitted++
		case !f.has(finding):
			f.List = append(f.List, finding)
		}
	}
}

// Join records all of other.
func (f *Findings) Join(other Findings) {
	f.Add(other.List...)
	f.Omitted += other.Omitted
	f.invalid = f.invalid || other.invalid
}

// Full reports whether further findings are only counted.
func (f *Findings) Full() bool { return len(f.List) >= MaxFindings }

// Valid reports whether nothing blocks the change.
func (f *Findings) Valid() bool { return !f.invalid }

// FirstError returns the message of the first finding that blocks the change.
func (f *Findings) FirstError() string {
	for _, finding := range f.List {
		if finding.Severity == Error {
			return finding.Message
		}
	}
	return "The change is not valid."
}

func (f *Findings) has(finding Finding) bool {
	return slices.ContainsFunc(f.List, func(other Finding) bool {
		return other.Message == finding.Message && slices.Equal(other.Path, finding.Path)
	})
}

// Suggest returns "; did you mean x?" for the candidate that is a likely spelling of name, or "".
func Suggest(name string, candidates []string) string {
	best, bestDistance := "", max(2, min(len(name)/3+1, 4))
	for _, candidate := range candidates {
		if len(name) > len(candidate)+bestDistance {
			continue
		}
		if distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate)); distance < bestDistance {
			best, bestDistance = candidate, distance
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean " + best + "?"
}

// shorten keeps a huge input from coming back as a huge message.
func shorten(text string) string { return shortenTo(text, 80) }

func shortenTo(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
