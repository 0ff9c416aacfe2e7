package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

var headlines = map[Kind]string{NeedsYou: "Needs you", Parked: "Parked", Done: "Done"}

// chatText keeps a session's words from becoming mentions or links in a chat.
var chatText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func (n *Notifier) callWebhook(ctx context.Context, message notice) error {
	address := n.o.Webhook()
	if address == "" {
		return nil
	}
	// Chat services show the field "text" and ignore the others.
	body, err := json.Marshal(struct {
		notice
		Text string `json:"text"`
	}{message, chatText.Replace(fmt.Sprintf("%s: %s\n%s\n", headlines[message.Kind], message.Title, message.Body)) + message.URL})
	if err != nil {
		return err
	}
	return n.deliver(ctx, func() (*http.Response, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		request.Header.Set("Content-Type", "application/json")
		return n.client.Do(request)
	})
}
