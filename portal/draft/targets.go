package draft

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/config"
)

// document is claimdesk.yaml as it is written: in reading order, and without its defaults.
type document struct {
	Version int               `yaml:"version"`
	Roots   []string          `yaml:"roots,flow"`
	Source  string            `yaml:"source,omitempty"`
	Schemas []schemaSource    `yaml:"schemas"`
	Hints   map[string]string `yaml:"hints,omitempty"`
	Admins  []string          `yaml:"admins,flow"`
	Targets []target          `yaml:"targets"`
}

type schemaSource struct {
	Path string `yaml:"path,omitempty"`
	Pins string `yaml:"pins,omitempty"`
}

type target struct {
	Name        string   `yaml:"name"`
	Description string   `yaml:"description,omitempty"`
	Path        string   `yaml:"path"`
	Namespace   string   `yaml:"namespace,omitempty"`
	Owners      []string `yaml:"owners,flow"`
	Layout      string   `yaml:"layout,omitempty"`
}

func (d document) encode() ([]byte, error) {
	out := bytes.NewBufferString("# A first draft. Put your identity provider's groups under admins and owners,\n# and remove the targets that developers should not write to.\n")
	if len(d.Schemas) == 0 {
		out.WriteString("# No XRD or Configuration was found in the repository: say under schemas where they are.\n")
	}
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	if err := encoder.Encode(d); err != nil {
		return nil, err
	}
	_, err := config.Parse(out.Bytes())
	return out.Bytes(), err
}

// stacksOf reads an App Wizard stack registry. Its stacks are folders beside it, with a folder for each app.
func stacksOf(name string, registry manifest.Object) []target {
	var targets []target
	for _, item := range manifest.List(registry, "stacks") {
		stack, _ := item.(manifest.Object)
		id := manifest.Text(stack, "name")
		if files.CheckPath(id) != nil {
			continue
		}
		t := target{
			Name: id, Description: strings.TrimSpace(manifest.Text(stack, "description")), Path: path.Join(path.Dir(name), id),
			Namespace: manifest.Text(stack, "namespace"), Layout: "{name}/{kind}.yaml",
		}
		if owner := manifest.Text(stack, "ownerTeam"); owner != "" {
			t.Owners = []string{owner}
		}
		targets = append(targets, t)
	}
	return targets
}

// targets takes over the stacks, if there are any. Otherwise it names the folders where Flux applies
// resources of the known kinds or, failing those, the folders that give their resources a namespace.
func (s *survey) targets() []target {
	targets := s.stacks
	if len(targets) == 0 {
		targets = s.foldersInUse()
	}
	if len(targets) == 0 {
		targets = s.foldersWithNamespace()
	}
	taken := map[string]bool{}
	for i := range targets {
		t := &targets[i]
		first := slug(cmp.Or(t.Name, t.Path))
		t.Name = first
		for n := 2; taken[t.Name]; n++ {
			t.Name = first + "-" + strconv.Itoa(n)
		}
		taken[t.Name] = true
	}
	return targets
}

func (s *survey) foldersInUse() []target {
	namespaces := map[string]map[string]int{}
	for name, object := range s.objects() {
		if !s.catalog.Knows(manifest.Identify(object)) {
			continue
		}
		for _, applied := range s.graph.Identities(name, object) {
			folder := path.Dir(name)
			if namespaces[folder] == nil {
				namespaces[folder] = map[string]int{}
			}
			namespaces[folder][applied.Namespace]++
		}
	}
	var targets []target
	for _, folder := range slices.Sorted(maps.Keys(namespaces)) {
		if reached, _ := s.graph.Reach(folder); reached {
			targets = append(targets, target{Path: folder, Namespace: plainNamespace(commonest(namespaces[folder]))})
		}
	}
	return targets
}

func (s *survey) foldersWithNamespace() []target {
	var targets []target
	seen := map[string]bool{}
	for name := range s.objects() {
		if folder := path.Dir(name); !seen[folder] {
			seen[folder] = true
			if namespace := plainNamespace(s.graph.Namespace(folder)); namespace != "" && namespace != "flux-system" {
				targets = append(targets, target{Path: folder, Namespace: namespace})
			}
		}
	}
	return targets
}

// plainNamespace leaves out a namespace that is a variable.
func plainNamespace(namespace string) string {
	if strings.Contains(namespace, "$") {
		return ""
	}
	return namespace
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

func slug(text string) string {
	text = notInName.ReplaceAllString(strings.ToLower(text), "-")
	return cmp.Or(strings.Trim(text[max(0, len(text)-58):], "-"), "default")
}

// matchHints gives each hints file to the kind that has the most of its fields.
func (s *survey) matchHints() map[string]string {
	matched := map[string]string{}
	for _, name := range s.hints {
		data, _ := s.tree.File(name).Bytes() // it was parsed, so it can be read
		hints, err := config.ParseHints(name, data)
		if err != nil {
			continue
		}
		fits := map[string]int{}
		for _, kind := range s.catalog.Kinds() {
			if stale := len(hints.Stale(kind)); kind.Offered && 2*stale < len(hints.Fields) {
				fits[kind.Kind] = len(hints.Fields) - stale
			}
		}
		if kind := commonest(fits); kind != "" {
			matched[kind] = name
		}
	}
	return matched
}
