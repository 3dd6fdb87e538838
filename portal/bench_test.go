package portal_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/claimdesk/claimdesk/gitops/flux/fluxtest"
	"github.com/claimdesk/claimdesk/internal/shareddata"
	. "github.com/claimdesk/claimdesk/portal/portaltest"
	"github.com/claimdesk/claimdesk/portal/request"
	"github.com/claimdesk/claimdesk/portal/server"
	"github.com/claimdesk/claimdesk/schemas/schematest"
)

func noPolling(s *server.Settings) { s.Poll = time.Hour }

// BenchmarkIndex times from the fetch to the first search, for a clone and for a commit of one file.
func BenchmarkIndex(b *testing.B) {
	for _, layout := range []fluxtest.Layout{fluxtest.Teams, fluxtest.Folders, fluxtest.OneList} {
		repo := Large(b, 10_000, layout)
		b.Run(string(layout)+"/first", func(b *testing.B) {
			for b.Loop() {
				p := Start(b, repo, noPolling)
				p.As("admin").Get("resources?limit=1").Want(http.StatusOK, `"total":10000`)
				p.Stop()
			}
		})
		b.Run(string(layout)+"/one-file", func(b *testing.B) {
			p := Start(b, repo, noPolling)
			admin, text := p.As("admin"), p.File(layout.Path(0))
			admin.Get("resources?limit=1")
			for i := 0; b.Loop(); i++ {
				b.StopTimer()
				repo.Commit("main", "Edit", map[string]string{layout.Path(0): fmt.Sprintf("%s\n    round: r%d\n", strings.Split(text, "\n    round")[0], i)})
				b.StartTimer()
				if err := p.Server.Portal.Refresh(b.Context()); err != nil {
					b.Fatal(err)
				}
				admin.Get("resources/dev/Widget/app-0").Want(http.StatusOK, fmt.Sprintf(`"r%d"`, i))
			}
		})
	}
}

// BenchmarkParallelCommits times 200 requests from their submission until all are merged.
func BenchmarkParallelCommits(b *testing.B) {
	for _, resources := range []int{100, 10_000} {
		b.Run(fmt.Sprint(resources), func(b *testing.B) {
			dev := Start(b, Large(b, resources, fluxtest.Teams)).As("dev-a")
			for round := 0; b.Loop(); round++ {
				ids := make([]string, 200)
				var clients sync.WaitGroup
				for i := range ids {
					clients.Go(func() { ids[i] = dev.Submit(Create("dev", fmt.Sprintf("new-%d-%d", round, i), small)).ID })
				}
				clients.Wait()
				for _, id := range ids {
					dev.Await(id, request.Merged)
				}
			}
		})
	}
}

// BenchmarkPlan is for profiling: the client runs in the same process as the server.
func BenchmarkPlan(b *testing.B) {
	admin := Start(b, Copy(b, os.DirFS(shareddata.Path(b, "ogenki/repo"))), noPolling).As("admin")
	for _, example := range []string{"app-basic", "app-complete"} {
		spec, _ := json.Marshal(schematest.Objects(b, shareddata.Path(b, "ogenki/examples", example+".yaml"))[0]["spec"])
		for _, call := range []string{"validate", "preview"} {
			b.Run(call+"/"+example, func(b *testing.B) {
				for i := 0; b.Loop(); i++ {
					admin.Post(call, `{"action": "create", "target": "demo", "apiVersion": "cloud.ogenki.io/v1alpha1", "kind": "App", "name": "app-%d", "spec": %s}`, i, spec).
						Want(http.StatusOK, `"valid":true`)
				}
			})
		}
	}
	b.Run("preview/edit", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			admin.Post("preview", `{"action": "update", "target": "_", "kind": "App", "name": "xplane-image-gallery", "patch": {"image": {"tag": "v%d"}}}`, i).Want(http.StatusOK, `"valid":true`)
		}
	})
}
