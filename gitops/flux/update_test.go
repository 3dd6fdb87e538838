package flux_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/manifest"
)

func TestUpdateKeepsSpelling(t *testing.T) {
	for _, test := range []struct{ name, stored, typed, want string }{
		{"another field", `{a: "$$x ${v} $${v}", n: 1}`, `{a: "$x ${v} ${v}", n: 2}`, `{a: "$$x ${v} $${v}", n: 2}`},
		{"a needless escape", `{a: "$$x", l: ["$$y"]}`, `{a: "$x", l: [z, "$y"]}`, `{a: "$$x", l: [z, "$$y"]}`},
		{"variable in an edited value", `{a: "${v:=1}/a"}`, `{a: "${v:=1}/b/${w}/${region}"}`, `{a: "${v:=1}/b/$${w}/${region}"}`},
		{"escaped text in an edited value", `{a: "$${region} a"}`, `{a: "${region} b"}`, `{a: "$${region} b"}`},
		{"a variable does not spread", `{a: "${v}", b: x}`, `{a: "${v}", b: "${v}"}`, `{a: "${v}", b: "$${v}"}`},
		{"moved items", `{a: ["${v}", "$${w}", x]}`, `{a: [y, x, "${w}", "${v}"]}`, `{a: [y, x, "$${w}", "${v}"]}`},
		{"items that read alike", `{a: ["$${v}", "${v}"]}`, `{a: ["${v}", "${v}", "${v}"]}`, `{a: ["$${v}", "${v}", "$${v}"]}`},
		{"a moved and edited item", `{a: [{k: A, v: "${a}"}, {k: B, v: "$${b}"}]}`, `{a: [{k: C, v: "${a}"}, {k: B, v: "${b}!"}, {k: A, v: "${a}!"}]}`,
			`{a: [{k: C, v: "$${a}"}, {k: B, v: "$${b}!"}, {k: A, v: "${a}!"}]}`},
		{"an edited string item", `{a: [x, "--at=${v}"]}`, `{a: [w, x, "--to=${v}"]}`, `{a: [w, x, "--to=${v}"]}`},
		{"keys", `{"${v}": 1, "$${w}": 1}`, `{"${v}": 2, "${w}": 2, "${x}": 2}`, `{"${v}": 2, "$${w}": 2, "$${x}": 2}`},
		{"a renamed key", `{a: "${v}"}`, `{b: "${v}"}`, `{b: "${v}"}`},
		{"a large integer that was there", `{a: 9007199254740993, n: 1}`, `{a: 9007199254740993, n: 2}`, `{a: 9007199254740993, n: 2}`},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := small(map[string]string{"apps/a.yaml": app("first", "") + app("a", test.stored)}, fromSecret)
			typed := parse(t, app("a", test.typed))
			outcome, err := r.Update("apps/a.yaml", 1, typed, nil)
			must(t, err)
			after := r.with(t, outcome.Changes...)
			inFile := after.resources(isApp)[1].object
			if diff := cmp.Diff(parse(t, app("a", test.want)), outcome.Stored) + cmp.Diff(inFile, outcome.Stored); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			if diff := cmp.Diff(typed, after.Typed("apps/a.yaml", inFile)); diff != "" {
				t.Errorf("read back (-want +got):\n%s", diff)
			}
		})
	}
}

func TestUpdateChangesOneLine(t *testing.T) {
	r := ogenki(t)
	const path = "apps/base/complete/app.yaml"
	typed := manifest.Clone(r.Typed(path, r.stored(t, path)))
	image := manifest.Mapping(typed, "spec", "image")
	was := manifest.Text(image, "tag")
	image["tag"] = "v9-next"
	outcome, err := r.Update(path, 0, typed, nil)
	must(t, err)
	if got := strings.Replace(written(outcome)[path], "v9-next", was, 1); got != r.text(path) {
		t.Errorf("more than the tag changed:\n%s", cmp.Diff(r.text(path), got))
	}
	if got := manifest.Text(outcome.Effective[0].Object, "spec", "s3Bucket", "region"); got != "eu-west-3" {
		t.Errorf("the region is applied as %q", got)
	}
}

func TestUpdateOfAnUnreachedFileIsLiteral(t *testing.T) {
	outcome, err := small(map[string]string{"off/a.yaml": app("a", `{a: "$$"}`)}, inline).Update("off/a.yaml", 0, parse(t, app("a", `{a: "$$ ${x}"}`)), nil)
	must(t, err)
	if got := manifest.Text(outcome.Stored, "spec", "a"); got != "$$ ${x}" || len(outcome.Effective) > 0 {
		t.Errorf("stored %q, with %d effective objects", got, len(outcome.Effective))
	}
}

func TestUpdateUnderMixedSubstitutionKeepsWhatIsThere(t *testing.T) {
	r := small(map[string]string{"clusters/dev/apps.yaml": kustomization("apps", "./apps"), "apps/a.yaml": app("a", `{a: "$$", b: "${region}"}`)}, inline)
	_, err := r.Update("apps/a.yaml", 0, parse(t, app("a", `{a: "$$", b: "${region}-2"}`)), nil)
	must(t, err)
	_, err = r.Update("apps/a.yaml", 0, parse(t, app("a", `{a: "$$!", b: "${region}"}`)), nil)
	refused(t, err, "spec.a: Flux may apply this file both with and without")
}

const encrypted = "sops: {mac: 'ENC[mac]'}\n"

func TestUpdateRefusals(t *testing.T) {
	r := small(map[string]string{
		"apps/kustomization.yaml": "resources: [a.yaml, sealed.yaml, inner.yaml]\npatches: [{path: patch.yaml}]\n" +
			"replacements: [{source: {name: a, fieldPath: spec.host}, targets: [{select: {name: x}}]}]",
		"apps/a.yaml":      app("a", "{host: h}"),
		"apps/patch.yaml":  app("a", ""),
		"apps/sealed.yaml": app("sealed", "") + encrypted,
		"apps/inner.yaml":  kustomization("inner", "./inner"),
		"inner/b.yaml":     app("b", ""),
	})
	for _, test := range []struct {
		path        string
		index       int
		typed, want string
	}{
		{"apps/none.yaml", 0, app("a", ""), "does not exist"},
		{"apps/a.yaml", 1, app("a", ""), "no resource as its document 2"},
		{"apps/a.yaml", 0, app("b", "{host: h}"), "metadata.name: this cannot be changed"},
		{"apps/a.yaml", 0, app("a", "{other: h}"), "build would fail"},
		{"apps/patch.yaml", 0, app("a", "{replicas: 2}"), "not a resource of its own"},
		{"apps/sealed.yaml", 0, app("sealed", "{replicas: 2}") + encrypted, "SOPS"},
		{"apps/inner.yaml", 0, kustomization("inner", "./nowhere"), "build would fail"},
	} {
		_, err := r.Update(test.path, test.index, parse(t, test.typed), nil)
		refused(t, err, test.want)
	}
}
