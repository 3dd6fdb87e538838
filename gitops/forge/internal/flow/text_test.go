package flow

import (
	"context"
	"testing"

	"github.com/claimdesk/claimdesk/gitops/forge"
)

type oneCheck struct {
	Commits
	link string
}

func (c oneCheck) Reports(context.Context, string) ([]Report, error) {
	return []Report{{Check: forge.Check{Name: "ci", URL: c.link}}}, nil
}

func TestACheckLinksOnlyToTheWeb(t *testing.T) {
	for link, want := range map[string]string{"https://ci.invalid/1": "https://ci.invalid/1", "javascript:a": "", "data:text/html,a": ""} {
		pull := Pull{PullRequest: forge.PullRequest{Head: "a"}}
		if err := New(nil, oneCheck{link: link}).addChecks(t.Context(), &pull); err != nil || pull.Checks[0].URL != want {
			t.Errorf("%s gave %v, %v", link, pull.Checks, err)
		}
	}
}
