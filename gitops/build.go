package gitops

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/gitops/internal/inert"
)

const requestTrailer = "Claimdesk-Request: "

var validRequestID = regexp.MustCompile(`^[[:graph:]]*$`)

// Draft is a commit to be. Subject, Body and Author may hold users' text.
type Draft struct {
	Changes       []files.Change
	Subject, Body string
	Author        Person
	// RequestID, if set, becomes the trailer that Landed looks for.
	RequestID string
}

// built holds a commit's new objects until the server has them, so an abandoned commit leaves nothing behind.
type built struct {
	parent              *built
	parentID, requestID string
	objects             []plumbing.EncodedObject
}

func (b *built) unpushed() bool { return b != nil && len(b.objects) > 0 }

// Build makes a commit on top of parent, which may itself be built and not yet pushed. Nothing leaves
// the process.
func (r *Repository) Build(parent Commit, draft Draft) (Commit, error) {
	parentID, err := parseID(parent.ID)
	if err != nil {
		return Commit{}, fmt.Errorf("build a commit: %w", err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.trees.dirs[plumbing.NewHash(parent.Tree.Hash())].dir.Value() != parent.Tree || parent.Tree == nil {
		return Commit{}, errors.New("build a commit: its parent does not come from this repository")
	}
	writer := objectWriter{trees: r.trees, committer: r.committer, sign: r.sign}
	commit, err := writer.commit(parent.Tree, draft, parentID)
	if err != nil {
		return Commit{}, fmt.Errorf("build a commit: %w", err)
	}
	commit.built = &built{parent: parent.built, parentID: parent.ID, requestID: draft.RequestID, objects: writer.objects}
	return commit, nil
}

// objectWriter collects the new objects of one commit.
type objectWriter struct {
	trees     *trees
	committer Person
	sign      signer
	objects   []plumbing.EncodedObject
}

func (w *objectWriter) commit(before *files.Dir, draft Draft, parents ...plumbing.Hash) (Commit, error) {
	message, err := draft.message()
	if err != nil {
		return Commit{}, err
	}
	after, err := before.With(draft.Changes...)
	if err != nil {
		return Commit{}, err
	}
	if after, err = w.seal(before, after); err != nil {
		return Commit{}, err
	}
	now := time.Now().UTC()
	committer := w.committer.signature(object.Signature{Name: "Claimdesk", Email: "claimdesk@localhost", When: now})
	commit := &object.Commit{
		Author: draft.Author.signature(committer), Committer: committer,
		Message: message, TreeHash: plumbing.NewHash(after.Hash()), ParentHashes: parents,
	}
	if w.sign != nil {
		if commit.PGPSignature, err = w.sign.commit(commit); err != nil {
			return Commit{}, fmt.Errorf("sign: %w", err)
		}
	}
	encoded := &plumbing.MemoryObject{}
	if err := commit.Encode(encoded); err != nil {
		return Commit{}, err
	}
	w.objects = append(w.objects, encoded)
	return Commit{ID: encoded.Hash().String(), Tree: after}, nil
}

// seal writes the files and folders that have no hash yet, with the modes that they had before.
func (w *objectWriter) seal(before, after *files.Dir) (*files.Dir, error) {
	if after.Hash() != "" {
		return after, nil
	}
	entries := slices.Clone(after.Entries())
	for i := range entries {
		var err error
		switch entry := &entries[i]; {
		case entry.Dir != nil && entry.Dir.Hash() == "":
			entry.Dir, err = w.seal(before.Dir(entry.Name), entry.Dir)
		case entry.File != nil && entry.File.Hash() == "":
			var data []byte
			data, err = entry.File.Bytes()
			entry.File = w.file(data)
		}
		if err != nil {
			return nil, err
		}
	}
	executable := map[string]bool{}
	for name := range w.trees.dirs[plumbing.NewHash(before.Hash())].executable {
		if after.File(name) != nil {
			executable[name] = true
		}
	}
	return w.dir(entries, executable)
}

func (w *objectWriter) dir(entries []files.Entry, executable map[string]bool) (*files.Dir, error) {
	tree, err := encodeTree(entries, executable)
	if err != nil {
		return nil, err
	}
	return w.trees.dir(w.add(plumbing.TreeObject, tree), entries, executable), nil
}

func (w *objectWriter) file(data []byte) *files.File {
	return w.trees.file(w.add(plumbing.BlobObject, data), bytes.Clone(data))
}

func (w *objectWriter) add(kind plumbing.ObjectType, data []byte) plumbing.Hash {
	encoded := &plumbing.MemoryObject{}
	encoded.SetType(kind)
	_, _ = encoded.Write(data) // It only appends to a slice.
	w.objects = append(w.objects, encoded)
	return encoded.Hash()
}

func (d Draft) message() (string, error) {
	subject := inert.Line(d.Subject)
	if subject == "" {
		return "", errors.New("the subject is empty")
	}
	if !validRequestID.MatchString(d.RequestID) {
		return "", fmt.Errorf("%q is not a request id", d.RequestID)
	}
	paragraphs := []string{subject}
	if body := inert.Text(d.Body); body != "" {
		paragraphs = append(paragraphs, body)
	}
	if d.RequestID != "" {
		paragraphs = append(paragraphs, requestTrailer+d.RequestID)
	}
	return strings.Join(paragraphs, "\n\n") + "\n", nil
}

// signature takes from fallback what the person lacks, as servers refuse a commit without it.
func (p Person) signature(fallback object.Signature) object.Signature {
	clean := func(s string) string {
		return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(s, ""), func(r rune) bool {
			return r == '<' || r == '>' || unicode.IsSpace(r) || unicode.IsControl(r)
		}), " ")
	}
	return object.Signature{
		Name:  cmp.Or(clean(p.Name), clean(p.Email), fallback.Name),
		Email: cmp.Or(clean(p.Email), fallback.Email),
		When:  fallback.When,
	}
}
