package gitops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/transport"
	"github.com/go-git/go-git/v5/plumbing/transport/file"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
	gitssh "github.com/go-git/go-git/v5/plumbing/transport/ssh"

	"github.com/claimdesk/claimdesk/gitops/internal/wire"
)

// sessionTimeout ends a call to a silent server when the caller set no earlier deadline.
const sessionTimeout = 15 * time.Minute

// remote opens sessions with the server. It has its own transport, so go-git's registry is not used.
type remote struct {
	endpoint  transport.Endpoint
	transport transport.Transport
	auth      func(ctx context.Context) (transport.AuthMethod, error)
}

func newRemote(config Config) (*remote, error) {
	endpoint, err := transport.NewEndpoint(config.URL)
	if err != nil || config.URL == "" {
		return nil, errors.New("the URL is not valid") // The parser's error would repeat a password.
	}
	r := &remote{endpoint: *endpoint}
	switch endpoint.Protocol {
	case "https", "http":
		r.endpoint.Path = strings.TrimSuffix(endpoint.Path, "/")
		r.transport, err = githttp.NewClient(config.HTTP), wire.CheckURL(config.URL)
		if config.Token != nil {
			r.auth = func(ctx context.Context) (transport.AuthMethod, error) {
				username, token, err := config.Token(ctx)
				return &githttp.BasicAuth{Username: cmp.Or(username, "git"), Password: token}, err
			}
		}
	case "ssh":
		if endpoint.Password != "" || strings.Contains(endpoint.User, ":") {
			return nil, errors.New("the URL may not hold credentials")
		}
		r.transport = gitssh.NewClient(nil)
		r.auth = func(context.Context) (transport.AuthMethod, error) { return sshAuth(config, endpoint) }
		_, err = sshAuth(config, endpoint)
	case "file":
		// Git's own programs take the same locks as a person's push to that folder.
		r.transport = file.DefaultClient
		if _, err := exec.LookPath("git"); err != nil {
			return nil, fmt.Errorf("a local repository needs Git: %w", err)
		}
	default:
		err = errors.New("the URL must use https or ssh, or be a local path")
	}
	return r, err
}

// sshAuth reads the host keys for each session, so that they can be rotated without a restart.
func sshAuth(config Config, endpoint *transport.Endpoint) (transport.AuthMethod, error) {
	auth, err := gitssh.NewPublicKeys(cmp.Or(endpoint.User, "git"), config.SSHKey, "")
	if err != nil {
		return nil, fmt.Errorf("an ssh URL needs a private key without a passphrase: %w", err)
	}
	var paths []string
	if config.KnownHostsFile != "" {
		paths = []string{config.KnownHostsFile}
	}
	hosts, err := gitssh.NewKnownHostsDb(paths...)
	if err != nil {
		return nil, fmt.Errorf("read the known hosts file: %w", err)
	}
	address := net.JoinHostPort(strings.Trim(endpoint.Host, "[]"), strconv.Itoa(cmp.Or(endpoint.Port, gitssh.DefaultPort)))
	auth.HostKeyCallback, auth.HostKeyAlgorithms = hosts.HostKeyCallback(), hosts.HostKeyAlgorithms(address)
	return auth, nil
}

// converse opens a session, and hands it to use with the references that the server advertises.
func converse[S transport.Session](
	ctx context.Context, r *remote,
	open func(*transport.Endpoint, transport.AuthMethod) (S, error),
	use func(context.Context, S, *packp.AdvRefs) error,
) (err error) {
	ctx, cancel := context.WithTimeout(ctx, sessionTimeout)
	defer cancel()
	var auth transport.AuthMethod
	if r.auth != nil {
		if auth, err = r.auth(ctx); err != nil {
			return fmt.Errorf("get credentials: %w", err)
		}
	}
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = ctx.Err() // go-git does not always wrap it.
		}
		if basic, ok := auth.(*githttp.BasicAuth); ok {
			err = wire.Redact(err, basic.Username, basic.Password)
		}
	}()
	endpoint := r.endpoint // A redirect changes the session's endpoint.
	session, err := connect(ctx, func() (S, error) { return open(&endpoint, auth) })
	if err != nil {
		return err
	}
	defer session.Close()
	advertised, err := session.AdvertisedReferencesContext(ctx)
	if errors.Is(err, transport.ErrEmptyRemoteRepository) {
		advertised, err = packp.NewAdvRefs(), nil
	}
	if err != nil {
		return err
	}
	return use(ctx, session, advertised)
}

// connect stops waiting for open when ctx ends, because go-git's SSH handshake takes no context.
func connect[S transport.Session](ctx context.Context, open func() (S, error)) (session S, err error) {
	type outcome struct {
		session S
		err     error
	}
	opened := make(chan outcome)
	go func() {
		session, err := open()
		select {
		case opened <- outcome{session, err}:
		case <-ctx.Done():
			if err == nil {
				_ = session.Close()
			}
		}
	}()
	select {
	case result := <-opened:
		return result.session, result.err
	case <-ctx.Done():
		return session, ctx.Err()
	}
}

// head returns the zero hash for a branch that does not exist.
func (r *remote) head(ctx context.Context, branch plumbing.ReferenceName) (id plumbing.Hash, err error) {
	err = converse(ctx, r, r.transport.NewUploadPackSession,
		func(_ context.Context, _ transport.UploadPackSession, advertised *packp.AdvRefs) error {
			id = advertised.References[branch.String()]
			return nil
		})
	return id, err
}
