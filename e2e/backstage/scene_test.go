//go:build e2e

// Package backstage_test runs the portal against a real Backstage backend, and its forms in the real form library.
package backstage_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/e2e/components"
	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/gitops/forge/forgetest"
	"github.com/claimdesk/claimdesk/internal/shareddata"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/backstage"
	"github.com/claimdesk/claimdesk/portal/portaltest"
	"github.com/claimdesk/claimdesk/portal/server"
	"github.com/claimdesk/claimdesk/schemas/schematest"
)

const (
	feedToken    = "feed-token-only-for-these-tests"
	catalogToken = "catalog-token-only-for-these-tests"
	serviceToken = "service-token-only-for-these-tests"
)

const portalConfig = `version: 1
roots: [clusters/mycluster-0]
schemas: [{path: apis}]
hints: {App: apps/platform/app-wizard/ui-hints.yaml}
admins: [platform]
targets:
  - {name: demo, path: apps/demo, namespace: demo, owners: [team-a], review: none, metadata: [example.org/cost-centre]}
  - {name: platform, path: apps/platform, namespace: apps, owners: [team-b], kinds: [%s]}
`

// ownConfig is what a Backstage has before Claimdesk's lines are merged in.
// The plugins' key is the test's, so that it can sign tokens that are true but for one fault.
const ownConfig = `app: {baseUrl: %[1]q}
auth: {providers: {anyone: {}}}
backend:
  baseUrl: %[1]q
  listen: {host: 127.0.0.1, port: %[2]s}
  database: {client: better-sqlite3, connection: ":memory:"}
  logger: {level: warn}
  auth:
    externalAccess: [{type: static, options: {token: %[3]s, subject: tests}}]
    pluginKeyStore: {type: static, static: {keys: [{keyId: tests, publicKeyFile: public.pem, privateKeyFile: private.pem}]}}
catalog:
  locations: [{type: file, target: people.yaml, rules: [{allow: [User, Group, Template]}]}]
`

// scene is a portal with every shared XRD, and a Backstage set up with the YAML that the portal prints.
type scene struct {
	portal    *portaltest.Portal
	url       string
	pluginKey *ecdsa.PrivateKey
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func startPortal(t *testing.T, backstageURL string) *portaltest.Portal {
	pattern := shareddata.Path(t, "xrds/*/definitions/*.yaml")
	changes := []files.Change{{Path: "apis/widget.yaml", Data: []byte(schematest.WidgetXRD)}}
	for _, name := range must(filepath.Glob(pattern)) {
		changes = append(changes, files.Change{Path: "apis/more/" + filepath.Base(name), Data: must(os.ReadFile(name))})
	}
	kinds := map[string]bool{"Widget": true}
	for _, kind := range slices.Concat(schematest.Load(t, pattern).Kinds(), schematest.Load(t, shareddata.Path(t, "ogenki/repo/apis/*/definition.yaml")).Kinds()) {
		if kind.Offered {
			kinds[kind.Kind] = true
		}
	}
	config := fmt.Sprintf(portalConfig, strings.Join(slices.Sorted(maps.Keys(kinds)), ", "))
	repo := portaltest.Copy(t, os.DirFS(shareddata.Path(t, "ogenki/repo")), append(changes, files.Change{Path: "claimdesk.yaml", Data: []byte(config)})...)
	site := forgetest.NewGitHub(t, repo.Dir)
	return portaltest.Start(t, repo, func(s *server.Settings) {
		s.RepoURL, s.Forge, s.ForgeURL, s.ForgeRepo, s.ForgeToken = site.GitURL, "github", site.URL, forgetest.Repo, forgetest.Token
		s.Backstage = backstage.Settings{FeedGroups: []string{"platform"}, FeedToken: feedToken, BackstageConfig: auth.BackstageConfig{
			URL: backstageURL, CatalogToken: catalogToken, ServiceGroups: []string{"team-b"},
			Groups: map[string]string{"group:default/shop": "team-a", "group:default/data": "team-b", "group:default/operators": "platform"},
		}}
	})
}

func start(t *testing.T) scene {
	address := components.FreeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	s := scene{url: "http://" + address, pluginKey: must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))}
	s.portal = startPortal(t, s.url)
	pasted := strings.NewReplacer("${CLAIMDESK_BACKSTAGE_FEED_TOKEN}", feedToken, "${CLAIMDESK_BACKSTAGE_CATALOG_TOKEN}", catalogToken).Replace(must(backstage.AppConfig(s.portal.URL)))
	config := merge(must(manifest.ParseTyped(fmt.Sprintf(ownConfig, s.url, port, serviceToken))), must(manifest.ParseTyped(pasted)))
	components.StartBackstage(t, s.url, map[string]string{
		"app-config.yaml": string(must(manifest.Encode(config, nil))),
		"package.json":    string(must(os.ReadFile("backend/package.json"))),
		"index.cjs":       string(must(os.ReadFile("backend/index.cjs"))),
		"people.yaml":     string(must(os.ReadFile("backend/people.yaml"))) + documentedTemplates(t),
		"public.pem":      string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: must(x509.MarshalPKIXPublicKey(s.pluginKey.Public()))})),
		"private.pem":     string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(s.pluginKey))})),
	})
	return s
}

// documentedTemplates makes a template of each list of steps in the manual, so that its examples are tried.
func documentedTemplates(t *testing.T) string {
	manual := must(os.ReadFile(filepath.Join(shareddata.ModuleRoot(t), "docs", "backstage.md")))
	var text strings.Builder
	for i, block := range strings.Split(string(manual), "```yaml\nsteps:")[1:] {
		steps, _, _ := strings.Cut(block, "```")
		fmt.Fprintf(&text, "---\napiVersion: scaffolder.backstage.io/v1beta3\nkind: Template\nmetadata: {name: manual-%d}\nspec:\n  type: resource\n  steps:%s", i, steps)
	}
	return text.String()
}

// merge joins two configurations as the printed YAML asks: lists are added to.
func merge(own, pasted any) any {
	switch typed := own.(type) {
	case []any:
		return append(typed, pasted.([]any)...)
	case manifest.Object:
		for key, value := range pasted.(manifest.Object) {
			typed[key] = merge(typed[key], value)
		}
		return typed
	}
	return pasted
}
