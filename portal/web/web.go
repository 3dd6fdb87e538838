// Package web is the front door for browsers. Pages are made on the server and work without scripts.
package web

import (
	"cmp"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/a-h/templ"
	"github.com/gin-gonic/gin"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/portal"
	"github.com/claimdesk/claimdesk/portal/admit"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/portal/refusal"
	"github.com/claimdesk/claimdesk/static"
	"github.com/claimdesk/claimdesk/templates"
)

// CallbackPath is where the identity provider sends the browser back to.
const CallbackPath = "/auth/callback"

// Web serves the pages.
type Web struct {
	Portal *portal.Portal
	SignIn *auth.SignIn
	Log    *slog.Logger
}

// visit is one request of a signed-in browser.
type visit struct {
	*gin.Context
	session  auth.Session
	user     auth.User
	snapshot *plan.Snapshot
	arrived  time.Time
	// live reports that a cluster is connected.
	live bool
}

// Register adds the routes.
func (w *Web) Register(router gin.IRouter) {
	router.GET(static.Prefix+"*file", gin.WrapH(static.Handler()))
	router.GET(templates.LogoPath, w.logo)
	router.GET(templates.ThemePath, w.theme)
	router.GET("/auth/signin", w.beginSignIn)
	router.GET(CallbackPath, w.finishSignIn)
	get := func(path string, page func(*visit) error) { router.GET(path, w.signedIn(page)) }
	post := func(path string, page func(*visit) error) { router.POST(path, w.signedIn(page)) }
	form := func(path string, page func(*visit) error) { get(path, page); post(path, page) }
	post("/auth/signout", w.signOut)
	get("/", w.home)
	get("/new", w.gallery)
	form("/new/:kind", w.create)
	get("/resources", w.resources)
	get("/resources/:target/:kind/:name", w.resource)
	form("/resources/:target/:kind/:name/edit", w.update)
	form("/resources/:target/:kind/:name/delete", w.delete)
	post("/resources/:target/:kind/:name/approve-plan", w.approvePlan)
	get("/resources/:target/:kind/:name/compare", w.compare)
	get("/resources/:target/:kind/:name/promote", w.promote)
	post("/drafts/discard", w.discardDraft)
	get("/requests", w.requests)
	form("/requests/:id", w.request)
	form("/requests/:id/amend", w.amend)
	get("/admin/problems", w.problems)
	get("/admin/audit", w.audit)
	get("/admin/audit.csv", w.exportAudit)
}

// signedIn is the one way into a page: it needs a session and, for a POST, the session's CSRF token.
func (w *Web) signedIn(page func(*visit) error) gin.HandlerFunc {
	origins := http.NewCrossOriginProtection()
	return func(c *gin.Context) {
		v := &visit{Context: c, arrived: time.Now()}
		err := origins.Check(c.Request)
		if err != nil {
			err = refusal.New(refusal.Forbidden, "The form was sent from another site.")
		} else {
			err = w.open(v)
		}
		posted := c.Request.Method == http.MethodPost
		switch {
		case errors.Is(err, auth.ErrNoSession) && !posted:
			err = render(c, http.StatusUnauthorized, templates.SignIn(templates.SignInView{Brand: brandOf(v.snapshot), Next: c.Request.URL.RequestURI()}))
		case errors.Is(err, auth.ErrNoSession) || err == nil && posted && !v.session.Allows(c.Request.PostForm.Get("csrf")):
			err = w.resend(v)
		case err == nil:
			err = page(v)
		}
		if err != nil {
			w.fail(v, err)
		}
	}
}

func (w *Web) open(v *visit) error {
	err := v.Request.ParseForm()
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return err
	} else if err != nil {
		return refusal.New(refusal.Malformed, "The form cannot be read: %.200v.", err)
	}
	v.live = len(w.Portal.HealthFilters()) > 0
	if v.snapshot, err = w.Portal.Snapshot(); err != nil {
		return err
	}
	if v.session, err = w.SignIn.Session(v.Request); err != nil {
		return err
	}
	v.user = v.session.User
	return admit.User(v.Request.Context(), v.user)
}

func (v *visit) posted() bool { return v.Request.Method == http.MethodPost }

func (v *visit) field(name string) string { return v.Request.PostForm.Get(name) }

// frame describes what surrounds a page. Section is the navigation entry that it belongs to.
func (v *visit) frame(title string, section templates.Section) templates.Frame {
	frame := templates.Frame{Brand: brandOf(v.snapshot), Title: title, Section: section, User: v.user, CSRF: v.session.CSRF, Live: v.live}
	if v.snapshot != nil && v.user.ID != "" {
		frame.Admin = v.snapshot.IsAdmin(v.user)
		// With no good config there are no admins, so whoever signs in must be told.
		if v.snapshot.ConfigError != nil && (frame.Admin || v.snapshot.ConfigText == nil) {
			frame.ConfigError = v.snapshot.ConfigError.Error()
		}
	}
	return frame
}

// render sends a page in one piece, which takes far fewer system calls than templ's small buffer.
func render(c *gin.Context, status int, page templ.Component) error {
	html := templ.GetBuffer()
	defer templ.ReleaseBuffer(html)
	if err := page.Render(c.Request.Context(), html); err != nil {
		return err
	}
	c.Data(status, "text/html; charset=utf-8", html.Bytes())
	return nil
}

func (v *visit) show(page templ.Component) error { return render(v.Context, http.StatusOK, page) }

func (v *visit) goTo(path string) error {
	v.Redirect(http.StatusSeeOther, path)
	return nil
}

// Fail answers with an error page.
func (w *Web) Fail(c *gin.Context, err error) {
	v := &visit{Context: c}
	_ = w.open(v) // only to show who is signed in
	w.fail(v, err)
}

func (w *Web) fail(v *visit, err error) {
	refused, status := refusal.Explain(v.Request.Context(), w.Log, err)
	if v.Writer.Written() {
		return
	}
	title := cmp.Or(map[int]string{http.StatusForbidden: "Not allowed", http.StatusNotFound: "Not found"}[status], "That did not work")
	// A page that cannot be written has nobody left to read it.
	_ = render(v.Context, status, templates.Error(templates.ErrorView{Frame: v.frame(title, ""), Status: status, Message: refused.Message}))
}
