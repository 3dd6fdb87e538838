package gitea

import (
	"context"
	"path"
	"slices"

	"github.com/claimdesk/claimdesk/gitops/forge"
)

// Protection reads a branch's rules.
func (c *Client) Protection(ctx context.Context, branch string) (forge.Protection, error) {
	read, _, err := c.api.library(ctx).GetRepoBranch(c.api.owner, c.api.name, branch)
	if err != nil {
		return forge.Protection{}, err
	}
	required := slices.ContainsFunc(read.StatusCheckContexts, func(pattern string) bool {
		matches, _ := path.Match(pattern, forge.StatusContext) // Gitea skips a broken pattern too
		return matches
	})
	return forge.Protection{
		Protected: read.Protected, RequiresStatus: read.EnableStatusCheck && required,
		Exempt: read.Protected && read.UserCanPush, CannotMerge: !read.UserCanMerge,
	}, nil
}
