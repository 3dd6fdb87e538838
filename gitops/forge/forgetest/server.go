// Package forgetest holds the contract that every forge must meet, and GitHub and GitLab test
// servers written from the published API descriptions. The servers work on a real bare repository
// and really merge, so they need Git 2.38 or later.
package forgetest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/claimdesk/claimdesk/gitops/forge"
	"github.com/claimdesk/claimdesk/gitops/gittest"
)

// Names on every test server.
const (
	Repo   = "platform/flux"
	Token  = "planted-forge-token"
	Bot    = "claimdesk"
	Person = "person"
)

// Method is a way to merge.
type Method string

// The merge methods.
const (
	MergeCommit Method = "merge"
	Rebase      Method = "rebase"
	Squash      Method = "squash"
)

// Server is a forge on loopback. Its methods are safe for concurrent use.
type Server struct {
	// URL is the site, and GitURL the repository over HTTP with Token as the password.
	URL, GitURL string

	tb         testing.TB
	repository *gittest.Repository

	mu           sync.Mutex
	pulls        []*Pull
	statuses     []status
	methods      []Method
	required     map[string][]string
	exempt       bool
	rulesets     bool
	down         bool
	limitedUntil time.Time
	timeOuts     []string
	calls        int
}

func newServer(tb testing.TB, dir string, routes func(*Server, *http.ServeMux)) *Server {
	tb.Helper()
	s := &Server{tb: tb, repository: gittest.At(tb, dir), methods: []Method{MergeCommit, Rebase, Squash}, required: map[string][]string{}}
	api, site := http.NewServeMux(), http.NewServeMux()
	routes(s, api)
	site.Handle("/repo.git/", s.repository.Handler(Token))
	site.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { s.serve(api, w, r) })
	server := httptest.NewServer(site)
	tb.Cleanup(server.Close)
	s.URL, s.GitURL = server.URL, server.URL+"/repo.git"
	return s
}

// SetDown makes the API answer 503, or recover. Git keeps working.
func (s *Server) SetDown(down bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = down
}

// LimitUntil makes the API refuse calls for having used up the rate limit.
func (s *Server) LimitUntil(until time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.limitedUntil = until
}

// TimeOutAfterActing makes the next write whose path contains part take effect but answer 504, as a
// gateway does that stopped waiting. On GitHub, "/pulls", "/statuses" and "/merge" are such parts; "" is any write.
func (s *Server) TimeOutAfterActing(part string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timeOuts = append(s.timeOuts, part)
}

// Calls counts the API calls that would count against a rate limit.
func (s *Server) Calls() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls
}

// SetCheck reports a CI job's state on a commit.
func (s *Server) SetCheck(commit, name string, state forge.CheckState) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.statuses = append(s.statuses, status{commit: commit, name: name, job: true, Status: forge.Status{State: state}})
}

// Status returns what Claimdesk last reported on a commit.
func (s *Server) Status(commit string) forge.Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.statusOf(commit, forge.StatusContext)
}

// Protect refuses pushes to one branch, and makes its pull requests need the named checks.
func (s *Server) Protect(branch string, required ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.repository.Protect(branch)
	s.required[branch] = required
}

// AllowOnly turns off the other merge methods.
func (s *Server) AllowOnly(method Method) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.methods = []Method{method}
}

// Pulls lists all pull requests, oldest first.
func (s *Server) Pulls() []Pull {
	s.mu.Lock()
	defer s.mu.Unlock()
	var pulls []Pull
	for _, pull := range s.pulls {
		pulls = append(pulls, *s.refresh(pull))
	}
	return pulls
}

// Describe returns a pull request's title and body.
func (s *Server) Describe(number int64) (title, body string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pulls[number-1].Title, s.pulls[number-1].Body
}

// MergeAsPerson merges as an administrator would on the site, whatever the checks say.
func (s *Server) MergeAsPerson(number int64) {
	s.tb.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	pull := s.refresh(s.pulls[number-1])
	if err := s.merge(pull, s.methods[0], pull.Title, Person); err != nil {
		s.tb.Fatal(err)
	}
}

// CloseAsPerson closes a pull request on the site.
func (s *Server) CloseAsPerson(number int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refresh(s.pulls[number-1]).State = forge.Closed
}

// serve runs one API call at a time, through the switches.
func (s *Server) serve(api http.Handler, w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls++
	_, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	credential := bearer + r.Header.Get("Private-Token")
	switch {
	case s.down:
		refuse(w, http.StatusServiceUnavailable, "Service Unavailable")
	case time.Now().Before(s.limitedUntil):
		prefix, code := "X-RateLimit-", http.StatusForbidden
		if strings.HasPrefix(r.URL.Path, gitLabAPI) {
			prefix, code = "RateLimit-", http.StatusTooManyRequests
		}
		w.Header().Set(prefix+"Remaining", "0")
		w.Header().Set(prefix+"Reset", strconv.FormatInt(s.limitedUntil.Unix(), 10))
		refuse(w, code, "Retry later")
	case credential != Token && !strings.HasSuffix(r.URL.Path, "/access_tokens"):
		refuse(w, http.StatusUnauthorized, "Bad credentials: "+credential)
	case s.timesOut(r):
		api.ServeHTTP(httptest.NewRecorder(), r)
		refuse(w, http.StatusGatewayTimeout, "Gateway Timeout")
	default:
		api.ServeHTTP(w, r)
	}
}

func (s *Server) timesOut(r *http.Request) bool {
	i := slices.IndexFunc(s.timeOuts, func(part string) bool { return strings.Contains(r.URL.Path, part) })
	if i < 0 || r.Method == http.MethodGet {
		return false
	}
	s.timeOuts = slices.Delete(s.timeOuts, i, i+1)
	return true
}

// object is a JSON object, spelt out as the API description has it and not taken from the client's library.
type object = map[string]any

func (s *Server) reply(w http.ResponseWriter, r *http.Request, code int, value any) {
	body, _ := json.Marshal(value) // Only plain values are given.
	tag := fmt.Sprintf(`W/"%x"`, sha256.Sum256(body))
	if r.Header.Get("If-None-Match") == tag {
		s.calls--
		w.WriteHeader(http.StatusNotModified)
		return
	}
	w.Header().Set("ETag", tag)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_, _ = w.Write(body)
}

func refuse(w http.ResponseWriter, code int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(object{"message": message})
}

func decode(w http.ResponseWriter, r *http.Request, into any) bool {
	err := json.NewDecoder(r.Body).Decode(into)
	if err != nil {
		refuse(w, http.StatusBadRequest, err.Error())
	}
	return err == nil
}

// page cuts out the requested part of a list, and links to the next as both forges do.
func (s *Server) page(w http.ResponseWriter, r *http.Request, items []object) []object {
	query := r.URL.Query()
	number, _ := strconv.Atoi(query.Get("page"))
	size, _ := strconv.Atoi(query.Get("per_page"))
	if size == 0 {
		size = 20
	}
	number, size = max(number, 1), min(size, 100)
	if number*size < len(items) {
		query.Set("page", strconv.Itoa(number+1))
		w.Header().Set("X-Next-Page", query.Get("page"))
		w.Header().Set("Link", fmt.Sprintf(`<%s%s?%s>; rel="next"`, s.URL, r.URL.EscapedPath(), query.Encode()))
	}
	return append([]object{}, items[min((number-1)*size, len(items)):min(number*size, len(items))]...)
}

// withPull serves a route that has the pull request's {number}.
func (s *Server) withPull(handle func(http.ResponseWriter, *http.Request, *Pull)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		number, _ := strconv.Atoi(r.PathValue("number"))
		if number < 1 || number > len(s.pulls) {
			refuse(w, http.StatusNotFound, "Not Found")
			return
		}
		handle(w, r, s.refresh(s.pulls[number-1]))
	}
}

func (s *Server) getCommit(w http.ResponseWriter, r *http.Request) {
	message, err := s.git("", "log", "-1", "--format=%B", "--end-of-options", r.PathValue("commit"))
	if err != nil {
		refuse(w, http.StatusNotFound, "Not Found")
		return
	}
	s.reply(w, r, http.StatusOK, object{"message": message})
}
