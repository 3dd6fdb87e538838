package flux

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/claimdesk/claimdesk/manifest"
)

// maxExactInteger is the largest that survives substitution, which reads every number as a float.
const maxExactInteger = 1 << 53

// isPlain reports whether a value is sure to come through Flux's conversions between JSON and YAML as it is.
func isPlain(value any, substituted bool) bool {
	switch typed := value.(type) {
	case string:
		return isPlainText(typed, substituted)
	case int64:
		return !substituted || -maxExactInteger <= typed && typed <= maxExactInteger
	case manifest.Object:
		for key, child := range typed {
			if !isPlainKey(key, substituted) || !isPlain(child, substituted) {
				return false
			}
		}
	case []any:
		for _, child := range typed {
			if !isPlain(child, substituted) {
				return false
			}
		}
	}
	return true
}

func isPlainKey(key string, substituted bool) bool {
	const longestSimpleKey = 128
	return key != "<<" && len(key) <= longestSimpleKey && !strings.Contains(key, "\n") && isPlainText(key, substituted)
}

func isPlainText(text string, substituted bool) bool {
	for i, r := range text {
		switch {
		case r == '$' && substituted && holdsMark(text[i:min(i+2, len(text))]), r == utf8.RuneError:
			return false
		case r >= ' ' && r <= '~':
		case r == '\n':
			if i == 0 || text[0] == ' ' {
				return false
			}
		case !unicode.IsPrint(r):
			return false
		}
	}
	return true
}
