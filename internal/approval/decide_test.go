package approval

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/approval/dialog"
	"github.com/pier/pier/internal/config"
	"github.com/pier/pier/internal/gate"
)

// inBubble runs a test on a fake clock, so that waits take no time.
func inBubble(t *testing.T, settings string, test func(*testing.T, *fixture), adjust ...func(*Options)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) { test(t, newFixture(t, settings, adjust...)) })
}

// Whatever is sent, whenever, and whatever else fails, a deferred call runs
// exactly when the first thing to end its question is a plain, timely yes.
func TestNothingButATimelyTrueAllows(t *testing.T) {
	const limit = 30 * time.Second
	base := newFixture(t, "{}").options
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		must(t, seed.Set("1"))
	}
	allowed := 0
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			rarely := rapid.SampledFrom([]bool{false, false, false, false, true})
			failure := func(label string) error {
				if rarely.Draw(t, label) {
					return errors.New(label)
				}
				return nil
			}
			storeErr, leaseErr := failure("storage fails"), failure("lease is lost")
			board := dialog.NewBoard("s", func(*client.Dialog, string) {})
			a := New(Options{
				Config: base.Config, Env: base.Env, Board: board,
				Record: func(Decision) error { return storeErr }, Check: func() error { return leaseErr },
			})
			ctx, abort := context.WithCancel(context.Background())
			defer abort()
			decided := make(chan Decision, 1)
			go func() { d, _ := a.decide(ctx, push, true); decided <- d }()
			synctest.Wait()
			id, start := board.Open()[0].ID, time.Now()

			want, over := false, false
			for range rapid.IntRange(0, 5).Draw(t, "steps") {
				time.Sleep(rapid.SampledFrom([]time.Duration{0, 0, 1, limit / 2, limit - 1, limit}).Draw(t, "delay"))
				over = over || time.Since(start) >= limit
				if rarely.Draw(t, "interrupted") {
					rapid.SampledFrom([]func(){abort, board.CancelAll, board.ExpireAll}).Draw(t, "by")()
					over = true
				}
				answer := client.Answer{
					ID:        rapid.SampledFrom([]string{id, id, id, "another"}).Draw(t, "id"),
					Confirmed: rapid.SampledFrom([]*bool{new(true), new(false), nil}).Draw(t, "confirmed"),
					Value:     rapid.SampledFrom([]*string{nil, nil, nil, new("true")}).Draw(t, "value"),
					Cancelled: rarely.Draw(t, "cancelled"),
				}
				_ = board.Answer(answer)
				saysYes := answer.Confirmed != nil && *answer.Confirmed
				if plain := answer.ID == id && answer.Value == nil && !over; plain && saysYes && !answer.Cancelled {
					want, over = storeErr == nil && leaseErr == nil, true
				} else if plain && !saysYes && (answer.Cancelled || answer.Confirmed != nil) {
					over = true
				}
			}
			if d := <-decided; d.Allowed() != want {
				t.Fatalf("got %+v, want allowed to be %t", d.Entry, want)
			} else if want {
				allowed++
			}
		})
	})
	if allowed == 0 {
		t.Error("no case ended in an allow, so the property says nothing")
	}
}

func TestYesNoAndSilenceHaveTheirOwnSourceAndWords(t *testing.T) {
	inBubble(t, `{"highConsequence": ["git push*"]}`, func(t *testing.T, f *fixture) {
		f.expect(bash("ls"), gate.Allow, gate.SourceMode, "")
		f.says(yes).expect(push, gate.Allow, sourceHost, "")
		f.says(no).expect(push, gate.Deny, sourceHost, "denied by the human at the host")
		f.says(cancel).expect(push, gate.Deny, sourceHost, "denied by the human at the host")
		start := time.Now()
		silent := f.expect(push, gate.Deny, sourceUnattended, "no answer from the host within 30 s; run the session interactively to approve, or allow the pattern in the mode's rules")
		if waited := time.Since(start); waited != 30*time.Second || !silent.Unattended || silent.Entry.Pattern != "git push*" {
			t.Errorf("after %s: %+v", waited, silent)
		}
		if len(f.recorded) != 5 || len(f.asked) != 4 || f.recorded[2].Unattended {
			t.Errorf("asked %d times and recorded %+v", len(f.asked), f.recorded)
		}
		q := f.asked[0]
		wantText(t, q.Method+" "+q.Title+" "+q.Message, "confirm Allow bash?", "git push origin main", "Mode: auto", "high-consequence: git push*")
	})
}

func TestLongCommandIsCappedAndWholeOnRequest(t *testing.T) {
	inBubble(t, "{}", func(t *testing.T, f *fixture) {
		command := "git push origin " + strings.Repeat("b", 5000)
		f.says(no).expect(bash(command), gate.Deny, sourceHost, "")
		if q := f.asked[0]; len(q.Message) > 1000 || q.Detail != command {
			t.Errorf("the message has %d bytes and the detail %d", len(q.Message), len(q.Detail))
		}
	})
}

func TestHostsThatAreNotWaitedFor(t *testing.T) {
	const never = `{"unattended": {"gateTimeoutMs": 0}}`
	inBubble(t, never, func(t *testing.T, f *fixture) {
		f.says(yes).expect(push, gate.Deny, sourceUnattended, "nobody was asked")
		if len(f.asked) != 0 || len(f.silences) != 1 {
			t.Errorf("asked %v, with the silences %v", f.asked, f.silences)
		}
	})
	inBubble(t, "{}", func(_ *testing.T, f *fixture) {
		f.says(yes).expect(push, gate.Deny, sourceUnattended, "no human to ask")
	}, func(o *Options) { o.Host = Nobody })
}

func TestTerminalNeverTimesOut(t *testing.T) {
	inBubble(t, `{"unattended": {"gateTimeoutMs": 0}}`, func(_ *testing.T, f *fixture) {
		time.AfterFunc(1000*time.Hour, func() {
			_ = f.options.Board.Answer(client.Answer{ID: f.options.Board.Open()[0].ID, Confirmed: new(true)})
		})
		f.expect(push, gate.Allow, sourceHost, "")
	}, func(o *Options) { o.Host = Terminal })
}

func TestSilencesAreCountedUntilAnAnswer(t *testing.T) {
	inBubble(t, "{}", func(t *testing.T, f *fixture) {
		f.expect(push, gate.Deny, sourceUnattended, "")
		_, _ = f.ask(t.Context(), "Which?", nil)
		f.says(no).expect(push, gate.Deny, sourceHost, "")
		time.AfterFunc(time.Second, f.options.Board.CancelAll)
		f.expect(push, gate.Deny, sourceStopped, "stopped")
		f.expect(push, gate.Deny, sourceUnattended, "")
		if !slices.Equal(f.silences, []int{1, 2, 1}) {
			t.Errorf("the silences were %v", f.silences)
		}
	})
}

func remembering(howLong string) client.Answer {
	return client.Answer{Confirmed: new(true), Remember: howLong}
}

func TestRememberedYesCoversThatCallAndNoOther(t *testing.T) {
	for howLong, outlastsSession := range map[string]bool{dialog.ForSession: false, dialog.Always: true} {
		inBubble(t, "// mine\n{}", func(t *testing.T, f *fixture) {
			f.says(remembering(howLong)).expect(push, gate.Allow, sourceHost, "")
			f.expect(push, gate.Allow, gate.SourceAllow, "")
			f.expect(bash("git push --force origin main"), gate.Deny, sourceUnattended, "")
			o := f.options
			if d, _ := New(o).decide(t.Context(), push, true); d.Allowed() != outlastsSession {
				t.Errorf("%s: another session got %+v", howLong, d.Entry)
			}
		})
	}
}

func TestRememberNeverOverridesTheUsersOwnRule(t *testing.T) {
	inBubble(t, `{"highConsequence": ["git push*"]}`, func(_ *testing.T, f *fixture) {
		f.says(remembering(dialog.Always)).expect(push, gate.Allow, sourceHost, "only once")
		f.expect(push, gate.Deny, sourceUnattended, "")
	})
}

func TestYesThatCannotBeRememberedLeavesTheQuestionOpen(t *testing.T) {
	inBubble(t, "{}", func(t *testing.T, f *fixture) {
		time.AfterFunc(time.Second, func() {
			board, answer := f.options.Board, remembering(dialog.ForSession)
			answer.ID = board.Open()[0].ID
			if err := board.Answer(answer); err == nil || !strings.Contains(err.Error(), "disk full") {
				t.Errorf("got %v", err)
			}
			_ = board.Answer(client.Answer{ID: answer.ID, Confirmed: new(true)})
		})
		f.expect(push, gate.Allow, sourceHost, "")
		f.expect(push, gate.Deny, sourceUnattended, "")
	}, func(o *Options) { o.Save = func(State) error { return errors.New("disk full") } })
}

func TestRetryIsForTheExactCommandAndNoLooserThanItWasShown(t *testing.T) {
	inBubble(t, "{}", func(t *testing.T, f *fixture) {
		asked := f.expect(gate.Call{Tool: "bash", Input: json.RawMessage(`{"timeout": 5, "command": "git push origin main"}`)}, gate.Deny, sourceUnattended, "")
		if d, ok := Expired(f.asked[0], gate.Auto); !ok || !d.Unattended || d.Allowed() || d.Call != asked.Call || d.Where != outside ||
			d.Why != asked.Why || !strings.Contains(d.Why, "git push") {
			t.Errorf("a restart would record %+v", d)
		}
		denial := client.Denial{TraceEntry: asked.Entry, Detail: asked.Detail}
		for where, want := range map[string]string{outside: ticketOutside, inSandbox: ticketConfined} {
			denial.Where = where
			if _, j, err := f.rejudge(denial, asked.Call); err != nil || j.ticket() != want {
				t.Errorf("shown as %s, it runs %s (%v)", where, j.ticket(), err)
			}
		}
		if f.CheckRetry(denial, fingerprint(bash("git push origin other"), nil)) == nil {
			t.Error("another command would run")
		}
		if denial.Where = inExtension; f.CheckRetry(denial, asked.Call) == nil {
			t.Error("an extension's command would run in pier's shell")
		}
	})
}

func TestYesDoesNotOutrunARuleAddedMeanwhile(t *testing.T) {
	inBubble(t, "{}", func(t *testing.T, f *fixture) {
		time.AfterFunc(time.Second, func() {
			must(t, os.WriteFile(f.options.Config.Path(), []byte(`{"deny": ["git push*"]}`), 0o600))
			_ = f.options.Board.Answer(client.Answer{ID: f.options.Board.Open()[0].ID, Confirmed: new(true)})
		})
		f.expect(push, gate.Deny, gate.SourceDeny, "")
	})
}

func TestFolderFileLimitsTheModeOrStopsEverything(t *testing.T) {
	for text, source := range map[string]string{`{"mode": "ask"}`: sourceUnattended, `{"deny": [`: gate.SourceError} {
		inBubble(t, `{"mode": "open"}`, func(t *testing.T, f *fixture) {
			must(t, os.WriteFile(filepath.Join(f.cwd, config.FolderFile), []byte(text), 0o600))
			f.expect(bash("touch a"), gate.Deny, source, "")
		})
	}
}

func TestDetailShowsTheWholeChange(t *testing.T) {
	for input, want := range map[string]string{
		`write {"path": "a", "content": "x\ny"}`:                            "+++ a\n@@ the whole file @@\n+x\n+y\n",
		`edit {"path": "a", "edits": [{"oldText": "x\n", "newText": "y"}]}`: "--- a\n+++ a\n@@ change 1 of 1 @@\n-x\n+y\n",
		`deploy {"id": 12345678901234567890, "to": "<prod>"}`:               "{\n  \"id\": 12345678901234567890,\n  \"to\": \"<prod>\"\n}\n",
	} {
		tool, object, _ := strings.Cut(input, " ")
		if got := detail(gate.Call{Tool: tool, Input: json.RawMessage(object)}); got != want {
			t.Errorf("%s: got %q", input, got)
		}
	}
}

func TestShellCallWithoutALimitGetsOne(t *testing.T) {
	if got := string(pin(push, nil, 1500)); got != `{"timeout":1.5}` {
		t.Errorf("got %s", got)
	}
	if got := pin(gate.Call{Tool: "bash", Input: json.RawMessage(`{"timeout": 9}`)}, nil, 1500); got != nil {
		t.Errorf("its own limit was replaced by %s", got)
	}
}
