//go:build e2e

package backstage_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/claimdesk/claimdesk/e2e/components"
	"github.com/claimdesk/claimdesk/portal/portaltest"
)

func decode[T any](answer portaltest.Answer) T {
	var value T
	return *must(&value, json.Unmarshal([]byte(answer.Body), &value))
}

func (s scene) service(t *testing.T) portaltest.Client {
	return portaltest.Client{TB: t, URL: s.url, Token: serviceToken}
}

// signIn returns a client of Backstage for one of the users of people.yaml.
func (s scene) signIn(t *testing.T, user string) portaltest.Client {
	session := get[struct{ BackstageIdentity struct{ Token string } }](s.service(t), "/api/auth/anyone/refresh?user="+user)
	return portaltest.Client{TB: t, URL: s.url, Token: session.BackstageIdentity.Token}
}

// get reads an answer that need not be a JSON object.
func get[T any](c portaltest.Client, path string) T {
	answer, _ := c.Try(http.MethodGet, path, "")
	return decode[T](answer.Want(http.StatusOK))
}

type output struct {
	Links []struct{ Title, URL string }
	Text  []struct{ Content string }
}

type task struct {
	t           *testing.T
	status, log string
	output      output
}

// run starts a task, and waits for its end.
func run(t *testing.T, c portaltest.Client, template, values string) task {
	t.Helper()
	path := "/api/scaffolder/v2/tasks"
	path += "/" + c.Post(path, `{"templateRef": "template:default/%s", "values": %s}`, template, values).Want(http.StatusCreated).ID
	done := task{t: t}
	components.Eventually(t, func() error {
		if done.status = get[struct{ Status string }](c, path).Status; done.status == "open" || done.status == "processing" {
			return errors.New("the task is " + done.status)
		}
		return nil
	})
	type event struct {
		Type string
		Body struct {
			Message string
			Output  output
		}
	}
	var events []event
	components.Eventually(t, func() error {
		if events = get[[]event](c, path+"/events"); events[len(events)-1].Type != "completion" {
			return fmt.Errorf("the events have no end: %v", events)
		}
		return nil
	})
	for _, each := range events {
		done.log, done.output = done.log+each.Body.Message+"\n", each.Body.Output
	}
	return done
}

// want fails the test unless the task ended so, with each part in its log.
func (k task) want(status string, parts ...string) task {
	k.t.Helper()
	if k.status != status || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(k.log, part) }) {
		k.t.Fatalf("want the task %s with %q, got %s:\n%s", status, parts, k.status, k.log)
	}
	return k
}

func (k task) requestID() string {
	address := k.output.Links[0].URL
	return address[strings.LastIndex(address, "/")+1:]
}
