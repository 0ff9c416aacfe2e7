package failure

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pier/pier/internal/testkit/pitest"
)

const (
	anthropic   = "anthropic-messages"
	bedrock     = "bedrock-converse-stream"
	codex       = "openai-codex-responses"
	completions = "openai-completions"
	gemini      = "google-generative-ai"
	mistral     = "mistral-conversations"
	radius      = "pi-messages"
	responses   = "openai-responses"
	ultra       = "google-interactions"
)

// trial is one request through an adapter. The script reads the exported fields.
type trial struct {
	API, BaseURL string
	Proxies      map[string]string
	// Retries is pi's retry.provider.maxRetries, which is 0 by default.
	Retries int

	name     string
	kind     Kind
	wait     time.Duration
	variable string
}

func TestRealAdapters(t *testing.T) {
	w := pitest.New(t)
	began := time.Now()
	trials, table := append(providerTrials(t, began), proxyTrials(t)...), examples(t)
	var messages []string
	for _, e := range table {
		messages = append(messages, e.report.Message)
	}
	input, err := json.Marshal(map[string]any{"Requests": trials, "Messages": messages})
	if err != nil {
		t.Fatal(err)
	}
	modules := filepath.Dir(filepath.Dir(w.Runtime.Pi))
	node := exec.CommandContext(pitest.Context(t), w.Runtime.Node, "testdata/adapters.mjs", modules)
	node.Env = append([]string{"AWS_BEDROCK_FORCE_HTTP1=1", "AWS_MAX_ATTEMPTS=1", "AWS_EC2_METADATA_DISABLED=true"}, w.Environ...)
	node.Stdin, node.Stderr = bytes.NewReader(input), t.Output()
	output, err := node.Output()
	if err != nil {
		t.Fatal(err)
	}
	var said struct {
		Reports []Report
		Retried []bool
	}
	if err := json.Unmarshal(output, &said); err != nil {
		t.Fatal(err)
	}

	for i, c := range trials {
		report := said.Reports[i]
		t.Logf("%s, %s: %q", c.name, c.API, report.Message)
		got, wait := Classify(report, began), time.Duration(0)
		if !got.ResetAt.IsZero() {
			wait = got.ResetAt.Sub(began)
		}
		// Stamps drop the fraction of a second. Codex counts whole minutes from its own, later clock.
		slack := time.Second
		if c.API == codex && c.wait != 0 {
			slack += time.Since(began).Round(time.Minute)
		}
		if got.Kind != c.kind || got.Variable != c.variable || (wait-c.wait).Abs() > slack {
			t.Errorf("%s, %s: got %v after %v, want %s %s after %v", c.name, c.API, got, wait, c.kind, c.variable, c.wait)
		}
		if c.Proxies != nil && strings.Contains(report.Message, tunnelRefused) != (c.kind == Proxy && c.name != absent) {
			t.Errorf("%s, %s: pi took another way than expected", c.name, c.API)
		}
		// Any failure of the script itself would be Lasting too.
		if c.kind == Lasting && !strings.Contains(report.Message, mark) {
			t.Errorf("%s, %s: the reply did not reach the message", c.name, c.API)
		}
	}
	for i, e := range table {
		if said.Retried[i] != e.report.Transient {
			t.Errorf("the table is wrong on whether pi retries %s", e.report.Message)
		}
	}
}

// mark ends the message of every stand-in's reply.
const mark = "[stand-in]"

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// answer serves one reply. Headers come as names and values.
func answer(t *testing.T, status int, body string, headers ...string) string {
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.Header().Set("Content-Type", "application/json")
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
}

// A Limit with no wait, whose reply names a time, records that the adapter drops that time.
func providerTrials(t *testing.T, began time.Time) []trial {
	var trials []trial
	add := func(name, api string, kind Kind, wait time.Duration, baseURL string) {
		trials = append(trials, trial{API: api, BaseURL: baseURL, name: name, kind: kind, wait: wait})
	}
	object := func(message, fields string) string {
		return fmt.Sprintf(`{"message":%q,%s}`, message+" "+mark, fields)
	}
	refuse := func(status int, message, fields string, headers ...string) string {
		return answer(t, status, `{"error":`+object(message, fields)+`}`, headers...)
	}
	event := func(data string) string {
		return answer(t, 200, "event: error\ndata: "+data+"\n\n", "Content-Type", "text/event-stream")
	}
	later := began.Add(2 * time.Hour)

	spent := fmt.Sprintf(`"type":"usage_limit_reached","plan_type":"plus","resets_at":%d`, later.Unix())
	add("ChatGPT's limit", codex, Limit, 2*time.Hour, refuse(429, "The usage limit has been reached", spent))
	add("ChatGPT's limit in the stream", codex, Limit, 0,
		event(`{"type":"error","error":`+object("The usage limit has been reached", spent)+`}`))
	add("ChatGPT's limit in seconds", codex, Limit, 0, refuse(429, "Spent", `"type":"usage_limit_reached","resets_in_seconds":7200`))
	// The adapter words this as a usage limit, and drops all that tells the two apart.
	add("ChatGPT without Codex", codex, Limit, 0, refuse(429, "Upgrade", `"type":"usage_not_included","plan_type":"free"`))
	add("ChatGPT signed out", codex, Lasting, 0, refuse(401, "Your token has expired.", `"code":"token_expired"`))
	add("shared subscription", responses, Limit, 0, refuse(429, "Spent", `"code":"subscription_sharing_usage_limit_exceeded"`))
	add("workspace cap", responses, Lasting, 0,
		refuse(429, "Spent", `"code":"subscription_sharing_workplace_individual_usage_limit_exceeded"`))
	for _, api := range []string{responses, completions} {
		add("OpenAI per minute", api, Limit, 6500*time.Millisecond,
			refuse(429, "Rate limit reached on tokens per min (TPM). Please try again in 6.5s.", `"code":"rate_limit_exceeded"`))
		add("OpenAI too large", api, Lasting, 0,
			refuse(429, "Request too large on tokens per min (TPM): Limit 30000, Requested 45000.", `"code":"rate_limit_exceeded"`))
		add("OpenAI without credit", api, Lasting, 0, refuse(429, "You exceeded your current quota.", `"code":"insufficient_quota"`))
	}

	beijing := later.UTC().Add(8 * time.Hour).Format(time.DateTime)
	for _, api := range []string{completions, anthropic} {
		add("Z.ai", api, Limit, 2*time.Hour, refuse(429, "Usage limit reached for 5 hour. Your limit will reset at "+beijing, `"code":"1308"`))
		add("OpenCode Go", api, Limit, 130*time.Hour, refuse(429,
			"Weekly usage limit reached. It will reset in 5 days 10 hours. Enable usage from your available balance.", `"type":"GoUsageLimitError"`))
	}
	add("OpenRouter per day", completions, Limit, 2*time.Hour, refuse(429, "Rate limit exceeded: free-models-per-day",
		fmt.Sprintf(`"code":429,"metadata":{"headers":{"X-RateLimit-Reset":"%d"}}`, later.UnixMilli())))
	add("OpenRouter without credit", completions, Lasting, 0, refuse(402, "You can only afford 500 tokens.", `"code":402`))
	add("Copilot", completions, Limit, 0, answer(t, 429, "Sorry, you've exceeded your weekly rate limit.", "Retry-After", "7200"))

	add("Anthropic overloaded", anthropic, Outage, 0, refuse(529, "Overloaded", `"type":"overloaded_error"`))
	add("Anthropic overloaded in the stream", anthropic, Outage, 0,
		event(`{"type":"error","error":`+object("Overloaded", `"type":"overloaded_error"`)+`}`))

	const quota = "You exceeded your current quota, please check your plan and billing details.\n" +
		"* Quota exceeded for metric: generate_content_free_tier_requests, limit: %d\nPlease retry in 31.2s."
	const exhausted = `"code":429,"status":"RESOURCE_EXHAUSTED","details":[{"@type":"google.rpc.RetryInfo","retryDelay":"31s"}]`
	for _, api := range []string{gemini, ultra} {
		add("Gemini per minute", api, Limit, 31200*time.Millisecond, refuse(429, fmt.Sprintf(quota, 10), exhausted))
		add("Gemini with a limit of zero", api, Lasting, 0, refuse(429, fmt.Sprintf(quota, 0), exhausted))
	}
	add("Gemini's retryDelay", gemini, Limit, 31*time.Second, refuse(429, "Exhausted", exhausted, "Content-Type", "text/event-stream"))
	add("Gemini's retryDelay", ultra, Limit, 0, refuse(429, "Exhausted", exhausted))
	add("Ultra's allowance", ultra, Limit, 2*time.Hour,
		refuse(429, "You've reached your monthly Google AI Ultra allowance.", `"code":429`, "Retry-After", "7200"))
	add("not on Ultra", ultra, Lasting, 0, refuse(429, "Rate limit exceeded. Please upgrade your tier.", `"code":429`))

	exception := func(status int, name, message string) string {
		return answer(t, status, object(message, `"requestId":"1"`), "X-Amzn-Errortype", name, "Retry-After", "7200")
	}
	add("Bedrock throttled", bedrock, Limit, 0, exception(429, "ThrottlingException", "Too many tokens per day."))
	add("Bedrock unavailable", bedrock, Outage, 0, exception(503, "ServiceUnavailableException", "Unable to process."))
	add("Bedrock denied", bedrock, Lasting, 0, exception(403, "AccessDeniedException", "No access to model 500."))

	for _, api := range []string{anthropic, completions, responses, gemini, mistral, radius} {
		add("a wrong key", api, Lasting, 0, refuse(401, "Unknown key 503", `"code":401`))
		add("a gateway's timeout", api, Outage, 0, answer(t, 522, "<html>No origin</html>", "Content-Type", "text/html"))
		add("Retry-After", api, Limit, 0, refuse(429, "Slow down", `"code":429`, "Retry-After", "7200"))
	}
	for _, api := range []string{anthropic, completions, responses, codex} {
		add("Retry-After with retries", api, Limit, 2*time.Hour, refuse(429, "Slow down", `"code":429`, "Retry-After", "7200"))
		trials[len(trials)-1].Retries = 1
	}
	return trials
}

const (
	tunnelRefused = "Proxy response ("
	absent        = "a proxy that does not answer"
)

// The model hangs up, so a request that passes the proxy by fails without a reply too.
func proxyTrials(t *testing.T) []trial {
	model := serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	port := model[strings.LastIndex(model, ":"):]
	proxy := strings.Replace(answer(t, 403, ""), "//", "//user:secret@", 1)

	var trials []trial
	add := func(api, baseURL, variable string, settings ...string) {
		c := trial{API: api, BaseURL: baseURL, Proxies: map[string]string{}, name: fmt.Sprint(settings), kind: Outage}
		for _, setting := range settings {
			name, value, _ := strings.Cut(setting, "=")
			c.Proxies[name] = value
		}
		if variable != "" {
			c.kind, c.variable = Proxy, variable
		}
		trials = append(trials, c)
	}
	for _, api := range []string{anthropic, codex, completions, gemini, responses, ultra} {
		add(api, model, "HTTP_PROXY", "HTTP_PROXY="+proxy)
	}
	for _, status := range []int{407, 502} {
		add(completions, model, "HTTP_PROXY", "HTTP_PROXY="+answer(t, status, ""))
	}
	add(completions, model, "http_proxy", "HTTP_PROXY="+proxy, "http_proxy="+proxy)
	add(completions, model, "", "HTTP_PROXY="+proxy, "http_proxy=")
	add(completions, model, "", "HTTPS_PROXY="+proxy, "ALL_PROXY="+proxy)
	add(completions, "https://127.0.0.1"+port, "HTTP_PROXY", "HTTP_PROXY="+proxy)
	add(completions, "https://127.0.0.1"+port, "HTTPS_PROXY", "HTTP_PROXY="+proxy, "HTTPS_PROXY="+proxy)
	add(completions, model, "HTTP_PROXY", "HTTP_PROXY="+proxy, "NO_PROXY=*", "no_proxy=")
	for _, list := range []string{"localhost", "127.0.0.0/8", "127.*", "127.0.0.1:1", "*:1", "*.127.0.0.1"} {
		add(completions, model, "HTTP_PROXY", "HTTP_PROXY="+proxy, "NO_PROXY="+list)
	}
	for _, list := range []string{"127.0.0.1", "a.example, *", "a.example 127.0.0.1" + port, "*" + port, ".0.1"} {
		add(completions, model, "", "HTTP_PROXY="+proxy, "NO_PROXY="+list)
	}
	gone := map[string]string{"HTTP_PROXY": deafAddress(t)}
	for _, api := range []string{anthropic, bedrock, codex, completions, gemini, mistral, radius} {
		trials = append(trials, trial{API: api, BaseURL: model, Proxies: gone, name: absent, kind: Proxy, variable: "HTTP_PROXY"})
	}
	hangsUp := map[string]string{"HTTP_PROXY": model}
	return append(trials, trial{API: completions, BaseURL: model, Proxies: hangsUp, name: absent, kind: Proxy, variable: "HTTP_PROXY"})
}

// deafAddress refuses connections. It is the near end of an open connection, so no listener can take its port.
func deafAddress(t *testing.T) string {
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}}
	conn, err := dialer.DialContext(t.Context(), "tcp", strings.TrimPrefix(answer(t, 200, ""), "http://"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return "http://" + conn.LocalAddr().String()
}
