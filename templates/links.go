// Package templates holds the pages. Each component takes a typed view, and none writes raw HTML.
package templates

import (
	"fmt"
	"maps"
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
	return resourceFolder(r) + below + "?" + resourceQuery(r).Encode()
}

func resourceFolder(r plan.Resource) string {
	return "/resources/" + url.PathEscape(r.Target) + "/" + url.PathEscape(r.Kind) + "/" + url.PathEscape(r.Name)
}

func resourceQuery(r plan.Resource) url.Values {
	query := url.Values{"path": {r.Path}}
	if r.Namespace != "" {
		query.Set("namespace", r.Namespace)
	}
	return query
}

func newPath(kind *schemas.Kind) string {
	return "/new/" + url.PathEscape(kind.Kind) + "?apiVersion=" + url.QueryEscape(kind.APIVersion)
}

func promotePath(source, to plan.Resource) string {
	return ResourcePath(source, "/promote") + "&" + url.Values{"to": {to.Target}, "toPath": {to.Path}, "toNamespace": {to.Namespace}}.Encode()
}

// copying is the form that takes a resource's values into a target: that of existing or, if that is nil, a new one.
func copying(source plan.Resource, target string, existing *plan.Resource) (string, url.Values) {
	path, query := "/new/"+url.PathEscape(source.Kind), url.Values{"apiVersion": {source.APIVersion}, "target": {target}}
	if existing != nil {
		path, query = resourceFolder(*existing)+"/edit", resourceQuery(*existing)
	} else if target != source.Target {
		query.Set("name", source.Name)
	}
	maps.Copy(query, url.Values{"from": {source.Target}, "fromName": {source.Name}, "fromPath": {source.Path}, "fromNamespace": {source.Namespace}})
	return path, query
}

func duplicatePath(r plan.Resource) string {
	path, query := copying(r, r.Target, nil)
	return path + "?" + query.Encode()
}

// classIf returns a text, such as a class, only if a condition holds.
func classIf(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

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
