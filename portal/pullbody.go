package portal

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/claimdesk/claimdesk/gitops/forge"
	"github.com/claimdesk/claimdesk/portal/request"
)

// maxListed bounds each list in a pull request's body. The request's page has the rest.
const maxListed = 30

// pullBody describes a request for its reviewer, in Markdown. Everything that a user or a file said is inert.
func pullBody(r *request.Request, url string) string {
	var body strings.Builder
	list := func(title string, lines []string) {
		if len(lines) > 0 {
			fmt.Fprintf(&body, "\n### %s\n\n", title)
		}
		for _, line := range lines[:min(len(lines), maxListed)] {
			body.WriteString("- " + line + "\n")
		}
		if len(lines) > maxListed {
			fmt.Fprintf(&body, "- and %d more\n", len(lines)-maxListed)
		}
	}
	fmt.Fprintf(&body, "Requested by %s. [Review it in Claimdesk](%s), which merges this once it is approved there.\n", forge.Text(r.Requester.Name), url)
	if r.Intent.Description != "" {
		body.WriteString("\n### Why\n\n" + forge.Block("text", r.Intent.Description) + "\n")
	}
	var fields, applied, warnings, reviews []string
	value := func(text string) string { return forge.Text(fmt.Sprintf("%.200s", cmp.Or(text, "not set"))) }
	for _, field := range r.Summary.Fields {
		fields = append(fields, fmt.Sprintf("%s: %s → %s", value(field.Path), value(field.Before), value(field.After)))
	}
	for _, a := range r.Summary.Applied {
		line := forge.Text(a.Kustomization) + " in " + forge.Text(a.Root)
		if r.Intent.Action == request.Delete && a.Prunes {
			line += ": **Flux will delete the live resource**"
		}
		applied = append(applied, line)
	}
	for _, warning := range r.Summary.Warnings {
		warnings = append(warnings, value(warning))
	}
	for _, review := range r.Summary.Reviews {
		reviews = append(reviews, fmt.Sprintf("%d for %s. %s", review.Approvals, forge.Text(review.Target), value(strings.Join(review.Reasons, " "))))
	}
	removed, composed, diffs := composedLines(r.Summary.Compositions)
	list("Crossplane will delete", removed)
	list("What changes", fields)
	list("Composed resources", composed)
	body.WriteString(diffs)
	list("Applied by", applied)
	list("Worth knowing", warnings)
	if cost := r.Summary.Cost; cost != nil {
		list("Estimated cost", []string{fmt.Sprintf("%.2f %s a month (%+.2f)", cost.Monthly, forge.Text(cost.Currency), cost.Monthly-cost.Previous)})
	}
	list("Approvals needed", reviews)
	fmt.Fprintf(&body, "\nContent: `%s`. A commit pushed to this branch voids its approvals.\n", r.Digest)
	return body.String()
}
