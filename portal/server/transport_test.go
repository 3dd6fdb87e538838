package server

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
)

func TestACertificateIsTrustedOnlyThroughTheCAFile(t *testing.T) {
	private := httptest.NewTLSServer(http.NotFoundHandler())
	defer private.Close()
	bundle := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(bundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: private.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, caFile := range []string{"", bundle} {
		transport, err := Settings{CAFile: caFile}.transport()
		if err != nil {
			t.Fatal(err)
		}
		response, err := (&http.Client{Transport: transport}).Get(private.URL)
		if err == nil {
			err = response.Body.Close()
		}
		if _, unknown := errors.AsType[x509.UnknownAuthorityError](err); caFile == "" && !unknown || caFile != "" && err != nil {
			t.Errorf("with the CA file %q: %v", caFile, err)
		}
	}
}

func TestAForgesPublicSiteIsTheDefaultOnlyForARepositoryOnIt(t *testing.T) {
	for repo, accepted := range map[string]bool{
		"https://gitlab.com/a/b.git": true, "git@gitlab.com:a/b.git": true, "ssh://git@altssh.gitlab.com:443/a/b.git": true,
		"https://git.invalid/a/b.git": false, "https://gitlab.com.invalid/a/b.git": false, "": false,
	} {
		if err := (Settings{RepoURL: repo, Forge: "gitlab", ForgeRepo: "a/b", ForgeToken: "token"}).checkForge(); (err == nil) != accepted {
			t.Errorf("%q gave %v", repo, err)
		}
	}
}
