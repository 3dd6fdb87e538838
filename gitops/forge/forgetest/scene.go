package forgetest

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/claimdesk/claimdesk/gitops"
	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/gitops/forge"
)

// Subject is a repository with a branch main, on the forge under test.
type Subject struct {
	// Token belongs to a user named Bot.
	GitURL, Token string
	Connect       func(token string, client *http.Client) (Client, error)
	Site          Site
}

// Client is what each forge's package offers.
type Client interface {
	forge.Forge
	Protection(ctx context.Context, branch string) (forge.Protection, error)
	GitToken(ctx context.Context) (username, token string, err error)
}

// Site is what people and CI do on the forge. Server implements it.
type Site interface {
	SetCheck(commit, name string, state forge.CheckState)
	Protect(branch string, required ...string)
	AllowOnly(method Method)
	MergeAsPerson(number int64)
	CloseAsPerson(number int64)
	Describe(number int64) (title, body string)
}

const requester = "dev-a"

var errLost = errors.New("the answer was lost")

// network stands between a client and the forge. Each fault applies to the next write.
type network struct {
	writes      int
	beforeWrite func()
	loseAnswer  bool
}

func (n *network) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodGet {
		return http.DefaultTransport.RoundTrip(request)
	}
	faults := *n
	*n = network{writes: n.writes + 1}
	if faults.beforeWrite != nil {
		faults.beforeWrite()
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err == nil && faults.loseAnswer {
		return nil, errors.Join(errLost, response.Body.Close())
	}
	return response, err
}

// scene is one case of the contract. Its requests have one-word ids, and a branch each.
type scene struct {
	*testing.T
	Subject
	network *network
	forge   forge.Forge
	git     *gitops.Repository
}

func newScene(t *testing.T, subject Subject) *scene {
	s := &scene{T: t, Subject: subject, network: &network{}}
	client, err := subject.Connect(subject.Token, &http.Client{Transport: s.network})
	s.check(err)
	s.forge = client
	s.git, err = gitops.Open(t.Context(), gitops.Config{URL: subject.GitURL, Branch: "main", Dir: t.TempDir(), Token: client.GitToken})
	s.check(err)
	return s
}

func branch(id string) string { return "claimdesk/" + id }

func proposal(id string) forge.Proposal {
	return forge.Proposal{Branch: branch(id), Base: "main", Title: "Create " + id, Body: "Please review.\n"}
}

func (s *scene) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// eventually allows for a real forge, which digests pushes in the background.
func (s *scene) eventually(done func() bool) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatal("the forge never reached the expected state")
		}
	}
}

func (s *scene) fetch() gitops.Commit {
	s.Helper()
	head, err := s.git.Fetch(s.Context())
	s.check(err)
	return head
}

func (s *scene) landed(id string) string {
	s.Helper()
	commit, err := s.git.Landed(s.Context(), s.fetch(), id)
	s.check(err)
	return commit
}

func (s *scene) build(id, path string) gitops.Commit {
	s.Helper()
	commit, err := s.git.Build(s.fetch(), gitops.Draft{
		Changes: []files.Change{{Path: path, Data: []byte("request: " + id + "\n")}},
		Subject: "Create " + id, Author: gitops.Person{Name: requester, Email: requester + "@example.org"}, RequestID: id,
	})
	s.check(err)
	return commit
}

// push replaces the request's branch with one commit on top of main.
func (s *scene) push(id, path string) (head string) {
	s.Helper()
	old, err := s.git.BranchHead(s.Context(), branch(id))
	s.check(err)
	commit := s.build(id, path)
	s.check(s.git.Push(s.Context(), branch(id), old, commit))
	return commit.ID
}

func (s *scene) ensure(id string) forge.PullRequest {
	s.Helper()
	pull, err := s.forge.Ensure(s.Context(), proposal(id))
	s.check(err)
	return pull
}

func (s *scene) open(id string) (head string, number int64) {
	s.Helper()
	return s.push(id, id+".yaml"), s.ensure(id).Number
}

func (s *scene) get(number int64) forge.PullRequest {
	s.Helper()
	pull, err := s.forge.Get(s.Context(), number)
	s.check(err)
	return pull
}

func (s *scene) merge(number int64, head string) (commit string) {
	s.Helper()
	s.eventually(func() bool {
		var err error
		commit, err = s.forge.Merge(s.Context(), number, head)
		if _, waiting := errors.AsType[*forge.WaitError](err); waiting {
			return false
		}
		s.check(err)
		return true
	})
	return commit
}

func (s *scene) waits(number int64, head string) (reason string) {
	s.Helper()
	_, err := s.forge.Merge(s.Context(), number, head)
	wait, ok := errors.AsType[*forge.WaitError](err)
	if !ok {
		s.Fatalf("merge gave %v, want a wait", err)
	}
	return wait.Reason
}
