//go:build e2e

package e2e_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/procfs"
)

// A job does one thing, on input that differs with n, and reports a wrong outcome.
type job func(n int) error

var serial atomic.Int64

func (j job) next() error { return j(int(serial.Add(1))) }

// caller makes HTTP calls over connections that it keeps.
type caller struct {
	client *http.Client
	url    string
	header http.Header
}

func newCaller(url, token string) caller {
	return caller{&http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}, url, http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}}
}

// call sends a POST if there is a body, and fails unless the answer holds the wanted text.
func (c caller) call(path, body, want string) ([]byte, error) {
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequest(method, c.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = c.header.Clone()
	response, err := c.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && !bytes.Contains(answer, []byte(want)) {
		err = fmt.Errorf("%s: want %q, got %s: %.1500s", path, want, response.Status, answer)
	}
	return answer, err
}

// varying stands, in a job's path and body, for a number that no call has used.
const varying = "NNNN"

func vary(text string, n int) string { return strings.ReplaceAll(text, varying, fmt.Sprint(n)) }

func (c caller) job(path, body, want string) job {
	return func(n int) error {
		_, err := c.call(vary(path, n), vary(body, n), want)
		return err
	}
}

// Jobs that are compared take turns, so that a noisy moment hits them alike. The first round only warms up.
const (
	rounds = 6
	turn   = 400 * time.Millisecond
)

// medians returns each job's median time in milliseconds, with one client.
func medians(tb testing.TB, jobs ...job) []float64 {
	tb.Helper()
	samples := make([][]float64, len(jobs))
	for round := range rounds {
		for i, each := range jobs {
			for end := time.Now().Add(turn); time.Now().Before(end); {
				start := time.Now()
				if must(tb, each.next()); round > 0 {
					samples[i] = append(samples[i], millisecondsSince(start))
				}
			}
		}
	}
	return mapped(samples, median)
}

// rates returns how many times a second each job is done, with 16 clients.
func rates(tb testing.TB, jobs ...job) []float64 {
	samples := make([][]float64, len(jobs))
	for round := range rounds {
		for i, each := range jobs {
			start := time.Now()
			if done := repeat(tb, 16, 2*turn, each); round > 0 {
				samples[i] = append(samples[i], float64(done)/time.Since(start).Seconds())
			}
		}
	}
	return mapped(samples, median)
}

// repeat has some clients do a job for a while, and returns how often they did.
func repeat(tb testing.TB, clients int, duration time.Duration, each job) int64 {
	var group sync.WaitGroup
	var done atomic.Int64
	end := time.Now().Add(duration)
	for range clients {
		group.Go(func() {
			for time.Now().Before(end) && !tb.Failed() {
				if err := each.next(); err != nil {
					tb.Error(err)
				}
				done.Add(1)
			}
		})
	}
	group.Wait()
	return done.Load()
}

func millisecondsSince(start time.Time) float64 { return time.Since(start).Seconds() * 1000 }

func median(samples []float64) float64 { return slices.Sorted(slices.Values(samples))[len(samples)/2] }

func mapped[From, To any](from []From, convert func(From) To) []To {
	to := make([]To, len(from))
	for i, each := range from {
		to[i] = convert(each)
	}
	return to
}

// memory returns a process's resident memory and its peak, in MiB. Both count the program's own code.
func memory(tb testing.TB, pid int) (resident, peak float64) {
	process, err := procfs.NewProc(pid)
	must(tb, err)
	status, err := process.NewStatus()
	must(tb, err)
	return float64(status.VmRSS) / (1 << 20), float64(status.VmHWM) / (1 << 20)
}

// heading starts a Markdown table on the standard output, where go test does not shorten it.
func heading(columns ...string) {
	fmt.Fprintf(os.Stdout, "\n| %s |\n|%s\n", strings.Join(columns, " | "), strings.Repeat("---|", len(columns)))
}

func row(cells ...string) { fmt.Fprintf(os.Stdout, "| %s |\n", strings.Join(cells, " | ")) }

func figure(value float64) string {
	switch {
	case value < 10:
		return fmt.Sprintf("%.2f", value)
	case value < 100:
		return fmt.Sprintf("%.1f", value)
	}
	return fmt.Sprintf("%.0f", value)
}

func verdict(met bool) string { return map[bool]string{true: "met", false: "missed"}[met] }
