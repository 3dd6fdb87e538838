package api

import (
	"github.com/gin-gonic/gin"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/portal/config"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/portal/request"
)

type kind struct {
	APIVersion  string   `json:"apiVersion"`
	Kind        string   `json:"kind"`
	Description string   `json:"description"`
	Namespaced  bool     `json:"namespaced"`
	Preferred   bool     `json:"preferred"`
	Targets     []string `json:"targets"`
}

func (a *API) kinds(c *gin.Context, user auth.User) error {
	s, err := a.Portal.Snapshot()
	if err != nil {
		return err
	}
	items := []kind{}
	for _, offer := range s.Offers(user) {
		k := kind{offer.Kind.APIVersion, offer.Kind.Kind, offer.Kind.Description, offer.Kind.Namespaced, offer.Kind.Preferred, []string{}}
		for _, target := range offer.Targets {
			k.Targets = append(k.Targets, target.Name)
		}
		items = append(items, k)
	}
	return ok(c, list[kind]{Items: items})
}

type target struct {
	Name        string        `json:"name"`
	Description string        `json:"description"`
	Path        string        `json:"path"`
	Namespace   string        `json:"namespace"`
	Review      config.Review `json:"review"`
	Metadata    []string      `json:"metadata"`
	MayRequest  bool          `json:"mayRequest"`
}

func (a *API) targets(c *gin.Context, user auth.User) error {
	s, err := a.Portal.Snapshot()
	if err != nil {
		return err
	}
	items := []target{}
	for _, t := range s.Targets(user) {
		items = append(items, target{t.Name, t.Description, t.Path, t.Namespace, t.Review, append([]string{}, t.Metadata...), s.MayRequest(user, t.Name)})
	}
	return ok(c, list[target]{Items: items})
}

func (a *API) resources(c *gin.Context, user auth.User) error {
	limit, err := limitOf(c)
	if err != nil {
		return err
	}
	page, err := a.Portal.Resources(user, plan.Query{Target: c.Query("target"), Kind: c.Query("kind"), Words: c.Query("q"), Cursor: c.Query("cursor"), Limit: limit}, c.Query("health"))
	if err != nil {
		return err
	}
	return ok(c, page)
}

func addressOf(c *gin.Context) plan.Address {
	return plan.Address{Target: c.Param("target"), Kind: c.Param("kind"), Name: c.Param("name"), Path: c.Query("path"), Namespace: c.Query("namespace")}
}

func (a *API) resource(c *gin.Context, user auth.User) error {
	detail, err := a.Portal.LiveResource(user, addressOf(c))
	if err != nil {
		return err
	}
	return ok(c, detail)
}

func (a *API) problems(c *gin.Context, user auth.User) error {
	problems, err := a.Portal.Problems(user)
	if err != nil {
		return err
	}
	return ok(c, list[plan.Problem]{Items: problems})
}

func (a *API) audit(c *gin.Context, user auth.User) error {
	limit, before, err := pageOf(c)
	if err != nil {
		return err
	}
	events, err := a.Portal.Audit(c.Request.Context(), user, c.Query("q"), before, limit)
	if err != nil {
		return err
	}
	page := list[request.Event]{Items: events}
	if len(events) == limit {
		page.Next = cursorOf(events[limit-1].Sequence)
	}
	return ok(c, page)
}
