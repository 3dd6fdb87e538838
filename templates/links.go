// Package templates holds the pages. Each component takes a typed view, and none writes raw HTML.
package templates

import (
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/claimdesk/claimdesk/portal/config"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/portal/policy"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/schemas"
)

// RequestPath is the address of a request's page.
func RequestPath(id string) string { return "/requests/" + url.PathEscape(id) }

// ResourcePath is the address of a resource's page, or of one below it such as "/edit".
func ResourcePath(r plan.Resource, below string) string {
	query := url.Values{"path": {r.Path}}
	if r.Namespace != "" {
		query.Set("namespace", r.Namespace)
	}
	return "/resources/" + url.PathEscape(r.Target) + "/" + url.PathEscape(r.Kind) + "/" + url.PathEscape(r.Name) + below + "?" + query.Encode()
}

func newPath(kind *schemas.Kind) string {
	return "/new/" + url.PathEscape(kind.Kind) + "?apiVersion=" + url.QueryEscape(kind.APIVersion)
}

// MetadataName is the form's name for a label or annotation.
func MetadataName(section, key string) string { return section + "/" + url.PathEscape(key) }

// webLink returns an address from outside only if it is a web page's.
func webLink(address string) string {
	if strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://") {
		return address
	}
	return ""
}

func targetLabel(name string) string {
	if name == config.Unassigned {
		return "No target"
	}
	return name
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func ago(at time.Time) string {
	switch since := time.Since(at); {
	case since < time.Minute:
		return "just now"
	case since < time.Hour:
		return count(int(since.Minutes()), "minute") + " ago"
	case since < 24*time.Hour:
		return count(int(since.Hours()), "hour") + " ago"
	}
	return at.UTC().Format("2 Jan 2006")
}

func shortHash(hash string) string { return fmt.Sprintf("%.8s", strings.TrimPrefix(hash, "sha256:")) }

func costText(cost *policy.Estimate) string {
	text := strings.TrimSpace(fmt.Sprintf("%.2f %s", cost.Monthly, cost.Currency)) + " a month"
	if cost.Previous != 0 && cost.Previous != cost.Monthly {
		text += fmt.Sprintf(" (%+.2f)", cost.Monthly-cost.Previous)
	}
	return text
}

// requestedResource is the page of the resource that a request creates or updates. Its file is the first that changes.
func requestedResource(r *request.Request) string {
	return ResourcePath(plan.Resource{Target: r.Intent.Target, Kind: r.Intent.Kind, Name: r.Intent.Name, Path: r.Summary.Files[0].Path}, "")
}
