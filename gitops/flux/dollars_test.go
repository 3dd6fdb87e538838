package flux

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/fluxcd/pkg/envsubst"
	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/manifest"
)

func randomText(random *rand.Rand) string {
	parts := []string{
		"$", "$", "{", "}", "${r}", "${x}", "${x:=", "a", "é", " ", " ", "\n", "\n", "\t", "\\", "/", ":", "#", "-", "'", `"`, "<<", "=", "~", "1", "0", ".", "e", "_",
		"y", "null", "---", "|", "*", "&", "2001-01-01", "0x", "0o", "😀", "\u00a0", strings.Repeat("word ", 18),
	}
	var text strings.Builder
	for range random.IntN(7) {
		text.WriteString(parts[random.IntN(len(parts))])
	}
	return text.String()
}

func FuzzEscape(f *testing.F) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		f.Add(randomText(random))
	}
	f.Fuzz(func(t *testing.T, typed string) {
		stored := escape(typed, func(expression string) bool { return expression == "${r}" })
		if got := unescape(stored); got != typed {
			t.Fatalf("%q is stored as %q and read back as %q", typed, stored, got)
		}
		// Flux only ever sees a zero byte as an escape of YAML's.
		if strings.Contains(typed, "\x00") {
			return
		}
		got, err := envsubst.Eval(stored, func(name string) (string, bool) { return "R", name == "r" })
		if want := strings.ReplaceAll(typed, "${r}", "R"); err != nil || got != want {
			t.Fatalf("%q is stored as %q and arrives as %q, with the error %v", typed, stored, got, err)
		}
	})
}

// The fast path skips Flux's conversions for plain values, so they must come through those unchanged.
func TestPlainValuesSurviveDelivery(t *testing.T) {
	random, tried := rand.New(rand.NewPCG(5, 6)), 0
	for range 6000 {
		text, substituted := randomText(random), random.IntN(4) > 0
		object := manifest.Object{"list": []any{manifest.Object{"text": text}, text, random.Int64N(1<<54) - 1<<53, random.NormFloat64() / 1e6}}
		if random.IntN(2) == 0 {
			object[text] = nil
		}
		if !isPlain(object, substituted) {
			continue
		}
		tried++
		d := delivery{withhold: func(string) bool { return false }}
		if substituted {
			d.lookup = func(string) (string, bool) { return "", false }
		}
		if got := d.runWhole(object); got.err != nil || !manifest.Equal(object, got.object) {
			t.Fatalf("%q, substituted %v: error %v and\n%s", text, substituted, got.err, cmp.Diff(object, got.object))
		}
	}
	if tried < 2000 {
		t.Errorf("only %d values were plain", tried)
	}
}

func TestConvertingPartsEqualsConvertingTheWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 1500 {
		values := map[string]string{"r": strings.ReplaceAll(randomText(random), "\n", "")}
		object := manifest.Object{
			"a": randomText(random) + "${r}", "b": manifest.Object{"c": []any{randomText(random), "x}"}, "d": []any{`"'`}},
			randomText(random): []any{manifest.Object{}, randomText(random), []any{int64(1)}}, "e": "${r}" + randomText(random),
		}
		d := delivery{withhold: func(string) bool { return false }, lookup: (&variables{known: values}).lookup}
		if whole, parts := d.runWhole(object), d.run(object); (whole.err == nil) != (parts.err == nil) || !manifest.Equal(whole.object, parts.object) {
			t.Fatalf("%q with %q: errors %v and %v\n%s", object, values, whole.err, parts.err, cmp.Diff(whole.object, parts.object))
		}
	}
}
