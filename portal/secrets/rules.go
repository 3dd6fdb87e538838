package secrets

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	gitleaks "github.com/zricethezav/gitleaks/v8/config"
)

// rule is a pattern for one sort of secret, in the form of gitleaks' rule file.
type rule struct {
	ID, Description, Regex, Path string
	// A match has one of the Keywords in or near it.
	Keywords    []string
	Entropy     float64
	SecretGroup int
	Allowlists  []allowlist

	what    string
	pattern func() *regexp.Regexp
	// confirms, where set, decides on a match in place of gitleaks' checks.
	confirms func(secret string) bool
}

type allowlist struct {
	Regexes, Stopwords []string
	// RegexTarget is empty where the patterns apply to the secret, and not to the text around it.
	RegexTarget string

	pattern func() *regexp.Regexp
}

// NewScanner reads the rules. It reads gitleaks' rule file itself, since that library's own loader
// compiles every pattern at once.
func NewScanner() (*Scanner, error) {
	var file struct {
		Allowlist allowlist
		Rules     []*rule
	}
	if err := toml.Unmarshal([]byte(gitleaks.DefaultConfig), &file); err != nil {
		return nil, fmt.Errorf("read the secret rules: %w", err)
	}
	s := &Scanner{harmless: file.Allowlist}
	s.harmless.prepare()
	for _, r := range append(slices.DeleteFunc(file.Rules, isLeftOut), ownRules()...) {
		// This opening only widens the reported match, and makes the search many times slower.
		r.pattern = lazily(strings.ReplaceAll(r.Regex, `[\w.-]{0,50}?`, ""))
		for i := range r.Allowlists {
			r.Allowlists[i].prepare()
		}
		s.keywords.add(r)
	}
	return s, nil
}

// lazily compiles a pattern on first use. All are fixed when the program is built, and a test compiles each.
func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// isLeftOut picks the rules for other file types, for identifiers that are public, and those that this
// package does in its own way.
func isLeftOut(r *rule) bool {
	public := strings.HasSuffix(r.ID, "-client-id") || strings.Contains(r.ID, "-pub-") || strings.Contains(r.ID, "-public-")
	return r.Path != "" || public || r.ID == "generic-api-key" || r.ID == "private-key"
}

func ownRules() []*rule {
	isSet := func(secret string) bool { return !isPlaceholder(secret) }
	// Without this, http://host:80/@user would have the password 80/.
	port := regexp.MustCompile(`^\d+[/?#,]`)
	return []*rule{
		{
			ID: "private-key", what: "a private key", Keywords: []string{"-----begin"}, confirms: isSet,
			Regex: `(?i)-----BEGIN[ A-Z0-9_-]{0,100}PRIVATE KEY(?: BLOCK)?-----(?s:.){0,200}?([a-z0-9+/]{40}(?:[a-z0-9+/=\s]|\\n)*)`,
		},
		{
			ID: "url-password", what: "a password in a URL", Keywords: []string{"://"},
			Regex:    `://[^\s:/"']*:([^\s@"']+)@(?:[^s]|s[^h]|sh[^a]|sha\D)`,
			confirms: func(secret string) bool { return isSet(secret) && !port.MatchString(secret) },
		},
		{
			ID: "url-password", what: "a password in a URL", Keywords: []string{"@tcp("}, confirms: isSet,
			Regex: `\w:([^\s@]+)@tcp\(`,
		},
		{
			ID: "authorization", what: "an HTTP credential", Keywords: []string{"bearer ", "basic "},
			Regex: `(?i)\b(?:bearer|basic) +([\w.~+/-]{8,}=*)`,
			confirms: func(secret string) bool {
				decoded, _ := base64.StdEncoding.DecodeString(secret)
				return looksRandom(secret) || utf8.Valid(decoded) && bytes.ContainsRune(decoded, ':')
			},
		},
	}
}

func (a *allowlist) prepare() {
	if len(a.Regexes) > 0 {
		a.pattern = lazily("(?:" + strings.Join(a.Regexes, ")|(?:") + ")")
	}
}

func (a allowlist) allows(secret, match string) bool {
	lower := strings.ToLower(secret)
	if slices.ContainsFunc(a.Stopwords, func(word string) bool { return strings.Contains(lower, word) }) {
		return true
	}
	if a.RegexTarget == "" {
		match = secret
	}
	return a.pattern != nil && a.pattern().MatchString(match)
}

// describe turns github-pat into "a GitHub token", with the vendor spelt as in the description.
func (r *rule) describe() string {
	if r.what != "" {
		return r.what
	}
	words := strings.Split(r.ID, "-")
	vendor, noun := words[0], "token"
	if i := strings.Index(lowerASCII(r.Description), vendor); i >= 0 {
		vendor = r.Description[i : i+len(vendor)]
	}
	for _, word := range words[1:] {
		if slices.Contains([]string{"key", "secret", "password", "webhook", "cookie"}, word) {
			noun = word
		}
	}
	if strings.ContainsAny(r.ID[:1], "aeiou") {
		return "an " + vendor + " " + noun
	}
	return "a " + vendor + " " + noun
}
