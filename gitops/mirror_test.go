package gitops

import (
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/claimdesk/claimdesk/gitops/files"
	"github.com/claimdesk/claimdesk/gitops/gittest"
)

func TestDamagedMirrorIsClonedAgain(t *testing.T) {
	halve := func(path string, data []byte) error { return os.WriteFile(path, data[:len(data)/2], 0o600) }
	remove := func(path string, _ []byte) error { return os.Remove(path) }
	flip := func(path string, data []byte) error {
		data[len(data)/2] ^= 0xff
		return os.WriteFile(path, data, 0o600)
	}
	for _, test := range []struct {
		pattern string
		damage  func(path string, data []byte) error
	}{
		{"objects/pack/*.pack", halve}, {"objects/pack/*.pack", remove}, {"objects/pack/*.pack", flip},
		{"objects/pack/*.idx", halve}, {"objects/pack/*.idx", remove}, {"objects/pack/*.idx", flip},
		{"refs/heads/*", halve}, {"HEAD", remove},
	} {
		server := newServer(t)
		config := Config{URL: server.Dir, Dir: t.TempDir()}
		fetch(t, open(t, config))
		paths, _ := filepath.Glob(filepath.Join(config.Dir, mirrorName, test.pattern))
		data, err := os.ReadFile(paths[0])
		check(t, errors.Join(err, os.Chmod(paths[0], 0o600), test.damage(paths[0], data)))
		want := server.Commit("main", "Edit", map[string]string{"x.yaml": "x: 1\n"})
		if head := fetch(t, open(t, config)); head.ID != want || head.Tree.File("apps/a.yaml") == nil {
			t.Errorf("after damage to %s, fetched %s, want %s", test.pattern, head.ID, want)
		}
	}
}

func TestMirrorRemovedWhileInUse(t *testing.T) {
	server := newServer(t)
	config := Config{URL: server.Dir, Dir: t.TempDir()}
	r := open(t, config)
	fetch(t, r)
	check(t, os.RemoveAll(config.Dir))
	want := server.Commit("main", "Edit", map[string]string{"x.yaml": "x: 1\n"})
	if head := fetch(t, r); head.ID != want {
		t.Errorf("fetched %s, want %s", head.ID, want)
	}
}

func TestPacksAreMerged(t *testing.T) {
	server := newServer(t)
	r := open(t, Config{URL: server.Dir})
	head := fetch(t, r)
	var blobs []string
	for i := range maxPacks + 2 {
		tip := build(t, r, head, "apps/a.yaml", strconv.Itoa(i))
		check(t, r.Push(t.Context(), "main", head.ID, tip))
		head, blobs = tip, append(blobs, tip.Tree.File("apps/a.yaml").Hash())
	}
	if packs, _ := filepath.Glob(r.mirror.path("objects", "pack", "*.pack")); len(packs) > maxPacks {
		t.Errorf("the mirror has %d packs", len(packs))
	}
	for i, blob := range blobs {
		if data, err := r.Blob(blob); string(data) != "request: "+strconv.Itoa(i)+"\n" {
			t.Errorf("version %d reads as %q, %v", i, data, err)
		}
	}
	fetch(t, r)
	gittest.At(t, r.mirror.path()).Git("fsck", "--strict")
}

// To merge them, go-git reads deltas back if smaller objects follow: those of files and of folders at once.
func TestPacksOfDeltasAreMerged(t *testing.T) {
	r := open(t, Config{URL: newServer(t).Dir})
	head, random := fetch(t, r), rand.New(rand.NewPCG(1, 2))
	noise := func(most int) string {
		letters := make([]byte, 1+random.IntN(most))
		for i := range letters {
			letters[i] = 'a' + byte(random.IntN(26))
		}
		return string(letters)
	}
	shared := strings.Repeat(noise(100), 50)
	for range maxPacks / 2 {
		tip := head
		for range 4 {
			var err error
			tip, err = r.Build(tip, Draft{Subject: "Write", Author: Person{Name: "dev-a", Email: "dev-a@example.org"}, RequestID: "r", Changes: []files.Change{
				{Path: "list.yaml", Data: []byte(shared + noise(100))}, {Path: "notes/" + noise(100) + "/" + noise(100) + ".md", Data: []byte(noise(100))},
			}})
			check(t, err)
		}
		check(t, r.Push(t.Context(), "main", head.ID, tip))
		head = tip
	}
	for range 40 { // Within one pack, the two meet most often.
		packs, err := r.mirror.storage.ObjectPacks()
		check(t, err)
		check(t, r.mirror.merge(packs))
	}
	fetch(t, r)
	gittest.At(t, r.mirror.path()).Git("fsck", "--strict")
}

func TestBlobTakesAnyText(t *testing.T) {
	r := open(t, Config{URL: newServer(t).Dir})
	head := fetch(t, r)
	for _, hash := range []string{"", "../../HEAD", strings.Repeat("0", 40), strings.Repeat("z", 40), head.ID, head.Tree.Hash(), head.Tree.File("apps.yaml").Hash()[:12]} {
		if _, err := r.Blob(hash); !errors.Is(err, ErrNotFound) || r.mirror.damaged {
			t.Errorf("%q gave %v", hash, err)
		}
	}
}

// TestKilledWriter runs itself as the writer, and kills it at different moments.
func TestKilledWriter(t *testing.T) {
	if url := os.Getenv("WRITER_URL"); url != "" {
		r := open(t, Config{URL: url, Dir: os.Getenv("WRITER_DIR")})
		for i := range 1000 {
			head := fetch(t, r)
			_ = r.Push(t.Context(), "main", head.ID, build(t, r, head, "apps/a.yaml", strconv.Itoa(i))) // It may race its predecessor's Git.
			_, _ = os.Stdout.WriteString(".")
		}
		return
	}
	server := newServer(t)
	config := Config{URL: server.ServePlain(""), Dir: t.TempDir()}
	for round := range 8 {
		writer := exec.Command(os.Args[0], "-test.run=^TestKilledWriter$")
		writer.Env = append(os.Environ(), "WRITER_URL="+config.URL, "WRITER_DIR="+config.Dir)
		progress, err := writer.StdoutPipe()
		check(t, errors.Join(err, writer.Start()))
		first := make([]byte, 1)
		if _, err := progress.Read(first); first[0] != '.' {
			t.Errorf("the writer did not get to work: %v", err)
		}
		time.Sleep(time.Duration(round) * 7 * time.Millisecond)
		check(t, writer.Process.Kill())
		_ = writer.Wait()

		r := open(t, config)
		if history, err := r.History(t.Context(), fetch(t, r), "apps.yaml", 5); len(history) != 1 {
			t.Fatalf("after kill %d, the history is %v, %v", round, history, err)
		}
	}
}
