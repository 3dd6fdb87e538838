package gitops

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
	"github.com/go-git/go-git/v5/plumbing/transport"
)

// download brings the commit that pick chooses from the server's references into the mirror, with its history.
func (r *Repository) download(ctx context.Context, pick func(map[string]plumbing.Hash) plumbing.Hash) (id plumbing.Hash, err error) {
	err = converse(ctx, r.remote, r.remote.transport.NewUploadPackSession,
		func(ctx context.Context, session transport.UploadPackSession, advertised *packp.AdvRefs) error {
			if id = pick(advertised.References); id.IsZero() {
				return ErrNotFound
			}
			request, err := r.requestFor(id, advertised.Capabilities)
			if err != nil || len(request.Wants) == 0 {
				return err
			}
			return r.receive(ctx, session, request)
		})
	return id, err
}

// requestFor wants nothing if the mirror has the commit.
func (r *Repository) requestFor(id plumbing.Hash, offered *capability.List) (*packp.UploadPackRequest, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.mirror.damaged {
		if err := r.mirror.clear(); err != nil {
			return nil, fmt.Errorf("clear the damaged mirror: %w", err)
		}
	}
	request := packp.NewUploadPackRequestFromCapabilities(offered)
	if !r.mirror.has(id) {
		request.Wants, request.Haves = []plumbing.Hash{id}, r.mirror.recent()
	}
	if offered.Supports(capability.NoProgress) {
		return request, request.Capabilities.Set(capability.NoProgress)
	}
	return request, nil
}

// receive spools the pack to a file first, so that a slow server does not hold the lock.
func (r *Repository) receive(ctx context.Context, session transport.UploadPackSession, request *packp.UploadPackRequest) error {
	spool, err := r.mirror.newSpool()
	if err != nil {
		return fmt.Errorf("write to the mirror: %w", err)
	}
	defer os.Remove(spool.Name())
	defer spool.Close()

	response, err := session.UploadPack(ctx, request)
	if err != nil {
		return err
	}
	defer response.Close()
	var pack io.Reader = response
	if request.Capabilities.Supports(capability.Sideband64k) {
		pack = sideband.NewDemuxer(sideband.Sideband64k, response)
	} else if request.Capabilities.Supports(capability.Sideband) {
		pack = sideband.NewDemuxer(sideband.Sideband, response)
	}
	size, err := io.Copy(spool, pack)
	if err != nil {
		_, _ = io.Copy(io.Discard, response) // Closing waits for a local Git, which waits to be read.
		return fmt.Errorf("receive objects: %w", err)
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	return r.mirror.add(io.NewSectionReader(spool, 0, size))
}
