package gitlab

import (
	"errors"
	"net/http"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/claimdesk/claimdesk/gitops/forge"
	"github.com/claimdesk/claimdesk/gitops/forge/forgetest"
	"github.com/claimdesk/claimdesk/gitops/gittest"
)

func TestContract(t *testing.T) {
	forgetest.Run(t, func(t *testing.T) forgetest.Subject {
		t.Parallel()
		server := forgetest.NewGitLab(t, gittest.New(t, map[string]string{"README.md": "Flux\n"}).Dir)
		return forgetest.Subject{GitURL: server.GitURL, Token: forgetest.Token, Site: server,
			Connect: func(token string, client *http.Client) (forgetest.Client, error) {
				return New(Config{URL: server.URL, Repo: forgetest.Repo, Token: token, HTTP: client})
			}}
	})
}

func TestRateLimit(t *testing.T) {
	server := forgetest.NewGitLab(t, gittest.New(t, nil).Dir)
	until := time.Now().Add(time.Hour).Truncate(time.Second)
	server.LimitUntil(until)
	client, err := New(Config{URL: server.URL, Repo: forgetest.Repo, Token: forgetest.Token})
	if err == nil {
		_, err = client.Get(t.Context(), 1)
	}
	if limit, ok := errors.AsType[*forge.RateLimitError](err); !ok || !limit.Until.Equal(until) || server.Calls() != 1 {
		t.Errorf("got %v after %d calls, want a rate limit until %s after one", err, server.Calls(), until)
	}
}

func TestPipelinesThatStatusesMiss(t *testing.T) {
	for name, test := range map[string]struct {
		pipeline sdk.Pipeline
		want     []forge.Check
	}{
		"of the head":          {sdk.Pipeline{SHA: "head", Status: "running"}, nil},
		"of the merged result": {sdk.Pipeline{SHA: "trial", Status: "running"}, []forge.Check{{Name: "pipeline", State: forge.Pending}}},
		"unable to start":      {sdk.Pipeline{SHA: "head", Status: "failed", YamlErrors: "bad"}, []forge.Check{{Name: "pipeline", State: forge.Failed}}},
	} {
		request := &sdk.MergeRequest{BasicMergeRequest: sdk.BasicMergeRequest{SHA: "head"}, HeadPipeline: &test.pipeline}
		if diff := cmp.Diff(test.want, convert(request).Checks); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestOptionalJobsDoNotBlock(t *testing.T) {
	for status, want := range map[string][2]forge.CheckState{
		"failed":  {forge.Failed, forge.Passed},
		"manual":  {forge.Pending, forge.Passed},
		"running": {forge.Pending, forge.Pending},
	} {
		if got := [2]forge.CheckState{checkState(status, false), checkState(status, true)}; got != want {
			t.Errorf("%s, required and optional: got %v, want %v", status, got, want)
		}
	}
}

func TestWebhook(t *testing.T) {
	header := http.Header{"X-Gitlab-Token": {"secret"}}
	if err := Webhook("secret")(header, nil); err != nil {
		t.Error(err)
	}
	if Webhook("other")(header, nil) == nil || Webhook("secret")(http.Header{}, nil) == nil || Webhook("")(http.Header{}, nil) == nil {
		t.Error("a delivery without the secret was accepted")
	}
}
