package main

import (
	"strings"
	"testing"

	"github.com/claimdesk/claimdesk/gitops/gittest"
	"github.com/claimdesk/claimdesk/portal/portaltest"
)

func TestDoctorPrintsTheRoleOnceItCanReadTheRepository(t *testing.T) {
	args := []string{"doctor", "--data-dir", t.TempDir(), "--repo-url", gittest.New(t, portaltest.Files()).Dir}
	if code, out, _ := execute(t, "", args...); code != 1 || !strings.Contains(out, "--oidc-issuer is required") || !strings.Contains(out, "[widgets]") {
		t.Errorf("doctor ended with %d:\n%s", code, out)
	}
	code, out, findings := execute(t, "", append(args, "--role")...)
	if code != 0 || !strings.HasPrefix(out, "apiVersion: rbac") || !strings.Contains(findings, "--oidc-issuer is required") {
		t.Errorf("--role ended with %d:\n%s", code, out)
	}
	if code, out, _ := execute(t, "", append(args, "--role", "--branch", "absent")...); code != 1 || out != "" {
		t.Errorf("--role without a repository ended with %d:\n%s", code, out)
	}
}
