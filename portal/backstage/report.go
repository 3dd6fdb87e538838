package backstage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/claimdesk/claimdesk/portal/refusal"
	"github.com/claimdesk/claimdesk/portal/wire"
	"github.com/claimdesk/claimdesk/schemas"
)

// verdictOf gives a refusal as a verdict, which always has a finding.
func verdictOf(refused *refusal.Error) wire.Verdict {
	if len(refused.Findings.List) == 0 {
		return wire.Verdict{Findings: []schemas.Finding{schemas.Errorf(nil, "%s", refused.Message)}}
	}
	return wire.Verdict{Findings: refused.Findings.List, Omitted: refused.Findings.Omitted}
}

func explained(refused *refusal.Error) validateOutput {
	verdict := verdictOf(refused)
	return validateOutput{verdict, verdictReport(verdict)}
}

// verdictReport words a verdict for a task's log, with one line for each finding.
func verdictReport(verdict wire.Verdict) string {
	lines := []string{"Claimdesk refuses this change:"}
	if verdict.Valid {
		lines[0] = "The change is valid."
	}
	for _, finding := range verdict.Findings {
		parts := slices.DeleteFunc([]string{string(finding.Severity), finding.Path.String(), finding.Message}, func(part string) bool { return part == "" })
		lines = append(lines, fmt.Sprintf("- %.2000s", strings.Join(strings.Fields(strings.Join(parts, ": ")), " ")))
	}
	if verdict.Omitted > 0 {
		lines = append(lines, fmt.Sprintf("- and %d more", verdict.Omitted))
	}
	return strings.Join(lines, "\n")
}

func previewReport(preview wire.Preview) string {
	parts := []string{verdictReport(preview.Verdict)}
	if !preview.Valid {
		return parts[0]
	}
	for _, review := range preview.Reviews {
		parts = append(parts, fmt.Sprintf("The reviewers of %s must approve it. %s", review.Target, strings.Join(review.Reasons, " ")))
	}
	for _, file := range preview.Files {
		parts = append(parts, file.Diff)
	}
	return strings.Join(parts, "\n")
}
