package login

import (
	"cmp"
	"crypto/rand"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/util/clip"
)

const (
	hidden = "[hidden]"
	// Hiding anything shorter would garble the text, and protect nothing.
	shortestSecret = 4
	longestText    = 2000
)

// secrets are texts that are not to be shown again.
type secrets []string

func (s secrets) hide(text string) string {
	longestFirst := slices.SortedFunc(slices.Values(s), func(a, b string) int { return len(b) - len(a) })
	for _, secret := range longestFirst {
		if len(secret) >= shortestSecret {
			text = strings.NewReplacer(secret, hidden, url.QueryEscape(secret), hidden).Replace(text)
		}
	}
	return text
}

var (
	// pasted finds the values in "CODE#STATE" and in the address that a sign-in ends at.
	pasted = regexp.MustCompile(`([^?&#=]+)(?:[&#]|$)`)
	// quoted finds what an error can bring along: a token from a provider's reply, or a piece of a broken file of keys.
	quoted = regexp.MustCompile(`[\w+~-]{32,}|(?s:(\.\.\.)?".*"(\.\.\.)?)( is not valid JSON)`)
)

// hideInError also hides the parts of the secrets, and what merely looks like one.
func (s secrets) hideInError(text string) string {
	all := slices.Clone(s)
	for _, secret := range s {
		for _, match := range pasted.FindAllStringSubmatch(secret, -1) {
			decoded, _ := url.QueryUnescape(match[1]) // empty if it was not encoded
			all = append(all, match[1], decoded)
		}
	}
	text, _, _ = strings.Cut(text, "; stack=")
	return clip.Characters(quoted.ReplaceAllString(all.hide(text), hidden+"$3"), longestText)
}

func (s secrets) read(field gjson.Result) string {
	return clip.Characters(s.hide(field.String()), longestText)
}

// promptOf reads one of pi's prompts. A kind that this pier does not know is asked as a secret.
func promptOf(record []byte, s secrets) client.LoginPrompt {
	field := gjson.ParseBytes(record).Get
	prompt := client.LoginPrompt{ID: rand.Text(), Type: field("type").Str, Message: s.read(field("message")), Placeholder: s.read(field("placeholder"))}
	if !slices.Contains([]string{"text", "select", "manual_code"}, prompt.Type) {
		prompt.Type = "secret"
	}
	for _, o := range field("options").Array() {
		prompt.Options = append(prompt.Options, client.LoginOption{ID: o.Get("id").Str, Label: s.read(o.Get("label")), Description: s.read(o.Get("description"))})
	}
	return prompt
}

// noticeOf reads one of pi's notices. An address that is not a web page's becomes plain text.
func noticeOf(record []byte, s secrets) client.LoginNotice {
	field := gjson.ParseBytes(record).Get
	notice := client.LoginNotice{
		Type: field("type").Str, Message: cmp.Or(s.read(field("message")), s.read(field("instructions"))), Code: s.read(field("userCode")),
	}
	if !slices.Contains([]string{"auth_url", "device_code", "progress"}, notice.Type) {
		notice.Type = "info"
	}
	link := func(address, label gjson.Result) {
		if u, err := url.Parse(address.Str); err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https") {
			notice.Links = append(notice.Links, client.LoginLink{URL: s.hide(address.Str), Label: s.read(label)})
		} else if address.Str != "" {
			notice.Message = strings.TrimSpace(notice.Message + "\n" + s.read(address))
		}
	}
	link(field("url"), gjson.Result{})
	link(field("verificationUri"), gjson.Result{})
	for _, l := range field("links").Array() {
		link(l.Get("url"), l.Get("label"))
	}
	return notice
}
