package portaltest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/claimdesk/claimdesk/auth/issuer"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/request"
)

// Client calls the API with one token.
type Client struct {
	TB         testing.TB
	URL, Token string
	Header     http.Header
}

// As returns a client for one of User's people.
func (p *Portal) As(name string) Client {
	token, err := p.Issuer.Sign(issuer.ClaimsOf(User(name)))
	must(p.tb, err)
	return Client{TB: p.tb, URL: p.URL, Token: token}
}

// Answer is a response, with the fields of the API's bodies that tests look at.
type Answer struct {
	tb     testing.TB
	Status int         `json:"-"`
	Header http.Header `json:"-"`
	Body   string      `json:"-"`

	ID, State, Reason, Digest, Detail, Commit string
	Revision, YAML, Next                      string
	Target, Kind, Name, Path                  string
	Valid                                     bool
	Findings                                  []struct{ Path, Message, Severity string }
	Files                                     []request.FileDiff
	Reviews                                   []request.Review
	Events                                    []request.Event
	Spec                                      manifest.Content
	Rollout                                   struct{ Following bool }
	PullRequest                               struct{ Number int64 }
	Items                                     []Answer
}

// Try sends a request to a path below /api/v1, or to one that starts with a slash.
func (c Client) Try(method, path, body string) (Answer, error) {
	if !strings.HasPrefix(path, "/") {
		path = "/api/v1/" + path
	}
	call, err := http.NewRequestWithContext(c.TB.Context(), method, c.URL+path, strings.NewReader(body))
	if err != nil {
		return Answer{}, err
	}
	for name, values := range c.Header {
		call.Header[name] = values
	}
	call.Header.Set("Authorization", "Bearer "+c.Token)
	call.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(call)
	if err != nil {
		return Answer{}, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	answer := Answer{tb: c.TB, Status: response.StatusCode, Header: response.Header, Body: string(data)}
	if err == nil && strings.Contains(response.Header.Get("Content-Type"), "json") {
		err = json.Unmarshal(data, &answer)
	}
	return answer, err
}

// Get reads a path below /api/v1.
func (c Client) Get(path string) Answer {
	c.TB.Helper()
	answer, err := c.Try(http.MethodGet, path, "")
	must(c.TB, err)
	return answer
}

// Post sends a body, made as by fmt.Sprintf.
func (c Client) Post(path, format string, args ...any) Answer {
	c.TB.Helper()
	answer, err := c.Try(http.MethodPost, path, fmt.Sprintf(format, args...))
	must(c.TB, err)
	return answer
}

// Want fails the test unless the answer has this status, and its body holds each part.
func (a Answer) Want(status int, parts ...string) Answer {
	a.tb.Helper()
	if a.Status != status || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(a.Body, part) }) {
		a.tb.Fatalf("want status %d with %q, got %d: %.2000s", status, parts, a.Status, a.Body)
	}
	return a
}

// Count counts the request's events of one type.
func (a Answer) Count(event request.EventType) int {
	return len(slices.DeleteFunc(slices.Clone(a.Events), func(e request.Event) bool { return e.Type != event }))
}

// Submit makes a request that must be accepted.
func (c Client) Submit(change string) Answer {
	c.TB.Helper()
	return c.Post("requests", "%s", change).Want(http.StatusCreated)
}

// Approve approves a request as it stands.
func (c Client) Approve(id string) Answer {
	c.TB.Helper()
	return c.Post("requests/"+id+"/approve", `{"digest": %q}`, c.Get("requests/"+id).Digest).Want(http.StatusOK)
}

// Await waits until a request is in a state, and its body holds each part.
func (c Client) Await(id string, state request.State, parts ...string) Answer {
	c.TB.Helper()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
		answer := c.Get("requests/" + id).Want(http.StatusOK)
		if answer.State == string(state) && !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(answer.Body, part) }) {
			return answer
		}
		if time.Now().After(deadline) || request.State(answer.State).Final() && answer.State != string(state) && !answer.Rollout.Following {
			c.TB.Fatalf("want the state %s with %q, got %s: %s", state, parts, answer.State, answer.Body)
		}
	}
}

// Create returns a change that creates a Widget with a JSON spec.
func Create(target, name, spec string) string {
	return fmt.Sprintf(`{"action": "create", "target": %q, "apiVersion": "test.example.org/v1", "kind": "Widget", "name": %q, "spec": %s}`, target, name, spec)
}

// Patch returns a change that patches a Widget's spec.
func Patch(target, name, patch string) string {
	return fmt.Sprintf(`{"action": "update", "target": %q, "kind": "Widget", "name": %q, "patch": %s}`, target, name, patch)
}

// Delete returns a change that deletes a Widget.
func Delete(target, name string) string {
	return fmt.Sprintf(`{"action": "delete", "target": %q, "kind": "Widget", "name": %q}`, target, name)
}

// With adds JSON members, such as `"description": "x"`, to a change.
func With(change, members string) string {
	return strings.TrimSuffix(change, "}") + ", " + members + "}"
}
