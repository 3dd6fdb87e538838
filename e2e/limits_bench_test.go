//go:build e2e

package e2e_test

import (
	"fmt"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/claimdesk/claimdesk/gitops/gittest"
	"github.com/claimdesk/claimdesk/portal/portaltest"
)

const (
	memoryCap = 1 << 30
	timeCap   = 10 * time.Second
)

func joined(count int, format, separator string) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, separator)
}

// BenchmarkLimits sends input just below and just past each limit to a server whose memory is capped.
func BenchmarkLimits(b *testing.B) {
	folder := filepath.Join(b.TempDir(), "flux")
	must(b, exec.Command("git", "clone", "--quiet", gittest.New(b, portaltest.Files()).Dir, folder).Run())
	d := startMeasured(newProgram(b, "demo"), "--from", folder)
	d.api.client.Timeout, d.pages.client.Timeout = timeCap, timeCap

	preview := func(members, want string) job {
		return d.api.job("/api/v1/preview", portaltest.Create("dev", "big", `{"size": "small", `+members+`}`), want)
	}
	nested := func(levels int) string {
		return `"values": ` + strings.Repeat(`{"a":`, levels) + "1" + strings.Repeat("}", levels)
	}
	list := func(items int) string { return `"values": {"a": [` + strings.Repeat("1,", items) + "1]}" }
	csrf := d.csrf("/new/Widget")
	form := func(values, want string) job {
		return d.pages.job("/new/Widget", "op=check&target=dev&csrf="+csrf+"&"+values, want)
	}
	aliases := newWidget + "x0: &x0 [a, a, a, a, a, a, a, a, a]\n"
	for level := range 12 {
		aliases += fmt.Sprintf("x%d: &x%[1]d [%s]\n", level+1, strings.Repeat(fmt.Sprintf("*x%d, ", level), 9))
	}
	pushed := func(megabytes float64, path, want string) job {
		text := strings.Replace(newWidget, "small}", "small, values: {"+joined(int(megabytes*(1<<20))/25, "key-%06d: some text 1", ", ")+"}}", 1)
		return func(int) error {
			gittest.At(b, filepath.Join(d.Dir, "repo.git")).Commit("main", "Add a large file", map[string]string{"apps/dev/large.yaml": text, "apps/dev/kustomization.yaml": "resources: [one.yaml, large.yaml]\n"})
			seen := d.api.job(path, "", want)
			for end := time.Now().Add(timeCap); seen.next() != nil && time.Now().Before(end); {
				time.Sleep(20 * time.Millisecond)
			}
			return seen.next()
		}
	}

	heading("Input", "Milliseconds", "Peak, MiB")
	for _, input := range []struct {
		name string
		send job
	}{
		{"A small claim", preview(`"replicas": 1`, `"valid":true`)},
		{"A body of 50 MiB", d.api.job("/api/v1/preview", strings.Repeat(" ", 50<<20), "1 MiB")},
		{"1 MiB of one text", preview(`"values": {"a": "`+strings.Repeat("some words ", 95_000)+`"}`, `"valid":true`)},
		{"1 MiB of short lines", preview(`"values": {"a": "`+strings.Repeat(`a\n`, 340_000)+`"}`, `"valid":true`)},
		{"1 MiB of map keys", preview(`"values": {`+joined(80_000, `"k%d":1`, ",")+`}`, `"valid":true`)},
		{"99,000 list items", preview(list(99_000), `"valid":true`)},
		{"The same, from eight clients at once", func(int) error {
			repeat(b, 8, 10*time.Millisecond, preview(list(99_000), `"valid":true`))
			return nil
		}},
		{"500,000 list items", preview(list(500_000), "100,000 values")},
		{"99,000 wrong types", preview(`"args": [`+strings.Repeat("1,", 99_000)+`1]`, `"valid":false`)},
		{"1 MiB of unknown fields", preview(joined(80_000, `"k%d":1`, ","), `"valid":false`)},
		{"1 MiB of passwords", preview(`"values": {"a": "`+joined(30_000, "postgres://u:Pw7x%06d@db/x", " ")+`"}`, `"valid":false`)},
		{"60 levels", preview(nested(60), `"valid":true`)},
		{"100,000 levels", preview(nested(100_000), "64 levels")},
		{"A form with 9,000 list items", form("name=big&"+joined(9000, "spec/args/%d:text=x", "&"), `"pane"`)},
		{"A form with item 1,000,000,000", form("spec/args/1000000000:text=x", "10,000")},
		{"Pasted YAML whose aliases expand to 9^13 values", form("manifest="+url.QueryEscape(aliases), "alias")},
		{"A pushed file of 9 MiB", pushed(9, "/api/v1/problems", "8 MiB")},
		{"A pushed file of 7.9 MiB", pushed(7.9, "/api/v1/resources", "large.yaml")},
	} {
		d.coldStart() // so that each input has a peak of its own
		must(b, unix.Prlimit(d.process.Process.Pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: memoryCap, Max: memoryCap}, nil))
		start := time.Now()
		if err := input.send.next(); err != nil {
			b.Errorf("%s: %.600v", input.name, err)
		}
		took := millisecondsSince(start)
		_, peak := d.memory()
		row(input.name, figure(took), figure(peak))
	}
}
