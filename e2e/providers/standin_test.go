package providers

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/pier/pier/internal/testkit/pitest"
)

const (
	goodCode     = "the-good-code"
	accessToken  = "sk-ant-oat01-of-the-stand-in"
	deviceToken  = "the-device's-token"
	userCode     = "WXYZ-1234"
	approvalPage = "https://accounts.x.ai/device"
)

// What each reply of a stand-in reports.
const (
	inputTokens      = 1200
	outputTokens     = 340
	cacheReadTokens  = 56000
	cacheWriteTokens = 7800 // in the Messages format only
)

// standIn answers for the providers, below a path that begins with their host.
type standIn struct {
	URL string

	mu          sync.Mutex
	challenge   string   // of the sign-in that a person has opened
	approved    bool     // the device's code was entered
	credentials []string // of each model request
}

func newStandIn(t *testing.T) *standIn {
	s, mux := &standIn{}, http.NewServeMux()
	mux.HandleFunc("POST /platform.claude.com/v1/oauth/token", s.exchangeCode)
	mux.HandleFunc("POST /auth.x.ai/oauth2/device/code", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"device_code": "d", "user_code": %q, "verification_uri": %q, "interval": 1, "expires_in": 600}`, userCode, approvalPage)
	})
	mux.HandleFunc("POST /auth.x.ai/oauth2/token", s.pollDevice)
	mux.HandleFunc("POST /{host}/v1/messages", s.messages)
	mux.HandleFunc("POST /{host}/v1/responses", s.responses)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodConnect {
			t.Errorf("pi tried to reach %s", r.Host)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// intercept sends what the world's pi fetches from any provider here. Whatever
// took another way would come here too, as to a proxy, and fail the test.
func (s *standIn) intercept(t *testing.T, w *pitest.World) {
	w.Environ = append(w.Environ, "HTTPS_PROXY="+s.URL, "NO_PROXY=127.0.0.1")
	w.Extension(t, "intercept", fmt.Sprintf(`export default function () {
		const { fetch } = globalThis;
		globalThis.fetch = (url, init) => fetch(String(url).replace("https:/", %q), init);
	}`, s.URL))
}

func (s *standIn) change(apply func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	apply()
}

func (s *standIn) lastCredential() (credential string) {
	s.change(func() {
		if n := len(s.credentials); n > 0 {
			credential = s.credentials[n-1]
		}
	})
	return credential
}

// exchangeCode checks the proof key. Like a careless provider, it quotes a code that it refuses.
func (s *standIn) exchangeCode(w http.ResponseWriter, r *http.Request) {
	var grant map[string]string
	err := json.NewDecoder(r.Body).Decode(&grant)
	proof := sha256.Sum256([]byte(grant["code_verifier"]))
	if err != nil || grant["code"] != goodCode || base64.RawURLEncoding.EncodeToString(proof[:]) != s.challenge {
		http.Error(w, fmt.Sprintf(`{"error": "invalid_grant", "code": %q}`, grant["code"]), http.StatusBadRequest)
		return
	}
	fmt.Fprintf(w, `{"access_token": %q, "refresh_token": "r", "expires_in": 3600}`, accessToken)
}

func (s *standIn) pollDevice(w http.ResponseWriter, _ *http.Request) {
	if !s.approved {
		http.Error(w, `{"error": "authorization_pending"}`, http.StatusBadRequest)
		return
	}
	fmt.Fprintf(w, `{"access_token": %q, "refresh_token": "r", "expires_in": 3600}`, deviceToken)
}

// messages speaks Anthropic's Messages format, where the three kinds of input are counted apart, and the output at the end.
func (s *standIn) messages(w http.ResponseWriter, r *http.Request) {
	s.stream(w, r,
		fmt.Sprintf(`"message_start", "message": {"id": "msg_1", "type": "message", "role": "assistant", "content": [], "usage": {"input_tokens": %d, "output_tokens": 1, "cache_read_input_tokens": %d, "cache_creation_input_tokens": %d}}`,
			inputTokens, cacheReadTokens, cacheWriteTokens),
		`"content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}`,
		`"content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Hello."}`,
		`"content_block_stop", "index": 0`,
		fmt.Sprintf(`"message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": %d}`, outputTokens),
		`"message_stop"`,
	)
}

// responses speaks OpenAI's Responses format, where the input includes what was cached, and the output the reasoning.
func (s *standIn) responses(w http.ResponseWriter, r *http.Request) {
	const item = `"output_index": 0, "item": {"type": "message", "id": "msg_1", "role": "assistant", "content": [%s]}`
	s.stream(w, r,
		`"response.created", "response": {"id": "resp_1"}`,
		`"response.output_item.added", `+fmt.Sprintf(item, ""),
		`"response.output_text.delta", "output_index": 0, "content_index": 0, "item_id": "msg_1", "delta": "Hello."`,
		`"response.output_item.done", `+fmt.Sprintf(item, `{"type": "output_text", "text": "Hello.", "annotations": []}`),
		fmt.Sprintf(`"response.completed", "response": {"id": "resp_1", "status": "completed", "usage": {"input_tokens": %d, "input_tokens_details": {"cached_tokens": %d}, "output_tokens": %d, "output_tokens_details": {"reasoning_tokens": 100}, "total_tokens": %d}}`,
			inputTokens+cacheReadTokens, cacheReadTokens, outputTokens, inputTokens+cacheReadTokens+outputTokens),
	)
}

// stream sends events, each given as its quoted type and then its other members.
func (s *standIn) stream(w http.ResponseWriter, r *http.Request, events ...string) {
	s.credentials = append(s.credentials, r.Header.Get("X-Api-Key")+r.Header.Get("Authorization"))
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		fmt.Fprintf(w, "event: %s\ndata: {\"type\": %s}\n\n", strings.Split(event, `"`)[1], event)
	}
}
