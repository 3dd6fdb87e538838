package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"github.com/coreos/go-oidc/v3/oidc"

	"github.com/claimdesk/claimdesk/gitops/forge"
	"github.com/claimdesk/claimdesk/portal/store"
)

const privateCA = " For a private CA, set --ca-file."

// discovery is the part of an issuer's document that is checked.
type discovery struct {
	Keys       string   `json:"jwks_uri"`
	Scopes     []string `json:"scopes_supported"`
	Challenges []string `json:"code_challenge_methods_supported"`
}

func (e *examination) checkIssuers(ctx context.Context) {
	e.check = "issuer"
	for i, issuer := range e.Issuers {
		if issuer.URL == "" {
			e.note(Skipped, "", "None is set.")
			continue
		}
		found, err := e.discover(ctx, issuer.URL)
		if err != nil {
			e.note(Failed, "The URL must be exactly the issuer that its /.well-known/openid-configuration names, with or without a final slash as there."+privateCA, "%s: %.300v", issuer.URL, err)
			continue
		}
		e.note(Passed, "", "%s answers, and publishes its keys.", issuer.URL)
		if i == 0 {
			e.checkSignIn(found)
		}
	}
}

func (e *examination) checkSignIn(found discovery) {
	if len(found.Challenges) > 0 && !slices.Contains(found.Challenges, "S256") {
		e.note(Failed, "Turn on PKCE with S256 for the portal's client.", "It does not offer PKCE with S256, which sign-in uses.")
	}
	for _, scope := range e.Scopes {
		if len(found.Scopes) > 0 && !slices.Contains(found.Scopes, scope) {
			e.note(Warned, "Define it at the issuer, or leave it out of --oidc-scopes and have the groups put into the ID token another way.", "It does not list the scope %s, and may refuse a sign-in that asks for it.", scope)
		}
	}
}

func (e *examination) discover(ctx context.Context, issuer string) (discovery, error) {
	var found discovery
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, e.HTTP), issuer)
	if err == nil {
		err = provider.Claims(&found)
	}
	if err != nil {
		return found, err
	}
	call, err := http.NewRequestWithContext(ctx, http.MethodGet, found.Keys, nil)
	if err != nil {
		return found, err
	}
	response, err := e.HTTP.Do(call)
	if err != nil {
		return found, fmt.Errorf("read its keys: %w", err)
	}
	defer response.Body.Close()
	var set struct{ Keys []json.RawMessage }
	if json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&set) != nil || len(set.Keys) == 0 {
		return found, fmt.Errorf("%s holds no keys", found.Keys)
	}
	return found, nil
}

func (e *examination) checkDatabase(ctx context.Context) {
	e.check = "database"
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := checkWritable(e.DataDir); err != nil {
		e.note(Failed, "Give --data-dir a folder that this user may write.", "The data folder cannot be written: %v", err)
	} else if err := store.Probe(ctx, e.Database); err != nil {
		e.note(Failed, "Check CLAIMDESK_DATABASE_URL, and that its user may create tables. Restore a damaged SQLite file from a backup.", "%.300v", err)
	} else {
		e.note(Passed, "", "It can be used.")
	}
}

// checkWritable tries the folder or, since the server makes a missing one, the nearest above it.
func checkWritable(dir string) error {
	file, err := os.CreateTemp(dir, ".doctor-")
	if parent := filepath.Dir(dir); errors.Is(err, fs.ErrNotExist) && parent != dir {
		return checkWritable(parent)
	} else if err != nil {
		return err
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

func (e *examination) checkForge(ctx context.Context) {
	e.check = "forge"
	if e.Forge == nil {
		e.note(Skipped, "", "None is connected, so Claimdesk pushes to the branch itself, and so can anyone else with write access.")
		return
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	const rule = "require the status " + forge.StatusContext + " on it (GitLab: Pipelines must succeed), and let nobody push."
	switch rules, err := e.Forge.Protection(ctx, e.Git.Branch); {
	case err != nil:
		e.note(Failed, "Check --forge-url, --forge-repo, --branch and the forge's credentials."+privateCA, "%.300v", err)
	case !rules.Protected:
		e.note(Warned, "Protect the branch, "+rule, "Review can be bypassed: the branch %s is not protected, so anyone with write access can push or merge.", e.Git.Branch)
	case !rules.RequiresStatus:
		e.note(Warned, "In the branch's rules, "+rule, "Review can be bypassed: a request's pull request can be merged on the forge before it is approved.")
	case rules.Exempt:
		e.note(Warned, "Give Claimdesk an account that is not exempt from the branch's rules.", "Review can be bypassed by whoever gets Claimdesk's credentials: its account may push past the rules.")
	default:
		e.note(Passed, "", "The branch %s requires %s, also of Claimdesk's own account.", e.Git.Branch, forge.StatusContext)
	}
}
