package web_test

import (
	"net/http"
	"strings"
	"testing"
)

func TestWhatIsNotFollowedIsANoteAndABrokenBuildAProblem(t *testing.T) {
	p := start(t)
	admin := p.SignIn("admin")
	p.Push(map[string]string{"apps/kustomization.yaml": "resources: [dev, prod, other, 'https://git.example.org/base']\n"})
	admin.Open("/admin/problems").Want(http.StatusOK, "are in order", "Notes", "git.example.org/base is not followed")
	if strings.Contains(admin.Open("/").Want(http.StatusOK).Body, "to look at") {
		t.Error("the overview counts a note as a problem")
	}
	p.Push(map[string]string{"apps/kustomization.yaml": "resources: [dev, prod, other, 'https://git.example.org/base', gone.yaml]\n"})
	admin.Open("/").Want(http.StatusOK, "to look at")
	admin.Open("/admin/problems").Want(http.StatusOK, "gone.yaml")
}
