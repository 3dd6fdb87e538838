// Package announce posts events to an outgoing webhook, in a shape that Slack shows as a message.
package announce

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/claimdesk/claimdesk/portal/request"
)

// ErrRefused reports that the receiver will never take this event, so that trying again would only hold up the rest.
var ErrRefused = errors.New("the receiver refused the event")

// Webhook is where events go. Its URL often holds a credential, so errors leave it out.
type Webhook struct {
	URL string
	// Secret, if set, signs each call.
	Secret string
	Client *http.Client
}

type message struct {
	Text string `json:"text"`
	// Slack would otherwise turn words in the text into mentions and links.
	Parse string        `json:"parse"`
	URL   string        `json:"url"`
	Event request.Event `json:"event"`
}

// Send posts one event. Link is the address of its request.
func (w *Webhook) Send(ctx context.Context, event request.Event, link string) error {
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@\u200b").Replace
	text := fmt.Sprintf("<%s|%s>: %s (%s)", link, escape(event.Subject), event.Type, escape(cmp.Or(event.Actor, "Claimdesk")))
	if event.Text != "" {
		text += "\n" + escape(event.Text)
	}
	body, err := json.Marshal(message{Text: text, Parse: "none", URL: link, Event: event})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	call, err := http.NewRequestWithContext(ctx, http.MethodPost, w.URL, bytes.NewReader(body))
	if err != nil {
		return errors.New("the webhook's URL is not valid")
	}
	call.Header.Set("Content-Type", "application/json")
	if w.Secret != "" {
		timestamp := strconv.FormatInt(time.Now().Unix(), 10)
		mac := hmac.New(sha256.New, []byte(w.Secret))
		mac.Write(append([]byte(timestamp+"."), body...))
		call.Header.Set("Claimdesk-Timestamp", timestamp)
		call.Header.Set("Claimdesk-Signature", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
	}
	// Following a redirect would drop the body, and pass for a delivery.
	client := *w.Client
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := client.Do(call)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status < http.StatusMultipleChoices:
		return nil
	case status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge || status == http.StatusUnprocessableEntity:
		return fmt.Errorf("%w with status %d", ErrRefused, status)
	default:
		return fmt.Errorf("the receiver answered with status %d", status)
	}
}
