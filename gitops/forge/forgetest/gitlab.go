package forgetest

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/claimdesk/claimdesk/gitops/forge"
)

const gitLabAPI = "/api/v4/"

// NewGitLab serves the bare repository in dir as Repo on a GitLab server.
func NewGitLab(tb testing.TB, dir string) *Server {
	tb.Helper()
	return newServer(tb, dir, func(s *Server, mux *http.ServeMux) {
		project := " " + gitLabAPI + "projects/" + url.PathEscape(Repo)
		g := gitLab{s}
		g.protectionRoutes(mux, project)
		mux.HandleFunc("GET"+project+"/merge_requests", g.list)
		mux.HandleFunc("POST"+project+"/merge_requests", g.create)
		mux.HandleFunc("GET"+project+"/merge_requests/{number}", s.withPull(g.get))
		mux.HandleFunc("PUT"+project+"/merge_requests/{number}", s.withPull(g.edit))
		mux.HandleFunc("PUT"+project+"/merge_requests/{number}/merge", s.withPull(g.accept))
		mux.HandleFunc("POST"+project+"/statuses/{commit}", g.createStatus)
		mux.HandleFunc("GET"+project+"/repository/commits/{commit}/statuses", g.listStatuses)
		mux.HandleFunc("GET"+project+"/repository/commits/{commit}", s.getCommit)
	})
}

type gitLab struct{ *Server }

var gitLabDraft = regexp.MustCompile(`(?i)^(\[draft\]|draft:|\(draft\))`)

func (g gitLab) mergeStatus(pull *Pull) string {
	switch {
	case pull.State != forge.Open:
		return "not_open"
	case gitLabDraft.MatchString(pull.Title):
		return "draft_status"
	case pull.tree == "":
		return "conflict"
	case g.lacksRequiredCheck(pull):
		return "ci_must_pass"
	}
	return "mergeable"
}

func (g gitLab) detail(pull *Pull) object {
	detail := object{
		"iid": pull.Number, "title": pull.Title, "description": pull.Body, "sha": pull.Head,
		"state":         map[forge.State]string{forge.Open: "opened", forge.Merged: "merged", forge.Closed: "closed"}[pull.State],
		"source_branch": pull.Branch, "target_branch": pull.Base, "source_project_id": 1, "target_project_id": 1,
		"web_url":               fmt.Sprintf("%s/%s/-/merge_requests/%d", g.URL, Repo, pull.Number),
		"detailed_merge_status": g.mergeStatus(pull), "squash_on_merge": g.methods[0] == Squash,
	}
	if pull.State == forge.Merged {
		field := "merge_commit_sha"
		if g.methods[0] == Squash {
			field = "squash_commit_sha"
		}
		detail[field], detail["merge_user"] = pull.MergeCommit, object{"username": pull.MergedBy}
	}
	return detail
}

func (g gitLab) list(w http.ResponseWriter, r *http.Request) {
	branch := r.FormValue("source_branch")
	// Anybody can open a merge request from a fork's branch of the same name.
	items := []object{{"iid": 9999, "state": "opened", "source_branch": branch, "source_project_id": 2, "target_project_id": 1}}
	for _, pull := range slices.Backward(g.pulls) {
		if branch == "" || pull.Branch == branch {
			items = append(items, g.detail(g.refresh(pull)))
		}
	}
	g.reply(w, r, http.StatusOK, g.page(w, r, items))
}

func (g gitLab) create(w http.ResponseWriter, r *http.Request) {
	var input struct {
		Title, Description string
		Source             string `json:"source_branch"`
		Target             string `json:"target_branch"`
	}
	if !decode(w, r, &input) {
		return
	}
	if input.Title == "" || utf8.RuneCountInString(input.Title) > 255 {
		refuse(w, http.StatusBadRequest, "title is invalid")
		return
	}
	pull, err := g.open(forge.Proposal{Branch: input.Source, Base: input.Target, Title: input.Title, Body: strings.TrimSpace(input.Description)})
	switch {
	case errors.Is(err, errDuplicate):
		refuse(w, http.StatusConflict, err.Error())
	case err != nil:
		refuse(w, http.StatusBadRequest, err.Error())
	default:
		detail := g.detail(pull)
		detail["detailed_merge_status"] = "preparing"
		g.reply(w, r, http.StatusCreated, detail)
	}
}

func (g gitLab) get(w http.ResponseWriter, r *http.Request, pull *Pull) {
	g.reply(w, r, http.StatusOK, g.detail(pull))
}

func (g gitLab) edit(w http.ResponseWriter, r *http.Request, pull *Pull) {
	input := struct {
		Title, Description string
		Event              string `json:"state_event"`
	}{Title: pull.Title, Description: pull.Body}
	if !decode(w, r, &input) {
		return
	}
	pull.Title, pull.Body = input.Title, strings.TrimSpace(input.Description)
	if input.Event == "close" && pull.State == forge.Open {
		pull.State = forge.Closed
	}
	g.get(w, r, pull)
}

func (g gitLab) accept(w http.ResponseWriter, r *http.Request, pull *Pull) {
	input := struct {
		SHA           string `json:"sha"`
		MergeMessage  string `json:"merge_commit_message"`
		SquashMessage string `json:"squash_commit_message"`
	}{pull.Head, pull.Title + "\n\n" + pull.Body, pull.Title}
	switch {
	case !decode(w, r, &input):
	case g.mergeStatus(pull) != "mergeable":
		refuse(w, http.StatusMethodNotAllowed, "405 Method Not Allowed")
	case input.SHA != pull.Head:
		refuse(w, http.StatusConflict, "SHA does not match HEAD of source branch")
	default:
		message := input.MergeMessage
		if g.methods[0] == Squash {
			message = input.SquashMessage
		}
		if g.merge(pull, g.methods[0], message, Bot) != nil {
			refuse(w, http.StatusUnprocessableEntity, "Branch cannot be merged")
			return
		}
		g.get(w, r, pull)
	}
}

func (g gitLab) createStatus(w http.ResponseWriter, r *http.Request) {
	var input struct {
		State, Name, Description string
		URL                      string `json:"target_url"`
	}
	if !decode(w, r, &input) {
		return
	}
	commit := r.PathValue("commit")
	switch state := map[string]forge.CheckState{"pending": forge.Pending, "success": forge.Passed, "failed": forge.Failed}[input.State]; {
	case state == "" || utf8.RuneCountInString(input.Description) > 255:
		refuse(w, http.StatusBadRequest, "the status is invalid")
	case state == forge.Pending && g.statusOf(commit, input.Name).State == forge.Pending:
		refuse(w, http.StatusBadRequest, "Cannot transition status via :enqueue from :pending")
	default:
		g.statuses = append(g.statuses, status{commit: commit, name: input.Name, Status: forge.Status{State: state, Description: input.Description, URL: input.URL}})
		g.reply(w, r, http.StatusCreated, object{"status": input.State})
	}
}

// listStatuses keeps the older statuses, as GitLab does those of a commit's earlier pipelines.
func (g gitLab) listStatuses(w http.ResponseWriter, r *http.Request) {
	var items []object
	for i, found := range g.statuses {
		if found.commit == r.PathValue("commit") {
			state := map[forge.CheckState]string{forge.Pending: "pending", forge.Passed: "success", forge.Failed: "failed"}[found.State]
			items = append(items, object{"id": i + 1, "name": found.name, "status": state, "description": found.Description, "target_url": found.URL})
		}
	}
	g.reply(w, r, http.StatusOK, g.page(w, r, items))
}
