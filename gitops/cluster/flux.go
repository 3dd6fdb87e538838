package cluster

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/claimdesk/claimdesk/manifest"
)

const (
	kustomization     = "Kustomization"
	gitRepository     = "GitRepository"
	externalArtifact  = "ExternalArtifact"
	artifactGenerator = "ArtifactGenerator"
)

func fluxKind(kind string) schema.GroupVersionKind {
	group := "source.toolkit.fluxcd.io"
	switch kind {
	case kustomization:
		group = "kustomize.toolkit.fluxcd.io"
	case artifactGenerator:
		group = "source.extensions.fluxcd.io"
	}
	return schema.GroupVersionKind{Group: group, Kind: kind}
}

// GeneratorKind is the kind of Flux's ArtifactGenerators.
func GeneratorKind() schema.GroupKind { return fluxKind(artifactGenerator).GroupKind() }

// FluxKinds lists the kinds to Want for Sync, in a repository with these ArtifactGenerators. It may repeat one.
func FluxKinds(generators []manifest.Object) []schema.GroupVersionKind {
	kinds := []schema.GroupVersionKind{fluxKind(kustomization), fluxKind(gitRepository)}
	for _, generator := range generators {
		kinds = append(kinds, fluxKind(artifactGenerator), fluxKind(externalArtifact))
		for _, source := range manifest.Mappings(generator, "spec", "sources") {
			kinds = append(kinds, fluxKind(manifest.Text(source, "kind")))
		}
	}
	return kinds
}

// SyncState is what a Flux Kustomization is doing.
type SyncState string

// The states of a Sync.
const (
	SyncUnknown   SyncState = "unknown"
	SyncMissing   SyncState = "missing"
	SyncRunning   SyncState = "running"
	SyncSuspended SyncState = "suspended"
	SyncWaiting   SyncState = "waiting"
	SyncFailed    SyncState = "failed"
)

// Sync is how far a Flux Kustomization has got.
type Sync struct {
	Name  string    `json:"name"`
	State SyncState `json:"state"`
	// Blocker names the Kustomization or source that is suspended or failed, and Message is Flux's own.
	Blocker string `json:"blocker,omitempty"`
	Message string `json:"message,omitempty"`
	// Commits are those that the applied revision is known to stand for. Of several, some may be other repositories'.
	Commits []string `json:"commits,omitempty"`
	// Remote marks a Kustomization that applies to another cluster than its own.
	Remote bool  `json:"-"`
	Sight  Sight `json:"-"`
}

// Holdup says in a sentence what keeps new commits from being applied, or is "".
func (s Sync) Holdup() string {
	switch s.State {
	case SyncMissing:
		return "The cluster has no Flux Kustomization " + s.Name + "."
	case SyncSuspended:
		return "Flux's " + s.Blocker + " is suspended."
	case SyncWaiting:
		return "Flux's " + s.Blocker + " waits for a dependency: " + s.Message
	case SyncFailed:
		return "Flux's " + s.Blocker + " failed: " + s.Message
	}
	return ""
}

// Advice says what to do about the Holdup, or is "".
func (s Sync) Advice() string {
	if s.State == SyncSuspended {
		return "No new commit is applied until the platform team resumes it."
	}
	return Advice(s.Message)
}

// trimKustomization drops the inventory, the patches and the variables, which can be large.
func (o *Object) trimKustomization() {
	o.Spec = manifest.Object{"suspend": o.Spec["suspend"], "sourceRef": o.Spec["sourceRef"], "remote": o.Spec["kubeConfig"] != nil}
	delete(o.Status, "inventory")
	delete(o.Status, "history")
}

// Kustomizations lists the namespace/name of every Flux Kustomization.
func (c *Cluster) Kustomizations() []string {
	var names []string
	for _, k := range c.List(fluxKind(kustomization)) {
		names = append(names, k.Namespace+"/"+k.Name)
	}
	slices.Sort(names)
	return names
}

// Sync describes the Kustomization with a namespace/name.
func (c *Cluster) Sync(name string) Sync {
	namespace, short, _ := strings.Cut(name, "/")
	k, sight := c.get(fluxKind(kustomization), namespace, short)
	s := Sync{Name: name, State: SyncUnknown, Sight: sight}
	if k == nil {
		if sight.State == Current {
			s.State = SyncMissing
		}
		return s
	}
	source := c.referenced(k, manifest.Mapping(k.Spec, "sourceRef"))
	var generator *Object
	var inputs map[string]*Object
	if source != nil && source.Kind == externalArtifact {
		generator = c.referenced(source, manifest.Mapping(source.Spec, "sourceRef"))
		inputs = c.inputsOf(generator)
	}
	s.State, s.Remote = SyncRunning, k.Spec["remote"] == true
	revision, origin := appliedRevision(k)
	s.Commits = commitsIn(append([]string{origin, revision}, revisionsBehind(revision, source, generator, inputs)...))
	chain := []*Object{k, source, generator}
	for _, alias := range slices.Sorted(maps.Keys(inputs)) {
		chain = append(chain, inputs[alias])
	}
	for _, link := range chain {
		if link != nil && s.heed(link) {
			break
		}
	}
	return s
}

func (c *Cluster) referenced(from *Object, reference manifest.Object) *Object {
	o, _ := c.get(fluxKind(manifest.Text(reference, "kind")), cmp.Or(manifest.Text(reference, "namespace"), from.Namespace), manifest.Text(reference, "name"))
	return o
}

// inputsOf returns a generator's sources by alias. One that was not seen is nil.
func (c *Cluster) inputsOf(generator *Object) map[string]*Object {
	inputs := map[string]*Object{}
	if generator != nil {
		for _, reference := range manifest.Mappings(generator.Spec, "sources") {
			inputs[manifest.Text(reference, "alias")] = c.referenced(generator, reference)
		}
	}
	return inputs
}

// heed takes over the state of a Flux object that holds new commits up, and reports whether it does.
func (s *Sync) heed(o *Object) bool {
	switch ready := o.Condition("Ready"); {
	case o.Spec["suspend"] == true:
		s.State = SyncSuspended
	case ready.Status != "False" || ready.Reason == "HealthCheckFailed":
		return false
	case ready.Reason == "DependencyNotReady":
		s.State, s.Message = SyncWaiting, ready.words()
	default:
		s.State, s.Message = SyncFailed, ready.words()
	}
	s.Blocker = o.Kind + " " + o.Namespace + "/" + o.Name
	return true
}

// appliedRevision returns the revision whose objects are on the cluster. Flux records one as applied only once its
// health checks pass, but they run after the apply, and a resource that fails them is there to be explained.
func appliedRevision(k *Object) (revision, origin string) {
	applied, attempted := manifest.Text(k.Status, "lastAppliedRevision"), manifest.Text(k.Status, "lastAttemptedRevision")
	checking := k.Condition("Healthy").Status == "Unknown" && strings.Contains(k.Condition("Healthy").Message, attempted)
	if attempted != applied && attempted != "" && (checking || k.Condition("Ready").Reason == "HealthCheckFailed") {
		return attempted, ""
	}
	return applied, manifest.Text(k.Status, "lastAppliedOriginRevision")
}

// revisionsBehind returns the Git revisions that a generated artifact stands for, if it is the applied one.
//
// Its own revision is by default a digest of its content. But the generator records which artifacts it made and a
// hash of the sources that it made them from, so a matching hash proves that they hold the sources' present revisions.
func revisionsBehind(applied string, artifact, generator *Object, inputs map[string]*Object) []string {
	if generator == nil {
		return nil
	}
	digest := manifest.Text(artifact.Status, "artifact", "digest")
	made := slices.ContainsFunc(manifest.Mappings(generator.Status, "inventory"), func(entry manifest.Object) bool {
		return entry["name"] == artifact.Name && entry["digest"] == digest
	})
	if !made || digest == "" || !strings.HasSuffix(applied, digest) {
		return nil
	}
	var observed, revisions []string
	for _, alias := range slices.Sorted(maps.Keys(inputs)) {
		if inputs[alias] == nil {
			return nil
		}
		text := func(key string) string { return manifest.Text(inputs[alias].Status, "artifact", key) }
		observed = append(observed, fmt.Sprintf("%s=[digest=%s,revision=%s,url=%s]", alias, text("digest"), text("revision"), text("url")))
		revisions = append(revisions, text("revision"))
	}
	slices.Sort(observed)
	if generator.Status["observedSourcesDigest"] != fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(strings.Join(observed, "|")))) {
		return nil
	}
	return revisions
}

// gitRevision matches main@sha1:ID, and the main/ID of older Flux versions and of many OCI annotations.
var gitRevision = regexp.MustCompile(`(?:^|sha1:|/)([0-9a-f]{40})$`)

func commitsIn(revisions []string) []string {
	var commits []string
	for _, revision := range revisions {
		if match := gitRevision.FindStringSubmatch(revision); match != nil && !slices.Contains(commits, match[1]) {
			commits = append(commits, match[1])
		}
	}
	return commits
}
