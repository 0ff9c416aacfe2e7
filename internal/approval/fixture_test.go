package approval

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/approval/dialog"
	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/internal/gate"
)

// fixture is an approver with a person who gives scripted answers and is silent
// once they run out. Its calls are only judged: nothing here runs one.
type fixture struct {
	*Approver
	t   *testing.T
	cwd string

	mu       sync.Mutex
	answers  []client.Answer
	asked    []client.Dialog
	recorded []Decision
	silences []int
}

func newFixture(t *testing.T, settings string, adjust ...func(*Options)) *fixture {
	t.Helper()
	root := t.TempDir()
	f := &fixture{t: t, cwd: filepath.Join(root, "project")}
	must(t, os.Mkdir(f.cwd, 0o700))
	must(t, os.WriteFile(filepath.Join(root, "config.json"), []byte(settings), 0o600))
	source, err := config.Open(filepath.Join(root, "config.json"))
	must(t, err)
	o := Options{
		Config:  source,
		Env:     func() gate.Env { return gate.Env{Cwd: f.cwd, Home: filepath.Join(root, "home")} },
		Board:   dialog.NewBoard("s", f.respond),
		Record:  func(d Decision) error { f.recorded = append(f.recorded, d); return nil },
		Silence: func(inARow int) { f.silences = append(f.silences, inARow) },
	}
	for _, change := range adjust {
		change(&o)
	}
	f.Approver = New(o)
	return f
}

func (f *fixture) respond(opened *client.Dialog, _ string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if opened == nil {
		return
	}
	if f.asked = append(f.asked, *opened); len(f.answers) > 0 {
		answer := f.answers[0]
		f.answers, answer.ID = f.answers[1:], opened.ID
		go func() { _ = f.options.Board.Answer(answer) }() // a refused answer shows as silence
	}
}

func (f *fixture) says(answers ...client.Answer) *fixture {
	f.answers = append(f.answers, answers...)
	return f
}

// expect decides a call and checks its kind, its source and a phrase of its reason.
func (f *fixture) expect(call gate.Call, kind gate.Kind, source, phrase string) Decision {
	f.t.Helper()
	d, _ := f.decide(f.t.Context(), call, true)
	if e := d.Entry; e.Kind != string(kind) || e.Source != source || !strings.Contains(e.Reason, phrase) {
		f.t.Errorf("%s: got %s from %s (%s), want %s from %s (%s)", call.Input, e.Kind, e.Source, e.Reason, kind, source, phrase)
	}
	return d
}

func bash(command string) gate.Call {
	input, _ := json.Marshal(map[string]string{"command": command})
	return gate.Call{Tool: "bash", Input: input}
}

func value(text string) client.Answer { return client.Answer{Value: &text} }

var (
	yes    = client.Answer{Confirmed: new(true)}
	no     = client.Answer{Confirmed: new(false)}
	cancel = client.Answer{Cancelled: true}
	push   = bash("git push origin main")
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t *testing.T, got string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(got, phrase) {
			t.Errorf("%q lacks %q", got, phrase)
		}
	}
}
