package forgetest

import (
	"errors"
	"slices"
	"strings"

	"github.com/claimdesk/claimdesk/gitops/forge"
	"github.com/claimdesk/claimdesk/gitops/gittest"
)

// Pull is a pull request as the server holds it.
type Pull struct {
	forge.Proposal
	Number                      int64
	State                       forge.State
	Head, MergeCommit, MergedBy string

	baseHead string
	// tree is the result of merging Head into baseHead, or "" for a conflict.
	tree string
}

type status struct {
	forge.Status
	commit, name string
	job          bool
}

var (
	errDuplicate = errors.New("a pull request already exists for this branch")
	errNoBranch  = errors.New("the branch does not exist")
)

func (s *Server) git(input string, args ...string) (string, error) {
	return gittest.Run(s.repository.Dir, input, args...)
}

func (s *Server) open(proposal forge.Proposal) (*Pull, error) {
	for _, other := range s.pulls {
		if other.Branch == proposal.Branch && other.Base == proposal.Base && s.refresh(other).State == forge.Open {
			return nil, errDuplicate
		}
	}
	pull := s.refresh(&Pull{Proposal: proposal, Number: int64(len(s.pulls) + 1), State: forge.Open})
	if pull.State != forge.Open {
		return nil, errNoBranch
	}
	s.pulls = append(s.pulls, pull)
	return pull, nil
}

// refresh catches up with pushes. Deleting the branch closes its pull request.
func (s *Server) refresh(pull *Pull) *Pull {
	if pull.State != forge.Open {
		return pull
	}
	heads, err := s.git("", "rev-parse", "refs/heads/"+pull.Branch, "refs/heads/"+pull.Base)
	if err != nil {
		pull.State = forge.Closed
		return pull
	}
	if head, baseHead, _ := strings.Cut(heads, "\n"); head != pull.Head || baseHead != pull.baseHead {
		pull.Head, pull.baseHead = head, baseHead
		if pull.tree, err = s.git("", "merge-tree", "--write-tree", baseHead, head); err != nil {
			pull.tree = ""
		}
	}
	return pull
}

// merge rebases a branch as one commit with its head's author and message, which is exact for a branch of one commit.
func (s *Server) merge(pull *Pull, method Method, message, by string) error {
	if pull.State != forge.Open || pull.tree == "" {
		return errors.New("the pull request is not mergeable")
	}
	const committer = "Forge <forge@example.org> 1700000000 +0000"
	parents, author := "parent "+pull.baseHead, committer
	switch method {
	case MergeCommit:
		parents += "\nparent " + pull.Head
	case Rebase:
		original, err := s.git("", "log", "-1", "--date=raw", "--format=%an <%ae> %ad%n%B", pull.Head)
		if err != nil {
			return err
		}
		author, message, _ = strings.Cut(original, "\n")
	}
	text := "tree " + pull.tree + "\n" + parents + "\nauthor " + author + "\ncommitter " + committer + "\n\n" + strings.TrimSpace(message) + "\n"
	commit, err := s.git(text, "hash-object", "-t", "commit", "-w", "--stdin")
	if err != nil {
		return err
	}
	if _, err := s.git("", "update-ref", "refs/heads/"+pull.Base, commit, pull.baseHead); err != nil {
		return errors.New("the base branch was modified; try the merge again")
	}
	pull.State, pull.MergeCommit, pull.MergedBy = forge.Merged, commit, by
	return nil
}

// latest lists the newest status of each name on a commit.
func (s *Server) latest(commit string) []status {
	var found []status
	for _, candidate := range slices.Backward(s.statuses) {
		if candidate.commit == commit && !slices.ContainsFunc(found, func(newer status) bool { return newer.name == candidate.name }) {
			found = append(found, candidate)
		}
	}
	return found
}

func (s *Server) statusOf(commit, name string) forge.Status {
	for _, found := range s.latest(commit) {
		if found.name == name {
			return found.Status
		}
	}
	return forge.Status{}
}

func (s *Server) lacksRequiredCheck(pull *Pull) bool {
	return slices.ContainsFunc(s.required[pull.Base], func(name string) bool { return s.statusOf(pull.Head, name).State != forge.Passed })
}
