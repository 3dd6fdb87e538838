package manifest_test

import (
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/manifest"
)

func checkReadsBack(t *testing.T, value any) {
	t.Helper()
	text, err := manifest.Encode(value, nil)
	if err != nil {
		t.Fatalf("%#v: %v", value, err)
	}
	if documents, err := manifest.Parse(text); err != nil || len(documents) != 1 || !manifest.Equal(value, documents[0].Value) {
		t.Errorf("%#v was written as %q and read as %#v, with error %v", value, text, documents, err)
	}
}

func TestEncode(t *testing.T) {
	value := manifest.Object{
		"args": []any{"--x", "", nil}, "empty": manifest.Object{}, "none": []any{},
		"numbers": manifest.Object{"large": 1e21, "million": int64(1000000), "small": 0.0000001},
		"script":  "a\n  b\n",
	}
	reverseTop := func(parent manifest.Path, keys []string) {
		if len(parent) == 0 {
			slices.Reverse(keys)
		}
	}
	const want = `script: |
  a
    b
numbers:
  large: 1000000000000000000000
  million: 1000000
  small: 0.0000001
none: []
empty: {}
args:
  - --x
  - ""
  - null
`
	got, err := manifest.Encode(value, reverseTop)
	if diff := cmp.Diff(want, string(got)); err != nil || diff != "" {
		t.Errorf("error %v (-want +got):\n%s", err, diff)
	}
}

func TestEncodeQuotesWhatAnyReaderWouldMistake(t *testing.T) {
	for quote, texts := range map[string][]string{
		`"`: {
			"y", "No", "OFF", "true", "null", "~", "=", "<<", "22:22", "010", "1_000", "1.10", ".5", ".inf", "1e3", "1234e567",
			"0x1FFFFFFFFFFFFFFFFF", "2024-01-01", "2024-13-45", "2001-12-14 21:59:43.10 -5",
		},
		"": {"yellow", "1.2.3", "10.0.0.1", "500m", "1Gi", "a23e28f", "${region}", "2024-01-01-final"},
	} {
		for _, text := range texts {
			if got, err := manifest.Encode(text, nil); err != nil || string(got) != quote+text+quote+"\n" {
				t.Errorf("%s: got %q and error %v", text, got, err)
			}
		}
	}
}

func FuzzEncodeText(f *testing.F) {
	for _, seed := range []string{"", " a\nb", "\na", "a\n\n", "a \nb", "a\r\nb", "a\n\tb", "\ufeff", "a\u2028b", "---", "a: b", "#", "\x00", "🙂"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if utf8.ValidString(text) {
			checkReadsBack(t, manifest.Object{text: []any{text, []any{text}, manifest.Object{"k": text}}})
		}
	})
}
