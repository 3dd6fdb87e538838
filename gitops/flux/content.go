package flux

import (
	"errors"
	"fmt"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/manifest"
)

// content is a file as kustomize reads it for resources.
type content struct {
	documents []document
	err       error
}

// document is one resource before any transformer.
type document struct {
	object manifest.Object
	id     resid.ResId
	role   role
	// local resources only feed the build, and are not applied.
	local bool
	// hashed resources get a suffix on their name that is not worked out.
	hashed bool
	// badVariable is set when substitution would fail on the text.
	badVariable bool
}

// role is the part that a resource plays in the graph itself.
type role int

const (
	noRole role = iota
	fluxKustomization
	gitRepository
	artifactGenerator
	configMap
)

func contentOf(file *files.File) *content {
	return files.Derived(file, func(file *files.File) *content {
		parsed, err := file.Documents()
		found := &content{err: err}
		for _, doc := range parsed {
			if err := found.add(doc.Value); err != nil && found.err == nil {
				found.err = fmt.Errorf("line %d: %w", doc.Line, err)
			}
		}
		return found
	})
}

func (c *content) add(value any) error {
	object, isMapping := value.(manifest.Object)
	if isMapping && len(object) == 0 {
		return nil
	}
	if items, has := object["items"]; has && strings.HasSuffix(manifest.Text(object, "kind"), "List") {
		list, _ := items.([]any)
		for _, item := range list {
			if err := c.add(item); err != nil {
				return err
			}
		}
		return nil
	}
	doc := newDocument(object)
	if doc.id.Kind == "" || manifest.Get(object, "metadata", "name") == nil {
		return errors.New("the document is not a resource: it needs a kind and a metadata.name")
	}
	doc.badVariable = anyText(object, hasBadVariable)
	c.documents = append(c.documents, doc)
	return nil
}

func newDocument(object manifest.Object) document {
	doc := document{object: object, id: idOf(object), local: isLocal(object)}
	switch id := doc.id; {
	case id.Kind == "Kustomization" && id.Group == "kustomize.toolkit.fluxcd.io":
		doc.role = fluxKustomization
	case id.Kind == "GitRepository" && id.Group == "source.toolkit.fluxcd.io":
		doc.role = gitRepository
	case id.Kind == "ArtifactGenerator" && id.Group == "source.extensions.fluxcd.io":
		doc.role = artifactGenerator
	case id.Kind == "ConfigMap" && id.Group == "":
		doc.role = configMap
	}
	return doc
}

func idOf(object manifest.Object) resid.ResId {
	identity := manifest.Identify(object)
	group, version := resid.ParseGroupVersion(identity.APIVersion)
	return resid.ResId{Gvk: newGvk(group, version, identity.Kind), Namespace: identity.Namespace, Name: identity.Name}
}

func isLocal(object manifest.Object) bool {
	value, marked := manifest.Mapping(object, "metadata", "annotations")[konfig.IgnoredByKustomizeAnnotation]
	return marked && value != "false" && value != false
}

// isMarked reports whether a resource turns off one of Flux's features, by label or by annotation.
func isMarked(object manifest.Object, key string) bool {
	return manifest.Text(object, "metadata", "labels", key) == "disabled" ||
		manifest.Text(object, "metadata", "annotations", key) == "disabled"
}

// sopsMAC returns the checksum of a document that SOPS has encrypted, or "".
func sopsMAC(object manifest.Object) string { return manifest.Text(object, "sops", "mac") }

// anyText reports whether a key or a string within value passes the test.
func anyText(value any, test func(string) bool) bool {
	switch typed := value.(type) {
	case string:
		return test(typed)
	case manifest.Object:
		for key, child := range typed {
			if test(key) || anyText(child, test) {
				return true
			}
		}
	case []any:
		for _, child := range typed {
			if anyText(child, test) {
				return true
			}
		}
	}
	return false
}

// mapText copies a value, with every key and string converted.
func mapText(value any, convert func(string) string) any {
	switch typed := value.(type) {
	case string:
		return convert(typed)
	case manifest.Object:
		return mapObject(typed, convert)
	case []any:
		items := make([]any, len(typed))
		for i, child := range typed {
			items[i] = mapText(child, convert)
		}
		return items
	default:
		return value
	}
}

func mapObject(object manifest.Object, convert func(string) string) manifest.Object {
	converted := make(manifest.Object, len(object))
	for key, child := range object {
		converted[convert(key)] = mapText(child, convert)
	}
	return converted
}
