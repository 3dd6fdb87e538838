package portal

import (
	"fmt"

	"github.com/claimdesk/claimdesk/gitops/forge"
	"github.com/claimdesk/claimdesk/portal/request"
)

// maxBodyDiffs bounds the diffs in a pull request's body, which forges limit.
const maxBodyDiffs = 16 << 10

// composedLines words what Crossplane will do: what it deletes, the other resources and notes, and the diffs as blocks.
func composedLines(compositions []request.Composition) (removed, others []string, diffs string) {
	for _, composition := range compositions {
		where := ""
		if composition.Where != "" {
			where = " in " + forge.Text(composition.Where)
		}
		for _, trap := range composition.Traps {
			others = append(others, "**Will not work**"+where+": "+forge.Text(trap.Message)+" "+forge.Text(trap.Fix))
		}
		for _, note := range composition.Notes {
			others = append(others, forge.Text(note)+where)
		}
		for _, resource := range composition.Resources {
			line := forge.Text(fmt.Sprintf("%.60s %.120s", resource.Kind, resource.Name)) + where
			switch resource.Effect {
			case request.Removed:
				removed = append(removed, "**"+line+"**")
			case request.Uncompared:
				others = append(others, line)
			default:
				others = append(others, line+": "+string(resource.Effect))
			}
			if resource.Effect == request.Changed && resource.Text != "" && len(diffs)+len(resource.Text) < maxBodyDiffs {
				diffs += "\n" + line + "\n\n" + forge.Block("diff", resource.Text) + "\n"
			}
		}
	}
	return removed, others, diffs
}
