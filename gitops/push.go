package gitops

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/storage/memory"
)

// Push moves a branch from old to tip, which need not descend from it. An empty old demands that the
// branch does not exist. After ErrStale, ErrRejected or ErrNotSent nothing has changed; after any other
// error the push may still have happened.
func (r *Repository) Push(ctx context.Context, branch, old string, tip Commit) error {
	if err := r.push(ctx, branch, old, tip); err != nil {
		return fmt.Errorf("push to %s: %w", branch, err)
	}
	return nil
}

func (r *Repository) push(ctx context.Context, branch, old string, tip Commit) error {
	command, err := newCommand(branch, old)
	if err != nil {
		return err
	}
	if command.New, err = parseID(tip.ID); err != nil {
		return err
	}
	pack, err := r.pack(tip)
	if err != nil {
		return err
	}
	if err := r.remote.update(ctx, command, pack); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	// The push stands even if the mirror fails here, which the next Fetch repairs.
	if r.keep(tip, pack) == nil {
		r.mirror.pushed = command.New
	}
	for commit := tip.built; commit != nil; {
		parent := commit.parent
		*commit, commit = built{}, parent
	}
	return nil
}

// DeleteBranch removes a branch that is at old. A branch that is already gone counts as success.
func (r *Repository) DeleteBranch(ctx context.Context, branch, old string) error {
	command, err := newCommand(branch, old)
	if err == nil && command.Name == r.branch {
		err = errors.New("it is the branch that is being served")
	}
	if err == nil {
		err = r.remote.update(ctx, command, nil)
	}
	if err != nil {
		return fmt.Errorf("delete %s: %w", branch, err)
	}
	return nil
}

func newCommand(branch, old string) (*packp.Command, error) {
	name, err := branchRef(branch)
	command := &packp.Command{Name: name}
	if err == nil && old != "" {
		command.Old, err = parseID(old)
	}
	return command, err
}

// pack encodes the objects of tip and its ancestors that have not been pushed.
func (r *Repository) pack(tip Commit) ([]byte, error) {
	var objects []plumbing.EncodedObject
	r.mu.Lock()
	for commit := tip.built; commit != nil; commit = commit.parent {
		objects = append(objects, commit.objects...)
	}
	r.mu.Unlock()
	storage, ids := inMemory(objects)
	var pack bytes.Buffer
	_, err := packfile.NewEncoder(&pack, storage, true).Encode(ids, deltaWindow)
	return pack.Bytes(), err
}

func inMemory(objects []plumbing.EncodedObject) (*memory.Storage, []plumbing.Hash) {
	storage := memory.NewStorage()
	for _, encoded := range objects {
		storage.Objects[encoded.Hash()] = encoded
	}
	return storage, slices.Collect(maps.Keys(storage.Objects))
}

// keep adds a built commit's pack to the mirror. It needs the lock.
func (r *Repository) keep(tip Commit, pack []byte) error {
	if r.mirror.has(plumbing.NewHash(tip.ID)) {
		return nil
	}
	// An empty mirror has just been cleared, and lacks the commit's ancestors.
	if !tip.built.unpushed() || r.mirror.head.IsZero() {
		return fmt.Errorf("commit %s: %w", tip.ID, ErrNotFound)
	}
	return r.mirror.add(bytes.NewReader(pack))
}

// update sends one command, whose old hash the server compares while it holds the branch's lock.
func (r *remote) update(ctx context.Context, command *packp.Command, pack []byte) error {
	admitted := false
	err := converse(ctx, r, r.transport.NewReceivePackSession,
		func(ctx context.Context, session transport.ReceivePackSession, advertised *packp.AdvRefs) error {
			admitted = true
			current := advertised.References[command.Name.String()]
			switch {
			case current.IsZero() && command.New.IsZero():
				return nil
			case current != command.Old:
				return ErrStale
			case current == command.New:
				return nil
			}
			return send(ctx, session, advertised.Capabilities, command, pack)
		})
	if !admitted {
		return fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	if !errors.Is(err, ErrRejected) {
		return err
	}
	// Servers word a lost race in many ways, so ask where the branch is now.
	current, lookupErr := r.head(ctx, command.Name)
	switch {
	case lookupErr != nil:
		return lookupErr
	case current.IsZero() && command.New.IsZero():
		return nil
	case current != command.Old:
		return ErrStale
	case strings.Contains(err.Error(), "cannot lock ref"):
		return errors.New("another push holds the branch's lock on the server")
	}
	return err
}

func send(ctx context.Context, session transport.ReceivePackSession, offered *capability.List, command *packp.Command, pack []byte) error {
	var remarks bytes.Buffer
	request := packp.NewReferenceUpdateRequestFromCapabilities(offered)
	request.Commands, request.Progress = []*packp.Command{command}, &remarks
	if pack != nil {
		request.Packfile = io.NopCloser(bytes.NewReader(pack))
	}
	if offered.Supports(capability.Sideband64k) {
		if err := request.Capabilities.Set(capability.Sideband64k); err != nil {
			return err
		}
	}
	report, err := session.ReceivePack(ctx, request)
	switch {
	case report == nil && err == nil, report != nil && report.Error() == nil && len(report.CommandStatuses) != 1:
		return errors.New("the server did not say whether it took the push")
	case report == nil || report.UnpackStatus != "ok":
		return err
	case report.Error() != nil:
		reason := strings.Fields(report.CommandStatuses[0].Status + " " + remarks.String())
		return fmt.Errorf("%w: %s", ErrRejected, strings.Join(reason, " "))
	}
	return nil
}
