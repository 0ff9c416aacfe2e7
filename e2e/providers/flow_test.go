package providers

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/server"
	"github.com/pier/pier/internal/store/storetest"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/servertest"
)

// harbour is an extension's provider. Its flow starts a helper, and shows the pids of both.
const harbour = `import { spawn } from "node:child_process";
export default (pi) => pi.registerProvider("harbour", {
	baseUrl: "http://127.0.0.1:0", api: "openai-completions", models: [],
	oauth: {
		name: "Harbour", refreshToken: async (old) => old, getApiKey: ({ access }) => access,
		async login(flow) {
			const helper = spawn("sleep", ["600"], { detached: true, stdio: "ignore" });
			flow.onProgress(process.pid + " " + helper.pid);
			const callback = new AbortController();
			const late = flow.onPrompt({ message: "Withdrawn", signal: callback.signal }).catch(() => {});
			callback.abort();
			await late;
			const access = await flow.onPrompt({ message: "Your berth" });
			return { access, refresh: "r", expires: Date.now() + 3600000 };
		},
	},
});`

func worldWithHarbour(t *testing.T) *pitest.World {
	w := pitest.New(t)
	w.Extension(t, "harbour", harbour)
	return w
}

func atBerth(l client.Login) bool { return l.Prompt != nil && l.Prompt.Message == "Your berth" }

func wantGone(t *testing.T, login client.Login) {
	t.Helper()
	if pids := strings.Fields(login.Notices[0].Message); len(pids) != 2 || slices.ContainsFunc(pids, servertest.Alive) {
		t.Errorf("one of %v lives on", pids)
	}
}

func TestAFlowEndsAndLeavesNoProcess(t *testing.T) {
	t.Parallel()
	f := start(t, worldWithHarbour(t))
	once := client.WithKey(f.ctx, "once")
	begin := func() client.Login {
		return must(f.LogIn(once, "", client.NewLogin{Provider: "harbour", Method: "oauth"}))
	}

	first := f.until(begin(), atBerth)
	if running := must(f.Logins(f.ctx, "")); begin().ID != first.ID || len(running) != 1 || !atBerth(running[0]) {
		t.Errorf("after a repeat, these run: %+v", running)
	}
	second := f.until(f.begin("harbour", "oauth"), atBerth)
	wantGone(t, first)
	if _, err := f.AnswerLogin(f.ctx, first, "late"); status(err) != http.StatusNotFound {
		t.Errorf("an answer to the replaced login: %v", err)
	}
	if _, err := f.AnswerLogin(f.ctx, second, "two\nlines"); status(err) != http.StatusBadRequest {
		t.Errorf("an answer of two lines: %v", err)
	}
	check(f.CancelLogin(f.ctx, second))
	wantGone(t, second)
	f.ended(second, client.LoginCancelled)
	if _, err := f.AnswerLogin(f.ctx, second, "late"); status(err) != http.StatusConflict {
		t.Errorf("an answer to the cancelled login: %v", err)
	}

	servertest.Configure(t, f.World, `{"deadlines": {"loginMs": 2000}}`)
	if late := f.ended(f.begin("harbour", "oauth"), client.LoginFailed); !strings.Contains(late.Error, "deadlines.loginMs") {
		t.Errorf("it failed with %q", late.Error)
	}
	if left, listed := f.livePis(), f.Raw(t, "GET /api/sessions", "").Body; len(left) > 0 || strings.Contains(listed, "sessionId") {
		t.Errorf("the logins left the processes %v and the sessions %s", left, listed)
	}
}

func TestLoginsAndSettingsReachTheirNodeThroughAnother(t *testing.T) {
	t.Parallel()
	database := storetest.PostgresURL(t)
	shared := func(o *server.Options) { o.DB = database }
	meant, other := start(t, worldWithHarbour(t), shared), start(t, pitest.New(t), shared)
	if nodes := must(other.Nodes(other.ctx)); nodes.Self != other.URL || len(nodes.Nodes) != 2 || !slices.Contains(nodes.Nodes, meant.URL) {
		t.Fatalf("the nodes are %+v", nodes)
	}

	login := other.until(must(other.LogIn(other.ctx, meant.URL, client.NewLogin{Provider: "harbour", Method: "oauth"})), atBerth)
	once := client.WithKey(other.ctx, "once")
	must(other.AnswerLogin(once, login, "berth-nine"))
	must(meant.AnswerLogin(once, login, "berth-nine"))
	other.ended(login, client.LoginDone)
	wantGone(t, login)
	must(other.ChangeSettings(other.ctx, meant.URL, client.SettingsPatch{Set: map[string]any{"mode": "ask"}}))

	for _, node := range []fixture{meant, other} {
		stored, _ := os.ReadFile(filepath.Join(node.AgentDir, "auth.json")) // the other has none
		mode := must(node.Settings(node.ctx, "")).Values["mode"]
		if want := node.URL == meant.URL; strings.Contains(string(stored), "berth-nine") != want || (mode == "ask") != want {
			t.Errorf("meant: %t, but it has the mode %v and the logins %s", want, mode, stored)
		}
	}
	cwd := must(other.Settings(other.ctx, meant.URL)).Cwd
	if listed := other.Raw(t, "GET /api/folders?node="+meant.URL, "").Body; cwd != meant.Cwd || !strings.Contains(listed, `"path":"`+cwd) {
		t.Errorf("its folder is %s, and listed is %s", cwd, listed)
	}
	meant.Stop(t)
	if _, err := other.Settings(other.ctx, meant.URL); status(err) != http.StatusServiceUnavailable {
		t.Errorf("the settings of a node that has left: %v", err)
	}
}
