package gitops

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// LogEntry is a commit that changed a file.
type LogEntry struct {
	ID, Subject string
	Author      Person
	When        time.Time
	RequestID   string
	// Blob is the file's content after the commit, or "" if the commit deleted it.
	Blob string
}

// History lists at most limit commits that changed a file's content, newest first. Like git log,
// it follows a merge into the parent that the file came from.
func (r *Repository) History(ctx context.Context, head Commit, path string, limit int) ([]LogEntry, error) {
	entries, err := r.history(ctx, head, path, limit)
	if err != nil {
		return nil, fmt.Errorf("read the history of %s: %w", path, err)
	}
	return entries, nil
}

func (r *Repository) history(ctx context.Context, head Commit, path string, limit int) ([]LogEntry, error) {
	top, err := r.indexCommit(ctx, head)
	if err != nil {
		return nil, err
	}
	var entries []LogEntry
	for queue := []*node{top}; len(queue) > 0 && len(entries) < limit; {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		commit := queue[len(queue)-1]
		queue = queue[:len(queue)-1]
		source, blob, err := r.sourceOf(commit, path)
		if err != nil {
			return nil, err
		}
		follow := []*node{source}
		if source == nil {
			follow = commit.parents
			if len(commit.parents) > 0 || !blob.IsZero() {
				entry, err := r.logEntry(commit.id, blob)
				if err != nil {
					return nil, err
				}
				entries = append(entries, entry)
			}
		}
		for _, parent := range follow {
			if !slices.Contains(queue, parent) {
				queue = append(queue, parent)
			}
		}
		slices.SortStableFunc(queue, byGeneration)
	}
	return entries, nil
}

// sourceOf returns the first parent that has the same file as the commit or, if none has, the commit's blob.
func (r *Repository) sourceOf(commit *node, path string) (source *node, blob plumbing.Hash, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(commit.parents) > 0 {
		if commit.changed == (pathFilter{}) {
			if commit.changed, err = changedPaths(r.mirror, commit.parents[0].tree, commit.tree); err != nil {
				return nil, blob, err
			}
		}
		if !commit.changed.mayHold(path) {
			return commit.parents[0], blob, nil
		}
	}
	if blob, err = blobAt(r.mirror, commit.tree, path); err != nil {
		return nil, blob, err
	}
	for _, parent := range commit.parents {
		if before, err := blobAt(r.mirror, parent.tree, path); err != nil || before == blob {
			return parent, blob, err
		}
	}
	return nil, blob, nil
}

// blobAt returns the zero hash if there is no such file.
func blobAt(m *mirror, treeID plumbing.Hash, path string) (plumbing.Hash, error) {
	name, rest, nested := strings.Cut(path, "/")
	tree, err := m.tree(treeID)
	for err == nil && len(tree) > 0 {
		var entry rawEntry
		if entry, tree, err = tree.next(); err != nil || string(entry.name) != name || entry.is(filemode.Dir) != nested {
			continue
		}
		if nested {
			return blobAt(m, entry.id, rest)
		}
		return entry.id, nil
	}
	return plumbing.ZeroHash, err
}

func (r *Repository) logEntry(id, blob plumbing.Hash) (LogEntry, error) {
	commit, err := r.readCommit(id)
	if err != nil {
		return LogEntry{}, err
	}
	entry := LogEntry{ID: id.String(), Author: Person{commit.Author.Name, commit.Author.Email}, When: commit.Author.When}
	entry.Subject, _, _ = strings.Cut(commit.Message, "\n")
	if ids := requestIDs(commit.Message); len(ids) > 0 {
		entry.RequestID = ids[len(ids)-1]
	}
	if !blob.IsZero() {
		entry.Blob = blob.String()
	}
	return entry, nil
}
