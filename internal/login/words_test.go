package login

import (
	"reflect"
	"strings"
	"testing"

	"github.com/pier/pier/client"
)

func TestErrorsTellNoSecret(t *testing.T) {
	typed := secrets{"my key/1", "http://localhost:1455/callback?code=a%2Fcode&state=the-state", "no", ""}
	for said, want := range map[string]string{
		"bad key my key/1, or my+key%2F1":                                     "bad key [hidden], or [hidden]",
		"no such code: a/code in the-state":                                   "no such code: [hidden] in [hidden]",
		`body={"access_token":"sk-0123456789abcdef0123456789abcdef"`:          `body={"access_token":"[hidden]"`,
		`Unexpected token 's', ..."  "key": sk-0123456"... is not valid JSON`: "Unexpected token 's', [hidden] is not valid JSON",
		"refused; stack=Error: refused\n at file:///pi":                       "refused",
	} {
		if got := typed.hideInError(said); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOnlyWebAddressesBecomeLinks(t *testing.T) {
	link := []client.LoginLink{{URL: "https://example.com/a"}}
	for record, want := range map[string]client.LoginNotice{
		`{"type": "auth_url", "url": "https://example.com/a", "instructions": "Go"}`:         {Type: "auth_url", Message: "Go", Links: link},
		`{"type": "auth_url", "url": "javascript://example.com/%0Aalert(1)"}`:                {Type: "auth_url", Message: "javascript://example.com/%0Aalert(1)"},
		`{"type": "device_code", "userCode": "AB", "verificationUri": "/api/signout"}`:       {Type: "device_code", Code: "AB", Message: "/api/signout"},
		`{"type": "new", "links": [{"url": "file:///a"}, {"url": "https://example.com/a"}]}`: {Type: "info", Message: "file:///a", Links: link},
		`{"type": "progress", "message": "Trying a-secret"}`:                                 {Type: "progress", Message: "Trying [hidden]"},
	} {
		if got := noticeOf([]byte(record), secrets{"a-secret"}); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v", record, got)
		}
	}
}

func FuzzNoRecordShowsASecret(f *testing.F) {
	f.Add(`{"message": "a canary", "url": "https://example.com/?k=canary", "options": [{"label": "canary"}], "links": [{"url": "canary"}]}`)
	f.Fuzz(func(t *testing.T, record string) {
		typed := secrets{"canary"}
		notice, prompt := noticeOf([]byte(record), typed), promptOf([]byte(record), typed)
		shown := []string{typed.hideInError(record), notice.Message, notice.Code, prompt.Message, prompt.Placeholder}
		for _, link := range notice.Links {
			if shown = append(shown, link.URL, link.Label); !strings.HasPrefix(strings.ToLower(link.URL), "http") {
				t.Errorf("%q is a link", link.URL)
			}
		}
		for _, option := range prompt.Options {
			shown = append(shown, option.Label, option.Description)
		}
		if all := strings.Join(shown, "\n"); strings.Contains(all, "canary") {
			t.Errorf("shown: %q", all)
		}
	})
}
