//go:build e2e

package e2e_test

import (
	"encoding/json"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/claimdesk/claimdesk/portal/portaltest"
)

const previewAction = "/backstage/.backstage/actions/v1/actions/claimdesk%3Apreview/invoke"

// measuredDemo is a demo process, with an admin who calls its API and reads its pages.
type measuredDemo struct {
	*program
	api, pages caller
}

func startMeasured(p *program, args ...string) measuredDemo {
	p.start(args...)
	var tokens map[string]string
	data, err := os.ReadFile(filepath.Join(p.Dir, "tokens.json"))
	must(p.tb, err)
	must(p.tb, json.Unmarshal(data, &tokens))
	jar, err := cookiejar.New(nil)
	must(p.tb, err)
	d := measuredDemo{p, newCaller(p.URL, tokens["admin"]), newCaller(p.URL, "")}
	d.pages.client.Jar, d.pages.header = jar, http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	picker, err := d.pages.client.Get(p.URL + "/auth/signin")
	must(p.tb, err)
	must(p.tb, picker.Body.Close())
	_, err = d.pages.call(picker.Request.URL.RequestURI(), "user=admin", "/auth/signout")
	must(p.tb, err)
	return d
}

// coldStart returns the milliseconds from a start with no mirror of the repository to the first search's answer.
func (d measuredDemo) coldStart() float64 {
	d.kill()
	must(d.tb, os.RemoveAll(filepath.Join(d.Dir, "mirror")))
	search, start := d.api.job("/api/v1/resources?limit=1", "", `"path"`), time.Now()
	must(d.tb, d.launch())
	for err := search.next(); err != nil; err = search.next() {
		if time.Sleep(2 * time.Millisecond); time.Since(start) > time.Minute {
			d.tb.Fatal(err)
		}
	}
	return millisecondsSince(start)
}

func (d measuredDemo) medianStart() float64 {
	return median([]float64{d.coldStart(), d.coldStart(), d.coldStart(), d.coldStart(), d.coldStart()})
}

func (d measuredDemo) memory() (resident, peak float64) { return memory(d.tb, d.process.Process.Pid) }

func (d measuredDemo) csrf(path string) string {
	page, err := d.pages.call(path, "", `id="editor"`)
	must(d.tb, err)
	return portaltest.FormValues(d.tb, string(page)).Get("csrf")
}

// keystroke is the check that a form's script asks for as a name is typed. The manifest fills the form first.
func (d measuredDemo) keystroke(path, target, manifest string) job {
	page, err := d.pages.call(path, url.Values{"csrf": {d.csrf(path)}, "op": {"form"}, "target": {target}, "manifest": {manifest}}.Encode(), `id="editor"`)
	must(d.tb, err)
	values := url.Values{}
	for name, sent := range portaltest.FormValues(d.tb, string(page)) {
		if sent[0] != "" || !strings.HasPrefix(name, "spec") {
			values[name] = sent
		}
	}
	values.Set("op", "check")
	values.Set("name", "typed-"+varying)
	return d.pages.job(path, values.Encode(), "Valid")
}

// command runs the program, which must find nothing invalid.
func command(args ...string) job {
	return func(int) error { return exec.Command(binary, args...).Run() }
}
