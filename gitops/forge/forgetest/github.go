package forgetest

import (
	"cmp"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/claimdesk/claimdesk/gitops/forge"
)

// NewGitHub serves the bare repository in dir as Repo on a GitHub Enterprise server. Token belongs to
// an administrator, whose merges GitHub lets through branch protection, so a client must hold back by itself.
func NewGitHub(tb testing.TB, dir string) *Server {
	tb.Helper()
	return newServer(tb, dir, func(s *Server, mux *http.ServeMux) {
		const repo = " /api/v3/repos/" + Repo
		g := gitHub{s}
		g.protectionRoutes(mux, repo)
		mux.HandleFunc("POST /api/v3/app/installations/{id}/access_tokens", g.installationToken)
		mux.HandleFunc("GET"+repo, g.getRepository)
		mux.HandleFunc("GET"+repo+"/pulls", g.list)
		mux.HandleFunc("POST"+repo+"/pulls", g.create)
		mux.HandleFunc("GET"+repo+"/pulls/{number}", s.withPull(g.get))
		mux.HandleFunc("PATCH"+repo+"/pulls/{number}", s.withPull(g.edit))
		mux.HandleFunc("PUT"+repo+"/pulls/{number}/merge", s.withPull(g.accept))
		mux.HandleFunc("POST"+repo+"/statuses/{commit}", g.createStatus)
		mux.HandleFunc("GET"+repo+"/commits/{commit}/status", g.combinedStatus)
		mux.HandleFunc("GET"+repo+"/commits/{commit}/check-runs", g.checkRuns)
		mux.HandleFunc("GET"+repo+"/git/commits/{commit}", s.getCommit)
	})
}

type gitHub struct{ *Server }

func (g gitHub) installationToken(w http.ResponseWriter, r *http.Request) {
	if strings.Count(r.Header.Get("Authorization"), ".") != 2 {
		refuse(w, http.StatusUnauthorized, "A JSON web token could not be decoded")
		return
	}
	g.reply(w, r, http.StatusCreated, object{"token": Token, "expires_at": time.Now().Add(time.Hour)})
}

func (g gitHub) getRepository(w http.ResponseWriter, r *http.Request) {
	g.reply(w, r, http.StatusOK, object{
		"permissions":        object{"admin": true},
		"allow_merge_commit": slices.Contains(g.methods, MergeCommit),
		"allow_rebase_merge": slices.Contains(g.methods, Rebase),
		"allow_squash_merge": slices.Contains(g.methods, Squash),
	})
}

// summary is all that a list tells of a pull request.
func (g gitHub) summary(pull *Pull) object {
	state := "closed"
	if pull.State == forge.Open {
		state = "open"
	}
	return object{
		"number": pull.Number, "state": state, "title": pull.Title, "body": pull.Body,
		"html_url": fmt.Sprintf("%s/%s/pull/%d", g.URL, Repo, pull.Number),
		"head":     object{"ref": pull.Branch, "sha": pull.Head}, "base": object{"ref": pull.Base},
		"merge_commit_sha": cmp.Or(pull.MergeCommit, strings.Repeat("f", 40)), // Before the merge, a trial commit.
	}
}

func (g gitHub) detail(pull *Pull) object {
	detail := g.summary(pull)
	detail["merged"] = pull.State == forge.Merged
	switch {
	case pull.State == forge.Merged:
		detail["mergeable_state"], detail["merged_by"] = "unknown", object{"login": pull.MergedBy}
	case pull.tree == "":
		detail["mergeable_state"] = "dirty"
	case g.lacksRequiredCheck(pull):
		detail["mergeable_state"] = "blocked"
	case slices.ContainsFunc(g.latest(pull.Head), func(found status) bool { return found.State != forge.Passed }):
		detail["mergeable_state"] = "unstable"
	default:
		detail["mergeable_state"] = "clean"
	}
	return detail
}

func (g gitHub) list(w http.ResponseWriter, r *http.Request) {
	branch, filtered := strings.CutPrefix(r.FormValue("head"), path.Dir(Repo)+":")
	var items []object
	for _, pull := range slices.Backward(g.pulls) {
		if filtered && pull.Branch != branch {
			continue
		}
		if item := g.summary(g.refresh(pull)); r.FormValue("state") == "all" || item["state"] == cmp.Or(r.FormValue("state"), "open") {
			items = append(items, item)
		}
	}
	g.reply(w, r, http.StatusOK, g.page(w, r, items))
}

func (g gitHub) acceptsText(w http.ResponseWriter, title, body string) bool {
	ok := title != "" && utf8.RuneCountInString(title) <= 256 && utf8.RuneCountInString(body) <= 65536
	if !ok {
		refuse(w, http.StatusUnprocessableEntity, "Validation Failed")
	}
	return ok
}

func (g gitHub) create(w http.ResponseWriter, r *http.Request) {
	var input struct{ Head, Base, Title, Body string }
	if !decode(w, r, &input) || !g.acceptsText(w, input.Title, input.Body) {
		return
	}
	pull, err := g.open(forge.Proposal{Branch: input.Head, Base: input.Base, Title: input.Title, Body: input.Body})
	if err != nil {
		refuse(w, http.StatusUnprocessableEntity, err.Error())
		return
	}
	detail := g.detail(pull)
	detail["mergeable_state"] = "unknown"
	g.reply(w, r, http.StatusCreated, detail)
}

func (g gitHub) get(w http.ResponseWriter, r *http.Request, pull *Pull) {
	g.reply(w, r, http.StatusOK, g.detail(pull))
}

func (g gitHub) edit(w http.ResponseWriter, r *http.Request, pull *Pull) {
	input := struct{ Title, Body, State string }{Title: pull.Title, Body: pull.Body}
	if !decode(w, r, &input) || !g.acceptsText(w, input.Title, input.Body) {
		return
	}
	pull.Title, pull.Body = input.Title, input.Body
	if input.State == "closed" && pull.State == forge.Open {
		pull.State = forge.Closed
	}
	g.get(w, r, pull)
}

func (g gitHub) accept(w http.ResponseWriter, r *http.Request, pull *Pull) {
	input := struct {
		SHA     string `json:"sha"`
		Method  Method `json:"merge_method"`
		Title   string `json:"commit_title"`
		Message string `json:"commit_message"`
	}{pull.Head, MergeCommit, pull.Title, pull.Body}
	switch {
	case !decode(w, r, &input):
	case input.SHA != pull.Head:
		refuse(w, http.StatusConflict, "Head branch was modified. Review and try the merge again.")
	case !slices.Contains(g.methods, input.Method):
		refuse(w, http.StatusMethodNotAllowed, "This merge method is not allowed on this repository.")
	default:
		if err := g.merge(pull, input.Method, input.Title+"\n\n"+input.Message, Bot); err != nil {
			refuse(w, http.StatusMethodNotAllowed, err.Error())
			return
		}
		g.reply(w, r, http.StatusOK, object{"merged": true, "sha": pull.MergeCommit})
	}
}

func gitHubState(state forge.CheckState) string {
	return map[forge.CheckState]string{forge.Pending: "pending", forge.Passed: "success", forge.Failed: "failure"}[state]
}

func (g gitHub) createStatus(w http.ResponseWriter, r *http.Request) {
	var input struct {
		State, Context, Description string
		URL                         string `json:"target_url"`
	}
	if !decode(w, r, &input) {
		return
	}
	state := map[string]forge.CheckState{"pending": forge.Pending, "success": forge.Passed, "failure": forge.Failed, "error": forge.Failed}[input.State]
	if state == "" || utf8.RuneCountInString(input.Description) > 140 {
		refuse(w, http.StatusUnprocessableEntity, "Validation Failed")
		return
	}
	g.statuses = append(g.statuses, status{
		commit: r.PathValue("commit"), name: input.Context, Status: forge.Status{State: state, Description: input.Description, URL: input.URL},
	})
	g.reply(w, r, http.StatusCreated, object{"state": input.State})
}

func (g gitHub) combinedStatus(w http.ResponseWriter, r *http.Request) {
	var items []object
	for _, found := range g.latest(r.PathValue("commit")) {
		if !found.job {
			items = append(items, object{"context": found.name, "state": gitHubState(found.State), "description": found.Description, "target_url": found.URL})
		}
	}
	g.reply(w, r, http.StatusOK, object{"total_count": len(items), "statuses": g.page(w, r, items)})
}

func (g gitHub) checkRuns(w http.ResponseWriter, r *http.Request) {
	var items []object
	for _, found := range g.latest(r.PathValue("commit")) {
		switch {
		case !found.job:
		case found.State == forge.Pending:
			items = append(items, object{"name": found.name, "status": "in_progress", "conclusion": nil})
		default:
			items = append(items, object{"name": found.name, "status": "completed", "conclusion": gitHubState(found.State)})
		}
	}
	g.reply(w, r, http.StatusOK, object{"total_count": len(items), "check_runs": g.page(w, r, items)})
}
