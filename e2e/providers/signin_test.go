package providers

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/pitest"
)

// Both flows are pi's own: Anthropic's with a pasted code, and xAI's with a device's code.
func TestFirstDayWithTwoSignIns(t *testing.T) {
	t.Parallel()
	w, provider := pitest.New(t), newStandIn(t)
	check(os.Remove(filepath.Join(w.AgentDir, "models.json")))
	provider.intercept(t, w)
	f := start(t, w)

	id := f.NewSession(t)
	must(f.Send(f.ctx, id, client.Prompt{Message: "hello"}))
	if parked := f.AwaitStatus(t, id, client.StatusParked); !strings.Contains(parked.PauseReason, "Log in") {
		t.Fatalf("it parked with %q", parked.PauseReason)
	}

	signIn := func(code string) client.Login {
		login := f.asked(f.answer(f.begin("anthropic", "oauth"), "select", "copy_code"), "manual_code")
		opened := must(url.Parse(login.Notices[0].Links[0].URL)).Query()
		provider.change(func() { provider.challenge = opened.Get("code_challenge") })
		return f.answer(login, "manual_code", " "+code+"#"+opened.Get("state")+"\n")
	}
	refused := f.ended(signIn("a-mistyped-code"), client.LoginFailed)
	if !strings.Contains(refused.Error, "invalid_grant") || strings.Contains(refused.Error, "mistyped") || strings.Contains(refused.Error, "stack") {
		t.Errorf("the error is %q", refused.Error)
	}
	if !must(f.Info(f.ctx)).NoModel {
		t.Error("a failed login counts as a model")
	}
	if f.ended(signIn(goodCode), client.LoginDone); must(f.Info(f.ctx)).NoModel {
		t.Error("there is still no model")
	}
	f.Raw(t, "POST /api/sessions/"+id+"/queue", `{"version": 1, "requestId": "r", "operation": {"type": "resume"}}`)
	if done := f.AwaitStatus(t, id, client.StatusDone); provider.lastCredential() != "Bearer "+accessToken || done.Stats.Cost == 0 {
		t.Errorf("the request carried %q, and used %+v", provider.lastCredential(), done.Stats)
	}

	// The session keeps its pi, which has an extension, through the next login and logout.
	kept := f.livePis()
	login := f.until(f.begin("xai", "oauth"), func(l client.Login) bool { return len(l.Notices) > 0 })
	if shown := login.Notices[0]; shown.Code != userCode || shown.Links[0].URL != approvalPage {
		t.Errorf("the notice is %+v", shown)
	}
	provider.change(func() { provider.approved = true })
	f.ended(login, client.LoginDone)
	check(f.LogOut(f.ctx, "", "anthropic"))
	model := f.model(id, "xai")
	if left := f.model(id, "anthropic"); model == "" || left != "" {
		t.Fatalf("the session is offered %q and %q", model, left)
	}
	must(f.Update(f.ctx, id, client.SessionPatch{Model: &model}))
	if f.work(id); provider.lastCredential() != "Bearer "+deviceToken {
		t.Errorf("the request carried %q", provider.lastCredential())
	}
	if now := f.livePis(); len(kept) != 1 || len(now) != 1 || now[0] != kept[0] {
		t.Errorf("the processes were %v, and are %v", kept, now)
	}
	f.wantUntold("a-mistyped-code", goodCode, accessToken, deviceToken)
}
