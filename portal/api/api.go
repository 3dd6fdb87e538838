// Package api is the HTTP API under /api/v1. Each handler parses, calls one use case and renders.
package api

import (
	_ "embed"
	"log/slog"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/portal"
	"github.com/claimdesk/claimdesk/portal/wire"
)

// Prefix is where the API's paths start.
const Prefix = "/api/v1"

//go:embed openapi.json
var openAPI []byte

// API is the front door for programs.
type API struct {
	Portal *portal.Portal
	Bearer *auth.Bearer
	Log    *slog.Logger
}

// handler answers a caller whose token was verified.
type handler func(c *gin.Context, user auth.User) error

// Register adds the routes.
func (a *API) Register(router gin.IRouter) {
	v1 := router.Group(Prefix)
	v1.GET("/openapi.json", func(c *gin.Context) { c.Data(http.StatusOK, "application/json", openAPI) })
	get := func(path string, h handler) { v1.GET(path, a.authenticated(h)) }
	post := func(path string, h handler) { v1.POST(path, a.authenticated(h)) }
	get("/kinds", a.kinds)
	get("/targets", a.targets)
	get("/resources", a.resources)
	get("/resources/:target/:kind/:name", a.resource)
	post("/resources/:target/:kind/:name/approve-plan", a.approvePlan)
	post("/validate", a.validate)
	post("/preview", a.preview)
	post("/requests", a.submit)
	get("/requests", a.requests)
	get("/requests/:id", a.request)
	post("/requests/:id/approve", a.approve)
	post("/requests/:id/reject", a.withText(a.Portal.Reject))
	post("/requests/:id/request-changes", a.withText(a.Portal.RequestChanges))
	post("/requests/:id/comments", a.withText(a.Portal.Comment))
	post("/requests/:id/amend", a.amend)
	post("/requests/:id/cancel", a.cancel)
	get("/problems", a.problems)
	get("/audit", a.audit)
}

func (a *API) authenticated(h handler) gin.HandlerFunc {
	return func(c *gin.Context) {
		user, err := a.identify(c.Request)
		if err == nil {
			err = h(c, user)
		}
		if err != nil {
			a.Fail(c, err)
		}
	}
}

func (a *API) identify(r *http.Request) (auth.User, error) {
	token, err := wire.Token(r)
	if err != nil {
		return auth.User{}, err
	}
	return wire.Caller(r.Context(), a.Bearer, a.Log, token)
}
