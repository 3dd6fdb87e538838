package doctor

import (
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/claimdesk/claimdesk/gitops"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/plan"
)

// checkRepository returns the branch's head with its packages fetched, or nil if there is no usable one.
func (e *examination) checkRepository(ctx context.Context) *plan.Snapshot {
	e.check = "repository"
	if e.Git.URL == "" || e.Tools.Functions == nil {
		e.note(Skipped, "", spoilt)
		return nil
	}
	s, err := e.read(ctx)
	if err != nil {
		e.note(Failed, "Check --repo-url and --branch, and CLAIMDESK_GIT_TOKEN (by default the forge's credentials) or, for SSH, CLAIMDESK_SSH_KEY and --ssh-known-hosts."+privateCA, "%.500v", err)
		return nil
	}
	if s.ConfigError != nil {
		e.note(Failed, "Put claimdesk.yaml right, at the root of the repository. claimdesk init writes a first one.", "%v", s.ConfigError)
		return nil
	}
	s.FetchPackages(ctx)
	s = s.WithFetched(ctx)
	e.note(Passed, "", "%s is at %.8s. Targets: %d. Resources: %d.", e.Git.Branch, s.Commit.ID, len(s.Config.Targets), len(s.Inventory()))
	if problems := s.Problems(); len(problems) > 0 {
		e.note(Warned, "claimdesk check, run in a clone, lists them all.", "Problems: %d. The first is in %s: %s", len(problems), problems[0].Path, problems[0].Message)
	}
	return s
}

func (e *examination) read(ctx context.Context) (*plan.Snapshot, error) {
	repository, err := gitops.Open(ctx, e.Git)
	if err != nil {
		return nil, err
	}
	commit, err := repository.Fetch(ctx)
	if err != nil {
		return nil, err
	}
	empty, err := plan.Empty(nil, e.Tools)
	if err != nil {
		return nil, err
	}
	return empty.At(ctx, commit), nil
}

func (e *examination) checkSchemas(s *plan.Snapshot) {
	e.check = "schemas"
	before := len(e.Findings)
	if err := s.PackageFaults(); err != nil {
		e.note(Failed, "Check the pin, and that this machine can reach its registry or repository with the credentials it needs."+privateCA, "%v", err)
	}
	for _, problem := range s.Catalog.Problems() {
		e.note(Failed, "Put the definition right, or take it out of schemas in claimdesk.yaml.", "%s: %s", problem.Source, problem.Message)
	}
	switch kinds := s.Catalog.Kinds(); {
	case len(e.Findings) > before:
	case len(kinds) == 0:
		e.note(Failed, "Name the folders, pins or repositories that hold your XRDs under schemas in claimdesk.yaml.", "No kind is defined, so nothing can be requested.")
	default:
		e.note(Passed, "", "Every source was read. Versions of kinds: %d. Packages: %d.", len(kinds), len(s.Packages()))
	}
}

func (e *examination) checkFunctions(ctx context.Context, s *plan.Snapshot) {
	e.check = "functions"
	images := functionsOf(s)
	var fine []string
	for _, name := range slices.Sorted(maps.Keys(images)) {
		switch known, err := e.Tools.Functions.Probe(ctx, name, images[name]); {
		case !known:
			e.note(Warned, "Give its address with --function "+name+"=HOST:PORT.", "%s is not built in and has no address, so Compositions that use it have no preview.", name)
		case err != nil:
			e.note(Failed, "Check its address in --function, and --function-certs or --function-insecure.", "%.300v", err)
		default:
			fine = append(fine, name)
		}
	}
	if len(images) == 0 {
		e.note(Skipped, "", "No Composition uses one.")
	} else if len(fine) > 0 {
		e.note(Passed, "", "Built in or answering: %s.", strings.Join(fine, ", "))
	}
}

// functionsOf maps the functions that Compositions use to their packages, where the repository names those.
func functionsOf(s *plan.Snapshot) map[string]string {
	images := map[string]string{}
	for _, root := range s.Graph.Roots() {
		installed := map[string]string{}
		for _, function := range s.Objects(root, schema.GroupKind{Group: "pkg.crossplane.io", Kind: "Function"}) {
			installed[manifest.Identify(function).Name] = manifest.Text(function, "spec", "package")
		}
		for _, composition := range s.Objects(root, schema.GroupKind{Group: "apiextensions.crossplane.io", Kind: "Composition"}) {
			for _, item := range manifest.List(composition, "spec", "pipeline") {
				step, _ := item.(manifest.Object)
				if name := manifest.Text(step, "functionRef", "name"); name != "" {
					images[name] = installed[name]
				}
			}
		}
	}
	return images
}
