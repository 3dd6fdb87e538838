// Package config reads claimdesk.yaml, which says what is offered and to whom.
// Every error names the file and the line.
package config

import (
	_ "embed"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/policy"
	"github.com/claimdesk/claimdesk/schemas/form"
	"github.com/claimdesk/claimdesk/schemas/modules"
	"github.com/claimdesk/claimdesk/schemas/source"
)

// FileName is where the config stands in the Flux repository.
const FileName = "claimdesk.yaml"

var (
	//go:embed claimdesk.schema.json
	configSchema string
	//go:embed hints.schema.json
	hintsSchema string
)

// Config is a checked claimdesk.yaml, with its defaults filled in. The zero Config offers nothing.
type Config struct {
	Roots     []string               `json:"roots"`
	Source    string                 `json:"source"`
	Schemas   []SchemaSource         `json:"schemas"`
	Hints     map[string]string      `json:"hints"`
	Presets   []Preset               `json:"presets"`
	Brand     Brand                  `json:"brand"`
	Admins    []string               `json:"admins"`
	Variables map[string]string      `json:"variables"`
	Targets   []*Target              `json:"targets"`
	Rules     []policy.Rule          `json:"policies"`
	Costs     map[string]policy.Cost `json:"costs"`
	Modules   []modules.Entry        `json:"modules"`
	Boundary  policy.Boundary        `json:"boundary"`

	Policies *policy.Set `json:"-"`
}

// SchemaSource is one place that definitions are read from. Exactly one field is set.
type SchemaSource struct {
	Path string      `json:"path"`
	Pins string      `json:"pins"`
	Git  *source.Git `json:"git"`
}

// Preset is an example manifest that a new resource can start from.
type Preset struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Path        string `json:"path"`
}

// Brand is how the portal presents itself. Each part is optional.
type Brand struct {
	Title string `json:"title"`
	// Logo is an image in the repository, and Accent a colour written as #rrggbb.
	Logo   string `json:"logo"`
	Accent string `json:"accent"`
}

// Parse reads claimdesk.yaml.
func Parse(data []byte) (*Config, error) {
	var config Config
	source, err := decode(FileName, data, configSchema, &config)
	if err != nil {
		return nil, err
	}
	config.cleanPaths(source)
	config.checkTargets(source)
	config.checkModules(source)
	config.compilePolicies(source)
	if err := source.err(); err != nil {
		return nil, err
	}
	return &config, nil
}

// ParseHints reads a file of presentation hints.
func ParseHints(name string, data []byte) (form.Hints, error) {
	var hints form.Hints
	source, err := decode(name, data, hintsSchema, &hints)
	if err != nil {
		return hints, err
	}
	for key, err := range hints.Compile() {
		source.failf(manifest.Keys("fields", key, "showWhen"), "%v", err)
	}
	return hints, source.err()
}

func (c *Config) cleanPaths(source *document) {
	clean := func(at manifest.Path, name string) string {
		name = path.Clean(name)
		if err := files.CheckPath(name); err != nil && name != "." {
			source.failf(at, "%v", err)
		}
		return name
	}
	for i, root := range c.Roots {
		c.Roots[i] = clean(manifest.Keys("roots").Item(i), root)
	}
	for i, schemas := range c.Schemas {
		switch at := manifest.Keys("schemas").Item(i); {
		case schemas.Git != nil:
			schemas.Git.Path = clean(at.Key("git").Key("path"), schemas.Git.Path)
			// The URL is shown on forms, so it may not hold a password.
			if address, err := url.Parse(schemas.Git.URL); err == nil && address.User != nil && address.Scheme != "ssh" {
				source.failf(at.Key("git").Key("url"), "the URL may not hold credentials")
			}
		case schemas.Pins != "":
			c.Schemas[i].Pins = clean(at.Key("pins"), schemas.Pins)
		default:
			c.Schemas[i].Path = clean(at.Key("path"), schemas.Path)
		}
	}
	for i, preset := range c.Presets {
		c.Presets[i].Path = clean(manifest.Keys("presets").Item(i).Key("path"), preset.Path)
	}
	if c.Brand.Logo != "" {
		c.Brand.Logo = clean(manifest.Keys("brand", "logo"), c.Brand.Logo)
	}
	for kind, name := range c.Hints {
		c.Hints[kind] = clean(manifest.Keys("hints", kind), name)
	}
	for i, target := range c.Targets {
		target.Path = clean(manifest.Keys("targets").Item(i).Key("path"), target.Path)
	}
}

func (c *Config) checkTargets(source *document) {
	for i, target := range c.Targets {
		at := manifest.Keys("targets").Item(i)
		target.fillDefaults()
		for _, earlier := range c.Targets[:i] {
			if earlier.Name == target.Name {
				source.failf(at.Key("name"), "another target is named %s", target.Name)
			}
			if earlier.Path == target.Path {
				source.failf(at.Key("path"), "the target %s has the same path", earlier.Name)
			}
		}
		if err := target.checkLayout(); err != nil {
			source.failf(at.Key("layout"), "%v", err)
		}
		for j, key := range target.Metadata {
			if IsReserved(key) {
				source.failf(at.Key("metadata").Item(j), "%s is reserved for Flux, kustomize, Argo CD, Claimdesk or a controller of modules", key)
			}
		}
	}
}

func (c *Config) compilePolicies(source *document) {
	for i, rule := range c.Rules {
		for j, name := range rule.Targets {
			// A misspelt target would turn the policy off without a word.
			if c.Target(name) == nil {
				source.failf(manifest.Keys("policies").Item(i).Key("targets").Item(j), "no target is named %s", name)
			}
		}
	}
	var err error
	if c.Policies, err = policy.Compile(c.Rules, c.Costs); err != nil {
		source.failPolicy(err)
	}
}

// IsReserved reports whether a label or annotation key steers delivery, so that no request may set it.
func IsReserved(key string) bool {
	domain, _, qualified := strings.Cut(key, "/")
	domains := []string{"fluxcd.io", "config.kubernetes.io", "config.k8s.io", "argoproj.io", "claimdesk.io", "tf-controller", "terraform.appvia.io", "pulumi.com"}
	return qualified && slices.ContainsFunc(domains, func(reserved string) bool {
		return domain == reserved || strings.HasSuffix(domain, "."+reserved)
	})
}
