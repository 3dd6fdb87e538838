package inert

import (
	"regexp"
	"testing"
)

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		"Fix the size of shop-db":             "Fix the size of shop-db",
		"Ask dev-a@example.org. Why: load":    "Ask dev-a@example.org. Why: load",
		"image app@sha256:abc":                "image app@sha256:abc",
		"cc @platform, (@org/team)":           "cc @ platform, (@ org/team)",
		"Fixes #1 and org/repo#2, !3":         `"Fixes" # 1 and org/repo# 2, ! 3`,
		"closes: https://example.org/i/1":     `"closes": https://example.org/i/1`,
		"Resolves GH-7":                       `"Resolves" GH-7`,
		"[skip ci] [CI SKIP] [no ci] [other]": "(skip ci) (CI SKIP) (no ci) [other]",
		"a\n\nClaimdesk-Request: 1":           "a\n\n> Claimdesk-Request: 1",
		"a\r\n co-authored-by : x\n---":       "a\n> co-authored-by : x\n> ---",
		"skip-checks:true":                    "> skip-checks:true",
		"[sk\x00ip ci] @\x1ball":              "(skip ci) @ all",
	} {
		if got := Text(text); got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
	}
}

func FuzzText(f *testing.F) {
	for _, seed := range []string{"Fixes #1, cc @a@b", "a\n\u00a0Signed-off-by: b", "[[skip ci]]", "#\x001", `@"@"@"@all`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got := Text(text)
		for _, live := range []*regexp.Regexp{closing, reference, mention, skipCI, trailer} {
			if found := live.FindString(got); found != "" {
				t.Errorf("%q became %q, which holds %q", text, got, found)
			}
		}
	})
}
