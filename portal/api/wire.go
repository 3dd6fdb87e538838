package api

import (
	"net/http"
	"strconv"

	"github.com/gin-gonic/gin"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/refusal"
	"github.com/claimdesk/claimdesk/schemas"
)

const (
	defaultLimit = 100
	maxLimit     = 1000
)

// problem is an RFC 9457 error.
type problem struct {
	Type      string            `json:"type"`
	Title     string            `json:"title"`
	Status    int               `json:"status"`
	Detail    string            `json:"detail"`
	Findings  []schemas.Finding `json:"findings,omitempty"`
	Omitted   int               `json:"omittedFindings,omitempty"`
	Conflicts []conflict        `json:"conflicts,omitempty"`
}

// conflict has a field's two values. A side that removed the field is left out.
type conflict struct {
	Path   string `json:"path"`
	Yours  *any   `json:"yours,omitempty"`
	Theirs *any   `json:"theirs,omitempty"`
}

// Fail answers with an error as a problem.
func (a *API) Fail(c *gin.Context, err error) {
	refused, status := refusal.Explain(c.Request.Context(), a.Log, err)
	body := problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Detail: refused.Message, Findings: refused.Findings.List, Omitted: refused.Findings.Omitted}
	value := func(slot manifest.Slot) *any {
		if !slot.Set {
			return nil
		}
		return &slot.Value
	}
	for _, each := range refused.Conflicts[:min(len(refused.Conflicts), schemas.MaxFindings)] {
		body.Conflicts = append(body.Conflicts, conflict{each.Path.String(), value(each.Mine), value(each.Theirs)})
	}
	if status == http.StatusUnauthorized {
		c.Header("WWW-Authenticate", "Bearer")
	}
	c.Header("Content-Type", "application/problem+json")
	c.JSON(status, body)
}

// list is a page of things. Next is the cursor of the page after, or "".
type list[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next"`
}

func ok[T any](c *gin.Context, body T) error {
	c.JSON(http.StatusOK, body)
	return nil
}

func limitOf(c *gin.Context) (int, error) {
	if c.Query("limit") == "" {
		return defaultLimit, nil
	}
	limit, err := strconv.Atoi(c.Query("limit"))
	if err != nil || limit < 1 {
		return 0, refusal.New(refusal.Malformed, "limit must be a whole number, at least 1.")
	}
	return min(limit, maxLimit), nil
}

// pageOf reads the limit, and a cursor that is a sequence number.
func pageOf(c *gin.Context) (limit int, before int64, err error) {
	if cursor := c.Query("cursor"); cursor != "" {
		if before, err = strconv.ParseInt(cursor, 10, 64); err != nil {
			return 0, 0, refusal.New(refusal.Malformed, "The cursor is not one that this server gave out.")
		}
	}
	limit, err = limitOf(c)
	return limit, before, err
}

func cursorOf(sequence int64) string {
	if sequence == 0 {
		return ""
	}
	return strconv.FormatInt(sequence, 10)
}
