package web

import (
	"errors"
	"net/http"
	"net/url"

	"github.com/gin-gonic/gin"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/templates"
)

func (w *Web) beginSignIn(c *gin.Context) {
	location, err := w.SignIn.Begin(c.Writer, c.Request, c.Query("next"))
	w.continueSignIn(c, location, err)
}

func (w *Web) finishSignIn(c *gin.Context) {
	location, err := w.SignIn.Finish(c.Writer, c.Request)
	w.continueSignIn(c, location, err)
}

func (w *Web) continueSignIn(c *gin.Context, location string, err error) {
	if err == nil {
		c.Redirect(http.StatusSeeOther, location)
		return
	}
	w.Log.WarnContext(c.Request.Context(), "sign in", "error", err)
	snapshot, _ := w.Portal.Snapshot() // without one, the page has the default look
	status, view := http.StatusUnauthorized, templates.SignInView{Brand: brandOf(snapshot), Next: "/", Message: "The sign-in was refused. The server's log has the cause."}
	if errors.Is(err, auth.ErrSignInExpired) {
		view.Message = "That sign-in has expired. Please start again."
	} else if errors.Is(err, auth.ErrIssuerUnavailable) {
		status, view.Message = http.StatusServiceUnavailable, "The identity provider cannot be reached. Please try again shortly."
	}
	if err := render(c, status, templates.SignIn(view)); err != nil {
		w.Fail(c, err)
	}
}

func (w *Web) signOut(v *visit) error {
	if err := w.SignIn.SignOut(v.Writer, v.Request); err != nil {
		return err
	}
	return v.goTo("/")
}

// resend answers a form whose session has ended. It does nothing, but holds on to what was typed.
func (w *Web) resend(v *visit) error {
	if v.Request.URL.Path == "/auth/signout" && v.user.ID == "" {
		return v.goTo("/")
	}
	kept := url.Values{}
	for name, values := range v.Request.PostForm {
		if name != "csrf" && name != "op" && len(v.snapshot.ScanText(values[0])) == 0 {
			kept[name] = values
		}
	}
	view := templates.ResendView{Frame: v.frame("Your session has ended", ""), Action: auth.LocalPath(v.Request.URL.RequestURI()), Values: kept}
	return render(v.Context, http.StatusForbidden, templates.Resend(view))
}
