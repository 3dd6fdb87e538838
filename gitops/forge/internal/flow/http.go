package flow

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hashicorp/golang-lru/v2/expirable"
	"golang.org/x/time/rate"

	"github.com/claimdesk/claimdesk/gitops/forge"
	"github.com/claimdesk/claimdesk/gitops/internal/wire"
)

const (
	callTimeout    = time.Minute
	maxAnswerBytes = 16 << 20
	// Answers are kept for conditional requests, which GitHub does not count against the rate limit.
	keptAnswers  = 1024
	maxKeptBytes = 128 << 10
)

// StatusError is an answer other than success.
type StatusError struct {
	Code    int
	Message string
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("the forge answered %d: %s", e.Code, e.Message)
}

// Refusal returns the forge's answer if err is one with any of the codes, and otherwise nil.
func Refusal(err error, codes ...int) *StatusError {
	if refusal, ok := errors.AsType[*StatusError](err); ok && slices.Contains(codes, refusal.Code) {
		return refusal
	}
	return nil
}

// NewClient wraps base, which may be nil, for calls to the forge at address. Any answer but success
// becomes a *StatusError or *forge.RateLimitError, whichever library makes the call; so no redirect
// is followed, and credentials reach only that address. Writes are kept writeGap apart.
func NewClient(base *http.Client, address string, writeGap time.Duration) (*http.Client, error) {
	if err := wire.CheckURL(address); err != nil {
		return nil, fmt.Errorf("forge: %w", err)
	}
	base = cmp.Or(base, &http.Client{})
	return &http.Client{Transport: &transport{
		next:    cmp.Or(base.Transport, http.DefaultTransport),
		timeout: cmp.Or(base.Timeout, callTimeout),
		writes:  rate.NewLimiter(rate.Every(writeGap), 1),
		kept:    expirable.NewLRU[string, answer](keptAnswers, nil, 0),
	}}, nil
}

type transport struct {
	next    http.RoundTripper
	timeout time.Duration
	writes  *rate.Limiter
	kept    *expirable.LRU[string, answer]
	limited atomic.Pointer[forge.RateLimitError]
}

type answer struct {
	code   int
	header http.Header
	body   []byte
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := t.admit(request); err != nil {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, err
	}
	got, err := t.call(request)
	if err != nil {
		return nil, err
	}
	if limit := got.rateLimit(time.Now()); limit != nil {
		t.limited.Store(limit)
		return nil, limit
	}
	if got.code >= http.StatusMultipleChoices {
		return nil, &StatusError{Code: got.code, Message: got.message(request)}
	}
	return &http.Response{
		StatusCode: got.code, Header: got.header.Clone(), Request: request,
		Body: io.NopCloser(bytes.NewReader(got.body)), ContentLength: int64(len(got.body)),
	}, nil
}

func (t *transport) admit(request *http.Request) error {
	if limit := t.limited.Load(); limit != nil && time.Now().Before(limit.Until) {
		return limit
	}
	if request.Method == http.MethodGet {
		return nil
	}
	return t.writes.Wait(request.Context())
}

func (t *transport) call(request *http.Request) (answer, error) {
	ctx, cancel := context.WithTimeout(request.Context(), t.timeout)
	defer cancel()
	request = request.Clone(ctx)
	key := request.Method + " " + request.URL.String()
	earlier, conditional := t.kept.Get(key)
	if conditional {
		request.Header.Set("If-None-Match", earlier.header.Get("ETag"))
	}
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	if conditional && response.StatusCode == http.StatusNotModified {
		return earlier, nil
	}
	got := answer{code: response.StatusCode, header: response.Header}
	if got.body, err = io.ReadAll(http.MaxBytesReader(nil, response.Body, maxAnswerBytes)); err != nil {
		return answer{}, fmt.Errorf("read the forge's answer: %w", err)
	}
	if request.Method == http.MethodGet && got.code == http.StatusOK && got.complete() && len(got.body) <= maxKeptBytes {
		t.kept.Add(key, got)
	}
	return got, nil
}

// complete reports whether the ETag vouches for the whole answer. It does not cover the headers, so
// an unchanged page of a list could hide that another page now follows.
func (a answer) complete() bool {
	var page []json.RawMessage
	return a.header.Get("ETag") != "" && (json.Unmarshal(a.body, &page) != nil || len(page) == 0)
}

// rateLimit obeys Retry-After, else the time at which a spent quota resets, else waits a minute.
func (a answer) rateLimit(now time.Time) *forge.RateLimitError {
	retryAfter := a.header.Get("Retry-After")
	spent := cmp.Or(a.header.Get("X-RateLimit-Remaining"), a.header.Get("RateLimit-Remaining")) == "0"
	limited := a.code == http.StatusTooManyRequests ||
		a.code == http.StatusForbidden && (spent || retryAfter != "" || bytes.Contains(a.body, []byte("rate limit")))
	if !limited {
		return nil
	}
	until := now.Add(time.Minute)
	reset := cmp.Or(a.header.Get("X-RateLimit-Reset"), a.header.Get("RateLimit-Reset"))
	if seconds, err := strconv.Atoi(retryAfter); err == nil {
		until = now.Add(time.Duration(seconds) * time.Second)
	} else if epoch, err := strconv.ParseInt(reset, 10, 64); err == nil && spent && epoch > now.Unix() {
		until = time.Unix(epoch, 0)
	}
	return &forge.RateLimitError{Until: until}
}

// message takes the text of an error answer, without the credential that the request carried.
func (a answer) message(request *http.Request) string {
	if a.code < http.StatusBadRequest {
		return "it redirects elsewhere; check the forge's URL and the repository's name"
	}
	var problem struct {
		Message string
		Errors  []struct{ Message string }
	}
	text := string(a.body)
	if json.Unmarshal(a.body, &problem) == nil && problem.Message != "" {
		text = problem.Message
		for _, detail := range problem.Errors {
			text += " " + detail.Message
		}
	}
	_, token, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	text = cmp.Or(strings.Join(strings.Fields(text), " "), http.StatusText(a.code))
	return wire.Redact(errors.New(text), "", cmp.Or(token, request.Header.Get("Private-Token"))).Error()
}
