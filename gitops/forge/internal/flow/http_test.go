package flow

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestRateLimit(t *testing.T) {
	now := time.Unix(1000, 0)
	for name, test := range map[string]struct {
		answer answer
		want   time.Duration
	}{
		"retry after":      {answer{code: 403, header: http.Header{"Retry-After": {"7"}}}, 7 * time.Second},
		"spent quota":      {answer{code: 403, header: http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {"1300"}}}, 5 * time.Minute},
		"secondary limit":  {answer{code: 403, header: http.Header{"X-Ratelimit-Reset": {"4000"}}, body: []byte("secondary rate limit")}, time.Minute},
		"no hint":          {answer{code: 429}, time.Minute},
		"no permission":    {answer{code: 403, body: []byte("Resource not accessible")}, 0},
		"last call passes": {answer{code: 200, header: http.Header{"X-Ratelimit-Remaining": {"0"}}}, 0},
	} {
		var got time.Duration
		if limit := test.answer.rateLimit(now); limit != nil {
			got = limit.Until.Sub(now)
		}
		if got != test.want {
			t.Errorf("%s: waits %s, want %s", name, got, test.want)
		}
	}
}

func TestRefusedAnswers(t *testing.T) {
	for cause, handler := range map[string]http.HandlerFunc{
		"redirects": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/moved", http.StatusFound) },
		"too large": func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, maxAnswerBytes+1)) },
		"Invalid: no commits": func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"message": "Invalid:", "errors": [{"message": "no commits"}]}`, http.StatusUnprocessableEntity)
		},
	} {
		server := httptest.NewServer(handler)
		client, err := NewClient(nil, server.URL, 0)
		if err != nil {
			t.Fatal(err)
		}
		response, err := client.Get(server.URL)
		if err == nil {
			_ = response.Body.Close()
		}
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error about %q", err, cause)
		}
		server.Close()
	}
}
