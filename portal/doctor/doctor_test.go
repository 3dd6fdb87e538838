package doctor_test

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/gitops/cluster/clustertest"
	"github.com/claimdesk/claimdesk/gitops/forge"
	"github.com/claimdesk/claimdesk/gitops/forge/forgetest"
	"github.com/claimdesk/claimdesk/gitops/gittest"
	"github.com/claimdesk/claimdesk/portal/doctor"
	"github.com/claimdesk/claimdesk/portal/portaltest"
	"github.com/claimdesk/claimdesk/portal/server"
	"github.com/claimdesk/claimdesk/schemas/compose"
)

const composition = `apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata: {name: widget}
spec:
  compositeTypeRef: {apiVersion: test.example.org/v1, kind: Widget}
  mode: Pipeline
  pipeline:
    - step: resources
      functionRef: {name: function-go-templating}
      input:
        apiVersion: gotemplating.fn.crossplane.io/v1beta1
        kind: GoTemplate
        source: Inline
        inline:
          template: |
            {apiVersion: cloud.example.org/v1, kind: Bucket, metadata: {annotations: {gotemplating.fn.crossplane.io/composition-resource-name: bucket}}}
            ---
            {apiVersion: v1, kind: Secret, metadata: {annotations: {gotemplating.fn.crossplane.io/composition-resource-name: password}}}
`

// scene is a set-up with nothing wrong.
type scene struct {
	*testing.T
	server.Settings
	repo    *gittest.Repository
	site    *forgetest.Server
	cluster *clustertest.Server
	// offers and keys are parts of the issuer's documents.
	offers, keys string
}

func newScene(t *testing.T) *scene {
	files := portaltest.Files()
	files["apis/composition.yaml"] = composition
	s := &scene{T: t, repo: gittest.New(t, files), cluster: clustertest.New(t), offers: `"scopes_supported": ["openid", "groups"]`, keys: "{}"}
	s.cluster.Serve("test.example.org/v1", "Widget")
	s.cluster.Serve("cloud.example.org/v1", "Bucket")
	s.site = forgetest.NewGitHub(t, s.repo.Dir)
	s.site.Protect(gittest.Branch, forge.StatusContext)
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"issuer": "http://%s", "jwks_uri": "http://%[1]s/keys", "keys": [%s], %s}`, r.Host, s.keys, s.offers)
	}))
	t.Cleanup(issuer.Close)
	s.Settings = server.Settings{
		BaseURL: "https://claimdesk.example.org", DataDir: filepath.Join(t.TempDir(), "data"), Poll: time.Second,
		Issuer: auth.Issuer{URL: issuer.URL, Audience: "claimdesk"}, ClientSecret: "shared", Scopes: []string{"openid", "groups"},
		RepoURL: s.site.GitURL, Branch: gittest.Branch, Forge: "github", ForgeURL: s.site.URL, ForgeRepo: forgetest.Repo, ForgeToken: forgetest.Token,
		Clusters: []string{"clusters/main=" + s.cluster.Kubeconfig},
	}
	return s
}

func (s *scene) examine() doctor.Report {
	s.Helper()
	report, err := server.Doctor(s.Context(), s.Settings)
	if err != nil {
		s.Fatal(err)
	}
	return report
}

func (s *scene) commit(path, text string) {
	s.repo.Commit(gittest.Branch, "Change by hand", map[string]string{path: text})
}

func (s *scene) write(path string) string {
	if err := os.WriteFile(path, []byte(strings.Repeat("no database", 500)), 0o600); err != nil {
		s.Fatal(err)
	}
	return path
}

// refusing returns the address of a server that gives out nothing.
func (s *scene) refusing() string {
	site := httptest.NewServer(http.NotFoundHandler())
	s.Cleanup(site.Close)
	return site.Listener.Addr().String()
}

func TestASoundSetUpPassesAndStaysAsItWas(t *testing.T) {
	s := newScene(t)
	refs := s.repo.Git("show-ref")
	var passed []string
	report := s.examine()
	for _, finding := range report.Findings {
		if passed = append(passed, finding.Check); finding.Outcome != doctor.Passed {
			t.Errorf("it found %+v", finding)
		}
	}
	if want := []string{"issuer", "database", "forge", "repository", "schemas", "functions", "cluster"}; !slices.Equal(passed, want) || !report.Healthy() {
		t.Errorf("the checks are %q", passed)
	}
	if written, _ := fs.Glob(os.DirFS(filepath.Dir(s.DataDir)), "*"); len(written) > 0 || s.repo.Git("show-ref") != refs {
		t.Errorf("it wrote %q, or to the repository", written)
	}
}

func TestEachFaultIsFoundWithItsFix(t *testing.T) {
	const wrongToken = "a-token-that-must-not-be-printed"
	for name, test := range map[string]struct {
		spoil     func(*scene)
		check     string
		outcome   doctor.Outcome
		says, fix string
	}{
		"a missing setting":   {func(s *scene) { s.BaseURL = "" }, "settings", doctor.Failed, "--base-url is required", "serve --help"},
		"a malformed cluster": {func(s *scene) { s.Clusters = []string{"in-cluster"} }, "settings", doctor.Failed, "ROOT=in-cluster", "serve --help"},
		"a misspelt issuer":   {func(s *scene) { s.Issuer.URL += "/" }, "issuer", doctor.Failed, "did not match", "final slash"},
		"no keys":             {func(s *scene) { s.keys = "" }, "issuer", doctor.Failed, "holds no keys", "openid-configuration"},
		"no PKCE":             {func(s *scene) { s.offers = `"code_challenge_methods_supported": ["plain"]` }, "issuer", doctor.Failed, "PKCE", "S256"},
		"an unknown scope":    {func(s *scene) { s.offers = `"scopes_supported": ["openid"]` }, "issuer", doctor.Warned, "scope groups", "--oidc-scopes"},
		"no client secret":    {func(s *scene) { s.ClientSecret = "" }, "issuer", doctor.Warned, "no secret", "CLAIMDESK_OIDC_CLIENT_SECRET"},
		"a plain endpoint":    {func(s *scene) { s.offers = `"token_endpoint": "http://id.invalid/token"` }, "issuer", doctor.Failed, "plain http", "https"},
		"a further issuer": {
			func(s *scene) { s.TrustedIssuers = []auth.Issuer{{URL: "http://" + s.refusing()}} }, "issuer", doctor.Failed, "404", "openid-configuration",
		},
		"a file for a folder": {func(s *scene) { s.write(s.DataDir) }, "database", doctor.Failed, "cannot be written", "--data-dir"},
		"a damaged database":  {func(s *scene) { s.Database = s.write(s.DataDir + ".db") }, "database", doctor.Failed, "not a database", "backup"},
		"a wrong forge token": {func(s *scene) { s.ForgeToken = wrongToken }, "forge", doctor.Failed, "401", "credentials"},
		"an open branch": {
			func(s *scene) { s.ForgeURL = forgetest.NewGitHub(s, s.repo.Dir).URL }, "forge", doctor.Warned, "is not protected", "Protect the branch",
		},
		"no required status": {
			func(s *scene) {
				site := forgetest.NewGitHub(s, s.repo.Dir)
				site.Protect(gittest.Branch, "ci")
				s.ForgeURL = site.URL
			}, "forge", doctor.Warned, "before it is approved", forge.StatusContext,
		},
		"an exempt account": {func(s *scene) { s.site.Exempt() }, "forge", doctor.Warned, "push past the rules", "not exempt"},
		"a wrong Git token": {func(s *scene) { s.GitUser, s.GitToken = "git", wrongToken }, "repository", doctor.Failed, "auth", "CLAIMDESK_GIT_TOKEN"},
		"a wrong branch":    {func(s *scene) { s.Branch = "absent" }, "repository", doctor.Failed, "absent", "--branch"},
		"a broken config":   {func(s *scene) { s.commit("claimdesk.yaml", portaltest.Config+"mistake: 1\n") }, "repository", doctor.Failed, "mistake", "claimdesk init"},
		"a broken manifest": {func(s *scene) { s.commit("apps/dev/one.yaml", "a: [") }, "repository", doctor.Warned, "apps/dev/", "claimdesk check"},
		"no kind":           {func(s *scene) { s.commit("apis/widget.yaml", "") }, "schemas", doctor.Failed, "No kind is defined", "schemas in claimdesk.yaml"},
		"a broken XRD": {
			func(s *scene) {
				s.commit("apis/widget.yaml", strings.Replace(portaltest.Files()["apis/widget.yaml"], "self == oldSelf", "self ==", 1))
			}, "schemas", doctor.Failed, "apis/widget.yaml", "Put the definition right",
		},
		"a source that is gone": {
			func(s *scene) {
				s.commit("claimdesk.yaml", strings.Replace(portaltest.Config, "{path: apis}", fmt.Sprintf("{git: {url: %q, ref: v9, path: apis}}", s.site.GitURL), 1))
			}, "schemas", doctor.Failed, "cannot be had", "Check the pin",
		},
		"an unknown function": {
			func(s *scene) {
				s.commit("apis/composition.yaml", strings.Replace(composition, "go-templating", "own", 1))
			}, "functions", doctor.Warned, "no preview", "--function function-own=",
		},
		"a silent function": {
			func(s *scene) {
				s.Functions = compose.Options{Addresses: map[string]string{"function-go-templating": s.refusing()}, Insecure: true}
			}, "functions", doctor.Failed, "function-go-templating", "--function-certs",
		},
		"a cluster that is down":    {func(s *scene) { s.cluster.SetDown(true) }, "cluster", doctor.Failed, "cannot be reached", "--cluster"},
		"no right to a kind":        {func(s *scene) { s.cluster.Forbid("Widget") }, "cluster", doctor.Failed, "Widget.test.example.org", "ClusterRoleBinding"},
		"no right to what it makes": {func(s *scene) { s.cluster.Forbid("Bucket") }, "cluster", doctor.Failed, "Bucket.cloud.example.org", "ClusterRoleBinding"},
		"a root that is none":       {func(s *scene) { s.Clusters = []string{"clusters/mian=" + s.cluster.Kubeconfig} }, "cluster", doctor.Warned, `"clusters/main"`, "--cluster"},
		"another XRD": {
			func(s *scene) {
				s.cluster.Put("%s", strings.Replace(portaltest.Files()["apis/widget.yaml"], "[small, large]", "[small]", 1))
			}, "cluster", doctor.Warned, "differently", "into line",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newScene(t)
			test.spoil(s)
			report := s.examine()
			found := slices.ContainsFunc(report.Findings, func(f doctor.Finding) bool {
				return f.Check == test.check && f.Outcome == test.outcome && strings.Contains(f.Message, test.says) && strings.Contains(f.Fix, test.fix)
			})
			if text := printed(t, report); !found || report.Healthy() != (test.outcome == doctor.Warned) || strings.Contains(text, wrongToken) {
				t.Errorf("want %s %s with %q and %q, got:\n%s", test.outcome, test.check, test.says, test.fix, text)
			}
		})
	}
}

func printed(t *testing.T, report doctor.Report) string {
	var text strings.Builder
	if err := report.Print(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func TestTheRoleCoversWhatIsComposedWithOrWithoutACluster(t *testing.T) {
	s := newScene(t)
	const want = `apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: claimdesk
rules:
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch]
  - apiGroups: ["apiextensions.crossplane.io"]
    resources: [compositeresourcedefinitions]
    verbs: [list, watch]
  - apiGroups: ["cloud.example.org"]
    resources: [buckets]
    verbs: [list, watch]
  - apiGroups: ["kustomize.toolkit.fluxcd.io"]
    resources: [kustomizations]
    verbs: [list, watch]
  - apiGroups: ["source.toolkit.fluxcd.io"]
    resources: [gitrepositories]
    verbs: [list, watch]
  - apiGroups: ["test.example.org"]
    resources: [widgets]
    verbs: [list, watch]
`
	connected := s.Clusters
	s.Clusters = nil
	t.Setenv("KUBECONFIG", s.cluster.Kubeconfig)
	if got := s.examine().Role; got != want || len(s.cluster.Calls()) > 0 {
		t.Errorf("without --cluster, it called %q and printed:\n%s", s.cluster.Calls(), got)
	}
	s.Clusters = connected
	if got := s.examine().Role; got != want {
		t.Errorf("with --cluster, it printed:\n%s", got)
	}
}

func TestOthersTextCannotSteerTheTerminal(t *testing.T) {
	got := printed(t, doctor.Report{Findings: []doctor.Finding{{Check: "forge", Outcome: doctor.Failed, Message: "no\x1b[2J\nok    forge", Fix: "Mend it."}}})
	if want := "FAIL  forge       no [2J\n                  ok    forge\n                  Fix: Mend it.\n"; got != want {
		t.Errorf("got %q", got)
	}
}
