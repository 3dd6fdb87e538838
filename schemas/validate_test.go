package schemas_test

import (
	"bufio"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/internal/shareddata"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas"
	"github.com/claimdesk/claimdesk/schemas/schematest"
)

func TestVerdictsAgreeWithARealAPIServer(t *testing.T) {
	catalog := schematest.Load(t, shareddata.Path(t, "ogenki/repo/apis/*/definition.yaml"))
	file, err := os.Open(shareddata.Path(t, "ogenki/verdicts.jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	lines, count := bufio.NewScanner(file), 0
	for lines.Buffer(nil, 1<<20); lines.Scan(); count++ {
		var recorded struct {
			Valid  bool
			Server string
			Claim  manifest.Content
		}
		if err := json.Unmarshal(lines.Bytes(), &recorded); err != nil {
			t.Fatal(err)
		}
		verdict := schematest.KindOf(t, catalog, recorded.Claim).Validate(t.Context(), schemas.Submission{Object: recorded.Claim})
		if verdict.Valid() != recorded.Valid {
			t.Errorf("line %d: got %v; the server said %q", count+1, verdict.List, recorded.Server)
		}
		for _, finding := range verdict.List {
			if strings.Contains(finding.Message, "in body") || finding.Message == "" {
				t.Errorf("line %d: %q is not a sentence for a developer", count+1, finding.Message)
			}
		}
	}
	if count != 800 {
		t.Errorf("checked %d verdicts, want 800", count)
	}
}

func sentences(findings []schemas.Finding) []string {
	var lines []string
	for _, finding := range findings {
		lines = append(lines, finding.Path.String()+": "+finding.Message)
	}
	return lines
}

func TestFindingsNameTheFieldAndReadAsSentences(t *testing.T) {
	kind := schematest.Widget(t)
	for spec, want := range map[string][]string{
		`{size: small}`:                                nil,
		`{}`:                                           {"spec.size: size is required."},
		`{size: huge}`:                                 {"spec.size: size must be one of small, large."},
		`{size: small, replcas: 3}`:                    {"spec.replcas: replcas is not a field here; did you mean replicas?"},
		`{size: small, zzz: 3}`:                        {"spec.zzz: zzz is not a field here."},
		`{size: small, replicas: many}`:                {"spec.replicas: replicas must be a whole number."},
		`{size: small, replicas: 0}`:                   {"spec.replicas: replicas must be at least 1."},
		`{size: small, ratio: 1}`:                      {"spec.ratio: ratio must be less than 1."},
		`{size: small, since: yesterday}`:              {"spec.since: since must be a valid date-time."},
		`{size: small, tags: {a.b/c: 1}}`:              {`spec.tags["a.b/c"]: a.b/c must be text.`},
		`{size: small, scaling: {min: 11}}`:            {"spec.scaling: min may not be above max"},
		`{size: small, ports: [{name: a}, {}]}`:        {"spec.ports[1].name: name is required."},
		`{size: small, ports: [{name: a}, {name: a}]}`: {"spec.ports[1]: ports item 2 has the same name as an earlier item."},
		`{size: small, source: {git: a, image: b}}`:    {"spec.source: source must set exactly one of git, image."},
	} {
		verdict := kind.Validate(t.Context(), schemas.Submission{Object: schematest.WidgetWith(t, spec)})
		if diff := cmp.Diff(want, sentences(verdict.List)); diff != "" || verdict.Valid() != (want == nil) {
			t.Errorf("%s: %s", spec, diff)
		}
	}
}

func TestUpdatesRunTransitionRulesAndRatchet(t *testing.T) {
	kind := schematest.Widget(t)
	for _, c := range []struct {
		why, old, updated string
		valid             bool
	}{
		{"an immutable field may stay", `{size: small, region: a}`, `{size: large, region: a}`, true},
		{"an immutable field may not change", `{size: small, region: a}`, `{size: small, region: b}`, false},
		{"an old fault is forgiven", `{size: small, replicas: 0}`, `{size: large, replicas: 0}`, true},
		{"a changed fault is not", `{size: small, replicas: 0}`, `{size: small, replicas: -1}`, false},
	} {
		verdict := kind.Validate(t.Context(), schemas.Submission{Object: schematest.WidgetWith(t, c.updated), Old: schematest.WidgetWith(t, c.old)})
		if verdict.Valid() != c.valid {
			t.Errorf("%s: got %v", c.why, verdict.List)
		}
	}
}

func TestUnknownValuesSkipOnlyTheirOwnChecks(t *testing.T) {
	object := schematest.WidgetWith(t, `{size: "${size}", replicas: 0}`)
	verdict := schematest.Widget(t).Validate(t.Context(), schemas.Submission{Object: object, Unknown: []manifest.Path{manifest.Keys("spec", "size")}})
	if diff := cmp.Diff([]string{"spec.replicas: replicas must be at least 1."}, sentences(verdict.List)); diff != "" {
		t.Error(diff)
	}
}

func TestAFloodOfErrorsIsCutShort(t *testing.T) {
	object := schematest.WidgetWith(t, `{size: small, args: [`+strings.Repeat("1,", 100_000)+`1]}`)
	verdict := schematest.Widget(t).Validate(t.Context(), schemas.Submission{Object: object})
	if verdict.Valid() || len(verdict.List) != schemas.MaxFindings || verdict.Omitted == 0 || verdict.Omitted > 1000 {
		t.Errorf("got %d findings and %d omitted", len(verdict.List), verdict.Omitted)
	}
}

func TestOneBrokenDefinitionLeavesTheOthers(t *testing.T) {
	paths, _ := filepath.Glob(shareddata.Path(t, "xrds/*/definitions/*"))
	var broken []string
	for _, path := range paths {
		catalog := schematest.Load(t, path)
		offered := map[string]bool{}
		for _, kind := range catalog.Kinds() {
			if kind.Offered {
				offered[kind.Kind] = true
			}
		}
		if len(catalog.Problems()) > 0 {
			broken = append(broken, filepath.Base(path)+": "+catalog.Problems()[0].Message)
		} else if len(offered) != 1 {
			t.Errorf("%s offers %v, want one kind", path, offered)
		}
	}
	if len(paths) != 41 || len(broken) != 1 || !strings.Contains(broken[0], "xapimigrateresources") {
		t.Errorf("of %d definitions, these are broken: %q", len(paths), broken)
	}
}

func TestWiringIsRecognisedOnlyWhereCrossplaneAddsIt(t *testing.T) {
	kind := schematest.Widget(t)
	wired := schematest.WidgetWith(t, `{crossplane: {resourceRefs: [{apiVersion: v1, kind: Secret, name: x}]}}`)
	if got := kind.WiringChanges(nil, wired, "team"); len(got) != 1 {
		t.Errorf("setting resourceRefs: got %v", got)
	}
	if got := kind.WiringChanges(wired, wired, "team"); len(got) != 0 {
		t.Errorf("keeping resourceRefs: got %v", got)
	}
}

func BenchmarkValidate(b *testing.B) {
	catalog := schematest.Load(b, shareddata.Path(b, "ogenki/repo/apis/app/definition.yaml"))
	for _, name := range []string{"app-basic", "app-complete"} {
		object := schematest.Objects(b, shareddata.Path(b, "ogenki/examples", name+".yaml"))[0]
		kind := schematest.KindOf(b, catalog, object)
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if verdict := kind.Validate(b.Context(), schemas.Submission{Object: object}); !verdict.Valid() {
					b.Fatal(verdict.List)
				}
			}
		})
	}
}
