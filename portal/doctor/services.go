package doctor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/coreos/go-oidc/v3/oidc"

	"github.com/claimdesk/claimdesk/gitops/forge"
	"github.com/claimdesk/claimdesk/internal/secure"
	"github.com/claimdesk/claimdesk/portal/store"
)

const privateCA = " For a private CA, set --ca-file."

// discovery is the part of an issuer's document that is checked.
type discovery struct {
	Keys       string   `json:"jwks_uri"`
	Tokens     string   `json:"token_endpoint"`
	Scopes     []string `json:"scopes_supported"`
	Challenges []string `json:"code_challenge_methods_supported"`
}

func (e *examination) checkIssuers(ctx context.Context) {
	e.check = "issuer"
	for i, issuer := range e.Issuers {
		if issuer.URL == "" {
			e.note(Skipped, "", spoilt)
			continue
		}
		found, err := e.discover(ctx, issuer.URL)
		if err != nil {
			e.note(Failed, "The URL must be exactly the issuer that its /.well-known/openid-configuration names, with or without a final slash as there."+privateCA, "%s: %.300v", issuer.URL, err)
			continue
		}
		passed := issuer.URL + " answers, and publishes its keys."
		if i == 0 && e.RedirectURI != "" {
			passed += "\nThe client's redirect URI must be " + e.RedirectURI
		}
		e.note(Passed, "", "%s", passed)
		if i == 0 {
			e.checkSignIn(found)
		}
	}
}

func (e *examination) checkSignIn(found discovery) {
	if !e.HasClientSecret {
		e.note(Warned, "Set CLAIMDESK_OIDC_CLIENT_SECRET.", "The client has no secret, so sign-in fails unless it is registered as a public client.")
	}
	if tokens, err := url.Parse(found.Tokens); err == nil && tokens.Scheme == "http" && !secure.Allows(tokens) {
		e.note(Failed, "Tell the provider its https address; one behind a proxy may not know it.", "Its token endpoint is on plain http, where the client's secret is not sent.")
	}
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
	if e.Forge == nil && len(e.Faults) > 0 {
		e.note(Skipped, "", spoilt)
		return
	}
	if e.Forge == nil {
		e.note(Skipped, "", "None is connected, so Claimdesk pushes to the branch itself, and so can anyone else with write access.")
		return
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	const rule = "require the status " + forge.StatusContext + " on it (GitLab: Pipelines must succeed), and let nobody push."
	switch rules, err := e.Forge.Protection(ctx, e.Git.Branch); {
	case err != nil:
		e.note(Failed, "Check --forge-url (the site, not its API), --forge-repo, --branch, and the credentials: CLAIMDESK_FORGE_TOKEN or the GitHub App's."+privateCA, "%.300v", err)
	case rules.CannotMerge:
		e.note(Failed, "Give the account write access and, if the branch's rules list who may merge, add it there.", "Claimdesk's account may not merge into %s, so no request could land.", e.Git.Branch)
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
