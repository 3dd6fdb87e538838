package manifest_test

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/manifest"
)

func TestParseTyped(t *testing.T) {
	for text, want := range map[string]any{"": nil, "2024-01-01": "2024-01-01", "[9007199254740993, 0.5]": []any{int64(9007199254740993), 0.5}} {
		got, err := manifest.ParseTyped(text)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%q: error %v (-want +got):\n%s", text, err, diff)
		}
	}
	for _, text := range []string{"9223372036854775808", "-9223372036854775809", "9007199254740993.0", "a: 1e30"} {
		if got, err := manifest.ParseTyped(text); !errors.Is(err, manifest.ErrNumberTooLarge) {
			t.Errorf("%s: got %v and error %v", text, got, err)
		}
	}
	if got, err := manifest.ParseTyped("a\n---\nb"); err == nil {
		t.Errorf("two documents gave %v", got)
	}
}

func TestParseNumber(t *testing.T) {
	for text, want := range map[string]any{"010": int64(10), "-9223372036854775808": int64(-1 << 63), "1e3": int64(1000), "2.50": 2.5} {
		if got, err := manifest.ParseNumber(text); err != nil || got != want {
			t.Errorf("%s: got %#v and error %v", text, got, err)
		}
	}
	for text, tooLarge := range map[string]bool{"": false, "1,5": false, "NaN": false, "Inf": false, "0x1p4": false, "9223372036854775808": true, "1e999": true} {
		if got, err := manifest.ParseNumber(text); err == nil || errors.Is(err, manifest.ErrNumberTooLarge) != tooLarge {
			t.Errorf("%s: got %v and error %v", text, got, err)
		}
	}
}

func TestContentKeepsDigits(t *testing.T) {
	var got manifest.Content
	err := json.Unmarshal([]byte(`{"a": [9007199254740993, {"b": 2.0}], "c": 0.1}`), &got)
	want := manifest.Content{"a": []any{int64(9007199254740993), manifest.Object{"b": int64(2)}}, "c": 0.1}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("error %v (-want +got):\n%s", err, diff)
	}
	for text, want := range map[string]error{`{"a": 1e30}`: manifest.ErrNumberTooLarge, `{"a": ` + nestedLists(manifest.MaxDepth) + `}`: manifest.ErrTooDeep} {
		if err := json.Unmarshal([]byte(text), &got); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

// FuzzTypedValues covers every reader of a request's values. A request that could not be read back would stop all delivery.
func FuzzTypedValues(f *testing.F) {
	for _, seed := range []string{"1e30", "18446744073709551615", "-0.0", "2.5e-7", `{"a": [9007199254740993, null]}`, "a: !!binary /w==\nb: 2024-01-01", nestedLists(manifest.MaxDepth)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var objects []manifest.Object
		if number, err := manifest.ParseNumber(text); err == nil {
			objects = append(objects, manifest.Object{"a": number})
		}
		if value, _ := manifest.ParseTyped(text); value != nil {
			object, _ := value.(manifest.Object)
			objects = append(objects, object)
		}
		if content := (manifest.Content{}); json.Unmarshal([]byte(text), &content) == nil {
			objects = append(objects, content)
		}
		documents, _ := manifest.Parse([]byte("a: " + text))
		for _, document := range documents {
			objects = append(objects, document.Object())
		}
		for _, object := range objects {
			var saved manifest.Saved
			data, err := json.Marshal(object)
			if err = errors.Join(err, json.Unmarshal(data, &saved)); err != nil || !manifest.Equal(object, manifest.Object(saved)) {
				t.Errorf("%#v came back as %#v, with error %v", object, saved, err)
			}
		}
	})
}
