package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/pier/pier/internal/util/clip"
)

var headlines = map[Kind]string{NeedsYou: "Needs you", Parked: "Parked", Done: "Done"}

func (m notice) heading() string { return headlines[m.Kind] + ": " + m.Title }

func (m notice) text() string { return m.heading() + "\n" + m.Body + "\n" }

// A form puts a notice as one kind of receiver takes it.
type form func(notice) (http.Header, []byte)

var (
	forms       = map[string]form{"json": asJSON, "discord": asDiscord, "slack": asSlack, "ntfy": asNtfy}
	discordHook = regexp.MustCompile(`^((ptb|canary)\.)?discord(app)?\.com/api/(v\d+/)?webhooks/`)
	slackHook   = regexp.MustCompile(`^hooks\.slack(-gov)?\.com/services/`)
)

// receiverAt knows a service by its address, or by a fragment such as #ntfy, which is not sent.
func receiverAt(u url.URL) (name, address string) {
	switch place := strings.ToLower(u.Hostname()) + u.Path; {
	case forms[u.Fragment] != nil:
		name = u.Fragment
	case discordHook.MatchString(place):
		// Its route for Slack's form has no way to turn mentions off.
		name, u.Path = "discord", strings.TrimSuffix(u.Path, "/slack")
	case slackHook.MatchString(place):
		name = "slack"
	case strings.HasPrefix(place, "ntfy."):
		name = "ntfy"
	default:
		name = "json"
	}
	return name, u.String()
}

func (n *Notifier) callWebhook(ctx context.Context, message func() notice, meant func(string) bool) error {
	configured := n.o.Webhook()
	if configured == "" || !meant(configured) {
		return nil
	}
	u, err := url.Parse(configured)
	if err != nil {
		return outcome(nil, err)
	}
	name, address := receiverAt(*u)
	err = n.deliver(ctx, address, func() (*http.Response, error) {
		if n.o.Webhook() != configured {
			return nil, errWithdrawn
		}
		header, body := forms[name](message())
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		request.Header = header
		return n.client.Do(request)
	})
	return n.unlessLeft(configured, message, err)
}

func encode(value any) (http.Header, []byte) {
	body, _ := json.Marshal(value) // plain data
	return http.Header{"Content-Type": {"application/json"}}, body
}

// chatText keeps a session's words from becoming mentions or links in Slack, and in the chats that follow it.
var chatText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func asJSON(m notice) (http.Header, []byte) {
	// Many chat services show the field "text" and ignore the others.
	return encode(struct {
		notice
		Text string `json:"text"`
	}{m, chatText.Replace(m.text()) + m.URL})
}

func asSlack(m notice) (http.Header, []byte) {
	return encode(map[string]any{"text": chatText.Replace(m.text()) + "<" + chatText.Replace(m.URL) + ">", "mrkdwn": false, "unfurl_links": false})
}

var discordMarkup = regexp.MustCompile("[\\\\`*_~|<>\\[\\]#]")

func asDiscord(m notice) (http.Header, []byte) {
	const (
		most     = 2000 // characters, of which a text has no more than bytes
		noEmbeds = 1 << 2
	)
	link := "\n" + m.URL
	text := discordMarkup.ReplaceAllString(strings.TrimSpace(m.text()), `\$0`)
	return encode(map[string]any{
		"content": clip.Bytes(text, max(0, most-1-len(link))) + link, "flags": noEmbeds, "allowed_mentions": map[string][]string{"parse": {}},
	})
}

func asNtfy(m notice) (http.Header, []byte) {
	const most = 4000 // past 4,096 bytes, ntfy makes an attachment of a message
	header := http.Header{
		"Content-Type": {"text/plain; charset=utf-8"}, "Click": {m.URL},
		"Title": {mime.BEncoding.Encode("UTF-8", clip.Line(m.heading(), 2*titleLength))},
	}
	if m.Kind == NeedsYou {
		header.Set("Priority", "high")
	}
	return header, []byte(clip.Bytes(strings.ToValidUTF8(m.Body, "\uFFFD"), most))
}
