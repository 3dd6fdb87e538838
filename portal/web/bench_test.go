package web_test

import (
	"net/http"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/claimdesk/claimdesk/internal/shareddata"
	. "github.com/claimdesk/claimdesk/portal/portaltest"
	"github.com/claimdesk/claimdesk/portal/server"
)

// BenchmarkAppForm is for profiling: the client runs in the same process as the server.
func BenchmarkAppForm(b *testing.B) {
	p := Start(b, Copy(b, os.DirFS(shareddata.Path(b, "ogenki/repo"))), func(s *server.Settings) { s.Poll = time.Hour })
	browser := p.SignIn("dev-a")
	inYAML := browser.Open("/new/App").Press("yaml")
	b.Run("page", func(b *testing.B) {
		for b.Loop() {
			if page := browser.Open("/new/App"); page.Status != http.StatusOK {
				b.Fatal(page.Body)
			}
		}
	})
	for _, example := range []string{"app-basic", "app-complete"} {
		text, err := os.ReadFile(shareddata.Path(b, "ogenki/examples", example+".yaml"))
		if err != nil {
			b.Fatal(err)
		}
		b.Run("keystroke/"+example, func(b *testing.B) {
			// The review page carries only the controls that hold something, as the form's script sends them.
			values := inYAML.Press("form", "manifest", string(text)).Press("review").Want(http.StatusOK).Values()
			values.Set("op", "check")
			var answer Page
			for i := 0; b.Loop(); i++ {
				values.Set("spec/image/tag:text", "v"+strconv.Itoa(i))
				answer = browser.Post("/new/App", values)
			}
			answer.Want(http.StatusOK, "Valid", "Draft saved")
		})
	}
}
