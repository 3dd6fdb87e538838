//go:build e2e

package e2e_test

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/claimdesk/claimdesk/gitops/flux/fluxtest"
	"github.com/claimdesk/claimdesk/portal/portaltest"
)

const newWidget = "apiVersion: test.example.org/v1\nkind: Widget\nmetadata: {name: typed}\nspec: {size: small}\n"

// generated is a demo on a repository of Widgets.
type generated struct {
	measuredDemo
	folder string
}

func startGenerated(tb testing.TB, resources int) generated {
	folder := filepath.Join(tb.TempDir(), "flux")
	must(tb, exec.Command("git", "clone", "--quiet", portaltest.Large(tb, resources, fluxtest.Teams).Dir, folder).Run())
	return generated{startMeasured(newProgram(tb, "demo"), "--from", folder), folder}
}

// use is one thing that a user does. Most is how many times longer it may take at 10,000 resources than at 1,000.
type use struct {
	name string
	most float64
	job  func(g generated) job
}

func uses() []use {
	create, edit := portaltest.Create("dev", "new-"+varying, `{"size": "small"}`), portaltest.Patch("dev", "app-7", `{"tags": {"round": "r`+varying+`"}}`)
	return []use{
		{"API: validate", 0, func(g generated) job { return g.api.job("/api/v1/validate", create, `"valid":true`) }},
		{"API: preview a new resource", 1.5, func(g generated) job { return g.api.job("/api/v1/preview", create, `"valid":true`) }},
		{"API: preview an edit", 1.5, func(g generated) job { return g.api.job("/api/v1/preview", edit, `"valid":true`) }},
		{"API: search", 4, func(g generated) job { return g.search(g.api, "/api/v1/resources?q=", `"path"`) }},
		{"API: read a resource", 0, func(g generated) job { return g.api.job("/api/v1/resources/dev/Widget/app-7", "", `"revision"`) }},
		{"Page: home", 0, func(g generated) job { return g.pages.job("/", "", "/new") }},
		{"Page: search", 4, func(g generated) job { return g.search(g.pages, "/resources?q=", "/Widget/app-") }},
		{"Page: a resource", 0, func(g generated) job { return g.pages.job("/resources/dev/Widget/app-7", "", "enough for now") }},
		{"Page: its form", 0, func(g generated) job { return g.pages.job("/resources/dev/Widget/app-7/edit", "", `id="editor"`) }},
		{"Page: a keystroke's check", 0, func(g generated) job { return g.keystroke("/new/Widget", "dev", newWidget) }},
		{"Backstage action: preview", 0, func(g generated) job { return g.api.job(previewAction, create, `"valid":true`) }},
		{"Backstage feed of resources", 0, func(g generated) job { return g.api.job("/backstage/resources.yaml", "", "app-7") }},
		{"API: an edit, until it is merged", 0, func(g generated) job { return g.merged(edit) }},
	}
}

// search looks for names that the smallest repository has too.
func (g generated) search(c caller, path, want string) job {
	return func(n int) error {
		_, err := c.call(fmt.Sprint(path, "app-", n%100), "", want)
		return err
	}
}

func (g generated) merged(change string) job {
	return func(n int) error {
		var request struct{ ID string }
		answer, err := g.api.call("/api/v1/requests", vary(change, n), `"id"`)
		if err != nil {
			return err
		}
		if err := json.Unmarshal(answer, &request); err != nil {
			return err
		}
		for end := time.Now().Add(time.Minute); ; time.Sleep(2 * time.Millisecond) {
			if _, err := g.api.call("/api/v1/requests/"+request.ID, "", `"state":"merged"`); err == nil || time.Now().After(end) {
				return err
			}
		}
	}
}

// BenchmarkScale prints the time of each use on repositories of three sizes.
func BenchmarkScale(b *testing.B) {
	demos := mapped([]int{100, 1000, 10_000}, func(resources int) generated { return startGenerated(b, resources) })
	report := func(name string, most float64, figures []float64) {
		growth, target := figures[2]/figures[1], ""
		if most > 0 {
			target = fmt.Sprint(most, ": ", verdict(growth <= most))
		}
		row(append(append([]string{name}, mapped(figures, figure)...), figure(growth), target)...)
	}
	heading("Milliseconds", "100", "1,000", "10,000", "Last step", "Target")
	report("Start", 12, mapped(demos, generated.medianStart))
	for _, each := range uses() {
		report(each.name, each.most, medians(b, mapped(demos, each.job)...))
	}
	report("Command: check", 0, medians(b, mapped(demos, func(g generated) job { return command("check", g.folder) })...))
	peaks := mapped(demos, func(g generated) float64 {
		_, peak := g.memory()
		return peak
	})
	row(append(append([]string{"Peak memory over all of this, MiB"}, mapped(peaks, figure)...), "", "300: "+verdict(peaks[2] < 300))...)
}

// BenchmarkSoak mixes every use on 10,000 resources for ten minutes, and prints the memory after each.
func BenchmarkSoak(b *testing.B) {
	g := startGenerated(b, 10_000)
	all := uses()
	// Edits of one field would conflict, so each client's change goes to another resource.
	all[len(all)-1].job = func(g generated) job {
		return func(n int) error {
			return g.merged(portaltest.Patch("dev", fmt.Sprint("app-", n%97), `{"tags": {"round": "r`+varying+`"}}`))(n)
		}
	}
	jobs := mapped(all, func(each use) job { return each.job(g) })
	heading("Minute", "Calls", "Resident, MiB", "Peak, MiB")
	for minute := range 10 {
		calls := repeat(b, 4, time.Minute, func(n int) error { return jobs[n%len(jobs)](n) })
		resident, peak := g.memory()
		row(fmt.Sprint(minute+1), fmt.Sprint(calls), figure(resident), figure(peak))
	}
}
