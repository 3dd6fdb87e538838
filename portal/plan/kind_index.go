package plan

import (
	"iter"
	"path"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/manifest"
	"github.com/claimdesk/claimdesk/schemas/compose"
)

// kindIndex says which kinds lie below a folder, so that a search skips those without.
type kindIndex struct {
	dir *files.Dir
	// own holds the kinds of the folder's files, and below also those of its folders.
	own, below map[schema.GroupKind]bool
	folders    map[string]*kindIndex
}

// at returns the index of another version of the folder, sharing what did not change. The receiver may be nil.
func (k *kindIndex) at(dir *files.Dir) *kindIndex {
	if k == nil {
		k = &kindIndex{}
	} else if k.dir == dir {
		return k
	}
	next := &kindIndex{dir: dir, own: map[schema.GroupKind]bool{}, below: map[schema.GroupKind]bool{}, folders: map[string]*kindIndex{}}
	for _, entry := range dir.Entries() {
		if entry.Dir != nil {
			folder := k.folders[entry.Name].at(entry.Dir)
			for kind := range folder.below {
				next.below[kind] = true
			}
			next.folders[entry.Name] = folder
		}
		for _, kind := range kindsOf(entry) {
			if !next.own[kind] {
				next.own[kind], next.below[kind] = true, true
			}
		}
	}
	return next
}

// documentKinds has the kind of each of a file's documents.
type documentKinds []schema.GroupKind

func kindsOf(entry files.Entry) documentKinds {
	if entry.File == nil || !files.IsManifest(entry.Name) {
		return nil
	}
	return *files.Derived(entry.File, func(file *files.File) *documentKinds {
		documents, _ := file.Documents() // reported by Problems where it matters
		kinds := make(documentKinds, len(documents))
		for i, document := range documents {
			kinds[i] = compose.KindOf(document.Object())
		}
		return &kinds
	})
}

// find yields the documents of a kind, with their files' paths. Folder is the index's own path.
func (k *kindIndex) find(folder string, kind schema.GroupKind) iter.Seq2[string, manifest.Document] {
	return func(yield func(string, manifest.Document) bool) { k.walk(folder, kind, yield) }
}

func (k *kindIndex) walk(folder string, kind schema.GroupKind, yield func(string, manifest.Document) bool) bool {
	if !k.below[kind] {
		return true
	}
	own := k.own[kind]
	for _, entry := range k.dir.Entries() {
		if entry.Dir != nil {
			if inner := k.folders[entry.Name]; inner.below[kind] && !inner.walk(path.Join(folder, entry.Name), kind, yield) {
				return false
			}
		} else if own {
			for i, found := range kindsOf(entry) {
				if found != kind {
					continue
				}
				if documents, _ := entry.File.Documents(); !yield(path.Join(folder, entry.Name), documents[i]) {
					return false
				}
			}
		}
	}
	return true
}
