//go:build e2e

package components

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"
	"golang.org/x/oauth2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestGiteaSignsInThroughChromium(t *testing.T) {
	gitea := StartGitea(t)
	gitea.CreateUser("dev-a", "team-a", "platform:leads")
	codes := make(chan string, 1)
	app := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if code := r.FormValue("code"); code != "" {
			codes <- code
		}
	}))
	defer app.Close()
	provider, err := oidc.NewProvider(t.Context(), gitea.URL)
	check(t, err)
	config := oauth2.Config{Endpoint: provider.Endpoint(), RedirectURL: app.URL + "/callback", Scopes: []string{"openid", "profile", "email", "groups"}}
	config.ClientID, config.ClientSecret = gitea.CreateOAuthApp(config.RedirectURL)

	browser := StartChromium(t)
	check(t, chromedp.Do(browser, chromedp.Navigate(config.AuthCodeURL("state"))))
	gitea.SignIn(browser, "dev-a")
	if len(codes) == 0 {
		t.Fatal("the browser did not come back with a code")
	}
	token, err := config.Exchange(t.Context(), <-codes)
	check(t, err)
	raw, _ := token.Extra("id_token").(string)
	verified, err := provider.Verifier(&oidc.Config{ClientID: config.ClientID}).Verify(t.Context(), raw)
	check(t, err)
	var claims struct{ Groups []string }
	check(t, verified.Claims(&claims))
	slices.Sort(claims.Groups)
	if diff := cmp.Diff([]string{"platform", "platform:leads", "team-a", "team-a:members"}, claims.Groups); diff != "" {
		t.Error(diff)
	}
}

func TestPostgresStoresText(t *testing.T) {
	connection, err := pgx.Connect(t.Context(), StartPostgres(t))
	check(t, err)
	defer connection.Close(t.Context())
	_, err = connection.Exec(t.Context(), "create table words as select 'größe' as word")
	check(t, err)
	var length int
	check(t, connection.QueryRow(t.Context(), "select length(word) from words").Scan(&length))
	if length != 5 {
		t.Errorf("length = %d, want 5 characters", length)
	}
}

func TestKubernetesServesWatches(t *testing.T) {
	cluster, err := client.NewWithWatch(StartKubernetes(t), client.Options{})
	check(t, err)
	events, err := cluster.Watch(t.Context(), &corev1.ConfigMapList{}, client.InNamespace("default"))
	check(t, err)
	defer events.Stop()
	check(t, cluster.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "seen"}}))
	if event := <-events.ResultChan(); event.Type != watch.Added {
		t.Errorf("got %+v, want the new ConfigMap", event)
	}
}
