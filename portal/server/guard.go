package server

import (
	"fmt"
	"io"
	"net/http"
	"runtime/debug"

	"github.com/gin-gonic/gin"
)

const (
	// MaxBody bounds a request's body.
	MaxBody = 1 << 20

	forgeWebhookPath = "/webhooks/forge"
	// maxForgeEvent allows for a push event with many commits.
	maxForgeEvent = 8 << 20

	contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// guard sets the headers and the limit that every route has.
func (s *Server) guard(fail func(*gin.Context, error)) gin.HandlerFunc {
	return func(c *gin.Context) {
		header := c.Writer.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		if s.HTTPS {
			header.Set("Strict-Transport-Security", "max-age=31536000")
		}
		limit := int64(MaxBody)
		if c.FullPath() == forgeWebhookPath {
			limit = maxForgeEvent
		}
		c.Request.Body = http.MaxBytesReader(c.Writer, c.Request.Body, limit)
		if c.Request.ContentLength > limit {
			c.Request.Body = http.NoBody
			fail(c, &http.MaxBytesError{Limit: limit})
		}
	}
}

// recovery stands in for gin's own, which would log the request's headers, cookies included.
func recovery(fail func(*gin.Context, error)) gin.HandlerFunc {
	return gin.CustomRecoveryWithWriter(nil, func(c *gin.Context, cause any) {
		fail(c, fmt.Errorf("panic: %v\n%s", cause, debug.Stack()))
	})
}

// forgeEvent takes a signed event as a hint to look. What it says is never believed.
func (s *Server) forgeEvent(c *gin.Context) {
	body, err := io.ReadAll(c.Request.Body)
	switch {
	case err != nil:
		c.Status(http.StatusRequestEntityTooLarge)
	case s.ForgeWebhook(c.Request.Header, body) != nil:
		c.Status(http.StatusUnauthorized)
	case s.Portal.Nudge(c.Request.Context()) != nil:
		c.Status(http.StatusServiceUnavailable)
	default:
		c.Status(http.StatusNoContent)
	}
}
