// Package server joins the portal and its front doors into one HTTP server.
package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/gin-gonic/gin"
	"golang.org/x/sync/errgroup"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/gitops/forge"
	"github.com/claimdesk/claimdesk/portal"
	"github.com/claimdesk/claimdesk/portal/admit"
	"github.com/claimdesk/claimdesk/portal/api"
	"github.com/claimdesk/claimdesk/portal/backstage"
	"github.com/claimdesk/claimdesk/portal/refusal"
	"github.com/claimdesk/claimdesk/portal/web"
)

const shutdownGrace = 10 * time.Second

// Server is a portal with its front doors.
type Server struct {
	Portal    *portal.Portal
	SignIn    *auth.SignIn
	Bearer    *auth.Bearer
	Backstage *backstage.Door
	// ForgeWebhook verifies the forge's calls. Without one there is no route for them.
	ForgeWebhook forge.Webhook
	// HTTPS says that people reach the server over TLS, whoever ends it.
	HTTPS  bool
	Limits *admit.Limits
	Log    *slog.Logger
}

// Router returns every route.
func (s *Server) Router() *gin.Engine {
	gin.SetMode(gin.ReleaseMode)
	router := gin.New()
	router.HandleMethodNotAllowed, router.RedirectTrailingSlash = true, false
	programs := &api.API{Portal: s.Portal, Bearer: s.Bearer, Log: s.Log}
	pages := &web.Web{Portal: s.Portal, SignIn: s.SignIn, Log: s.Log}
	fail := func(c *gin.Context, err error) {
		if c.Abort(); strings.HasPrefix(c.Request.URL.Path, "/api/") {
			programs.Fail(c, err)
		} else if strings.HasPrefix(c.Request.URL.Path, backstage.Prefix+"/") {
			s.Backstage.Fail(c, err)
		} else {
			pages.Fail(c, err)
		}
	}
	observe, metrics := s.observe()
	router.Use(observe, recovery(fail), s.guard(fail))
	router.NoRoute(func(c *gin.Context) { fail(c, refusal.New(refusal.NotFound, "There is nothing at this address.")) })
	router.GET("/healthz", func(c *gin.Context) { c.String(http.StatusOK, "ok\n") })
	router.GET("/readyz", s.ready)
	router.GET("/metrics", gin.WrapH(metrics))
	if s.ForgeWebhook != nil {
		router.POST(forgeWebhookPath, s.forgeEvent)
	}
	programs.Register(router)
	s.Backstage.Register(router)
	pages.Register(router)
	return router
}

func (s *Server) ready(c *gin.Context) {
	if _, err := s.Portal.Snapshot(); err != nil {
		c.String(http.StatusServiceUnavailable, "%s\n", err)
		return
	}
	c.String(http.StatusOK, "ok\n")
}

// Run runs the portal and serves handler until ctx ends, then lets the requests under way finish.
func (s *Server) Run(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler: handler, ErrorLog: slog.NewLogLogger(s.Log.Handler(), slog.LevelWarn), MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, WriteTimeout: 2 * time.Minute, IdleTimeout: 2 * time.Minute,
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		s.Portal.Run(ctx)
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
		defer cancel()
		if server.Shutdown(grace) != nil {
			return server.Close()
		}
		return nil
	})
	group.Go(func() error {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	return group.Wait()
}
