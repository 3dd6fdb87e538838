package github

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	sdk "github.com/google/go-github/v88/github"

	"github.com/claimdesk/claimdesk/gitops/forge"
	"github.com/claimdesk/claimdesk/gitops/forge/internal/flow"
)

// Protection reads a branch's classic protection and its rulesets, by calls that need no administrator.
func (c *Client) Protection(ctx context.Context, branch string) (forge.Protection, error) {
	classic, err := c.api.classicProtection(ctx, branch)
	if err != nil || classic.RequiresStatus && !classic.Exempt {
		return classic, err
	}
	rules, _, err := c.api.library.Repositories.ListRulesForBranch(ctx, c.api.owner, c.api.name, url.PathEscape(branch), &sdk.ListOptions{PerPage: pageSize})
	if flow.Refusal(err, http.StatusForbidden, http.StatusNotFound) != nil {
		return classic, nil // an older server, or a plan without rulesets
	} else if err != nil {
		return classic, err
	}
	found := classic
	for _, rule := range rules.RequiredStatusChecks {
		if !slices.ContainsFunc(rule.Parameters.RequiredStatusChecks, func(check *sdk.RuleStatusCheck) bool { return check.Context == forge.StatusContext }) {
			continue
		}
		set, _, err := c.api.library.Repositories.GetRuleset(ctx, c.api.owner, c.api.name, rule.RulesetID, true)
		if err != nil {
			return classic, err
		}
		bypass := *cmp.Or(set.CurrentUserCanBypass, new(sdk.BypassMode("never")))
		if found = (forge.Protection{Protected: true, RequiresStatus: true, Exempt: bypass != "never"}); !found.Exempt {
			break
		}
	}
	return found, nil
}

func (a *api) classicProtection(ctx context.Context, branch string) (forge.Protection, error) {
	// The library's type lacks the enforcement level.
	var read struct {
		Protected  bool
		Protection struct {
			Checks struct {
				Level    string `json:"enforcement_level"`
				Contexts []string
			} `json:"required_status_checks"`
		}
	}
	request, err := a.library.NewRequest(ctx, http.MethodGet, fmt.Sprintf("repos/%s/%s/branches/%s", a.owner, a.name, url.PathEscape(branch)), nil)
	if err == nil {
		_, err = a.library.Do(request, &read)
	}
	if err != nil {
		return forge.Protection{}, err
	}
	repository, _, err := a.library.Repositories.Get(ctx, a.owner, a.name)
	checks := read.Protection.Checks
	return forge.Protection{
		Protected: read.Protected, RequiresStatus: checks.Level != "off" && slices.Contains(checks.Contexts, forge.StatusContext),
		Exempt: checks.Level == "non_admins" && repository.GetPermissions().GetAdmin(),
	}, err
}
