package server

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/portal/doctor"
)

// Doctor checks the set-up that these settings describe. It can run beside the server, as it keeps a mirror of its own.
func Doctor(ctx context.Context, settings Settings) (doctor.Report, error) {
	transport, err := settings.transport()
	if err != nil {
		return doctor.Report{}, err
	}
	scratch, err := os.MkdirTemp("", "claimdesk-doctor-")
	if err != nil {
		return doctor.Report{}, err
	}
	defer os.RemoveAll(scratch)
	setup := doctor.Setup{
		HTTP: newClient(transport), Issuers: append([]auth.Issuer{settings.Issuer}, settings.TrustedIssuers...),
		Scopes: settings.Scopes, HasClientSecret: settings.ClientSecret != "",
		Git: settings.git(transport), DataDir: settings.DataDir, Database: cmp.Or(settings.Database, filepath.Join(settings.DataDir, DatabaseFile)),
	}
	setup.Git.Dir = filepath.Join(scratch, "mirror")
	fine := func(err error) bool {
		if err != nil {
			setup.Faults = append(setup.Faults, err)
		}
		return err == nil
	}
	fine(settings.check())
	// An address that the server refuses is not called here either.
	for i, issuer := range setup.Issuers {
		if !isSecure(issuer.URL) {
			setup.Issuers[i] = auth.Issuer{}
		}
	}
	if isSecure(settings.BaseURL) {
		setup.RedirectURI = settings.callbackURL()
	}
	if settings.Forge != "" && settings.checkForge() == nil {
		if connected, _, err := settings.connectForge(setup.HTTP, &setup.Git); fine(err) {
			setup.Forge = connected
		}
	}
	if settings.Forge != "" && setup.Forge == nil && borrowsCredentials(setup.Git) {
		setup.Git.URL = ""
	}
	if setup.Tools, err = settings.tools(filepath.Join(scratch, "packages"), transport, setup.Git); fine(err) {
		defer setup.Tools.Functions.Close()
	}
	setup.Clusters, err = settings.clusters(slog.New(slog.DiscardHandler))
	fine(err)
	return doctor.Examine(ctx, setup), nil
}
