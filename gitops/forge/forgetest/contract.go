package forgetest

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/claimdesk/claimdesk/gitops"
	"github.com/claimdesk/claimdesk/gitops/forge"
)

// Run checks the contract of forge.Forge, giving each case a new repository from start.
func Run(t *testing.T, start func(*testing.T) Subject) {
	for name, run := range map[string]func(*scene){
		"opens once and keeps the text current": opensOnce,
		"opens once after a lost answer":        opensAfterLostAnswer,
		"keeps titles and bodies harmless":      keepsTextHarmless,
		"merges once":                           mergesOnce,
		"merges after a lost answer":            mergesAfterLostAnswer,
		"refuses a moved head":                  refusesMovedHead,
		"refuses a head that moves meanwhile":   refusesRacingHead,
		"waits for checks":                      waitsForChecks,
		"reads every page of checks":            readsEveryPage,
		"waits for branch protection":           waitsForProtection,
		"reads branch protection":               readsProtection,
		"waits out a conflict":                  waitsOutConflict,
		"keeps the commit by rebase":            func(s *scene) { mergesBy(s, Rebase) },
		"keeps the trailer by squash":           func(s *scene) { mergesBy(s, Squash) },
		"notices a person's merge":              noticesMerge,
		"closes once":                           closesOnce,
		"hides a wrong token":                   hidesToken,
	} {
		t.Run(name, func(t *testing.T) { run(newScene(t, start(t))) })
	}
}

func opensOnce(s *scene) {
	head := s.push("a", "a.yaml")
	first := s.ensure("a")
	want := forge.PullRequest{Number: first.Number, URL: first.URL, State: forge.Open, Head: head, Base: "main"}
	if diff := cmp.Diff(want, s.ensure("a")); diff != "" || !strings.HasPrefix(first.URL, "http") {
		s.Errorf("opened at %q, then found (-want +got):\n%s", first.URL, diff)
	}
	_, err := s.forge.Ensure(s.Context(), forge.Proposal{Branch: branch("a"), Base: "main", Title: "New title", Body: "New body"})
	s.check(err)
	if title, body := s.Site.Describe(first.Number); title != "New title" || body != "New body" {
		s.Errorf("title, body = %q, %q", title, body)
	}
	s.push("b", "b.yaml")
	if s.ensure("b").Number == first.Number {
		s.Error("two branches share a pull request")
	}
	writes := s.network.writes
	if s.ensure("b"); s.network.writes != writes {
		s.Error("an unchanged pull request was written to")
	}
}

func opensAfterLostAnswer(s *scene) {
	s.push("a", "a.yaml")
	s.network.loseAnswer = true
	if _, err := s.forge.Ensure(s.Context(), proposal("a")); !errors.Is(err, errLost) {
		s.Fatalf("got %v, want the lost answer", err)
	}
	if pull := s.ensure("a"); pull.Number != 1 {
		s.Errorf("number = %d, want the first", pull.Number)
	}
}

func keepsTextHarmless(s *scene) {
	head := s.push("a", "a.yaml")
	hostile := proposal("a")
	hostile.Title = "Draft: WIP @all fixes #1\n[skip ci] " + strings.Repeat("é", 300)
	hostile.Body = forge.Block("diff", strings.Repeat("/merge\ncloses #1\n", 10_000))
	pull, err := s.forge.Ensure(s.Context(), hostile)
	s.check(err)
	title, body := s.Site.Describe(pull.Number)
	for _, live := range []string{"@all", "fixes #1", "closes #1", "[skip ci]", "\n/merge"} {
		if strings.Contains(title+body, live) {
			s.Errorf("%q reached the forge", live)
		}
	}
	s.merge(pull.Number, head)
}

func mergesOnce(s *scene) {
	head, number := s.open("a")
	commit := s.merge(number, head)
	if tip := s.fetch(); tip.ID != commit || tip.Tree.File("a.yaml") == nil || s.landed("a") != head {
		s.Errorf("main is at %s with the request in %q, want %s with %s", tip.ID, s.landed("a"), commit, head)
	}
	s.check(s.git.DeleteBranch(s.Context(), branch("a"), head))
	if again := s.merge(number, head); again != commit {
		s.Errorf("a second merge gave %s, want %s", again, commit)
	}
	s.check(s.forge.Close(s.Context(), number))
	if pull := s.ensure("a"); pull.Number != number || pull.State != forge.Merged || pull.Head != head || pull.MergeCommit != commit || pull.MergedBy != Bot {
		s.Errorf("found %+v", pull)
	}
}

func mergesAfterLostAnswer(s *scene) {
	head, number := s.open("a")
	s.eventually(func() bool {
		s.network.loseAnswer = true
		_, err := s.forge.Merge(s.Context(), number, head)
		return errors.Is(err, errLost) && s.landed("a") != ""
	})
	landed := s.fetch().ID
	if commit := s.merge(number, head); commit != landed || s.fetch().ID != landed {
		s.Errorf("the retry gave %s, want %s and no new commit", commit, landed)
	}
}

func refusesMovedHead(s *scene) {
	approved, number := s.open("a")
	moved := s.push("a", "other.yaml")
	s.eventually(func() bool { return s.get(number).Head == moved })
	if _, err := s.forge.Merge(s.Context(), number, approved); !errors.Is(err, forge.ErrHeadMoved) || s.landed("a") != "" {
		s.Errorf("got %v, want ErrHeadMoved and no merge", err)
	}
}

func refusesRacingHead(s *scene) {
	approved, number := s.open("a")
	s.network.beforeWrite = func() { s.push("a", "other.yaml") }
	s.eventually(func() bool {
		_, err := s.forge.Merge(s.Context(), number, approved)
		if s.landed("a") != "" {
			s.Fatal("a commit that nobody approved was merged")
		}
		return errors.Is(err, forge.ErrHeadMoved)
	})
}

func waitsForChecks(s *scene) {
	head, number := s.open("a")
	s.check(s.forge.SetStatus(s.Context(), head, forge.Status{State: forge.Passed}))
	for _, state := range []forge.CheckState{forge.Pending, forge.Failed} {
		s.Site.SetCheck(head, "policy", state)
		if diff := cmp.Diff([]forge.Check{{Name: "policy", State: state}}, s.get(number).Checks); diff != "" {
			s.Error(diff)
		}
		if reason := s.waits(number, head); !strings.Contains(reason, "policy") {
			s.Errorf("the reason %q does not name the check", reason)
		}
	}
	s.Site.SetCheck(head, "policy", forge.Passed)
	s.merge(number, head)
}

func readsEveryPage(s *scene) {
	head, number := s.open("a")
	const jobs = 105
	for i := range jobs {
		s.Site.SetCheck(head, fmt.Sprint("job-", i), forge.Passed)
	}
	if checks := s.get(number).Checks; len(checks) != jobs {
		s.Errorf("got %d checks, want %d", len(checks), jobs)
	}
}

func waitsForProtection(s *scene) {
	s.Site.Protect("main", forge.StatusContext)
	base := s.fetch()
	if err := s.git.Push(s.Context(), "main", base.ID, s.build("direct", "direct.yaml")); !errors.Is(err, gitops.ErrRejected) {
		s.Errorf("a direct push gave %v, want ErrRejected", err)
	}
	head, number := s.open("a")
	for _, description := range []string{"Waiting", strings.Repeat("Still waiting. ", 40)} {
		s.check(s.forge.SetStatus(s.Context(), head, forge.Status{State: forge.Pending, Description: description}))
	}
	s.eventually(func() bool { return !strings.Contains(s.waits(number, head), "working out") })
	approved := forge.Status{State: forge.Passed, Description: "Approved", URL: "https://portal.example.org/requests/a"}
	s.check(s.forge.SetStatus(s.Context(), head, approved))
	writes := s.network.writes
	if s.check(s.forge.SetStatus(s.Context(), head, approved)); s.network.writes != writes {
		s.Error("an unchanged status was written again")
	}
	s.merge(number, head)
}

func waitsOutConflict(s *scene) {
	first, second := s.push("a", "shared.yaml"), s.push("b", "shared.yaml")
	number := s.ensure("b").Number
	s.merge(s.ensure("a").Number, first)
	s.waits(number, second)
	replanned := s.push("b", "shared.yaml")
	s.eventually(func() bool { return s.get(number).Head == replanned })
	s.merge(number, replanned)
}

func mergesBy(s *scene, method Method) {
	s.Site.AllowOnly(method)
	head, number := s.open("a")
	s.check(s.git.Push(s.Context(), "main", s.fetch().ID, s.build("other", "other.yaml")))
	if commit := s.merge(number, head); s.landed("a") != commit {
		s.Errorf("the request landed as %q, want %s", s.landed("a"), commit)
	}
	history, err := s.git.History(s.Context(), s.fetch(), "a.yaml", 1)
	s.check(err)
	if method == Rebase && history[0].Author.Name != requester {
		s.Errorf("author = %v, want the requester", history[0].Author)
	}
}

func noticesMerge(s *scene) {
	head, number := s.open("a")
	s.Site.MergeAsPerson(number)
	later := s.push("a", "later.yaml")
	if pull := s.get(number); pull.State != forge.Merged || pull.Head != head || pull.MergeCommit != s.fetch().ID || pull.MergedBy == "" || pull.MergedBy == Bot {
		s.Errorf("got %+v, want a person's merge of %s", pull, head)
	}
	if _, err := s.forge.Merge(s.Context(), number, later); !errors.Is(err, forge.ErrHeadMoved) {
		s.Errorf("merging a head that was not the merged one gave %v", err)
	}
}

func closesOnce(s *scene) {
	head, number := s.open("a")
	s.check(s.forge.Close(s.Context(), number))
	s.check(s.forge.Close(s.Context(), number))
	if pull := s.ensure("a"); pull.Number != number || pull.State != forge.Closed || pull.MergeCommit != "" {
		s.Errorf("found %+v", pull)
	}
	if _, err := s.forge.Merge(s.Context(), number, head); !errors.Is(err, forge.ErrClosed) {
		s.Errorf("got %v, want ErrClosed", err)
	}
	_, number = s.open("b")
	s.Site.CloseAsPerson(number)
	if state := s.get(number).State; state != forge.Closed {
		s.Errorf("state = %s after a person closed it", state)
	}
}

func hidesToken(s *scene) {
	const wrong = "planted-wrong-token"
	client, err := s.Connect(wrong, nil)
	s.check(err)
	if _, err = client.Ensure(s.Context(), proposal("a")); err == nil || strings.Contains(err.Error(), wrong) || !strings.Contains(err.Error(), "401") {
		s.Errorf("got %v, want a 401 without the token", err)
	}
}
