package api_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/servertest"
)

func TestSettingsChangeAtOnceAndKeepTheWebhookSecret(t *testing.T) {
	t.Parallel()
	s := servertest.New(t)
	for _, c := range []struct {
		patch  string
		status int
		want   string
	}{
		{`{"set": {"notify.webhook": "https://me:s3cret@s3cret.hooks.invalid/s3cret?s3cret"}}`, http.StatusOK, `"https://…hooks.invalid/…"`},
		{`{"set": {"notify.webhook": "https://…hooks.invalid/…"}}`, http.StatusBadRequest, `"fields":["notify.webhook"]`},
		{`{"set": {"notify.webhook": "s3cret"}}`, http.StatusBadRequest, `"fields":["notify.webhook"]`},
		{`{"set": {"mode": "open"}, "revision": "stale"}`, http.StatusConflict, "changed elsewhere"},
		{`{"add": [{"list": "allow", "text": "a"}]}`, http.StatusBadRequest, `"fields":["mode"]`},
		{`{"set": {"mode": "ask", "notify.webhook": ""}, "add": [{"list": "deny", "mode": "ask", "text": "make *"}]}`, http.StatusOK, `"text":"make *"`},
	} {
		if reply := s.Raw(t, "PATCH /api/settings", c.patch); reply.Status != c.status || !strings.Contains(reply.Body, c.want) || strings.Contains(reply.Body, "s3cret") {
			t.Errorf("%s: got %d %s", c.patch, reply.Status, reply.Body)
		}
	}
	for mode, want := range map[string]string{"": "deny", "open": "allow"} {
		verdict, err := s.CheckCommand(pitest.Context(t), "", client.GateQuestion{Command: "make all", Cwd: s.Cwd, Mode: mode})
		if err != nil || verdict.Kind != want {
			t.Errorf("in mode %q: got %+v, %v", mode, verdict, err)
		}
	}
}
