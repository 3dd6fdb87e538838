package announce_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/claimdesk/claimdesk/portal/announce"
	"github.com/claimdesk/claimdesk/portal/request"
)

func TestARedirectIsNotTakenForADelivery(t *testing.T) {
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/signin" {
			http.Redirect(w, r, "/signin", http.StatusFound)
		}
	}))
	defer receiver.Close()
	webhook := announce.Webhook{URL: receiver.URL + "/hook", Client: receiver.Client()}
	if err := webhook.Send(t.Context(), request.Event{}, ""); err == nil || !strings.Contains(err.Error(), "302") {
		t.Errorf("got %v", err)
	}
}
