// Package backstage is the front door for Backstage, under /backstage. It plays a remote plugin whose
// actions call the same use cases as the API, and feeds the catalog with templates and resources.
//
// Who is asking comes from verified tokens alone. A feed shows no more than its reader may see,
// and fails rather than leave entities out for a fault, since Backstage deletes what a feed drops.
package backstage

import (
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"

	"github.com/gin-gonic/gin"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/portal"
	"github.com/claimdesk/claimdesk/portal/admit"
	"github.com/claimdesk/claimdesk/portal/refusal"
	"github.com/claimdesk/claimdesk/portal/wire"
)

// Prefix is where the paths start.
const Prefix = "/backstage"

const minFeedToken = 24

// Settings are the file of --backstage-config, and its secrets.
type Settings struct {
	auth.BackstageConfig
	// AppURL is Backstage's app.baseUrl, for links to its templates. The default is URL.
	AppURL string `json:"appURL"`
	// FeedGroups are the groups of claimdesk.yaml whose view Backstage's catalog gets.
	FeedGroups []string `json:"feedGroups"`
	// PublicFeeds gives that view to anyone, without a credential.
	PublicFeeds bool   `json:"publicFeeds"`
	FeedToken   string `json:"-"`
}

func (s Settings) check() error {
	app, err := url.Parse(s.AppURL)
	switch {
	case s.AppURL != "" && (err != nil || app.Host == "" || app.Scheme != "https" && app.Scheme != "http"):
		return errors.New("appURL must be an http or https URL")
	case s.FeedToken != "" && len(s.FeedToken) < minFeedToken:
		return errors.New("CLAIMDESK_BACKSTAGE_FEED_TOKEN must have at least 24 characters")
	case (s.FeedToken != "" || s.PublicFeeds) && len(s.FeedGroups) == 0:
		return errors.New("feedGroups is required, to say whose view the catalog gets")
	}
	return nil
}

// Options are the door's connections.
type Options struct {
	Settings Settings
	Portal   *portal.Portal
	Bearer   *auth.Bearer
	Trust    *auth.Backstage
	// BaseURL is where people reach the portal, without a final slash.
	BaseURL string
	// FilesURL, followed by a file's path, is its page on the forge. It is empty without a forge.
	FilesURL string
	Log      *slog.Logger
}

// Door serves Backstage. It is safe for concurrent use.
type Door struct {
	Options
	actions    map[string]action
	actionList []byte
	// kinds holds each kind's entities, which outlive most commits.
	kinds *lru.Cache[kindKey, []byte]
	feeds atomic.Pointer[feeds]
	// writing has feeds of resources take turns, so that their memory does not add up.
	writing sync.Mutex
}

// New makes the door.
func New(options Options) (*Door, error) {
	err := options.Settings.check()
	if err != nil {
		return nil, err
	}
	d := &Door{Options: options}
	if d.kinds, err = lru.New[kindKey, []byte](keptKinds); err != nil {
		return nil, err
	}
	return d, d.loadActions()
}

// Register adds the routes.
func (d *Door) Register(router gin.IRouter) {
	route := func(method, path string, handle func(*gin.Context) error) {
		router.Handle(method, Prefix+path, func(c *gin.Context) {
			if err := handle(c); err != nil {
				d.Fail(c, err)
			}
		})
	}
	route(http.MethodGet, "/.backstage/actions/v1/actions", d.listActions)
	route(http.MethodPost, "/.backstage/actions/v1/actions/:id/invoke", d.invoke)
	for _, name := range FeedNames() {
		route(http.MethodGet, "/"+name, d.serveFeed(name, asYAML))
		route(http.MethodGet, "/api/v1/repos/"+giteaRepository+"/contents/"+name, d.serveFeed(name, asGiteaFile))
	}
}

// caller verifies a token. The function that it returns finds the user, which may mean asking Backstage.
func (d *Door) caller(r *http.Request) (func() (auth.User, error), error) {
	ctx := r.Context()
	token, err := wire.Token(r)
	if err != nil {
		return nil, err
	}
	if !auth.IsBackstageToken(token) {
		user, err := wire.Caller(ctx, d.Bearer, d.Log, token)
		return func() (auth.User, error) { return user, nil }, err
	}
	call, err := d.Trust.Verify(ctx, token)
	return func() (auth.User, error) {
		user, err := call.User(ctx)
		if unmapped, is := errors.AsType[*auth.Unmapped](err); is {
			return user, refusal.New(refusal.Forbidden, "%s Claimdesk is at %s.", unmapped, d.BaseURL)
		}
		if err != nil {
			return user, wire.TokenRefusal(ctx, d.Log, err)
		}
		return user, admit.User(ctx, user)
	}, wire.TokenRefusal(ctx, d.Log, err)
}

// Fail answers with an error in Backstage's envelope.
func (d *Door) Fail(c *gin.Context, err error) {
	refused, status := refusal.Explain(c.Request.Context(), d.Log, err)
	var body struct {
		Error struct {
			Name    string `json:"name"`
			Message string `json:"message"`
		} `json:"error"`
		Response struct {
			StatusCode int `json:"statusCode"`
		} `json:"response"`
		wire.Verdict
	}
	body.Error.Name, body.Error.Message, body.Response.StatusCode = errorName(status), refused.Message, status
	body.Verdict = verdictOf(refused)
	if status == http.StatusUnauthorized {
		c.Header("WWW-Authenticate", "Bearer")
		// Backstage shows only the status, so this is where an operator can learn the cause.
		d.Log.WarnContext(c.Request.Context(), "refuse a call to "+Prefix, "reason", refused.Message)
	}
	c.JSON(status, body)
}

func errorName(status int) string {
	switch status {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return "InputError"
	case http.StatusUnauthorized:
		return "AuthenticationError"
	case http.StatusForbidden:
		return "NotAllowedError"
	case http.StatusNotFound:
		return "NotFoundError"
	case http.StatusConflict:
		return "ConflictError"
	}
	return "Error"
}
