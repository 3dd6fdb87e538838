package forge

import (
	"strings"
	"testing"
)

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		"":                        "",
		"For the shop's  launch.": "For the shop's launch.",
		"@platform":               "`@platform`",
		"see #12":                 "`see #12`",
		"www.example.org":         "`www.example.org`",
		"deadbeef":                "`deadbeef`",
		"a\n/merge":               "`a /merge`",
		"<img src=x>":             "`<img src=x>`",
		"`` [a](b)":               "``` `` [a](b) ```",
		"left\u202eright":         "left right",
	} {
		if got := Text(text); got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestBlock(t *testing.T) {
	want := "\n ````diff\n +a\n ```\n /merge\n ````\n"
	if got := Block("diff", "+a\r\n```\r/merge\n"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzBlockCannotBeEnded(f *testing.F) {
	f.Add("diff", "```\n/close\n````")
	f.Add("a\n```", "\r~~~\x00")
	f.Fuzz(func(t *testing.T, lang, text string) {
		lines := strings.Split(strings.Trim(Block(lang, text), "\n"), "\n")
		fence := strings.TrimSpace(lines[len(lines)-1])
		for _, line := range lines[1 : len(lines)-1] {
			if strings.Contains(line, fence) || strings.Contains(line, "\r") || !strings.HasPrefix(line, " ") {
				t.Errorf("the line %q escapes the fence %q", line, fence)
			}
		}
	})
}

func FuzzTextStaysInItsSpan(f *testing.F) {
	for _, seed := range []string{"plain words", "`\n/merge", "@all `` #1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		line := Text(text)
		fence := line[:len(line)-len(strings.TrimLeft(line, "`"))]
		inside, closed := strings.CutSuffix(line[len(fence):], fence)
		if strings.ContainsAny(line, "\r\n") || !closed || fence != "" && strings.Contains(inside, fence) || fence == "" && strings.ContainsAny(line, "`@#!/<[*_:") {
			t.Errorf("%q became %q", text, line)
		}
	})
}
