//go:build e2e

package components

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"strings"
	"testing"

	sdk "code.gitea.io/sdk/gitea"
	"github.com/chromedp/chromedp"
)

// Every Gitea has this administrator, and all its users have this password.
const (
	GiteaAdmin    = "site-admin"
	GiteaPassword = "only-for-tests"
)

const giteaSettings = `RUN_MODE = prod
WORK_PATH = %[1]s
[server]
HTTP_ADDR = %[2]s
HTTP_PORT = %[3]s
ROOT_URL = http://%[2]s:%[3]s/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[oauth2]
JWT_SIGNING_ALGORITHM = ES256
[picture]
DISABLE_GRAVATAR = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[webhook]
ALLOWED_HOST_LIST = loopback
[log]
LEVEL = Warn
`

// Gitea is a forge and an OpenID Connect provider.
type Gitea struct {
	// URL is the site, and the issuer.
	URL string
	// Admin is the API as GiteaAdmin, for whatever the methods here do not cover.
	Admin *sdk.Client

	tb testing.TB
}

// StartGitea starts a Gitea with no user but GiteaAdmin.
func StartGitea(tb testing.TB) *Gitea {
	tb.Helper()
	home, address := newHome(tb), FreeAddress(tb)
	host, port, _ := net.SplitHostPort(address)
	settings := home.write("app.ini", fmt.Sprintf(giteaSettings, home.dir, host, port))
	with := func(args ...string) []string {
		return append([]string{"--work-path", home.dir, "--config", settings}, args...)
	}
	home.run("gitea", with("migrate")...)
	home.run("gitea", with("admin", "user", "create", "--admin", "--must-change-password=false",
		"--username", GiteaAdmin, "--password", GiteaPassword, "--email", GiteaAdmin+"@example.org")...)
	g := &Gitea{URL: "http://" + address, tb: tb}
	g.Admin = g.As(GiteaAdmin)
	home.serve(func() error {
		_, _, err := g.Admin.ServerVersion()
		return err
	}, "gitea", with("web")...)
	return g
}

// For returns the same Gitea with failures going to a subtest.
func (g *Gitea) For(tb testing.TB) *Gitea { return &Gitea{URL: g.URL, Admin: g.Admin, tb: tb} }

// As returns the API as a user.
func (g *Gitea) As(user string) *sdk.Client {
	g.tb.Helper()
	client, err := sdk.NewClient(g.URL, sdk.SetGiteaVersion(""), sdk.SetBasicAuth(user, GiteaPassword))
	check(g.tb, err)
	return client
}

// CreateUser adds name@example.org to groups, each "org" or "org:team", which it makes as needed.
// The groups claim has them in that form; a plain "org" also yields "org:members".
func (g *Gitea) CreateUser(name string, groups ...string) {
	g.tb.Helper()
	_, _, err := g.Admin.AdminCreateUser(sdk.CreateUserOption{
		Username: name, FullName: name, Email: name + "@example.org", Password: GiteaPassword, MustChangePassword: new(false),
	})
	check(g.tb, err)
	for _, group := range groups {
		org, team, found := strings.Cut(group, ":")
		if !found {
			team = "members"
		}
		_, err := g.Admin.AddTeamMember(g.team(org, team), name)
		check(g.tb, err)
	}
}

func (g *Gitea) ensureOrg(name string) {
	g.tb.Helper()
	if _, _, err := g.Admin.GetOrg(name); err != nil {
		_, _, err := g.Admin.CreateOrg(sdk.CreateOrgOption{Name: name})
		check(g.tb, err)
	}
}

func (g *Gitea) team(org, name string) int64 {
	g.tb.Helper()
	g.ensureOrg(org)
	teams, _, err := g.Admin.ListOrgTeams(org, sdk.ListTeamsOptions{})
	check(g.tb, err)
	for _, team := range teams {
		if team.Name == name {
			return team.ID
		}
	}
	team, _, err := g.Admin.CreateTeam(org, sdk.CreateTeamOption{Name: name, Permission: sdk.AccessModeRead, Units: []sdk.RepoUnitType{sdk.RepoUnitCode}})
	check(g.tb, err)
	return team.ID
}

// Token makes an access token with the one scope that Claimdesk needs.
func (g *Gitea) Token(user string) string {
	g.tb.Helper()
	token, _, err := g.As(user).CreateAccessToken(sdk.CreateAccessTokenOption{Name: rand.Text(), Scopes: []sdk.AccessTokenScope{"write:repository"}})
	check(g.tb, err)
	return token.Token
}

// CreateOAuthApp registers a confidential OpenID Connect client. Ask for the scope "groups" to get that claim.
func (g *Gitea) CreateOAuthApp(redirectURLs ...string) (clientID, clientSecret string) {
	g.tb.Helper()
	app, _, err := g.Admin.CreateOauth2(sdk.CreateOauth2Option{Name: "Claimdesk", ConfidentialClient: true, RedirectURIs: redirectURLs})
	check(g.tb, err)
	return app.ClientID, app.ClientSecret
}

// SignIn completes the login form that the browser was sent to and, as at a user's first sign-in to
// an application, the consent page. It returns once the browser has loaded the application again.
func (g *Gitea) SignIn(browser context.Context, user string) {
	g.tb.Helper()
	check(g.tb, chromedp.Do(browser,
		chromedp.SendKeys("#user_name", user),
		chromedp.SendKeys("#password", GiteaPassword+"\r"),
		chromedp.WaitVisible("#authorize-app"),
	))
	_, err := chromedp.RunResponse(browser, chromedp.Click("#authorize-app"))
	check(g.tb, err)
}
