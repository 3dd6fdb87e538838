//go:build e2e

// Package modules_test holds the verdict on a module's inputs to that of the real tofu.
package modules_test

import (
	"encoding/json"
	"errors"
	"flag"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/claimdesk/claimdesk/e2e/components"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas"
	"github.com/claimdesk/claimdesk/schemas/modules"
)

var (
	cases     = flag.Int("cases", 20, "how many inputs to generate for each module")
	seed      = flag.Uint64("seed", 1, "what the inputs are generated from")
	moduleDir = flag.String("modules", "testdata", "a folder of modules, each with a values.yaml that lists values for its inputs, a valid one first")
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func parse(tb testing.TB, text string) manifest.Object {
	tb.Helper()
	documents, err := manifest.Parse([]byte(text))
	must(tb, err)
	return documents[0].Object()
}

func readModule(t *testing.T, dir string) modules.Bound {
	program, err := modules.ReadHCL(func(string) (found []modules.File, err error) {
		entries, err := os.ReadDir(dir)
		for _, entry := range entries {
			if modules.IsSource(entry.Name()) {
				data, err := os.ReadFile(filepath.Join(dir, entry.Name()))
				must(t, err)
				found = append(found, modules.File{Name: entry.Name(), Data: data})
			}
		}
		return found, err
	}, ".")
	must(t, err)
	module, err := modules.New(modules.Entry{Name: "Thing", Engine: modules.TofuController, Path: "."}, modules.Source{Name: "modules", Namespaces: []string{"dev"}}, program)
	must(t, err)
	return module.In("dev")
}

// generate starts from each input's valid value, and changes one or two of them: to another listed value, to
// nothing, or somewhere inside to a value that ignores the type.
func generate(random *rand.Rand, listed manifest.Object, changes int) manifest.Object {
	inputs, names := manifest.Object{}, slices.Sorted(maps.Keys(listed))
	for _, name := range names {
		inputs[name] = manifest.List(listed, name)[0]
	}
	for range changes {
		name := names[random.IntN(len(names))]
		values := manifest.List(listed, name)
		switch inputs[name] = values[random.IntN(len(values))]; random.IntN(8) {
		case 0:
			delete(inputs, name)
		case 1, 2:
			inputs[name] = spoil(random, manifest.CloneValue(inputs[name]))
		}
	}
	return inputs
}

func spoil(random *rand.Rand, value any) any {
	fields, _ := value.(manifest.Object)
	switch items, _ := value.([]any); {
	case random.IntN(3) == 0:
	case len(items) > 0:
		i := random.IntN(len(items))
		items[i] = spoil(random, items[i])
		return items
	case len(fields) > 0:
		key := slices.Sorted(maps.Keys(fields))[random.IntN(len(fields))]
		fields[key] = spoil(random, fields[key])
		return fields
	}
	odd := []any{nil, "", "text", "12", "true", true, int64(0), int64(-3), 2.5, []any{}, []any{"a"}, []any{nil}, manifest.Object{}, manifest.Object{"a": "b"}}
	return odd[random.IntN(len(odd))]
}

// ours is the verdict on a request, and the variables of the object that it would write.
func ours(t *testing.T, module modules.Bound, inputs manifest.Object) (schemas.Findings, manifest.Object) {
	wanted := manifest.Object{"apiVersion": modules.APIVersion, "kind": "Thing", "metadata": manifest.Object{"name": "one", "namespace": "dev"}, "spec": inputs}
	written := module.Write(t.Context(), modules.Edit{Wanted: wanted, Place: modules.Place{Name: "one", Namespace: "dev"}})
	written.Join(module.Validate(t.Context(), schemas.Submission{Object: written.Object}).Findings)
	variables := manifest.Object{}
	for _, variable := range manifest.Mappings(written.Object, "spec", "vars") {
		variables[manifest.Text(variable, "name")] = variable["value"]
	}
	return written.Findings, variables
}

// tofus plans with the variables in the file that tofu-controller would write, and returns the details of the errors.
func tofus(t *testing.T, dir string, variables []byte) (details []string) {
	must(t, os.WriteFile(filepath.Join(dir, "generated.auto.tfvars.json"), variables, 0o600))
	command := exec.CommandContext(t.Context(), components.Program(t, "tofu"), "plan", "-input=false", "-lock=false", "-json")
	command.Dir, command.Env = dir, []string{"HOME=" + dir}
	output, err := command.Output()
	for line := range strings.Lines(string(output)) {
		var message struct {
			Diagnostic struct{ Severity, Summary, Detail string }
		}
		must(t, json.Unmarshal([]byte(line), &message))
		if d := message.Diagnostic; d.Severity == "error" {
			details = append(details, d.Summary+": "+d.Detail)
		}
	}
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && (!exited || len(details) == 0) {
		t.Fatalf("tofu: %v\n%s", err, output)
	}
	return details
}

func TestOurVerdictIsTofus(t *testing.T) {
	t.Parallel()
	entries, err := os.ReadDir(*moduleDir)
	must(t, err)
	for i, entry := range entries {
		t.Run(entry.Name(), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			must(t, os.CopyFS(dir, os.DirFS(filepath.Join(*moduleDir, entry.Name()))))
			listed, err := os.ReadFile(filepath.Join(dir, "values.yaml"))
			must(t, err)
			module, random := readModule(t, dir), rand.New(rand.NewPCG(*seed, uint64(i)))
			seen, verdicts := map[string]bool{}, map[bool]int{}
			for try := 0; len(seen) < *cases && try < 20**cases; try++ {
				findings, variables := ours(t, module, generate(random, parse(t, string(listed)), min(try, 1+try%2)))
				encoded, err := json.Marshal(variables)
				if must(t, err); seen[string(encoded)] {
					continue
				}
				details := tofus(t, dir, encoded)
				seen[string(encoded)] = true
				verdicts[findings.Valid()]++
				if findings.Valid() != (len(details) == 0) {
					t.Errorf("on %s\nwe say %+v\ntofu says %q", encoded, findings.List, details)
				}
				wantOwnMessage(t, findings, details)
			}
			if t.Logf("%d valid, %d not", verdicts[true], verdicts[false]); len(verdicts) < 2 {
				t.Error("the inputs got only one verdict")
			}
		})
	}
}

// wantOwnMessage checks that we give the message of the one rule that tofu says is broken.
func wantOwnMessage(t *testing.T, findings schemas.Findings, details []string) {
	if len(details) != 1 || !strings.HasPrefix(details[0], "Invalid value for variable: ") {
		return
	}
	message, _, _ := strings.Cut(strings.TrimPrefix(details[0], "Invalid value for variable: "), "\n\nThis was checked")
	if !slices.ContainsFunc(findings.List, func(f schemas.Finding) bool { return f.Message == message }) {
		t.Errorf("tofu says %q, and we %+v", message, findings.List)
	}
}
