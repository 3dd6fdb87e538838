package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/claimdesk/claimdesk/gitops/flux"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/schemas/modules"
)

// Effective returns a resource as Flux gives it to each cluster.
func (s *Snapshot) Effective(r Resource) []flux.Effective {
	effective, _ := s.Graph.Effective(r.Path, r.document.Object()) // a broken build is among the Problems
	return slices.DeleteFunc(effective, func(e flux.Effective) bool { return e.Object == nil })
}

// Objects lists the objects of a kind that the repository gives the cluster of a root.
func (s *Snapshot) Objects(root string, kind schema.GroupKind) []manifest.Object {
	return (&clusterView{Snapshot: s, root: root}).lookup(kind, nil)
}

// Stands reports whether a merged request's change is still in the repository, and returns the resource unless it was a delete.
// Later changes to other fields leave it standing.
func (s *Snapshot) Stands(r *request.Request) (Resource, bool) {
	intent := r.Intent
	if intent.Action == request.Create && len(r.Summary.Files) > 0 {
		intent.Path = r.Summary.Files[0].Path
	}
	var documents []manifest.Document
	if file := s.Commit.Tree.File(intent.Path); file != nil {
		documents, _ = file.Documents() // a broken file no longer holds the resource
	}
	if intent.Action == request.Create && len(documents) > 0 {
		intent.Namespace = manifest.Identify(documents[0].Object()).Namespace
	}
	document, found := s.documentOf(documents, intent)
	if !found || intent.Action == request.Delete {
		return Resource{}, !found && intent.Action == request.Delete
	}
	now := s.typed(intent.Path, document.Object())
	again, conflicts := manifest.Merge(intent.Base, intent.Wanted, now)
	approves := intent.Approves == nil || modules.Approval(document.Object()) == intent.Approves.ID
	return s.resource(intent.Path, manifest.Identify(now), document), approves && len(conflicts) == 0 && manifest.Equal(again, now)
}
