package server

import (
	"fmt"
	"net/http"

	"github.com/claimdesk/claimdesk/gitops"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/schemas/compose"
	"github.com/claimdesk/claimdesk/schemas/source"
)

// OfflineTools returns the tools of a command that runs without a server. The caller closes their Functions.
func (s Settings) OfflineTools(cacheDir string) (plan.Tools, error) {
	transport, err := s.transport()
	if err != nil {
		return plan.Tools{}, err
	}
	return s.tools(cacheDir, transport, s.git(transport))
}

func (s Settings) tools(cacheDir string, transport http.RoundTripper, git gitops.Config) (plan.Tools, error) {
	functions, err := compose.NewEngine(s.Functions)
	if err != nil {
		return plan.Tools{}, fmt.Errorf("--function, --function-certs, --function-insecure: %w", err)
	}
	return plan.Tools{Packages: &source.Store{Dir: cacheDir, Transport: transport, ReadGit: plan.GitReader(git)}, Functions: functions}, nil
}
