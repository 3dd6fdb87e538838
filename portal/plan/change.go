package plan

import (
	"cmp"
	"errors"
	"maps"
	"unicode/utf8"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/gitops"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/portal/refusal"
	"github.com/claimdesk/claimdesk/portal/request"
)

// MaxText bounds a description, reason or comment, in characters.
const MaxText = 4000

// Change is a request as a front door receives it.
type Change struct {
	Action     request.Action `json:"action"`
	Target     string         `json:"target"`
	APIVersion string         `json:"apiVersion"`
	Kind       string         `json:"kind"`
	Name       string         `json:"name"`
	// Path and Namespace pick among namesakes.
	Path        string `json:"path"`
	Namespace   string `json:"namespace"`
	Description string `json:"description"`
	// Labels and Annotations set the keys that they hold, and remove those that are nil.
	Labels      map[string]*string `json:"labels"`
	Annotations map[string]*string `json:"annotations"`
	Spec        manifest.Content   `json:"spec"`
	// Patch is a JSON merge patch of the spec.
	Patch    manifest.Content `json:"patch"`
	Revision string           `json:"revision"`
	// Digest, if set, makes a submission fail unless it is exactly what was previewed.
	Digest string `json:"digest"`
}

// Blobs reads earlier versions of files.
type Blobs interface {
	Blob(hash string) ([]byte, error)
}

// Intend turns a change into an intent, which holds all that is needed to plan it on any commit.
func (s *Snapshot) Intend(user auth.User, change Change, blobs Blobs) (request.Intent, error) {
	if err := s.authorise(user, change.Target); err != nil {
		return request.Intent{}, err
	}
	if err := change.checkShape(); err != nil {
		return request.Intent{}, err
	}
	intent := request.Intent{
		Action: change.Action, Target: change.Target, APIVersion: change.APIVersion, Kind: change.Kind, Name: change.Name, Description: change.Description,
	}
	if change.Action == request.Create {
		if namespace := s.Config.Target(change.Target).Namespace; change.Namespace != "" && change.Namespace != namespace {
			return intent, refusal.New(refusal.Forbidden, "The target decides a new resource's namespace; leave namespace out.")
		}
		intent.Wanted = tidy(intent, change.applyTo(manifest.Object{"spec": manifest.Object{}}))
		return intent, nil
	}
	resource, err := s.Find(user, Address{change.Target, change.Kind, change.Name, change.Path, change.Namespace})
	if err != nil {
		return intent, err
	}
	stored := resource.document.Object()
	intent.Path, intent.Namespace = resource.Path, manifest.Identify(stored).Namespace
	if intent.APIVersion == "" {
		intent.APIVersion = resource.APIVersion
	}
	if change.Action == request.Delete {
		return intent, nil
	}
	if change.Revision != "" && change.Revision != s.Commit.Tree.File(resource.Path).Hash() {
		if stored, err = s.storedAt(blobs, change.Revision, intent); err != nil {
			return intent, err
		}
	}
	intent.Base = s.typed(resource.Path, stored)
	intent.Wanted = tidy(intent, change.applyTo(intent.Base))
	return intent, nil
}

func (c Change) checkShape() error {
	var complaint string
	switch hasValues := c.Spec != nil || c.Patch != nil || c.Labels != nil || c.Annotations != nil; {
	case c.Action != request.Create && c.Action != request.Update && c.Action != request.Delete:
		complaint = "action must be create, update or delete."
	case c.Action == request.Create && (c.Patch != nil || c.Revision != "" || c.Path != ""):
		complaint = "A create takes a spec, and no patch, revision or path."
	case c.Action == request.Delete && hasValues:
		complaint = "A delete takes no spec, patch, labels or annotations."
	case c.Spec != nil && c.Patch != nil:
		complaint = "An update takes either a spec or a patch, not both."
	case c.Action == request.Update && c.Spec != nil && c.Revision == "":
		complaint = "An update with a spec needs the revision that was edited, so that nobody else's edit is undone."
	default:
		return CheckLength("description", c.Description)
	}
	return refusal.New(refusal.Malformed, "%s", complaint)
}

// CheckLength refuses free text past MaxText.
func CheckLength(what, text string) error {
	if utf8.RuneCountInString(text) > MaxText {
		return refusal.New(refusal.Invalid, "The %s is longer than the limit of %d characters.", what, MaxText)
	}
	return nil
}

func (c Change) applyTo(base manifest.Object) manifest.Object {
	wanted := maps.Clone(base)
	if c.Spec != nil && (len(c.Spec) > 0 || base["spec"] != nil) {
		wanted["spec"] = manifest.Object(c.Spec)
	}
	if len(c.Patch) > 0 {
		wanted["spec"] = manifest.Patch(manifest.Mapping(base, "spec"), c.Patch)
	}
	for section, entries := range map[string]map[string]*string{"labels": c.Labels, "annotations": c.Annotations} {
		old, patch := manifest.Mapping(base, "metadata", section), manifest.Object{}
		for key, value := range entries {
			if patch[key] = nil; value != nil {
				patch[key] = *value
			}
		}
		updated := manifest.Patch(old, patch)
		if manifest.Equal(old, updated) {
			continue
		}
		metadata := manifest.Patch(manifest.Mapping(wanted, "metadata"), manifest.Object{section: nil})
		if wanted["metadata"] = metadata; len(updated) > 0 {
			metadata[section] = updated
		}
	}
	return wanted
}

func (s *Snapshot) storedAt(blobs Blobs, revision string, intent request.Intent) (manifest.Object, error) {
	data, err := blobs.Blob(revision)
	if err != nil && !errors.Is(err, gitops.ErrNotFound) && !errors.Is(err, manifest.ErrTooLarge) {
		return nil, err
	}
	documents, _ := manifest.Parse(data) // whatever else it is, it is not this resource
	if document, found := s.documentOf(documents, intent); found {
		return document.Object(), nil
	}
	return nil, refusal.New(refusal.Conflict, "The revision is not a version of this resource. Read the resource again, and edit that.")
}

func (s *Snapshot) documentOf(documents []manifest.Document, intent request.Intent) (manifest.Document, bool) {
	want := manifest.Identity{APIVersion: intent.APIVersion}
	for _, document := range documents {
		id := s.Identify(document.Object())
		if id.Kind == intent.Kind && id.Name == intent.Name && id.Namespace == intent.Namespace && id.Group() == want.Group() {
			return document, true
		}
	}
	return manifest.Document{}, false
}

// Amending fills in what a change leaves out with what the earlier intent said.
func (c Change) Amending(old request.Intent) Change {
	c.Action, c.Target = cmp.Or(c.Action, old.Action), cmp.Or(c.Target, old.Target)
	c.APIVersion, c.Kind, c.Name = cmp.Or(c.APIVersion, old.APIVersion), cmp.Or(c.Kind, old.Kind), cmp.Or(c.Name, old.Name)
	c.Path = cmp.Or(c.Path, old.Path)
	return c
}
