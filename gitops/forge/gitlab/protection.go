package gitlab

import (
	"context"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/claimdesk/claimdesk/gitops/forge"
)

// Protection reads a branch's rules. GitLab cannot require a status by name: it counts as a job of the pipeline.
func (c *Client) Protection(ctx context.Context, branch string) (forge.Protection, error) {
	read, _, err := c.api.library.Branches.GetBranch(c.api.project, branch, sdk.WithContext(ctx))
	if err != nil {
		return forge.Protection{}, err
	}
	project, _, err := c.api.library.Projects.GetProject(c.api.project, nil, sdk.WithContext(ctx))
	if err != nil {
		return forge.Protection{}, err
	}
	return forge.Protection{Protected: read.Protected, RequiresStatus: project.OnlyAllowMergeIfPipelineSucceeds, Exempt: read.Protected && read.CanPush}, nil
}
