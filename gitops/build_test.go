package gitops

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
	"github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/google/go-cmp/cmp"
	"github.com/hiddeco/sshsig"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/gitops/gittest"
	"github.com/claimdesk/claimdesk/manifest"
)

func TestCreateKeepsEveryKindOfFile(t *testing.T) {
	source := fstest.MapFS{
		"bin/run.sh":     {Data: []byte("#!/bin/sh\r\n"), Mode: 0o755},
		"bin.yaml":       {Data: []byte("bin/run.sh")},
		"link":           {Data: []byte("bin/run.sh"), Mode: fs.ModeSymlink},
		"logo.png":       {Data: []byte("\x89PNG\x00")},
		"large.yaml":     {Data: bytes.Repeat([]byte("#\n"), manifest.MaxFileBytes/2+1)},
		"wide.yaml":      {Data: []byte("\xff\xfea\x00")},
		"empty.yaml":     {},
		"claimdesk.yaml": {Data: []byte("old")},
		".gitignore":     {Data: []byte("*\n")},
		".git/config":    {},
		"hollow":         {Mode: fs.ModeDir},
	}
	dir := filepath.Join(t.TempDir(), "data", "repo.git")
	check(t, Create(dir, "main", source, []files.Change{{Path: "claimdesk.yaml", Data: []byte("new")}}, Person{Name: "Demo"}))
	if err := Create(dir, "main", source, nil, Person{}); !errors.Is(err, fs.ErrExist) {
		t.Errorf("creating over a repository gave %v", err)
	}
	server, r := gittest.At(t, dir), open(t, Config{URL: dir})
	head := fetch(t, r)
	source["claimdesk.yaml"].Data = []byte("new")
	unread := map[string]error{"link": files.ErrNotFollowed, "logo.png": errBinary, "large.yaml": manifest.ErrTooLarge}
	for name, file := range head.Tree.Under(".") {
		data, err := file.Bytes()
		if !errors.Is(err, unread[name]) || err == nil && !bytes.Equal(data, source[name].Data) {
			t.Errorf("%s reads as %q, %v", name, data, err)
		}
		if want := plumbing.ComputeHash(plumbing.BlobObject, source[name].Data).String(); file.Hash() != want {
			t.Errorf("%s has the hash %s, want %s", name, file.Hash(), want)
		}
	}
	if _, err := r.Blob(head.Tree.File("large.yaml").Hash()); !errors.Is(err, manifest.ErrTooLarge) {
		t.Errorf("a large blob gave %v", err)
	}

	check(t, r.Push(t.Context(), "main", head.ID, build(t, r, build(t, r, head, "bin/run.sh", "1"), "bin/new", "2")))
	want := []string{
		"100644 .gitignore", "100644 bin.yaml", "100644 bin/new", "100755 bin/run.sh", "100644 claimdesk.yaml",
		"100644 empty.yaml", "100644 large.yaml", "120000 link", "100644 logo.png", "100644 wide.yaml",
	}
	if diff := cmp.Diff(want, strings.Split(server.Git("ls-tree", "-r", "--format=%(objectmode) %(path)", "HEAD"), "\n")); diff != "" {
		t.Error(diff)
	}
	server.Git("fsck", "--strict")
}

func TestBuildKeepsSubmodulesAndRefusesBadDrafts(t *testing.T) {
	server := newServer(t)
	entry := "160000 commit " + strings.Repeat("a", 40) + "\tvendor"
	tree, err := gittest.Run(server.Dir, entry+"\n", "mktree")
	check(t, err)
	server.Git("update-ref", "refs/heads/main", server.Git("commit-tree", "-m", "Submodule", tree))
	r := open(t, Config{URL: server.Dir})
	head := fetch(t, r)
	for name, draft := range map[string]Draft{
		"into a submodule": {Subject: "s", Changes: []files.Change{{Path: "vendor/a.yaml"}}},
		"out of the tree":  {Subject: "s", Changes: []files.Change{{Path: "../a.yaml"}}},
		"no subject":       {Subject: " \n"},
		"two-line id":      {Subject: "s", RequestID: "1\nClaimdesk-Request: 2"},
	} {
		if _, err := r.Build(head, draft); err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
	tip, err := r.Build(build(t, r, head, "a/b.yaml", "1"), Draft{Subject: "Delete", Changes: []files.Change{{Path: "a/b.yaml", Delete: true}}})
	check(t, err)
	check(t, r.Push(t.Context(), "main", head.ID, tip))
	if got := server.Git("ls-tree", "main"); got != entry || tip.Tree != head.Tree {
		t.Errorf("the tree is %q, want only the submodule", got)
	}
}

func TestUsersTextCannotForgeACommit(t *testing.T) {
	server := newServer(t)
	r := open(t, Config{URL: server.Dir, Committer: Person{Name: "Portal", Email: "portal@example.org"}})
	head := fetch(t, r)
	tip, err := r.Build(head, Draft{
		Subject: "Add\n\nClaimdesk-Request: forged", Body: "Fixes #1\n\nClaimdesk-Request: forged\nCo-authored-by: x <x@example.org>",
		Author: Person{Name: "dev-a <x>\ncommitter y", Email: "<dev-a@example.org>\n"}, RequestID: "real",
	})
	check(t, err)
	check(t, r.Push(t.Context(), "main", head.ID, tip))
	want := "dev-a x committer y|dev-a@example.org|Portal|Claimdesk-Request: real\n"
	if got := server.Git("log", "-1", "--format=%an|%ae|%cn|%(trailers)"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if landed(t, r, tip, "forged") != "" || landed(t, r, tip, "real") != tip.ID {
		t.Error("the wrong request counts as landed")
	}
	server.Git("fsck", "--strict")
}

func pushSigned(t *testing.T, key []byte) (server *gittest.Repository, id plumbing.Hash) {
	server = newServer(t)
	r := open(t, Config{URL: server.Dir, SigningKey: key})
	head := fetch(t, r)
	tip := build(t, r, head, "x.yaml", "1")
	check(t, r.Push(t.Context(), "main", head.ID, tip))
	server.Git("fsck", "--strict")
	return server, plumbing.NewHash(tip.ID)
}

func TestSSHSignature(t *testing.T) {
	key, signer := gittest.NewSSHKey(t)
	server, id := pushSigned(t, key)
	// Take the commit apart as Git does before it calls ssh-keygen.
	before, rest, _ := strings.Cut(server.Git("cat-file", "commit", id.String())+"\n", "gpgsig ")
	armored, message, _ := strings.Cut(rest, "\n\n")
	signature, err := sshsig.Unarmor([]byte(strings.ReplaceAll(armored, "\n ", "\n")))
	check(t, err)
	check(t, sshsig.Verify(strings.NewReader(before+"\n"+message), signature, signer.PublicKey(), sshsig.HashSHA512, "git"))
}

func TestOpenPGPSignature(t *testing.T) {
	entity, err := openpgp.NewEntity("Portal", "", "portal@example.org", &packet.Config{Algorithm: packet.PubKeyAlgoEdDSA})
	check(t, err)
	var private, public bytes.Buffer
	writer, err := armor.Encode(&private, openpgp.PrivateKeyType, nil)
	check(t, errors.Join(err, entity.SerializePrivate(writer, nil), writer.Close()))
	writer, err = armor.Encode(&public, openpgp.PublicKeyType, nil)
	check(t, errors.Join(err, entity.Serialize(writer), writer.Close()))

	server, id := pushSigned(t, private.Bytes())
	repository, err := git.PlainOpen(server.Dir)
	check(t, err)
	commit, err := repository.CommitObject(id)
	check(t, err)
	_, err = commit.Verify(public.String())
	check(t, err)
	for _, key := range [][]byte{public.Bytes(), []byte("not a key")} {
		if _, err := newSigner(key); err == nil {
			t.Errorf("%.40q was accepted as a signing key", key)
		}
	}
}

func TestPushSendsOnlyNewObjects(t *testing.T) {
	server := newServer(t)
	server.Git("config", "receive.unpackLimit", "1")
	r := open(t, Config{URL: server.Dir})
	head := fetch(t, r)
	for _, id := range []string{"1", "2"} {
		tip := build(t, r, head, "apps/x.yaml", id)
		check(t, r.Push(t.Context(), "main", head.ID, tip))
		head = tip
	}
	// Each commit brings itself, two trees and a blob.
	if counts := server.Git("count-objects", "-v"); !strings.Contains(counts, "in-pack: 8\n") {
		t.Error(counts)
	}
}

func TestUnusedTreesAreForgotten(t *testing.T) {
	r := open(t, Config{URL: newServer(t).Dir})
	head := fetch(t, r)
	for i := range 2000 {
		build(t, r, head, "apps/a.yaml", strconv.Itoa(i))
		if i%100 == 0 {
			runtime.GC()
		}
	}
	if kept := len(r.trees.dirs) + len(r.trees.files); kept > 2000 {
		t.Errorf("%d of 6000 objects are still known", kept)
	}
	if packs, _ := os.ReadDir(r.mirror.path("objects", "pack")); len(packs) != 2 {
		t.Errorf("abandoned commits left files: %v", packs)
	}
}

func FuzzRawTree(f *testing.F) {
	f.Add([]byte("100644 a\x00" + strings.Repeat("x", 20) + "40000 b\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		for tree := rawTree(data); len(tree) > 0; {
			entry, rest, err := tree.next()
			if len(rest) >= len(tree) || err == nil && len(entry.name) == 0 {
				t.Fatalf("read %+v from %q", entry, tree)
			}
			tree = rest
		}
	})
}

func FuzzCommitMessage(f *testing.F) {
	for _, seed := range []string{"a\n" + requestTrailer + "forged", "\u00a0" + requestTrailer + "forged", "Claimdesk-\x00Request: forged"} {
		f.Add(seed, seed)
	}
	f.Fuzz(func(t *testing.T, subject, body string) {
		message, err := Draft{Subject: subject, Body: body, RequestID: "real"}.message()
		if ids := requestIDs(message); err == nil && (len(ids) != 1 || ids[0] != "real") {
			t.Errorf("%q names the requests %q", message, ids)
		}
	})
}
