package secrets

import (
	"math"
	"slices"
	"strings"
)

// A rule's pattern runs only this far around each of its keywords.
const reachBefore, reachAfter = 128, 1024

type keyword struct {
	text string
	rule *rule
}

// keywordIndex holds keywords by a hash of their first two bytes.
type keywordIndex [1024][]keyword

func bucket(text string) int { return int(text[0]&31)<<5 | int(text[1]&31) }

func (k *keywordIndex) add(r *rule) {
	for _, text := range r.Keywords {
		text = lowerASCII(text)
		k[bucket(text)] = append(k[bucket(text)], keyword{text, r})
	}
}

// window is a stretch of text in which a rule could match.
type window struct {
	rule     *rule
	from, to int
}

// windows joins the stretches of a rule that overlap, so that it reads no byte twice.
func (k *keywordIndex) windows(text string) []window {
	var windows []window
	latest := map[*rule]int{}
	lower := lowerASCII(text)
	for i := 0; i+1 < len(lower); i++ {
		for _, word := range k[bucket(lower[i:])] {
			if !strings.HasPrefix(lower[i:], word.text) {
				continue
			}
			from, to := max(i-reachBefore, 0), min(i+reachAfter, len(text))
			if last, found := latest[word.rule]; found && windows[last].to >= from {
				windows[last].to = to
				continue
			}
			latest[word.rule] = len(windows)
			windows = append(windows, window{word.rule, from, to})
		}
	}
	return windows
}

// lowerASCII keeps every byte's position, which strings.ToLower does not.
func lowerASCII(text string) string {
	lower := []byte(text)
	for i, c := range lower {
		if isUpper(c) {
			lower[i] += 'a' - 'A'
		}
	}
	return string(lower)
}

// tokens finds the secrets that have a known form.
func (s *scan) tokens(text string) []hit {
	var hits []hit
	for _, w := range s.keywords.windows(text) {
		if s.budget -= w.to - w.from; s.budget < 0 {
			break
		}
		part := text[w.from:w.to]
		for _, groups := range w.rule.pattern().FindAllStringSubmatchIndex(part, -1) {
			start, end := w.rule.secretIn(groups)
			if secret := part[start:end]; s.confirms(w.rule, secret, part[groups[0]:groups[1]]) && !isImageVersion(part[:start], secret) {
				hits = append(hits, hit{Finding{Rule: w.rule.ID, What: w.rule.describe()}, secret})
			}
		}
	}
	return hits
}

// secretIn picks the rule's own group of a match, else the first that is not empty, else all of it.
func (r *rule) secretIn(groups []int) (start, end int) {
	for group := max(r.SecretGroup, 1); 2*group < len(groups); group++ {
		if start, end = groups[2*group], groups[2*group+1]; start < end {
			return start, end
		}
	}
	return groups[0], groups[1]
}

func (s *Scanner) confirms(r *rule, secret, match string) bool {
	if r.confirms != nil {
		return r.confirms(secret)
	}
	return entropy(secret) > r.Entropy && !isWords(secret) && !s.harmless.allows(secret, match) &&
		!slices.ContainsFunc(r.Allowlists, func(a allowlist) bool { return a.allows(secret, match) })
}

// isImageVersion reports whether a hash follows an image's name, which may well be a vendor's too.
func isImageVersion(before, secret string) bool {
	before = before[max(len(before)-reachBefore, 0):]
	image, tagged := strings.CutSuffix(before[strings.LastIndexAny(before, " \t\r\n")+1:], ":")
	return tagged && strings.Contains(image, "/") && !strings.Contains(image, "://") && strings.Trim(secret, "0123456789abcdef") == ""
}

// entropy is Shannon's, in bits for each byte.
func entropy(text string) float64 {
	var counts [256]int
	for i := range len(text) {
		counts[text[i]]++
	}
	bits := 0.0
	for _, count := range counts {
		if share := float64(count) / float64(len(text)); count > 0 {
			bits -= share * math.Log2(share)
		}
	}
	return bits
}
