package backstage_test

import (
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/claimdesk/claimdesk/auth"
	"github.com/claimdesk/claimdesk/auth/issuer"
	"github.com/claimdesk/claimdesk/gitops/gittest"
	"github.com/claimdesk/claimdesk/portal/backstage"
	. "github.com/claimdesk/claimdesk/portal/portaltest"
	"github.com/claimdesk/claimdesk/portal/server"
	"github.com/claimdesk/claimdesk/portal/store"
)

func small(target, name string) string { return Create(target, name, `{"size": "small"}`) }

func byAnnotation(s *backstage.Settings) { s.SubjectAnnotation = "example.org/id" }

// wantPerson checks that a task's request is the named person's own at the API.
func (s *scene) wantPerson(task Client, name string) {
	s.tb.Helper()
	id := outputOf(invoke(task, "request", small("prod", "more"))).ID
	s.As(name).Post("requests/"+id+"/amend", `{"spec": {"size": "large"}}`).Want(http.StatusOK)
}

func TestMatchingByAddress(t *testing.T) {
	s := start(t, gittest.New(t, Files()), func(s *backstage.Settings) { s.Users = map[string]string{"user:default/listed": "dev-a2"} })
	refused := func(name string, user member, why string) {
		t.Helper()
		task := s.taskOf(name, user)
		invoke(task, "request", small("prod", "more")).Want(http.StatusForbidden, why)
		invoke(task, "preview", With(small("prod", "more"), `"explain": true`)).Want(http.StatusOK, `"valid":false`, why)
		task.Get(actionsPath).Want(http.StatusOK)
	}
	user := member{email: "Dev-A@example.org", group: "shop"}
	refused("one", user, "Sign in there once")
	refused("absent", member{group: "shop"}, "no e-mail address")
	s.SignIn("dev-a")
	s.wantPerson(s.taskOf("one", user), "dev-a")
	s.wantPerson(s.taskOf("renamed", user), "dev-a")

	database := must(store.Open(t.Context(), s.Settings.DataDir+"/claimdesk.db"))
	defer database.Close()
	former := auth.User{ID: issuer.URL + "#former", Email: "dev-a@example.org"}
	must(0, database.SignedIn(t.Context(), former, time.Now().AddDate(0, 0, -89)))
	refused("one", user, "Several people")
	s.wantPerson(s.taskOf("listed", user), "dev-a2")
	must(0, database.SignedIn(t.Context(), former, time.Now().AddDate(0, 0, -91)))
	s.wantPerson(s.taskOf("one", user), "dev-a")
}

func TestMatchingByAnnotation(t *testing.T) {
	s := start(t, gittest.New(t, Files()), byAnnotation)
	s.wantPerson(s.taskOf("one", member{"other@example.org", "dev-a", "shop"}), "dev-a")
	s.SignIn("dev-a")
	invoke(s.taskOf("bare", member{"dev-a@example.org", "", "shop"}), "request", small("prod", "more")).Want(http.StatusForbidden, "no annotation")
	for _, user := range []member{{"other@example.org", "admin", "operators"}, {"admin@example.org", "a-wrong-subject", "operators"}} {
		made := outputOf(invoke(s.taskOf("operator", user), "request", small("prod", "own")))
		s.As("admin").Post("requests/"+made.ID+"/approve", `{"digest": %q}`, made.Digest).Want(http.StatusForbidden, "their own")
	}
}

func TestGroupsAndServices(t *testing.T) {
	strict := start(t, gittest.New(t, Files()), byAnnotation)
	open := start(t, gittest.New(t, Files()), byAnnotation, func(s *backstage.Settings) { s.GroupNamespace, s.ServiceGroups = "default", []string{"team-b"} })
	user := member{"dev-b@example.org", "dev-b", "team-b"}
	invoke(strict.taskOf("one", user), "validate", small("other", "x")).Want(http.StatusForbidden)
	invoke(open.taskOf("one", user), "validate", small("other", "x")).Want(http.StatusOK)
	invoke(strict.scaffolder(""), "validate", small("other", "x")).Want(http.StatusForbidden, "serviceGroups")
	invoke(open.scaffolder(""), "validate", small("other", "x")).Want(http.StatusOK)
	invoke(open.scaffolder(""), "validate", small("prod", "x")).Want(http.StatusForbidden)
	invoke(open.scaffolder(""), "request", With(small("other", "x"), `"user": "user:default/one"`)).Want(http.StatusBadRequest, "user")
}

func TestTokens(t *testing.T) {
	s := start(t, gittest.New(t, Files()), byAnnotation)
	task, plugin := s.taskOf("one", member{"dev-a@example.org", "dev-a", "shop"}), *s.pluginKey.Load()
	change := With(small("dev", "x"), `"explain": true`)
	invoke(task, "validate", change).Want(http.StatusOK, `"valid":true`)
	forged := newKey()
	forged.KeyID = plugin.KeyID
	user := sign(s.userKey, "limited-user", "user:default/one", "", time.Hour, "")
	for name, token := range map[string]string{
		"none":                      "",
		"the feed's":                feedToken,
		"expired":                   sign(plugin, "plugin", "scaffolder", "claimdesk", -time.Second, user),
		"wrongly addressed":         sign(plugin, "plugin", "scaffolder", "proxy", time.Hour, user),
		"another plugin's":          sign(plugin, "plugin", "../auth", "claimdesk", time.Hour, user),
		"forged":                    sign(forged, "plugin", "scaffolder", "claimdesk", time.Hour, user),
		"of an unknown key":         sign(newKey(), "plugin", "scaffolder", "claimdesk", time.Hour, user),
		"the user's alone":          user,
		"with an expired user":      s.scaffolder(sign(s.userKey, "limited-user", "user:default/one", "", -time.Second, "")).Token,
		"with a user that it made":  s.scaffolder(sign(plugin, "limited-user", "user:default/one", "", time.Hour, "")).Token,
		"with another sort of user": s.scaffolder(sign(s.userKey, "user", "user:default/one", "", time.Hour, "")).Token,
	} {
		if answer := invoke(s.with(token), "validate", change); answer.Status != http.StatusUnauthorized {
			t.Errorf("a token that is %s gave %d: %s", name, answer.Status, answer.Body)
		}
	}
	task.Get("kinds").Want(http.StatusUnauthorized)
	if strings.Contains(s.Log(), "eyJ") || strings.Contains(s.Log(), feedToken) {
		t.Error("a token is in the log")
	}

	unconfigured := Start(t, gittest.New(t, Files()))
	Client{TB: t, URL: unconfigured.URL, Token: task.Token}.Get(actionsPath).Want(http.StatusUnauthorized, "no Backstage URL")
}

func TestKeysAreKeptAndFollowed(t *testing.T) {
	s := start(t, gittest.New(t, Files()), byAnnotation)
	old := s.taskOf("one", member{"dev-a@example.org", "dev-a", "shop"})
	old.Get(actionsPath).Want(http.StatusOK)
	s.down.Store(true)
	old.Get(actionsPath).Want(http.StatusOK)
	if calls := s.calls.Load(); calls != 1 {
		t.Errorf("two action lists took %d calls to Backstage", calls)
	}
	invoke(old, "request", small("dev", "x")).Want(http.StatusServiceUnavailable)
	s.down.Store(false)
	s.pluginKey.Store(new(newKey()))
	s.scaffolder("").Get(actionsPath).Want(http.StatusOK)
	old.Get(actionsPath).Want(http.StatusUnauthorized)
}

func TestSettingsThatCannotWorkAreRefused(t *testing.T) {
	sound := start(t, gittest.New(t, Files())).Settings
	for want, spoil := range map[string]func(*backstage.Settings){
		"https":            func(s *backstage.Settings) { s.URL = "http://backstage.invalid" },
		"appURL":           func(s *backstage.Settings) { s.AppURL = "backstage.invalid" },
		"CATALOG_TOKEN":    func(s *backstage.Settings) { s.CatalogToken = "" },
		"24 characters":    func(s *backstage.Settings) { s.FeedToken = "short" },
		"feedGroups":       func(s *backstage.Settings) { s.FeedGroups = nil },
		"groupNamespace":   func(s *backstage.Settings) { s.Groups = nil },
		"entity reference": func(s *backstage.Settings) { s.Groups = map[string]string{"shop": "team-a"} },
	} {
		settings := sound
		settings.DataDir = t.TempDir()
		spoil(&settings.Backstage)
		if _, _, err := server.Open(t.Context(), settings, http.DefaultTransport, slog.New(slog.DiscardHandler)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error about %s, got %v", want, err)
		}
	}
}
