package demo

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/claimdesk/claimdesk/auth/issuer"
	"github.com/claimdesk/claimdesk/gitops"
	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/portal"
	"github.com/claimdesk/claimdesk/portal/config"
	"github.com/claimdesk/claimdesk/portal/draft"
	"github.com/claimdesk/claimdesk/portal/plan"
)

//go:embed all:platform
var platform embed.FS

// Platform returns the built-in Flux repository.
func Platform() fs.FS {
	folder, _ := fs.Sub(platform, "platform") // the name is valid
	return folder
}

// data is the content of the data directory.
type data struct {
	repository, tokens string
	issuer             *issuer.Issuer
	// isSample is set on the first start with the built-in platform and its own config.
	isSample bool
}

func prepare(ctx context.Context, options Options) (data, error) {
	d := data{repository: filepath.Join(options.DataDir, "repo.git"), tokens: filepath.Join(options.DataDir, "tokens.json")}
	if options.From != "" {
		from, err := filepath.Abs(options.From)
		if err != nil {
			return d, err
		}
		if inside, err := filepath.Rel(from, options.DataDir); err == nil && filepath.IsLocal(inside) {
			return d, errors.New("--data-dir may not be inside --from, which the demo never writes to")
		}
	}
	if err := os.MkdirAll(options.DataDir, 0o700); err != nil {
		return d, err
	}
	if _, err := os.Stat(d.repository); errors.Is(err, fs.ErrNotExist) {
		d.isSample = options.From == "" && options.Config == ""
		if err := createRepository(ctx, d.repository, options); err != nil {
			return d, err
		}
	} else if options.From != "" || options.Config != "" {
		options.Log.WarnContext(ctx, "carrying on from the repository in the data directory; --from and --config apply to a first start only")
	}
	var err error
	if d.issuer, err = loadIssuer(filepath.Join(options.DataDir, "issuer.key")); err != nil {
		return d, err
	}
	return d, writeTokens(d.tokens, d.issuer)
}

func createRepository(ctx context.Context, dir string, options Options) error {
	source := Platform()
	if options.From != "" {
		if info, err := os.Stat(options.From); err != nil || !info.IsDir() {
			return fmt.Errorf("--from: %s is not a folder", options.From)
		}
		source = os.DirFS(options.From)
	}
	var text []byte
	_, err := fs.Stat(source, config.FileName)
	switch {
	case options.Config != "":
		text, err = os.ReadFile(options.Config)
	case errors.Is(err, fs.ErrNotExist):
		text, err = draftConfig(ctx, source)
	default:
		text, err = fs.ReadFile(source, config.FileName)
	}
	if err == nil {
		_, err = config.Parse(text)
	}
	if err != nil {
		return err
	}
	return gitops.Create(dir, branch, source, []files.Change{{Path: config.FileName, Data: text}}, gitops.Person{Name: "Platform team", Email: "platform@example.org"})
}

func draftConfig(ctx context.Context, source fs.FS) ([]byte, error) {
	tree, err := files.Read(source)
	if err != nil {
		return nil, err
	}
	return draft.Config(ctx, tree, draft.Groups{Admins: []string{"platform"}, Owners: []string{"team-a"}})
}

func loadIssuer(path string) (*issuer.Issuer, error) {
	seed, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		seed = make([]byte, ed25519.SeedSize)
		_, _ = rand.Read(seed) // it never fails
		err = os.WriteFile(path, seed, 0o600)
	}
	if err != nil {
		return nil, err
	}
	return issuer.New(seed)
}

func writeTokens(path string, provider *issuer.Issuer) error {
	tokens := map[string]string{}
	for _, user := range Users() {
		var err error
		if tokens[user.ID], err = provider.Sign(issuer.ClaimsOf(user)); err != nil {
			return err
		}
	}
	text, err := json.MarshalIndent(tokens, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(text, '\n'), 0o600)
}

//go:embed request.json
var sampleRequest []byte

// submitSample leaves a request waiting, so that an admin has something to review.
func submitSample(ctx context.Context, p *portal.Portal) error {
	var change plan.Change
	if err := json.Unmarshal(sampleRequest, &change); err != nil {
		return err
	}
	user := Users()[0]
	user.ID = issuer.URL + "#" + user.ID
	_, err := p.Submit(ctx, user, change, "")
	return err
}
