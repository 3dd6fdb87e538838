package yamledit_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/gitops/yamledit"
)

func TestRemoveDocument(t *testing.T) {
	const three = "# header\n---\n# of a\na: 1\n--- # two\n# of b\nb: 1\n# end of b\n---\nc: 1\n"
	for _, c := range []struct {
		name, src string
		index     int
		want      string
	}{
		{"the first", three, 0, "# header\n--- # two\n# of b\nb: 1\n# end of b\n---\nc: 1\n"},
		{"the middle", three, 1, "# header\n---\n# of a\na: 1\n---\nc: 1\n"},
		{"the last", three, 2, strings.TrimSuffix(three, "---\nc: 1\n")},
		{"the only one", "# header\na: 1\n---\n", 0, ""},
		{"no leading separator", "a: 1\n---\nb: 1", 0, "b: 1"},
		{"a header set apart", "# header\n\n# of a\na: 1\n---\nb: 1\n", 0, "# header\n\nb: 1\n"},
		{"a header not set apart", "# header\na: 1\n---\nb: 1\n", 0, "# header\nb: 1\n"},
		{"a comment on the next", "---\na: 1\n\n# of b\n---\nb: 1\n", 0, "# of b\n---\nb: 1\n"},
		{"among empty documents", "---\n# off\n---\na: 1\n---\n---\nb: 1\n", 0, "---\n# off\n---\n---\nb: 1\n"},
		{"dashes in text", "a: |\n  ---\n---x: 1\n---\nb: 1\n", 0, "b: 1\n"},
		{"an end marker", "a: 1\n---\nb: 1\n...\n# after\n", 1, "a: 1\n# after\n"},
		{"beside the separator", "--- {a: 1}\n--- {b: 1}\n", 1, "--- {a: 1}\n"},
		{"a directive", "%YAML 1.1\n---\na: 1\n...\n%YAML 1.1\n---\nb: 1\n", 0, "%YAML 1.1\n---\nb: 1\n"},
		{"BOM and CRLF", "\ufeffa: 1\r\n---\r\nb: 1\r\n", 0, "\ufeffb: 1\r\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, err := yamledit.RemoveDocument([]byte(c.src), c.index)
			if diff := cmp.Diff(c.want, string(got)); err != nil || diff != "" {
				t.Errorf("error %v (-want +got):\n%s", err, diff)
			}
		})
	}
	if _, err := yamledit.RemoveDocument([]byte(three), 3); err == nil {
		t.Error("removed a document that is not there")
	}
}
