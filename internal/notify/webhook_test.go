package notify

import (
	"context"
	"encoding/json"
	"mime"
	"net/url"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"
)

// These addresses are only read.
func TestAServiceIsKnownByItsAddress(t *testing.T) {
	for address, want := range map[string]string{
		"https://discord.com/api/webhooks/1/t?thread_id=2":         "discord",
		"https://canary.discordapp.com/api/v10/webhooks/1/t/slack": "discord",
		"https://hooks.slack.com/services/T/B/x":                   "slack",
		"https://hooks.slack.com/triggers/T/1/x":                   "json",
		"https://ntfy.sh/topic":                                    "ntfy",
		"https://ntfy.example.test:8443/topic":                     "ntfy",
		"https://ntfy.example.test/relay#json":                     "json",
		"https://example.test/discord.com/api/webhooks/1/t":        "json",
	} {
		if got, to := receiverAt(*must(url.Parse(address))); got != want || to != strings.TrimSuffix(address, "/slack") {
			t.Errorf("%s is %s, at %s", address, got, to)
		}
	}
}

func TestEachServiceGetsItsForm(t *testing.T) {
	send := func(form string) received {
		address, requests := receiver(t)
		n, _ := notifier(t, address+"/hook#"+form)
		sendAndWait(n, Event{NeedsYou, "s 1", "夜\n@everyone <!channel> [a](b)", "Lead", func(context.Context) string { return strings.Repeat("😀*", 2000) }})
		return <-requests
	}
	var discord struct {
		Content  string
		Mentions map[string][]string `json:"allowed_mentions"`
	}
	err := json.Unmarshal(send("discord").body, &discord)
	if parse := discord.Mentions["parse"]; err != nil || parse == nil || len(parse) > 0 || len(utf16.Encode([]rune(discord.Content))) > 2000 ||
		!strings.HasPrefix(discord.Content, "Needs you: 夜\n@everyone \\<!channel\\> \\[a\\](b)\nLead\n😀\\*") || !strings.HasSuffix(discord.Content, "\n"+link) {
		t.Errorf("Discord got %+v, %v", discord, err)
	}
	var slack map[string]any
	err = json.Unmarshal(send("slack").body, &slack)
	if text, _ := slack["text"].(string); err != nil || slack["mrkdwn"] != false || !strings.Contains(text, "&lt;!channel&gt;") || !strings.HasSuffix(text, "<"+link+">") {
		t.Errorf("Slack got %v, %v", slack, err)
	}
	ntfy := send("ntfy")
	if title := must(new(mime.WordDecoder).DecodeHeader(ntfy.header.Get("Title"))); title != "Needs you: 夜 @everyone <!channel> [a](b)" ||
		ntfy.header.Get("Click") != link || len(ntfy.body) > 4096 || !utf8.Valid(ntfy.body) || !strings.HasPrefix(string(ntfy.body), "Lead\n😀*") {
		t.Errorf("ntfy got %v and %d bytes", ntfy.header, len(ntfy.body))
	}
}

func TestANoticeThatNobodyGetsIsNotComposed(t *testing.T) {
	n, _ := notifier(t, "")
	sendAndWait(n, Event{Kind: Done, More: func(context.Context) string {
		t.Error("it was composed")
		return ""
	}})
}
