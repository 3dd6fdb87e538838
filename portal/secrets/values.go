package secrets

import (
	"regexp"
	"strings"
)

var (
	// Variables of Flux, Kubernetes, shells and template languages.
	variable = regexp.MustCompile(`\$+\{[^}]*\}+|\$\([^)]*\)|\{\{.*?\}\}|\$__\w+\{[^}]*\}|%\(\w+\)s`)
	// What people and tools write in a secret's place.
	standIn = regexp.MustCompile(`^(?:\$+(?:[A-Z_][A-Z0-9_]*|[a-z_][a-z_.]*|\d)|<.*>|%[sv]|\{\w*\}|%\w+%|__\w+__|ENC\[.*\]|[\W_]*|` +
		`(?i:x+|true|false|yes|no|on|off|null|nil|none|auto|enabled|disabled|required|optional|string|\[?redacted\]?))$`)
	// Files, addresses, and entries of a secret store.
	location = regexp.MustCompile(`^(?:[a-z][a-z0-9+.-]*://|(?:arn|vault|env|file|secret|ssm):|os\.environ/|(?:~|\.{0,2})/[a-z.][\w.-]*(?:/[\w.-]+)*/?$)`)
	uuid     = regexp.MustCompile(`^(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	// Several words in one case, each with a few digits at most.
	words = regexp.MustCompile(`^(?:[a-z]+\d{0,4}[a-z]?(?:[-_./#]+(?:[a-z]{1,16}\d{0,4}[a-z]?|\d{1,4}))+|[A-Z]+\d?(?:_[A-Z]{1,16}\d?)+)$`)
	// The words by which a Secret, or a key of one, is usually named.
	secretName = regexp.MustCompile(`(?i)(?:^|[-_.])(?:secrets?|creds|credentials|token|key|auth|tls|pem)$`)
)

// isPlaceholder reports whether a value stands in for a secret that is filled in elsewhere.
func isPlaceholder(value string) bool {
	if rest := variable.ReplaceAllString(value, " "); rest != value {
		return !looksRandom(rest)
	}
	return standIn.MatchString(value)
}

func isLocation(value string) bool {
	return location.MatchString(value) && (strings.Contains(value, ":") || !looksRandom(value)) || strings.Contains(value, "/") && isWords(value)
}

func isWords(value string) bool { return words.MatchString(value) }

func isSecretName(value string) bool { return isWords(value) && secretName.MatchString(value) }

// looksRandom reports whether a value has a stretch that switches between digits and cases too often for
// a name. The hashes that Kubernetes and kustomize append to names are too short to count.
func looksRandom(value string) bool {
	const minLength, minDigitSwitches, minLetters = 12, 3, 20
	var length, digitSwitches, capitals int
	for i := range len(value) {
		c := value[i]
		if !isLower(c) && !isUpper(c) && !isDigit(c) {
			length, digitSwitches, capitals = 0, 0, 0
			continue
		}
		if length++; length > 1 && isDigit(c) != isDigit(value[i-1]) {
			digitSwitches++
		} else if length > 1 && isUpper(c) && isLower(value[i-1]) {
			capitals++
		}
		if length >= minLength && digitSwitches >= minDigitSwitches || length >= minLetters && 4*(capitals+digitSwitches) >= length {
			return !uuid.MatchString(value)
		}
	}
	return false
}
