package portal_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/claimdesk/claimdesk/internal/shareddata"
	"github.com/claimdesk/claimdesk/manifest"
	. "github.com/claimdesk/claimdesk/portal/portaltest"
)

// smallEdits yields the spec with one single-line value changed, for each such value.
func smallEdits(spec manifest.Object) []manifest.Object {
	var edits []manifest.Object
	manifest.Walk(nil, spec, func(path manifest.Path, value any) {
		switch typed := value.(type) {
		case int64:
			value = typed + 1
		case bool:
			value = !typed
		case string:
			value = strings.Replace(typed+"\n", "\n", "x\n", 1)[:len(typed)+1]
		default:
			return
		}
		edited, last := manifest.Clone(spec), path[len(path)-1]
		if parent, _ := path[:len(path)-1].Lookup(edited); last.IsIndex {
			parent.([]any)[last.Index] = value
		} else {
			parent.(manifest.Object)[last.Key] = value
		}
		edits = append(edits, edited)
	})
	return edits
}

func TestEveryClaimOfARealRepositoryCanBeEditedByOneLine(t *testing.T) {
	t.Parallel()
	p := Start(t, Copy(t, os.DirFS(shareddata.Path(t, "ogenki/repo"))))
	admin, browser := p.As("admin"), p.SignIn("admin")
	inventory := admin.Get("resources").Want(http.StatusOK)
	if len(inventory.Items) != 25 || strings.Count(inventory.Body, `"applied":false`) != 2 {
		t.Fatalf("the inventory is %s", inventory.Body)
	}
	total := 0
	for _, item := range inventory.Items {
		at, query := "resources/"+item.Target+"/"+item.Kind+"/"+item.Name, "?path="+url.QueryEscape(item.Path)
		browser.Open("/"+at+"/edit"+query).Want(http.StatusOK).Press("review").Want(http.StatusUnprocessableEntity, "1 thing to put right", "Nothing would change")
		resource, accepted := admin.Get(at+query).Want(http.StatusOK), 0
		for _, spec := range smallEdits(resource.Spec) {
			encoded, _ := json.Marshal(spec)
			preview := admin.Post("preview", `{"action": "update", "target": %q, "kind": %q, "name": %q, "path": %q, "revision": %q, "spec": %s}`,
				item.Target, item.Kind, item.Name, item.Path, resource.Revision, encoded).Want(http.StatusOK)
			if len(preview.Files) != 1 {
				t.Errorf("%s: %.600s", item.Path, preview.Body)
				continue
			}
			changed := slices.DeleteFunc(strings.Split(preview.Files[0].Diff, "\n")[2:], func(line string) bool { return strings.IndexAny(line, "+-") != 0 })
			if len(changed) != 2 {
				t.Errorf("%s:\n%s", item.Path, preview.Files[0].Diff)
			}
			if total++; preview.Valid {
				accepted++
			}
		}
		if accepted == 0 {
			t.Errorf("no edit of %s is valid", item.Path)
		}
	}
	t.Logf("%d edits", total)
}
