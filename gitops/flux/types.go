// Package flux works out what Flux does with a repository: which Kustomizations apply each file, what
// each resource looks like once applied, and which file changes create, update or delete one.
//
// It reads only the tree that it is given. It never follows a remote base, plugin, Helm chart or symlink.
// A Graph is immutable and safe for concurrent use. Objects that it returns share values with its
// arguments and its files: Clone one before changing it.
package flux

import (
	"fmt"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/manifest"
)

// Options says how the repository is applied.
type Options struct {
	// Roots are what each cluster applies first: by default, the folders under clusters/ that no other reaches.
	// They may be plain kustomize folders.
	Roots []string
	// Source names the GitRepository that is this repository: by default, flux-system.
	Source string
	// Variables are the Flux variables that requesters may use, and their values.
	Variables map[string]string
	// Keep lists folders that must still take new resources after their last one is deleted: the targets.
	Keep []string
	// ClusterScoped lists custom kinds, as Kind.group, whose namespace plays no part in telling duplicates.
	ClusterScoped []string
}

// Problem is a broken build, or something that was not followed. It is meant for admins.
type Problem struct{ Path, Message string }

// Application is one way in which a file is applied.
type Application struct {
	// Name is the namespace/name of the Flux Kustomization, or the root folder where none applies it.
	Name string
	// Root is the root that it was reached from.
	Root string
	// Folders are the repository folders of the kustomizations that lead to the file, outermost first.
	Folders []string
	// Suspended is also set when a Kustomization that applies this one is suspended.
	Suspended, Prune, Substitutes bool
}

// Effective is a resource as one Application gives it to the cluster.
type Effective struct {
	Application Application
	// Object is nil where an overlay deletes the resource.
	Object manifest.Object
	// Unresolved lists the values that are left as written, because they hold a variable of unknown value or are encrypted.
	Unresolved []manifest.Path
	// Prunes tells whether removing the resource from Git deletes the live object.
	Prunes bool
}

// Outcome is what a create, update or delete comes to.
type Outcome struct {
	// Changes starts with the resource's own file.
	Changes []files.Change
	// Stored is what that file then holds; nil for a delete.
	Stored manifest.Object
	// Effective is the resource after the change; empty for a delete.
	Effective []Effective
}

// Refusal is an error that the requester should read. Of other resources it reveals at most a path.
type Refusal struct {
	// Path is the field at fault, if there is one.
	Path    manifest.Path
	Message string
	// Exists tells that the file or the resource is already there.
	Exists bool
}

func (r *Refusal) Error() string {
	if len(r.Path) == 0 {
		return r.Message
	}
	return r.Path.String() + ": " + r.Message
}

func refuse(field manifest.Path, format string, args ...any) *Refusal {
	return &Refusal{Path: field, Message: fmt.Sprintf(format, args...)}
}
