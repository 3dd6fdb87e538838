// Package gittest gives tests a real bare repository, a person who pushes to it with Git, and
// loopback HTTP, HTTPS and SSH servers for it. Everything is removed when the test ends.
package gittest

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Branch is the branch that New starts.
const Branch = "main"

// Repository is a bare repository on disk.
type Repository struct {
	Dir string
	tb  testing.TB
}

// New makes a repository whose Branch has one commit with the given files.
func New(tb testing.TB, files map[string]string) *Repository {
	tb.Helper()
	r := At(tb, filepath.Join(tb.TempDir(), "repo.git"))
	must(tb)(Run("", "", "init", "--quiet", "--bare", "--initial-branch", Branch, r.Dir))
	r.Git("config", "receive.autogc", "false") // It would outlive the test.
	r.Commit(Branch, "Start", files)
	return r
}

// At wraps a bare repository that exists.
func At(tb testing.TB, dir string) *Repository { return &Repository{Dir: dir, tb: tb} }

// Git runs a command in the repository, and returns its output without the last newline.
func (r *Repository) Git(args ...string) string {
	r.tb.Helper()
	return must(r.tb)(Run(r.Dir, "", args...))
}

// Head returns a branch's commit, or "".
func (r *Repository) Head(branch string) string {
	r.tb.Helper()
	return r.Git("for-each-ref", "--format=%(objectname)", "refs/heads/"+branch)
}

// Commit adds a commit to a branch as a person would, whatever hooks say. A new branch starts from
// Branch, and an empty text deletes its file.
func (r *Repository) Commit(branch, message string, files map[string]string) string {
	r.tb.Helper()
	var script strings.Builder
	fmt.Fprintf(&script, "commit refs/heads/%s\ncommitter A Person <person@example.org> now\ndata %d\n%s\n", branch, len(message), message)
	parent := r.Head(branch)
	if parent == "" {
		parent = r.Head(Branch)
	}
	if parent != "" {
		fmt.Fprintf(&script, "from %s\n", parent)
	}
	for name, text := range files {
		if text == "" {
			fmt.Fprintf(&script, "D %s\n", name)
		} else {
			fmt.Fprintf(&script, "M 100644 inline %s\ndata %d\n%s\n", name, len(text), text)
		}
	}
	output, err := Run(r.Dir, script.String(), "fast-import", "--quiet", "--date-format=now")
	if err != nil && (r.Head(branch) != parent && r.Head(branch) != "" || strings.Contains(err.Error(), "cannot lock ref")) {
		return r.Commit(branch, message, files) // someone else pushed first
	}
	must(r.tb)(output, err)
	return r.Head(branch)
}

// Hook installs a shell script as one of Git's server hooks.
func (r *Repository) Hook(name, script string) {
	r.tb.Helper()
	write(r.tb, filepath.Join(r.Dir, "hooks", name), "#!/bin/sh\n"+script+"\n")
}

// Protect refuses every push to a branch, as a forge's branch protection does.
func (r *Repository) Protect(branch string) {
	r.tb.Helper()
	r.Hook("update", fmt.Sprintf(`[ "$1" != 'refs/heads/%s' ] || { echo 'protected branch: use a pull request' >&2; exit 1; }`, branch))
}

// Run runs Git in dir with the given input, unaffected by the user's own configuration.
func Run(dir, input string, args ...string) (string, error) {
	var stderr bytes.Buffer
	command := exec.Command("git", args...)
	command.Dir, command.Env, command.Stdin, command.Stderr = dir, environment(), strings.NewReader(input), &stderr
	output, err := command.Output()
	if err != nil {
		err = fmt.Errorf("git %s: %w: %s", args[0], err, &stderr)
	}
	return strings.TrimSuffix(string(output), "\n"), err
}

func environment() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_TERMINAL_PROMPT=0",
		"GIT_AUTHOR_NAME=A Person", "GIT_AUTHOR_EMAIL=person@example.org",
		"GIT_COMMITTER_NAME=A Person", "GIT_COMMITTER_EMAIL=person@example.org",
	}
}

func must(tb testing.TB) func(string, error) string {
	return func(output string, err error) string {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
		return output
	}
}

func write(tb testing.TB, path, text string) {
	tb.Helper()
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		err = os.WriteFile(path, []byte(text), 0o700)
	}
	if err != nil {
		tb.Fatal(err)
	}
}
