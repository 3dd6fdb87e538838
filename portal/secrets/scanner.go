// Package secrets finds tokens, keys and passwords in what a request would write to Git.
//
// It knows the token formats of gitleaks' rule set, and judges other values by the name that they are
// given. References to secrets pass. A Finding never holds the secret, nothing in the scanned text can
// switch the scan off, and time grows with the size of the input. A Scanner is safe for concurrent use.
package secrets

import (
	"encoding/base64"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/claimdesk/claimdesk/manifest"
)

// Finding says where a secret is, and what it looks like.
type Finding struct {
	// Path stops at a mapping where one of its keys is the secret. It is empty for ScanText.
	Path manifest.Path
	// Rule names the check, for allow-secret policies.
	Rule string
	// What completes "this looks like", as in "a GitHub token".
	What string
}

// Scanner holds the rules. It compiles each on first use, so keep one for the life of the process.
type Scanner struct {
	keywords keywordIndex
	// harmless are gitleaks' placeholders, which are no secret under any of its rules.
	harmless allowlist
}

// hit is a finding with its secret, which never leaves the package.
type hit struct {
	Finding
	secret string
}

// Scan reports the secrets that updated adds to old, which may be nil.
// One that only moved within its list or its text is not added.
func (s *Scanner) Scan(old, updated manifest.Object) []Finding {
	after := s.newScan()
	after.value(nil, label{}, updated)
	if len(after.hits) > 0 && old != nil {
		before := s.newScan()
		before.value(nil, label{}, old)
		// Those that stayed in place go first, so that a copy is reported and not its original.
		after.hits, before.hits = cancelOut(after.hits, before.hits, manifest.Path.String)
		after.hits, _ = cancelOut(after.hits, before.hits, withoutIndexes)
	}
	return after.findings()
}

// ScanText reports the secrets in free text, such as a request's description.
func (s *Scanner) ScanText(text string) []Finding {
	scan := s.newScan()
	scan.record(nil, scan.text("", text))
	return scan.findings()
}

// cancelOut removes from both lists each pair of hits with the same secret in the same place.
func cancelOut(a, b []hit, place func(manifest.Path) string) (onlyA, onlyB []hit) {
	type identity struct{ place, secret string }
	without := func(hits, others []hit) (left []hit) {
		counts := map[identity]int{}
		for _, h := range others {
			counts[identity{place(h.Path), h.secret}]++
		}
		for _, h := range hits {
			id := identity{place(h.Path), h.secret}
			if counts[id]--; counts[id] < 0 {
				left = append(left, h)
			}
		}
		return left
	}
	return without(a, b), without(b, a)
}

func withoutIndexes(path manifest.Path) string {
	return slices.DeleteFunc(slices.Clone(path), func(step manifest.Step) bool { return step.IsIndex }).String()
}

// matchBudget bounds the bytes that one scan hands to patterns. Ordinary text needs a few times its
// size; only text packed with the keywords of many rules comes near this.
const matchBudget = 16 << 20

// scan is the state of one pass.
type scan struct {
	*Scanner
	hits   []hit
	budget int
}

func (s *Scanner) newScan() *scan { return &scan{Scanner: s, budget: matchBudget} }

func (s *scan) record(path manifest.Path, hits []hit) {
	if len(hits) == 0 || s.budget < 0 {
		return
	}
	// Each hit's path is spelt out later, and a key may be as long as the request.
	s.budget -= len(hits) * len(path.String())
	path = slices.Clone(path)
	for _, h := range hits {
		h.Path = path
		s.hits = append(s.hits, h)
	}
}

// findings gives each rule once for each path.
func (s *scan) findings() []Finding {
	var findings []Finding
	seen := map[[2]string]bool{}
	for _, h := range s.hits {
		if id := [2]string{h.Path.String(), h.Rule}; !seen[id] {
			seen[id] = true
			findings = append(findings, h.Finding)
		}
	}
	if s.budget < 0 {
		findings = append(findings, Finding{Rule: "scan-limit", What: "more token-like text than one scan can check"})
	}
	return findings
}

// text finds the secrets in a text that is known by a name, or by none.
func (s *scan) text(name, text string) []hit {
	named := text
	if name != "" && len(name) <= maxName {
		// Many of gitleaks' rules look for a vendor's name before the value.
		named = name + "= " + text
	}
	hits := s.tokens(named)
	known := make(map[string]bool, len(hits))
	for _, h := range hits {
		known[h.secret] = true
	}
	for _, h := range s.assignments(text) {
		if !known[h.secret] {
			hits = append(hits, h)
		}
	}
	if decoded, ok := decodeBase64(text); ok {
		hits = append(hits, s.text("", decoded)...)
	}
	return hits
}

// decodeBase64 reads text that is wholly the base64 form of other text, as Kubernetes often wants it.
func decodeBase64(text string) (string, bool) {
	if len(text) < 16 || strings.ContainsAny(text, " -.:") {
		return "", false
	}
	decoded, err := base64.StdEncoding.DecodeString(text)
	return string(decoded), err == nil && utf8.Valid(decoded)
}
