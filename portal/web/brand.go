package web

import (
	"mime"
	"net/http"
	"path"
	"strconv"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/portal/refusal"
	"github.com/claimdesk/claimdesk/static"
	"github.com/claimdesk/claimdesk/templates"
)

// brandOf says how pages look. The snapshot may be nil.
func brandOf(s *plan.Snapshot) templates.Brand {
	if s == nil {
		return templates.Brand{}
	}
	brand := templates.Brand{Title: s.Config.Brand.Title, Accent: strings.TrimPrefix(s.Config.Brand.Accent, "#")}
	if file := s.Commit.Tree.File(s.Config.Brand.Logo); file != nil {
		brand.LogoVersion = file.Hash()
	}
	return brand
}

// logo is public, since the sign-in page shows it.
func (w *Web) logo(c *gin.Context) {
	s, err := w.Portal.Snapshot()
	var image []byte
	if err == nil {
		image, err = s.Logo()
	}
	if err != nil {
		w.Fail(c, refusal.New(refusal.NotFound, "This portal has no logo of its own."))
		return
	}
	// Opened as a page, an SVG would otherwise run its scripts with the visitor's session.
	c.Header("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox")
	c.Header("Cache-Control", "public, max-age=86400")
	c.Data(http.StatusOK, mime.TypeByExtension(path.Ext(s.Config.Brand.Logo)), image)
}

// theme serves the stylesheet for the accent colour in its address, so that browsers can keep it.
func (w *Web) theme(c *gin.Context) {
	rgb, err := strconv.ParseUint(c.Query("accent"), 16, 24)
	if err != nil {
		w.Fail(c, refusal.New(refusal.Malformed, "accent must be six hexadecimal digits."))
		return
	}
	c.Header("Cache-Control", "public, max-age=86400")
	c.Data(http.StatusOK, "text/css; charset=utf-8", []byte(static.Theme(uint32(rgb))))
}
