//go:build e2e

package components

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/claimdesk/claimdesk/gitops"
	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/gitops/gittest"
)

// GiteaRepository is a private repository whose branch is gittest.Branch.
type GiteaRepository struct {
	Owner, Name string
	// URL is for Git over HTTP, and AdminURL the same with GiteaAdmin's credentials in it.
	URL, AdminURL string

	gitea *Gitea
}

// CreateRepository makes "org/name" with one commit of source and the overrides.
func (g *Gitea) CreateRepository(repo string, source fs.FS, overrides ...files.Change) *GiteaRepository {
	g.tb.Helper()
	r := &GiteaRepository{URL: g.URL + "/" + repo + ".git", gitea: g}
	r.Owner, r.Name, _ = strings.Cut(repo, "/")
	r.AdminURL = strings.Replace(r.URL, "://", "://"+GiteaAdmin+":"+GiteaPassword+"@", 1)
	g.ensureOrg(r.Owner)
	_, _, err := g.Admin.CreateOrgRepo(r.Owner, sdk.CreateRepoOption{Name: r.Name, Private: true, DefaultBranch: gittest.Branch})
	check(g.tb, err)

	seed := filepath.Join(g.tb.TempDir(), "seed.git")
	check(g.tb, gitops.Create(seed, gittest.Branch, source, overrides, gitops.Person{Name: GiteaAdmin, Email: GiteaAdmin + "@example.org"}))
	gittest.At(g.tb, seed).Git("push", "--quiet", r.AdminURL, gittest.Branch)
	Eventually(g.tb, func() error {
		found, _, err := g.Admin.GetRepo(r.Owner, r.Name)
		if err == nil && found.Empty {
			return errors.New("the first push is still being processed")
		}
		return err
	})
	return r
}

// AddWriter lets a user push, and open and merge pull requests.
func (r *GiteaRepository) AddWriter(user string) {
	r.gitea.tb.Helper()
	_, err := r.gitea.Admin.AddCollaborator(r.Owner, r.Name, user, sdk.AddCollaboratorOption{Permission: new(sdk.AccessModeWrite)})
	check(r.gitea.tb, err)
}

// Protect refuses pushes to a branch, and makes its pull requests need the named statuses.
func (r *GiteaRepository) Protect(branch string, required ...string) {
	r.gitea.tb.Helper()
	_, _, err := r.gitea.Admin.CreateBranchProtection(r.Owner, r.Name,
		sdk.CreateBranchProtectionOption{RuleName: branch, EnableStatusCheck: len(required) > 0, StatusCheckContexts: required})
	check(r.gitea.tb, err)
}

// AddWebhook sends pushes, statuses and pull request events to a loopback URL.
func (r *GiteaRepository) AddWebhook(url, secret string) {
	r.gitea.tb.Helper()
	_, _, err := r.gitea.Admin.CreateRepoHook(r.Owner, r.Name, sdk.CreateHookOption{
		Type: sdk.HookTypeGitea, Active: true, Events: []string{"push", "pull_request", "status"},
		Config: map[string]string{"url": url, "content_type": "json", "secret": secret},
	})
	check(r.gitea.tb, err)
}

// SetStatus reports a CI job's state on a commit.
func (r *GiteaRepository) SetStatus(commit, name string, state sdk.StatusState) {
	r.gitea.tb.Helper()
	_, _, err := r.gitea.Admin.CreateStatus(r.Owner, r.Name, commit, sdk.CreateStatusOption{Context: name, State: state})
	check(r.gitea.tb, err)
}

// MergeAsPerson merges a pull request as GiteaAdmin, overriding branch protection.
func (r *GiteaRepository) MergeAsPerson(number int64) {
	r.gitea.tb.Helper()
	Eventually(r.gitea.tb, func() error {
		merged, _, err := r.gitea.Admin.MergePullRequest(r.Owner, r.Name, number, sdk.MergePullRequestOption{Style: sdk.MergeStyleMerge, ForceMerge: true})
		if err == nil && !merged {
			return errors.New("the merge was refused")
		}
		return err
	})
}

// CloseAsPerson closes a pull request as GiteaAdmin.
func (r *GiteaRepository) CloseAsPerson(number int64) {
	r.gitea.tb.Helper()
	_, _, err := r.gitea.Admin.EditPullRequest(r.Owner, r.Name, number, sdk.EditPullRequestOption{State: new(sdk.StateClosed)})
	check(r.gitea.tb, err)
}

// Describe returns a pull request's title and body.
func (r *GiteaRepository) Describe(number int64) (title, body string) {
	r.gitea.tb.Helper()
	pull, _, err := r.gitea.Admin.GetPullRequest(r.Owner, r.Name, number)
	check(r.gitea.tb, err)
	return pull.Title, pull.Body
}
