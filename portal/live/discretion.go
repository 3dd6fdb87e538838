package live

import (
	"regexp"
	"slices"
	"strings"

	"github.com/claimdesk/claimdesk/gitops/cluster"
	"github.com/claimdesk/claimdesk/portal/config"
	"github.com/claimdesk/claimdesk/portal/plan"
)

const (
	withheldValue  = "(withheld: it may hold a secret)"
	withheldOthers = "(withheld: it is about another target; admins can read it under Problems)"
)

// discreet returns text from a cluster, unless it seems to hold a secret. Name, if not empty, is the field that it is the value of.
func (l *Look) discreet(name, text string) string {
	text = cluster.Shorten(text)
	if text != "" && len(l.snapshot.ScanText(strings.TrimPrefix(name+": "+text, ": "))) > 0 {
		return withheldValue
	}
	return text
}

// subjectPattern finds paths, and objects as Flux names them: Kind/namespace/name.
var subjectPattern = regexp.MustCompile(`[\w.-]+(?:/[\w.-]+)+`)

// fluxMessage returns a Kustomization's message, unless it is about a target that the reader may not see.
// One Kustomization often applies the folders of several teams.
func (l *Look) fluxMessage(message string, maySee func(target string) bool) string {
	for _, subject := range subjectPattern.FindAllString(message, -1) {
		if targets := l.targetsOf(strings.TrimRight(subject, ".")); len(targets) > 0 && !slices.ContainsFunc(targets, maySee) {
			return withheldOthers
		}
	}
	return l.discreet("", message)
}

// targetsOf lists the targets that an object or a path may belong to.
func (l *Look) targetsOf(subject string) []string {
	if target, found := l.targets()[subject]; found {
		return []string{target}
	}
	parts := strings.Split(subject, "/")
	// Flux builds in a temporary folder, so the repository's path may begin anywhere.
	for i := range parts {
		if target := l.snapshot.Config.TargetOf(strings.Join(parts[i:], "/") + "/file"); target != config.Unassigned {
			return []string{target}
		}
	}
	var targets []string
	for _, target := range l.snapshot.Config.Targets {
		if len(parts) == 3 && parts[1] == target.Namespace {
			targets = append(targets, target.Name)
		}
	}
	return targets
}

func targetsByName(s *plan.Snapshot) map[string]string {
	targets := map[string]string{}
	for _, r := range s.Inventory() {
		targets[strings.Replace(r.StoredKind().Kind+"/"+r.Namespace+"/"+r.Name, "//", "/", 1)] = r.Target
	}
	return targets
}
