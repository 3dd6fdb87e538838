package policy

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The names of the built-in policies.
const (
	FoundationsPolicy = "boundary-foundations"
	WorkloadsPolicy   = "boundary-workloads"
	OverlapPolicy     = "boundary-overlap"
)

// None turns a built-in policy off.
const None Effect = "none"

// Boundary sets the built-in policies: networks and clusters belong to modules and the platform team,
// and what runs in a cluster belongs to Flux. The zero Boundary has the defaults.
type Boundary struct {
	Foundations struct {
		Effect Effect   `json:"effect"`
		Kinds  []string `json:"kinds"`
	} `json:"foundations"`
	Workloads struct {
		Effect    Effect   `json:"effect"`
		Providers []string `json:"providers"`
	} `json:"workloads"`
	Overlap struct {
		Effect Effect `json:"effect"`
	} `json:"overlap"`
}

// foundationKinds are networks and Kubernetes clusters, as Crossplane's providers, Cluster API and the clouds' own operators name them.
var foundationKinds = []string{
	"VPC.*", "Vpc.*", "DefaultVPC.*", "Subnet.*", "Subnetwork.*", "VirtualNetwork.*", "VirtualNetworksSubnet.*", "Network.compute.*", "ComputeNetwork.*",
	"ComputeSubnetwork.*", "NetworkV2.*", "Network.*hcloud*", "Cluster.eks.*", "Cluster.container.*", "ContainerCluster.*", "GKECluster.*",
	"KubernetesCluster.*", "AKSCluster.*", "ManagedCluster.containerservice.*", "Cluster.kubernetes.*", "Cluster.k8s.*", "Cluster.lke.*", "Cluster.cluster.x-k8s.io",
}

// FoundationsAmong names, in order, those of some kinds that are foundations. There are none while the policy is off.
func (b Boundary) FoundationsAmong(kinds []schema.GroupKind) []string {
	var found []string
	for _, kind := range kinds {
		matches := func(pattern string) bool {
			matched, _ := path.Match(pattern, kind.String()) // a malformed pattern matches nothing
			return matched
		}
		if b.Foundations.Effect != None && (slices.ContainsFunc(foundationKinds, matches) || slices.ContainsFunc(b.Foundations.Kinds, matches)) {
			found = append(found, kind.String())
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// OfComposed judges the kinds that a claim composes or, if that is not certain, may compose.
func (b Boundary) OfComposed(kinds []schema.GroupKind, certain bool) []Result {
	found, verb := b.FoundationsAmong(kinds), "composes"
	if len(found) == 0 {
		return nil
	}
	if !certain {
		verb = "may compose"
	}
	return []Result{{
		Name: FoundationsPolicy, Effect: cmp.Or(b.Foundations.Effect, Review),
		Message: "It " + verb + " " + strings.Join(found, ", ") + ". Networks and clusters belong to the platform team's modules.",
	}}
}

// OfProviders judges the providers that a module uses.
func (b Boundary) OfProviders(providers []string) []Result {
	found := slices.DeleteFunc(slices.Clone(providers), func(name string) bool {
		return !slices.Contains([]string{"kubernetes", "helm", "kubectl"}, name) && !slices.Contains(b.Workloads.Providers, name)
	})
	if len(found) == 0 || b.Workloads.Effect == None {
		return nil
	}
	return []Result{{
		Name: WorkloadsPolicy, Effect: cmp.Or(b.Workloads.Effect, Review),
		Message: "The module uses the provider " + strings.Join(found, " and ") + ". What runs in a cluster belongs to Flux.",
	}}
}
