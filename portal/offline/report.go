package offline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/claimdesk/claimdesk/gitops/forge"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/plan"
	"github.com/claimdesk/claimdesk/portal/request"
)

// Report writes results for a person.
func Report(results []Result) string {
	var out writer
	out.results(results)
	fmt.Fprintf(&out, "%s\n", tally(results))
	return out.text()
}

func tally(results []Result) string {
	invalid := 0
	for _, r := range results {
		if !r.Valid {
			invalid++
		}
	}
	return fmt.Sprintf("%d checked, %d not valid", len(results), invalid)
}

// Report writes an audit as text or as Markdown. It leaves out the resources about which there is nothing to say.
func (a Audit) Report(markdown bool) string {
	out := writer{markdown: markdown}
	out.heading("Repository", len(a.Problems))
	for _, problem := range a.Problems {
		text := problem.Message
		if !strings.HasPrefix(text, problem.Path+":") { // A message with a line number names the file itself.
			text = problem.Path + ": " + text
		}
		out.item(0, "%s: %s", string(problem.Severity), text)
	}
	remarked := slices.DeleteFunc(slices.Clone(a.Resources), func(r Result) bool {
		return len(r.Findings) == 0 || a.Base != nil && slices.ContainsFunc(a.Base.Broken, func(b Result) bool { return b.File == r.File && b.Line == r.Line })
	})
	out.heading("Resources", len(remarked))
	out.results(remarked)
	if a.Base != nil {
		out.comparison(a.Base)
	}
	if len(a.NotFollowed) > 0 {
		fmt.Fprintf(&out, "\nReferences that were not followed, such as to other repositories: %d. The JSON output lists them.\n", len(a.NotFollowed))
	}
	verdict := map[bool]string{true: "Passed", false: "Failed"}[a.Valid]
	fmt.Fprintf(&out, "\n%s: %s\n", verdict, tally(a.Resources))
	return strings.TrimPrefix(out.text(), "\n")
}

// Manifests writes the composed resources as YAML documents or, if they were compared, as effects and diffs.
func Manifests(all []Previewed, compared bool) string {
	var out writer
	for _, previewed := range all {
		if compared {
			out.item(0, "%s: %s %s", previewed.File, previewed.Kind, previewed.Name)
			out.composed(previewed.Composition.Resources)
			continue
		}
		for _, object := range previewed.Composed {
			text, _ := manifest.Encode(object, plan.ConventionalOrder) // every value can be encoded
			fmt.Fprintf(&out, "---\n%s", text)
		}
	}
	return out.text()
}

// writer writes lists for a terminal, or as Markdown. What a manifest says can steer neither.
type writer struct {
	strings.Builder
	markdown bool
}

func (w *writer) text() string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, w.String())
}

func (w *writer) heading(title string, items int) {
	if items > 0 && w.markdown {
		fmt.Fprintf(w, "\n### %s\n\n", title)
	} else if items > 0 {
		fmt.Fprintf(w, "\n== %s\n", title)
	}
}

func (w *writer) item(depth int, format string, texts ...string) {
	args := make([]any, len(texts))
	for i, text := range texts {
		if args[i] = strings.ReplaceAll(text, "\n", " "); w.markdown {
			args[i] = forge.Text(text)
		}
	}
	if w.WriteString(strings.Repeat("  ", depth)); w.markdown {
		w.WriteString("- ")
	}
	fmt.Fprintf(w, format+"\n", args...)
}

func (w *writer) results(results []Result) {
	for _, r := range results {
		verdict := map[bool]string{true: "valid", false: "not valid"}[r.Valid]
		w.item(0, "%s: %s is "+verdict, fmt.Sprintf("%s:%d", r.File, max(r.Line, 1)), cmp.Or(strings.TrimSpace(r.Kind+" "+r.Name), "this"))
		for _, finding := range r.Findings {
			w.item(1, string(finding.Severity)+": %s", strings.TrimPrefix(finding.Path.String()+": "+finding.Message, ": "))
		}
		if r.Omitted > 0 {
			w.item(1, fmt.Sprintf("and %d more", r.Omitted))
		}
	}
}

func (w *writer) comparison(c *Comparison) {
	if !slices.Equal(c.PackagesBefore, c.PackagesAfter) {
		w.heading("Packages", 1)
		w.item(0, "before: %s", cmp.Or(strings.Join(c.PackagesBefore, ", "), "none"))
		w.item(0, "after: %s", cmp.Or(strings.Join(c.PackagesAfter, ", "), "none"))
	}
	w.heading("Broken by this change", len(c.Broken))
	w.results(c.Broken)
	w.heading("Defaults that change", len(c.Defaults))
	for _, d := range c.Defaults {
		w.item(0, "%s: %s: %s → %s", d.File, d.Kind+" "+d.Name+": "+d.Path, cmp.Or(d.Before, "not set"), cmp.Or(d.After, "not set"))
	}
	w.heading("Composed resources that change", len(c.Composed))
	for _, change := range c.Composed {
		w.item(0, "%s: %s in %s", change.File, change.Kind+" "+change.Name, cmp.Or(change.Root, "no cluster"))
		w.composed(change.Resources)
	}
}

func (w *writer) composed(resources []request.Composed) {
	for _, resource := range resources {
		effect := string(resource.Effect)
		if resource.Effect == request.Removed {
			effect = "REMOVED"
		}
		w.item(1, effect+": %s", resource.Kind+" "+resource.Name)
		if resource.Effect != request.Changed {
			continue
		}
		diff := resource.Text
		if w.markdown {
			diff = forge.Block("diff", diff)
		}
		for line := range strings.Lines(diff) {
			w.WriteString("    " + strings.TrimSuffix(line, "\n") + "\n")
		}
	}
}
