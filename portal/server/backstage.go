package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/portal"
	"github.com/claimdesk/claimdesk/portal/backstage"
)

func (s *Server) openBackstage(settings Settings, options portal.Options, client *http.Client) error {
	trust, err := auth.NewBackstage(client, settings.Backstage.BackstageConfig, settings.Issuer.URL, options.Store)
	if err == nil {
		s.Backstage, err = backstage.New(backstage.Options{
			Settings: settings.Backstage, Portal: s.Portal, Bearer: s.Bearer, Trust: trust,
			BaseURL: options.BaseURL, FilesURL: settings.filesURL(), Log: s.Log,
		})
	}
	if err != nil {
		return fmt.Errorf("--backstage-config: %w", err)
	}
	return nil
}

// filesURL is what a file's path follows in the address of its page on the forge, or "" without a forge.
func (s Settings) filesURL() string {
	site, folder := s.ForgeURL, ""
	switch s.Forge {
	case "github":
		site, folder = cmp.Or(site, "https://github.com"), "/blob/"
	case "gitlab":
		site, folder = cmp.Or(site, "https://gitlab.com"), "/-/blob/"
	case "gitea":
		folder = "/src/branch/"
	default:
		return ""
	}
	return strings.TrimSuffix(site, "/") + (&url.URL{Path: "/" + s.ForgeRepo + folder + s.Branch + "/"}).EscapedPath()
}

// ExportBackstage writes the feeds of the portal at BaseURL into a folder.
func (s Settings) ExportBackstage(ctx context.Context, dir string) error {
	if !isSecure(s.BaseURL) {
		return errors.New("--base-url " + mustBeSecure)
	}
	transport, err := s.transport()
	if err != nil {
		return err
	}
	return backstage.Export(ctx, newClient(transport), s.BaseURL, s.Backstage.FeedToken, dir)
}
