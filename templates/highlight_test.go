package templates

import (
	"strings"
	"testing"
)

func FuzzHighlightingKeepsTheText(f *testing.F) {
	f.Add("a: 1 # one\n- \"b: c\": 'd # e'\nf: |\n  g: true\n\nh:\r\n")
	f.Add("\"\n'#\n- - \xff: >")
	f.Fuzz(func(t *testing.T, text string) {
		var joined strings.Builder
		for _, part := range highlightYAML(text) {
			joined.WriteString(part.text)
		}
		if joined.String() != text {
			t.Errorf("got %q", joined.String())
		}
	})
}
