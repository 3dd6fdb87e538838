package policy

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Managed is a type of cloud resource that an offered kind manages through one tool.
type Managed struct {
	// Kind is the offered kind, and Type the resource's type as the tool names it.
	Kind, Tool, Type string
	// keys are the spellings under which the other tools may have the same type.
	keys []string
}

var (
	clouds = map[string]string{
		"aws": "aws", "gcp": "google", "google": "google", "azure": "azure", "azurerm": "azure", "azure-native": "azure",
		"digitalocean": "digitalocean", "cloudflare": "cloudflare", "github": "github", "vault": "vault", "openstack": "openstack", "hcloud": "hcloud",
	}
	// otherNames holds the common types whose names do not follow from one another.
	otherNames = map[string]string{
		"google:sqlinstance": "google:sqldatabaseinstance", "aws:elbv2lb": "aws:lb", "aws:lbloadbalancer": "aws:lb",
		"azure:managedcluster": "azure:kubernetescluster",
	}
	// sharedTypes are those that nearly everything needs some of, whichever tool makes it.
	sharedTypes = regexp.MustCompile(`^aws:(iam|securitygroup|vpcsecuritygroup)|^google:.*iam(member|binding|policy)$|^azure:.*roleassignment$`)
)

// keysOf spells a type without what differs between tools. Provider is any name of a cloud, and service may be empty.
func keysOf(provider, service, kind string) []string {
	cloud := clouds[provider]
	if cloud == "" {
		return nil
	}
	squash := func(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }
	names := []string{squash(service + kind)}
	// Terraform leaves the service out of most of Azure's names, and others have it in the kind already.
	if service != "" && (cloud == "azure" || strings.HasPrefix(squash(kind), service)) {
		names = append(names, squash(kind))
	}
	var keys []string
	for _, name := range names {
		if cloud == "aws" {
			name = strings.TrimPrefix(name, "ec2")
			if rest, isRDS := strings.CutPrefix(name, "rds"); isRDS || strings.HasPrefix(name, "db") {
				name = "rds" + strings.TrimPrefix(rest, "db")
			}
		}
		key := cloud + ":" + name
		if sharedTypes.MatchString(key) {
			return nil
		}
		keys = append(keys, cmp.Or(otherNames[key], key))
	}
	return keys
}

// ManagedByModule describes a type as OpenTofu names it, such as aws_s3_bucket, or as Pulumi does, such as aws:s3/bucket:Bucket.
func ManagedByModule(kind, tool, resourceType string) Managed {
	m := Managed{Kind: kind, Tool: tool, Type: resourceType}
	if parts := strings.Split(resourceType, ":"); len(parts) == 3 {
		service, _, _ := strings.Cut(parts[1], "/")
		m.keys = keysOf(parts[0], strings.TrimSuffix(service, "index"), strings.TrimSuffix(parts[2], "V2"))
	} else if provider, rest, found := strings.Cut(resourceType, "_"); found {
		m.keys = keysOf(provider, "", rest)
	}
	return m
}

// ManagedByController describes a type as a CRD names it, such as Bucket.s3.aws.upbound.io.
func ManagedByController(kind, tool string, resourceType schema.GroupKind) Managed {
	m := Managed{Kind: kind, Tool: tool, Type: resourceType.String()}
	labels := strings.Split(resourceType.Group, ".")
	if i := slices.IndexFunc(labels[1:], func(label string) bool { return clouds[label] != "" }); i >= 0 {
		m.keys = keysOf(labels[i+1], labels[0], resourceType.Kind)
	}
	return m
}

// OfManaged reports each pair of kinds that manage one type of resource through different tools.
func (b Boundary) OfManaged(all []Managed) []Result {
	var results []Result
	for i, later := range all {
		for _, earlier := range all[:i] {
			if b.Overlap.Effect == None || earlier.Tool == later.Tool || !slices.ContainsFunc(earlier.keys, func(key string) bool { return slices.Contains(later.keys, key) }) {
				continue
			}
			results = append(results, Result{Name: OverlapPolicy, Effect: cmp.Or(b.Overlap.Effect, Warn), Message: fmt.Sprintf(
				"One type of resource is offered through two tools: %s has %s through %s, and %s has %s through %s.",
				earlier.Kind, earlier.Type, earlier.Tool, later.Kind, later.Type, later.Tool)})
		}
	}
	return results
}
