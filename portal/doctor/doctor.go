// Package doctor checks a server's set-up, and says how to put right what it finds.
// It changes nothing: it pushes no commit, migrates no database, and only reads the forge and the clusters.
package doctor

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/gitops"
	"github.com/claimdesk/claimdesk/gitops/cluster"
	"github.com/claimdesk/claimdesk/gitops/forge"
	"github.com/claimdesk/claimdesk/portal/plan"
)

// patience bounds each check that talks to one service.
const patience = time.Minute

// spoilt is why a check is skipped after a mistake in the settings.
const spoilt = "It depends on the settings."

// Forge is what is asked of a forge.
type Forge interface {
	Protection(ctx context.Context, branch string) (forge.Protection, error)
}

// Setup is a server's connections, none of them tried yet.
type Setup struct {
	// Faults are the mistakes in the settings. A part that they spoil is left zero.
	Faults []error
	HTTP   *http.Client
	// Issuers starts with the one where people sign in, which is asked for Scopes and must know RedirectURI.
	Issuers           []auth.Issuer
	Scopes            []string
	RedirectURI       string
	HasClientSecret   bool
	Git               gitops.Config
	Forge             Forge
	DataDir, Database string
	Tools             plan.Tools
	Clusters          map[string]*cluster.Cluster
}

// Outcome is how a check went.
type Outcome string

// The outcomes. Only Failed means that the server cannot do its job.
const (
	Passed  Outcome = "ok"
	Skipped Outcome = "skip"
	Warned  Outcome = "warn"
	Failed  Outcome = "FAIL"
)

// Finding is one result of a check. Every warning and failure has a Fix.
type Finding struct {
	Check        string
	Outcome      Outcome
	Message, Fix string
}

// Report is what the checks found.
type Report struct {
	Findings []Finding
	// Role is the least ClusterRole that the repository's kinds need, as YAML. It is empty if the repository was not read.
	Role string
}

// Healthy reports that nothing failed.
func (r Report) Healthy() bool {
	return !slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Outcome == Failed })
}

// Print writes the findings for a terminal.
func (r Report) Print(to io.Writer) error {
	const indent = "\n                  "
	var text strings.Builder
	for _, f := range r.Findings {
		fmt.Fprintf(&text, "%-5s %-11s %s", f.Outcome, f.Check, strings.ReplaceAll(printable(strings.TrimSpace(f.Message)), "\n", indent))
		if f.Fix != "" {
			text.WriteString(indent + "Fix: " + printable(f.Fix))
		}
		text.WriteString("\n")
	}
	_, err := io.WriteString(to, text.String())
	return err
}

// printable keeps other systems' messages from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// examination is one run of the checks.
type examination struct {
	Setup
	Report
	check string
}

func (e *examination) note(outcome Outcome, fix, format string, args ...any) {
	e.Findings = append(e.Findings, Finding{e.check, outcome, fmt.Sprintf(format, args...), fix})
}

// Examine runs every check that the earlier ones leave possible.
func Examine(ctx context.Context, setup Setup) Report {
	e := &examination{Setup: setup, check: "settings"}
	for _, fault := range setup.Faults {
		e.note(Failed, "Give doctor the flags and variables that serve gets; claimdesk serve --help lists them.", "%v", fault)
	}
	e.checkIssuers(ctx)
	e.checkDatabase(ctx)
	e.checkForge(ctx)
	s := e.checkRepository(ctx)
	if s == nil {
		for _, e.check = range []string{"schemas", "functions", "cluster"} {
			e.note(Skipped, "", "It depends on the repository.")
		}
		return e.Report
	}
	e.checkSchemas(s)
	e.checkFunctions(ctx, s)
	e.checkClusters(ctx, s)
	return e.Report
}
