package scripted

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func start(t *testing.T) *Model {
	m, err := Start(Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = m.Close() })
	return m
}

func call(t *testing.T, method, url, body string) (status int, reply string) {
	request, _ := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Error(err)
		return 0, ""
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(data)
}

// converse returns the reply to a prompt that has had that many already, in short.
func converse(t *testing.T, m *Model, prompt string, replies int) string {
	messages := append([]object{{"role": "user", "content": prompt}}, slices.Repeat([]object{{"role": "assistant"}}, replies)...)
	body, _ := json.Marshal(object{"model": "alpha", "messages": messages})
	status, stream := call(t, http.MethodPost, m.URL()+"/v1/chat/completions", string(body))
	if status != http.StatusOK {
		return fmt.Sprint("HTTP ", status)
	}
	var short strings.Builder
	for line := range strings.Lines(stream) {
		field := gjson.Get(strings.TrimPrefix(line, "data: "), "choices.0").Get
		for _, path := range []string{"delta.content", "delta.tool_calls.0.function.name", "delta.tool_calls.0.function.arguments"} {
			short.WriteString(field(path).Str)
		}
		if reason := field("finish_reason").Str; reason != "" {
			short.WriteString("<" + reason + ">")
		}
	}
	return short.String()
}

func TestScripts(t *testing.T) {
	m := start(t)
	const work = "prose\r\n!say a\r\n!bash ls\r\n!and tool read {}\r\n!say b"
	for _, c := range []struct {
		prompt  string
		replies int
		want    string
	}{
		{"hello", 0, "echo: hello<stop>"},
		{work, 0, `abash{"command":"ls"}read{}<tool_calls>`},
		{work, 1, "b<stop>"},
		{"!bash ls", 1, "done<stop>"},
		{"!stream 3\n!length", 0, "0 1 2 <length>"},
		{"!fail 429 1\n!say now", 0, "HTTP 429"},
		{"!fail 429 1\n!say now", 0, "now<stop>"},
		{"!fail 7", 0, "HTTP 500"},
		{"!overflow", 0, "HTTP 400"},
		{"!dance", 0, "The scripted model has no directive !dance.<stop>"},
	} {
		if got := converse(t, m, c.prompt, c.replies); got != c.want {
			t.Errorf("reply %d to %q = %q, want %q", c.replies, c.prompt, got, c.want)
		}
	}
}

func TestAReplyIsHeldAndReleasedOverHTTP(t *testing.T) {
	m := start(t)
	reply := make(chan string, 1)
	go func() { reply <- converse(t, m, "!hold k\n!say free", 0) }()
	call(t, http.MethodGet, m.URL()+"/control/held/k", "")
	if _, request := call(t, http.MethodGet, m.URL()+"/control/await?text=free", ""); gjson.Get(request, "model").Str != "alpha" || len(reply) > 0 {
		t.Errorf("request %s; answered already: %t", request, len(reply) > 0)
	}
	call(t, http.MethodPost, m.URL()+"/control/release/k", "")
	if got := <-reply; got != "holding free<stop>" {
		t.Errorf("reply = %q", got)
	}
}

func TestAnEndlessReplyEndsWhenPiLeaves(t *testing.T) {
	left, leave := context.WithCancel(t.Context())
	leave()
	for _, s := range []step{{"stream", "100000"}, {"pour", "k 100000"}} {
		r := reply{model: start(t), w: httptest.NewRecorder()}
		if r.perform(left, s) || r.deltas > 1 {
			t.Errorf("%v went on for %d deltas", s, r.deltas)
		}
	}
}

func TestTheDemoProjectPassesItsCheck(t *testing.T) {
	check := exec.Command("sh", "check.sh")
	check.Dir = t.TempDir()
	if err := WriteProject(check.Dir); err != nil {
		t.Fatal(err)
	}
	if output, err := check.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, output)
	}
}
