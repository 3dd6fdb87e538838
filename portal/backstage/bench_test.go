package backstage_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"testing"

	"github.com/claimdesk/claimdesk/gitops/flux/fluxtest"
	"github.com/claimdesk/claimdesk/gitops/gittest"
	"github.com/claimdesk/claimdesk/internal/shareddata"
	"github.com/claimdesk/claimdesk/manifest"
	. "github.com/claimdesk/claimdesk/portal/portaltest"
	"github.com/claimdesk/claimdesk/schemas/schematest"
)

// fetch reads an answer without keeping it, so that the client's work is not what is measured.
func fetch(b *testing.B, c Client, path string) {
	request := must(http.NewRequestWithContext(b.Context(), http.MethodGet, c.URL+path, nil))
	request.Header.Set("Authorization", "Bearer "+c.Token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		b.Fatal(err)
	}
	defer response.Body.Close()
	if b.SetBytes(must(io.Copy(io.Discard, response.Body))); response.StatusCode != http.StatusOK {
		b.Fatal(response.Status)
	}
}

func BenchmarkActionList(b *testing.B) {
	task := start(b, gittest.New(b, Files())).taskOf("one", member{})
	for b.Loop() {
		fetch(b, task, actionsPath)
	}
}

// BenchmarkDryRun is the one action that a template's dry run calls.
func BenchmarkDryRun(b *testing.B) {
	s := start(b, Copy(b, os.DirFS(shareddata.Path(b, "ogenki/repo"))), byAnnotation)
	for _, name := range []string{"app-basic", "app-complete"} {
		spec := schematest.Objects(b, shareddata.Path(b, "ogenki/examples", name+".yaml"))[0]["spec"]
		input := string(must(json.Marshal(manifest.Object{
			"action": "create", "target": "demo", "apiVersion": "cloud.ogenki.io/v1alpha1", "kind": "App", "name": "new", "explain": true, "form": manifest.Object{"spec": spec},
		})))
		b.Run(name, func(b *testing.B) {
			task := s.taskOf("one", member{"dev-a@example.org", "dev-a", "shop"})
			for b.Loop() {
				invoke(task, "preview", input).Want(http.StatusOK, `"valid":true`)
			}
		})
	}
}

func BenchmarkFeeds(b *testing.B) {
	large := start(b, Large(b, 10_000, fluxtest.Teams))
	commits := 0
	for _, test := range []struct {
		name, feed string
		scene      *scene
	}{
		{"five real kinds", kindsFeed, start(b, Copy(b, os.DirFS(shareddata.Path(b, "ogenki/repo"))))},
		{"10000 resources", resourcesFeed, large},
	} {
		reader := test.scene.with(feedToken)
		fetch(b, reader, test.feed)
		b.Run(test.name+"/unchanged", func(b *testing.B) {
			for b.Loop() {
				fetch(b, reader, test.feed)
			}
		})
		b.Run(test.name+"/after a commit", func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				commits++
				test.scene.Push(map[string]string{"readme": fmt.Sprint(commits)})
				must(test.scene.Server.Portal.Snapshot()).Inventory()
				b.StartTimer()
				fetch(b, reader, test.feed)
			}
		})
	}
}
