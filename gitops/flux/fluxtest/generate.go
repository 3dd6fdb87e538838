// Package fluxtest makes Flux repositories for tests and benchmarks, and builds them with the real flux program.
// It shares no logic with package flux, so that it can judge it.
package fluxtest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/claimdesk/claimdesk/gitops/files"
)

// Root is the root of a generated repository.
const Root = "clusters/prod"

// Layout is how a generated repository arranges its resources.
type Layout string

// The layouts. Each team's folder is apps/team-N, and gives its resources the namespace team-N.
const (
	// Teams lists a hundred files in each team's kustomization.
	Teams Layout = "teams"
	// Folders is like Teams, but each resource has a folder and a kustomization of its own.
	Folders Layout = "folders"
	// OneList lists every file in the kustomization of apps/team-0.
	OneList Layout = "one-list"
	// OneFolder has every file in apps/team-0, and no kustomization.
	OneFolder Layout = "one-folder"
)

const perTeam = 100

// Path returns the file of a generated resource, counted from zero.
func (l Layout) Path(resource int) string {
	if l == Folders {
		return fmt.Sprintf("apps/team-%d/app-%d/app.yaml", l.team(resource), resource)
	}
	return fmt.Sprintf("apps/team-%d/app-%d.yaml", l.team(resource), resource)
}

func (l Layout) team(resource int) int {
	if l == OneList || l == OneFolder {
		return 0
	}
	return resource / perTeam
}

// App is the manifest of a small resource of the kind App, in example.org/v1.
func App(name, namespace string) string {
	return fmt.Sprintf(`apiVersion: example.org/v1
kind: App
metadata:
  name: %s
  namespace: %s
spec:
  image: registry.example.org/%[1]s:1.0.0
  replicas: 2
  env:
    - name: LOG_LEVEL
      value: info
`, name, namespace)
}

// Generate returns the files, by path, of a repository that applies app-0, app-1 and so on, with
// substitution on. The function write, such as App, gives each one's manifest.
func Generate(resources int, layout Layout, write func(name, namespace string) string) map[string]string {
	const header = "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n"
	contents := map[string]string{Root + "/apps.yaml": `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  interval: 10m
  prune: true
  path: ./apps
  sourceRef: {kind: GitRepository, name: flux-system}
  postBuild:
    substitute: {region: eu-west-3}
`}
	lists := map[string][]string{}
	for i := range resources {
		name, team := fmt.Sprint("app-", i), fmt.Sprint("team-", layout.team(i))
		contents[layout.Path(i)] = write(name, team)
		switch layout {
		case OneFolder:
		case Folders:
			contents["apps/"+team+"/"+name+"/kustomization.yaml"] = header + "resources:\n  - app.yaml\n"
			lists[team] = append(lists[team], name)
		default:
			lists[team] = append(lists[team], name+".yaml")
		}
	}
	for team, entries := range lists {
		contents["apps/"+team+"/kustomization.yaml"] = header + "namespace: " + team + "\nresources:\n  - " + strings.Join(entries, "\n  - ") + "\n"
	}
	return contents
}

// Tree makes a tree of files, given by path.
func Tree(contents map[string]string) *files.Dir {
	var entries []files.Entry
	folders := map[string]map[string]string{}
	for name, text := range contents {
		first, rest, nested := strings.Cut(name, "/")
		switch {
		case !nested:
			entries = append(entries, files.Entry{Name: name, File: files.New("", []byte(text))})
		case folders[first] == nil:
			folders[first] = map[string]string{rest: text}
		default:
			folders[first][rest] = text
		}
	}
	for name, below := range folders {
		entries = append(entries, files.Entry{Name: name, Dir: Tree(below)})
	}
	return files.NewDir("", entries)
}

// Write puts a tree's regular files in a new temporary folder, and returns that.
func Write(tb testing.TB, tree *files.Dir) string {
	tb.Helper()
	dir := tb.TempDir()
	for name, file := range tree.Under(".") {
		data, err := file.Bytes()
		if err != nil {
			continue
		}
		target := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(target), 0o750); err != nil {
			tb.Fatal(err)
		}
		if err := os.WriteFile(target, data, 0o600); err != nil {
			tb.Fatal(err)
		}
	}
	return dir
}
