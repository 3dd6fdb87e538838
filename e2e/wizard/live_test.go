//go:build e2e

package wizard_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/claimdesk/claimdesk/e2e/components"
)

func TestTypingNeverLosesTheFocusOrTheCaret(t *testing.T) {
	b := visit(t, startDemo(t), "dev-a", "/new/WebService")
	b.fillWebService()
	b.Fill("spec/env", "+", "spec/env/0/name", "AZ"+kb.ArrowLeft)
	b.Until(`addEventListener("focusout", () => (window.lost = true)) ?? true`)
	// The value turns wrong and right again, with an answer after each key.
	for _, step := range []struct{ key, value string }{{"B", "ABZ"}, {"-", "AB-Z"}, {"\b", "ABZ"}, {"C", "ABCZ"}} {
		b.keys(step.key)
		b.Await("#pane .code", "name: "+step.value)
	}
	b.Until(`!window.lost && document.activeElement.selectionStart === 3`)
}

func TestALongManifestScrollsToWhatWasTyped(t *testing.T) {
	b := visit(t, startOgenki(t), "admin", "/resources/_/App/xplane-image-gallery/edit")
	b.retype("spec/observability/traces/samplingRate", "0.125")
	b.Until(`{
		const typed = [...document.querySelectorAll("#pane .constant")].find((span) => span.textContent.includes("0.125"));
		const { x, y, height } = typed.getBoundingClientRect();
		typed.parentElement.scrollTop > 0 && document.elementFromPoint(x + 1, y + height / 2) === typed;
	}`)
}

func TestALateAnswerNeverReplacesANewerOne(t *testing.T) {
	p := startDemo(t)
	portal, err := url.Parse(p.URL)
	must(t, err)
	held, released, sent := make(chan struct{}), make(chan struct{}), make(chan struct{})
	release := sync.OnceFunc(func() { close(released) })
	forward := httputil.NewSingleHostReverseProxy(portal)
	forward.ModifyResponse = func(response *http.Response) error {
		body, err := io.ReadAll(response.Body)
		response.Body = io.NopCloser(bytes.NewReader(body))
		if bytes.Contains(body, []byte("webservice-old.yaml")) {
			response.Header.Set("Late", "true")
			close(held)
			<-released
		}
		return err
	}
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if forward.ServeHTTP(w, r); w.Header().Get("Late") != "" {
			close(sent)
		}
	}))
	t.Cleanup(slow.Close)
	t.Cleanup(release)

	b := visit(t, p, "dev-a", "/")
	b.Load(chromedp.Navigate(slow.URL + "/new/WebService"))
	b.Fill("spec/image/repository", "example.org/a", "spec/image/tag", "v1", "name", "old")
	<-held
	b.keys("er")
	b.Await("#pane", "name: older")
	release()
	<-sent
	// A call that starts after the late answer was sent also ends after it.
	b.Until(`fetch("/healthz").then((response) => response.ok)`)
	if shown := components.Evaluate[string](b.Tab, `document.getElementById("pane").textContent`); !strings.Contains(shown, "name: older") {
		t.Errorf("the pane shows %s", shown)
	}
	b.misses("#offline")
}
