package backstage

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/plan"
)

const (
	entityVersion = "backstage.io/v1alpha1"
	maxName       = 63
	hashLength    = 16
)

var notInName = regexp.MustCompile(`[^a-z0-9._-]+|^[._-]+|[._-]+$`)

// entity is one document of Backstage's catalog.
type entity[Spec any] struct {
	APIVersion string   `json:"apiVersion"`
	Kind       string   `json:"kind"`
	Metadata   metadata `json:"metadata"`
	Spec       Spec     `json:"spec"`
}

type metadata struct {
	Name        string            `json:"name"`
	Title       string            `json:"title"`
	Description string            `json:"description,omitempty"`
	Tags        []string          `json:"tags"`
	Annotations map[string]string `json:"annotations,omitempty"`
	Links       []link            `json:"links,omitempty"`
}

type link struct {
	If    string `json:"if,omitempty"`
	Title string `json:"title"`
	URL   string `json:"url"`
}

// entityName returns the readable name if Backstage takes it and nothing else has it. Otherwise it ends
// in a hash of identity, after two underscores. No readable name has those, as its parts hold none.
func entityName(readable string, shared bool, identity ...string) string {
	readable = strings.ToLower(readable)
	clean := notInName.ReplaceAllString(readable, "")
	if !shared && clean == readable && len(clean) <= maxName && !strings.Contains(clean, "__") {
		return clean
	}
	start := strings.Trim(clean[:min(len(clean), maxName-hashLength-2)], "._-")
	return strings.TrimPrefix(start+"__"+plan.Hash(identity)[:hashLength], "__")
}

// ownerOf returns the first of some groups of claimdesk.yaml that Backstage can name.
func (d *Door) ownerOf(groups []string) string {
	for _, group := range groups {
		if ref := d.Settings.GroupRef(group); ref != "" {
			return ref
		}
	}
	return "unknown"
}

// yamlOf writes a value as YAML that reads back the same in Backstage's YAML 1.2.
func yamlOf[T any](value T) ([]byte, error) {
	var plain any
	data, err := json.Marshal(value)
	if err == nil {
		err = kubejson.Unmarshal(data, &plain)
	}
	if err != nil {
		return nil, fmt.Errorf("write an entity: %w", err)
	}
	return manifest.Encode(plain, nil)
}
