// Package demo runs the whole portal on one machine, with its own issuer, repository and database.
// Anyone who can reach it can be anyone, so it listens and answers on loopback only.
package demo

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/auth/issuer"
	"github.com/claimdesk/claimdesk/internal/secure"
	"github.com/claimdesk/claimdesk/portal/backstage"
	"github.com/claimdesk/claimdesk/portal/server"
	"github.com/claimdesk/claimdesk/portal/web"
	"github.com/claimdesk/claimdesk/schemas/compose"
	"github.com/claimdesk/claimdesk/templates"
)

const branch = "main"

// Options say what the demo serves, and where.
type Options struct {
	// From is a folder to copy, in place of the built-in platform. Config replaces the copy's claimdesk.yaml.
	From, Config string
	// DataDir is kept between runs. Without one, a temporary folder is used and removed.
	DataDir   string
	Listen    string
	Functions compose.Options
	Backstage backstage.Settings
	// Out gets the greeting, once the demo is ready.
	Out io.Writer
	Log *slog.Logger
}

// Users are the demo's people. There are two admins because nobody approves their own request.
func Users() []auth.User {
	user := func(name, group string) auth.User {
		return auth.User{ID: name, Name: name, Email: name + "@example.org", Groups: []string{group}}
	}
	return []auth.User{user("dev-a", "team-a"), user("dev-b", "team-b"), user("admin", "platform"), user("admin-b", "platform")}
}

// Run serves the demo until ctx ends.
func Run(ctx context.Context, options Options) error {
	if host, _, err := net.SplitHostPort(options.Listen); err != nil || !secure.IsLoopback(host) {
		return fmt.Errorf("the demo has no passwords, so it listens on loopback only; %q is not such an address (try 127.0.0.1:7777)", options.Listen)
	}
	listener, err := net.Listen("tcp", options.Listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	if options.DataDir == "" {
		if options.DataDir, err = os.MkdirTemp("", "claimdesk-demo-"); err != nil {
			return err
		}
		defer os.RemoveAll(options.DataDir)
	}
	if options.DataDir, err = filepath.Abs(options.DataDir); err != nil {
		return err
	}
	data, err := prepare(ctx, options)
	if err != nil {
		return err
	}
	address := "http://" + listener.Addr().String()
	portal, closer, err := server.Open(ctx, server.Settings{
		BaseURL: address, DataDir: options.DataDir, Poll: 500 * time.Millisecond,
		RepoURL: data.repository, Branch: branch, CommitterName: "Claimdesk", CommitterEmail: "claimdesk@example.org",
		Issuer: auth.Issuer{URL: issuer.URL, Audience: issuer.Audience}, Scopes: []string{"openid"}, Functions: options.Functions,
		Backstage: options.Backstage,
	}, transport{data.issuer}, options.Log)
	if err != nil {
		return err
	}
	defer closer()
	// Reading the repository before the first answer makes ready mean that the sample request is there too.
	if err := portal.Portal.Refresh(ctx); err != nil {
		return err
	}
	if data.isSample {
		if err := submitSample(ctx, portal.Portal); err != nil {
			return err
		}
	}
	router := portal.Router()
	router.Match([]string{http.MethodGet, http.MethodPost}, issuer.AuthorizePath, pickUser(data.issuer))
	if _, err := fmt.Fprintf(options.Out, "Claimdesk's demo is at %s\n  repository: %s\n  API tokens: %s\n", address, data.repository, data.tokens); err != nil {
		return err
	}
	return portal.Run(ctx, listener, loopbackOnly(router))
}

// loopbackOnly keeps a web page from reaching the demo through a name of its own that resolves to this machine.
func loopbackOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !secure.IsLoopback((&url.URL{Host: r.Host}).Hostname()) {
			http.Error(w, "The demo answers to localhost and loopback addresses only.", http.StatusMisdirectedRequest)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func pickUser(provider *issuer.Issuer) gin.HandlerFunc {
	return func(c *gin.Context) {
		users := Users()
		if i := slices.IndexFunc(users, func(user auth.User) bool { return user.ID == c.PostForm("user") }); i >= 0 {
			c.Redirect(http.StatusSeeOther, web.CallbackPath+"?"+provider.Authorize(c.Request.URL.Query(), users[i]).Encode())
			return
		}
		c.Header("Content-Type", "text/html; charset=utf-8")
		_ = templates.PickUser(users).Render(c.Request.Context(), c.Writer) // fails only once the browser has gone
	}
}
