package gitops

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// graph is the shape of the history read so far. It states facts about commits, never about the
// branch, so a force-push makes none of it wrong. A node is added only after all its ancestors.
type graph struct {
	nodes    map[plumbing.Hash]*node
	requests map[string][]*node
}

// node never changes once it is in the graph, except for changed, which needs the lock.
type node struct {
	id, tree plumbing.Hash
	parents  []*node
	// generation is greater than that of every ancestor.
	generation int
	changed    pathFilter
}

func newGraph() graph {
	return graph{nodes: map[plumbing.Hash]*node{}, requests: map[string][]*node{}}
}

// Landed returns the commit in head's history that carries a request's trailer, or "".
// Of several, such as a commit and the merge that repeats its message, it is the earliest.
func (r *Repository) Landed(ctx context.Context, head Commit, requestID string) (commit string, err error) {
	r.mu.Lock()
	for ; head.built.unpushed(); head = (Commit{ID: head.built.parentID, built: head.built.parent}) {
		if requestID != "" && head.built.requestID == requestID {
			commit = head.ID
		}
	}
	r.mu.Unlock()
	top, err := r.indexCommit(ctx, head)
	if err != nil {
		return "", fmt.Errorf("look for request %s: %w", requestID, err)
	}
	r.mu.Lock()
	candidates := slices.Clone(r.graph.requests[requestID])
	r.mu.Unlock()
	slices.SortFunc(candidates, byGeneration)
	for _, candidate := range candidates {
		if top.reaches(candidate) {
			return candidate.id.String(), nil
		}
	}
	return commit, nil
}

// Contains reports whether ancestor is descendant, or in its history. The descendant must have been
// fetched or pushed, or be the head of a branch on the server; otherwise the error is ErrNotFound.
func (r *Repository) Contains(ctx context.Context, descendant, ancestor string) (bool, error) {
	ancestorID, err := parseID(ancestor)
	if err != nil {
		return false, err
	}
	top, err := r.indexCommit(ctx, Commit{ID: descendant})
	if err != nil {
		return false, fmt.Errorf("read the history of %s: %w", descendant, err)
	}
	r.mu.Lock()
	target := r.graph.nodes[ancestorID]
	r.mu.Unlock()
	return target != nil && top.reaches(target), nil
}

func byGeneration(a, b *node) int { return a.generation - b.generation }

func (n *node) reaches(target *node) bool {
	seen := map[*node]bool{}
	for stack := []*node{n}; len(stack) > 0; {
		n, stack = stack[len(stack)-1], stack[:len(stack)-1]
		if n == target {
			return true
		}
		if n.generation > target.generation && !seen[n] {
			seen[n] = true
			stack = append(stack, n.parents...)
		}
	}
	return false
}

// indexCommit adds a commit and its ancestors to the graph, reading only those that are new to it.
func (r *Repository) indexCommit(ctx context.Context, head Commit) (*node, error) {
	id, err := parseID(head.ID)
	if err != nil {
		return nil, err
	}
	if top := r.node(id); top != nil {
		return top, nil
	}
	if err := r.obtain(ctx, head); err != nil {
		return nil, err
	}
	type visit struct {
		id     plumbing.Hash
		commit *object.Commit
	}
	for stack := []*visit{{id: id}}; len(stack) > 0; {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		next := stack[len(stack)-1]
		switch {
		case next.commit != nil:
			r.addNode(next.commit)
			fallthrough
		case r.node(next.id) != nil:
			stack = stack[:len(stack)-1]
		default:
			if next.commit, err = r.readCommit(next.id); err != nil {
				return nil, err
			}
			for _, parent := range next.commit.ParentHashes {
				stack = append(stack, &visit{id: parent})
			}
		}
	}
	return r.node(id), nil
}

// obtain sees to it that the mirror has a commit, which may be only built, or only on the server.
func (r *Repository) obtain(ctx context.Context, commit Commit) error {
	pack, err := r.pack(commit)
	if err != nil {
		return err
	}
	r.mu.Lock()
	err = r.keep(commit, pack)
	r.mu.Unlock()
	if !errors.Is(err, ErrNotFound) {
		return err
	}
	_, err = r.download(ctx, func(refs map[string]plumbing.Hash) plumbing.Hash {
		if id := plumbing.NewHash(commit.ID); slices.Contains(slices.Collect(maps.Values(refs)), id) {
			return id
		}
		return plumbing.ZeroHash
	})
	return err
}

func (r *Repository) node(id plumbing.Hash) *node {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.graph.nodes[id]
}

func (r *Repository) addNode(commit *object.Commit) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.graph.nodes[commit.Hash] != nil {
		return
	}
	added := &node{id: commit.Hash, tree: commit.TreeHash}
	for _, id := range commit.ParentHashes {
		parent := r.graph.nodes[id]
		added.parents = append(added.parents, parent)
		added.generation = max(added.generation, parent.generation+1)
	}
	r.graph.nodes[added.id] = added
	for _, request := range requestIDs(commit.Message) {
		r.graph.requests[request] = append(r.graph.requests[request], added)
	}
}

// requestIDs reads every line, since a squash leaves trailers in the middle of a message.
func requestIDs(message string) []string {
	var ids []string
	for line := range strings.Lines(message) {
		if id, found := strings.CutPrefix(line, requestTrailer); found {
			ids = append(ids, strings.Clone(strings.TrimSpace(id)))
		}
	}
	return ids
}
