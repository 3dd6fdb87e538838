package forgetest

import (
	"net/http"
	"slices"

	"github.com/claimdesk/claimdesk/gitops/forge"
)

// Exempt lets Token's account past the rules, as far as the API tells.
func (s *Server) Exempt() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.exempt = true
}

// UseRulesets makes a GitHub server report its rules as a ruleset, and not as classic branch protection.
func (s *Server) UseRulesets() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rulesets = true
}

func (g gitHub) protectionRoutes(mux *http.ServeMux, repo string) {
	mux.HandleFunc("GET"+repo+"/branches/{branch}", func(w http.ResponseWriter, r *http.Request) {
		required, protected := g.required[r.PathValue("branch")]
		checks := object{"enforcement_level": "off", "contexts": []string{}}
		if len(required) > 0 && !g.rulesets {
			checks = object{"enforcement_level": map[bool]string{true: "non_admins", false: "everyone"}[g.exempt], "contexts": required}
		}
		g.reply(w, r, http.StatusOK, object{"protected": protected, "protection": object{"required_status_checks": checks}})
	})
	mux.HandleFunc("GET"+repo+"/rules/branches/{branch}", func(w http.ResponseWriter, r *http.Request) {
		rules := []object{}
		for _, name := range g.required[r.PathValue("branch")] {
			if g.rulesets {
				rules = append(rules, object{"type": "required_status_checks", "ruleset_id": 1, "parameters": object{"required_status_checks": []object{{"context": name}}}})
			}
		}
		g.reply(w, r, http.StatusOK, rules)
	})
	mux.HandleFunc("GET"+repo+"/rulesets/1", func(w http.ResponseWriter, r *http.Request) {
		g.reply(w, r, http.StatusOK, object{"id": 1, "current_user_can_bypass": map[bool]string{true: "always", false: "never"}[g.exempt]})
	})
}

func (g gitLab) protectionRoutes(mux *http.ServeMux, project string) {
	mux.HandleFunc("GET"+project+"/repository/branches/{branch}", func(w http.ResponseWriter, r *http.Request) {
		_, protected := g.required[r.PathValue("branch")]
		g.reply(w, r, http.StatusOK, object{"protected": protected, "can_push": !protected || g.exempt})
	})
	mux.HandleFunc("GET"+project, func(w http.ResponseWriter, r *http.Request) {
		g.reply(w, r, http.StatusOK, object{"id": 1, "only_allow_merge_if_pipeline_succeeds": slices.Contains(g.required["main"], forge.StatusContext)})
	})
}

func readsProtection(s *scene) {
	client, err := s.Connect(s.Token, nil)
	s.check(err)
	for _, want := range []forge.Protection{{}, {Protected: true, RequiresStatus: true}} {
		if want.Protected {
			s.Site.Protect("main", forge.StatusContext)
		}
		got, err := client.Protection(s.Context(), "main")
		if s.check(err); got != want {
			s.Errorf("got %+v, want %+v", got, want)
		}
	}
}
