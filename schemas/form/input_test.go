package form

import (
	"net/url"
	"testing"
)

func FuzzAnOptionIsSpeltAsYAMLWould(f *testing.F) {
	for _, text := range []string{"small", "Always", "", "y", "No", "NULL", "tRue", "NaN", "e", "é", "a b", "10"} {
		f.Add(text, len(text)%2 == 0)
	}
	f.Fuzz(func(t *testing.T, text string, flag bool) {
		for _, value := range []any{text, flag} {
			if got, want := choiceText(value), url.QueryEscape(yamlText(value)); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	})
}
