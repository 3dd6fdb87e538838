package gitops

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/claimdesk/claimdesk/gitops/gittest"
)

func token(value string) func(context.Context) (string, string, error) {
	return func(context.Context) (string, string, error) { return "bot", value, nil }
}

func overEachTransport(t *testing.T, test func(*testing.T, *gittest.Repository, *Repository)) {
	for name, serve := range map[string]func(*gittest.Repository) Config{
		"local": func(server *gittest.Repository) Config { return Config{URL: server.Dir} },
		"http": func(server *gittest.Repository) Config {
			return Config{URL: server.ServePlain(plantedToken), Token: token(plantedToken)}
		},
		"https": func(server *gittest.Repository) Config {
			url, client := server.ServeHTTPS(plantedToken)
			return Config{URL: url, HTTP: client, Token: token(plantedToken)}
		},
		"ssh": func(server *gittest.Repository) Config {
			ssh := server.ServeSSH()
			return Config{URL: ssh.URL, SSHKey: ssh.Key, KnownHostsFile: ssh.KnownHostsFile}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := newServer(t)
			test(t, server, open(t, serve(server)))
		})
	}
}

func TestPushAndFetch(t *testing.T) {
	overEachTransport(t, func(t *testing.T, server *gittest.Repository, r *Repository) {
		base := fetch(t, r)
		tip := build(t, r, build(t, r, base, "apps/new/x.yaml", "1"), "apps/a.yaml", "2")
		check(t, r.Push(t.Context(), "main", base.ID, tip))
		if got := server.Git("show", "main:apps/new/x.yaml", "main:apps/a.yaml"); got != "request: 1\nrequest: 2" {
			t.Errorf("the server has %q", got)
		}
		if head := fetch(t, r); head.ID != tip.ID || head.Tree != tip.Tree {
			t.Error("the fetched commit is not the built one")
		}
		theirs := server.Commit("main", "Edit", map[string]string{"apps/b.yaml": "b: 2\n"})
		head := fetch(t, r)
		if data, _ := head.Tree.File("apps/b.yaml").Bytes(); head.ID != theirs || string(data) != "b: 2\n" {
			t.Errorf("fetched %s with %q, want %s", head.ID, data, theirs)
		}
		if head.Tree.Dir("infra") != base.Tree.Dir("infra") || head.Tree.File("apps/a.yaml") != tip.Tree.File("apps/a.yaml") {
			t.Error("unchanged parts are not shared")
		}

		server.Git("update-ref", "refs/heads/main", base.ID)
		rewritten := server.Commit("main", "Rewrite", map[string]string{"other.yaml": "e: 1\n"})
		if head := fetch(t, r); head.ID != rewritten || head.Tree.File("apps/new/x.yaml") != nil {
			t.Errorf("after a force-push, fetched %s, want %s", head.ID, rewritten)
		}
		server.Git("fsck", "--strict")
	})
}

func TestCompareAndSwap(t *testing.T) {
	overEachTransport(t, func(t *testing.T, server *gittest.Repository, r *Repository) {
		ctx, base := t.Context(), fetch(t, r)
		first, second := build(t, r, base, "x.yaml", "1"), build(t, r, base, "x.yaml", "2")
		for i, step := range []struct {
			do   func() error
			want error
			head string
		}{
			{func() error { return r.Push(ctx, "pr/1", base.ID, first) }, ErrStale, ""},
			{func() error { return r.Push(ctx, "pr/1", "", first) }, nil, first.ID},
			{func() error { return r.Push(ctx, "pr/1", "", second) }, ErrStale, first.ID},
			{func() error { return r.Push(ctx, "pr/1", base.ID, second) }, ErrStale, first.ID},
			{func() error { return r.Push(ctx, "pr/1", first.ID, second) }, nil, second.ID},
			{func() error { return r.Push(ctx, "pr/1", second.ID, first) }, nil, first.ID},
			{func() error { return r.DeleteBranch(ctx, "pr/1", second.ID) }, ErrStale, first.ID},
			{func() error { return r.DeleteBranch(ctx, "pr/1", first.ID) }, nil, ""},
			{func() error { return r.DeleteBranch(ctx, "pr/1", first.ID) }, nil, ""},
		} {
			err := step.do()
			head, lookupErr := r.BranchHead(ctx, "pr/1")
			if !errors.Is(err, step.want) || head != step.head || lookupErr != nil {
				t.Fatalf("step %d gave %v and left %q (%v), want %v and %q", i, err, head, lookupErr, step.want, step.head)
			}
		}
		if r.DeleteBranch(ctx, "main", base.ID) == nil {
			t.Error("the served branch was deleted")
		}

		server.Protect("main")
		if err := r.Push(ctx, "main", base.ID, first); !errors.Is(err, ErrRejected) || !strings.Contains(err.Error(), "use a pull request") {
			t.Errorf("a protected branch gave %v", err)
		}
		// The rival's push lands after the server has advertised the old head.
		rival := server.Commit("rival", "Rival", map[string]string{"y.yaml": "y: 1\n"})
		server.Hook("update", "git update-ref refs/heads/main "+rival)
		if err := r.Push(ctx, "main", base.ID, build(t, r, base, "z.yaml", "3")); !errors.Is(err, ErrStale) || server.Head("main") != rival {
			t.Errorf("a lost race gave %v and left %s", err, server.Head("main"))
		}
	})
}

func TestConcurrentWritersLoseNothing(t *testing.T) {
	const writers, rounds = 3, 5
	server := newServer(t)
	r, clone := open(t, Config{URL: server.Dir}), t.TempDir()
	server.Git("clone", "--quiet", ".", clone)
	var group sync.WaitGroup
	for writer := range writers {
		group.Go(func() {
			for round := 0; round < rounds && !t.Failed(); {
				id, head := fmt.Sprint(writer, "-", round), fetch(t, r)
				if err := r.Push(t.Context(), "main", head.ID, build(t, r, head, id, id)); err == nil {
					round++
				} else if errors.Is(err, ErrRejected) {
					t.Error(err)
				}
				_, err := r.History(t.Context(), head, id, 5)
				check(t, err)
			}
		})
	}
	person := gittest.At(t, clone)
	for round := 0; round < rounds; {
		person.Git("fetch", "--quiet")
		commit := person.Git("commit-tree", "-p", "origin/main", "-m", "By hand", "origin/main^{tree}")
		if _, err := gittest.Run(clone, "", "push", "origin", commit+":main"); err == nil {
			round++
		}
	}
	group.Wait()
	if got, want := server.Git("rev-list", "--count", "main"), fmt.Sprint(1+(writers+1)*rounds); got != want {
		t.Errorf("the branch has %s commits, want %s", got, want)
	}
	server.Git("fsck", "--strict")
}

func TestUntrustedServers(t *testing.T) {
	server := newServer(t)
	ssh := server.ServeSSH()
	https, _ := server.ServeHTTPS(plantedToken)
	otherKey, other := gittest.NewSSHKey(t)
	for cause, config := range map[string]Config{
		"key mismatch":           {URL: ssh.URL, SSHKey: ssh.Key, KnownHostsFile: gittest.KnownHosts(t, ssh.Address, other.PublicKey())},
		"key is unknown":         {URL: ssh.URL, SSHKey: ssh.Key, KnownHostsFile: gittest.KnownHosts(t, "example.org", other.PublicKey())},
		"unable to authenticate": {URL: ssh.URL, SSHKey: otherKey, KnownHostsFile: ssh.KnownHostsFile},
		"certificate":            {URL: https, Token: token(plantedToken)},
	} {
		if _, err := open(t, config).Fetch(t.Context()); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error about %q", err, cause)
		}
	}
}

func TestSilentServerIsGivenUpOn(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	key, signer := gittest.NewSSHKey(t)
	address := listener.Addr().String()
	for _, scheme := range []string{"ssh://", "http://"} {
		r := open(t, Config{URL: scheme + address + "/repo.git", SSHKey: key, KnownHostsFile: gittest.KnownHosts(t, address, signer.PublicKey())})
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		if _, err := r.Fetch(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s gave %v", scheme, err)
		}
		cancel()
	}
}

func TestTokenIsInNoError(t *testing.T) {
	server := newServer(t)
	r := open(t, Config{URL: server.ServePlain("another token"), Token: token(plantedToken)})
	head := Commit{ID: server.Head("main")}
	_, fetchErr := r.Fetch(t.Context())
	_, headErr := r.BranchHead(t.Context(), "main")
	for _, err := range []error{fetchErr, headErr, r.Push(t.Context(), "x", "", head), r.DeleteBranch(t.Context(), "x", head.ID)} {
		text := fmt.Sprintf("%+v", err)
		if !strings.Contains(text, "bad credentials") || strings.Contains(text, plantedToken) ||
			strings.Contains(text, base64.StdEncoding.EncodeToString([]byte("bot:"+plantedToken))) {
			t.Errorf("got %s", text)
		}
	}
}

func TestConfig(t *testing.T) {
	key, signer := gittest.NewSSHKey(t)
	hosts := gittest.KnownHosts(t, "example.org", signer.PublicKey())
	for url, cause := range map[string]string{
		"https://example.org/flux.git":                               "",
		"http://[::1]:3000/flux.git":                                 "",
		"git@example.org:acme/flux.git":                              "",
		"ssh://example.org:2222/flux":                                "",
		"":                                                           "not valid",
		"http://example.org/flux.git":                                "https",
		"http://127.0.0.1.example.org/x":                             "https",
		"git://example.org/flux.git":                                 "https or ssh",
		"https://" + plantedToken + "@example.org/flux.git":          "credentials",
		"https://example.org/flux.git?token=" + plantedToken:         "credentials",
		"ssh://git:" + plantedToken + "@example.org/flux.git":        "credentials",
		"https://bot:" + plantedToken + "@example.org:port/flux.git": "not valid",
	} {
		_, err := Open(t.Context(), Config{URL: url, Branch: "main", Dir: t.TempDir(), SSHKey: key, KnownHostsFile: hosts})
		if text := fmt.Sprint(err); (err == nil) != (cause == "") || !strings.Contains(text, cause) || strings.Contains(text, plantedToken) {
			t.Errorf("%q gave %v, want %q", url, err, cause)
		}
	}
	for _, branch := range []string{"", "../main", "a b", "a\nb"} {
		if _, err := Open(t.Context(), Config{URL: t.TempDir(), Branch: branch, Dir: t.TempDir()}); err == nil {
			t.Errorf("the branch %q was accepted", branch)
		}
	}
}
