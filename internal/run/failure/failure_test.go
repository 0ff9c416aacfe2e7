package failure

import (
	"os"
	"strings"
	"testing"
	"time"
)

var now = time.Date(2027, 1, 2, 8, 0, 0, 0, time.UTC)

type example struct {
	report Report
	want   Verdict
}

func examples(t testing.TB) []example {
	t.Helper()
	file, err := os.ReadFile("testdata/messages.txt")
	if err != nil {
		t.Fatal(err)
	}
	var all []example
	for line := range strings.Lines(string(file)) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		fields := strings.SplitN(line, " ", 4)
		e := example{Report{Message: fields[3], Transient: fields[2] == "retried"}, Verdict{Kind: Kind(fields[0])}}
		if fields[1] != "-" {
			wait, err := time.ParseDuration(fields[1])
			if err != nil {
				t.Fatal(err)
			}
			e.want.ResetAt = now.Add(wait)
		}
		all = append(all, e)
	}
	return all
}

func TestMessages(t *testing.T) {
	for _, e := range examples(t) {
		if got := Classify(e.report, now); got != e.want {
			t.Errorf("%s\n got %v\nwant %v", e.report.Message, got, e.want)
		}
	}
}

func TestZaiIsKnownByItsAddress(t *testing.T) {
	const message = "429 Usage limit reached for 5 hour. Your limit will reset at 2027-01-02 18:10:00"
	for baseURL, want := range map[string]time.Duration{
		"https://api.z.ai/api/coding/paas/v4": 130 * time.Minute,
		"https://open.bigmodel.cn/api":        130 * time.Minute,
		"https://xyz.ai/v1":                   10 * time.Minute,
	} {
		if got := Classify(Report{Message: message, BaseURL: baseURL}, now).ResetAt.Sub(now); got != want {
			t.Errorf("%s: waits %v, want %v", baseURL, got, want)
		}
	}
}

// These addresses cannot be served by a test. TestRealAdapters holds the rest against pi's own dispatcher.
func TestProxyIsBlamedOnlyForThisMachine(t *testing.T) {
	const refused = "Connection error.: Proxy response (503) !== 200 when HTTP Tunneling"
	for _, c := range []struct {
		message, baseURL, noProxy string
		want                      Kind
	}{
		{refused, "http://LOCALHOST:11434/v1", "", Proxy},
		{refused, "http://0.0.0.0:8000", "", Proxy},
		{refused, "http://[::1]:8000", "[::1]:9000", Proxy},
		{refused, "http://[::1]:8000", "[::1]:8000", Outage},
		{refused, "http://[::1]:8000", "::1", Outage},
		{refused, "http://localhost", "localhost:80", Outage},
		{refused, "https://localhost", "localhost:80", Proxy},
		{refused, "http://localhost.", ".LocalHost", Outage},
		{refused, "http://llm.localhost", "*.localhost", Outage},
		{refused, "https://models.example", "", Outage},
		{refused, "http://192.0.2.1", "", Outage},
		{refused, "::", "", Outage},
		{"Connection error.: getaddrinfo ENOTFOUND proxy.example", "http://localhost", "", Proxy},
		{"fetch failed: Headers Timeout Error", "http://localhost", "", Outage},
		{"502: upstream connection error: ECONNREFUSED", "http://localhost", "", Outage},
		{"terminated", "http://localhost", "", Outage},
	} {
		proxies := map[string]string{"HTTP_PROXY": "http://proxy.example", "NO_PROXY": c.noProxy}
		if got := Classify(Report{c.message, true, c.baseURL, "", proxies}, now); got.Kind != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

// Go's patterns take linear time, and the work ends at maxText, which a message's length then cannot undo.
func TestOnlyTheStartOfAMessageIsRead(t *testing.T) {
	for _, filler := range []string{"1", "retry in 1s", `\`, "limit: ", "1h "} {
		start := "503 " + strings.Repeat(filler, maxText/len(filler)+1)
		whole := start + strings.Repeat(filler, 1<<20) + " insufficient_quota"
		if got, want := Classify(Report{Message: whole}, now), Classify(Report{Message: start}, now); got != want {
			t.Errorf("%q: got %v, want %v", filler, got, want)
		}
	}
}

func FuzzClassify(f *testing.F) {
	for _, e := range examples(f) {
		f.Add(e.report.Message, e.report.Transient, "http://localhost:8000", "[::1]:80, *.example")
	}
	f.Fuzz(func(t *testing.T, message string, transient bool, baseURL, noProxy string) {
		proxies := map[string]string{"HTTP_PROXY": "http://user:secret@proxy.example", "no_proxy": noProxy}
		v := Classify(Report{message, transient, baseURL, message, proxies}, now)
		waits := v.Kind == Limit || v.Kind == Outage
		if !waits && v != (Verdict{Kind: Lasting}) && v != (Verdict{Kind: Proxy, Variable: "HTTP_PROXY"}) {
			t.Errorf("got %v", v)
		}
		if wait := v.ResetAt.Sub(now); waits && (v.Variable != "" || !v.ResetAt.IsZero() && (wait <= 0 || wait > longestWait)) {
			t.Errorf("got %v", v)
		}
	})
}

func TestTheRetryAfterHeaderNamesATimeThatTheMessageLacks(t *testing.T) {
	got := Classify(Report{Message: "429 rate limit exceeded", Transient: true, RetryAfter: "7200"}, now)
	if got.Kind != Limit || got.ResetAt.Sub(now) != 2*time.Hour {
		t.Errorf("got %v", got)
	}
}
