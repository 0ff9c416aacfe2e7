package runs

import (
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/servertest"
	"github.com/pier/pier/queue"
)

func TestNothingSpendsWithoutEnd(t *testing.T) {
	table{both: scenarios{
		"a model that repeats a call is told once, and then the queue parks": func(s *session) {
			s.stage("work\n!bash cat missing\n!again", "A")
			s.expectParked(queue.CauseRunaway, "keeps repeating", "A")
			s.expectTurns(slices.Concat([]string{"work"}, repeated("(tools)", 4), []string{"(note)"}, repeated("(tools)", 2))...)
			s.expectNote("repeating")
			s.just(queue.OpSkip)
			s.expectDone("A")
		},
		"so does a cycle of three whose output differs only in its timings": func(s *session) {
			s.stage("work\n!bash echo a\n!bash echo took $RANDOM ms\n!bash false\n!again")
			s.expectParked(queue.CauseRunaway, "keeps repeating")
		},
		"a poll that waits is no loop": func(s *session) {
			s.stage("work"+strings.Repeat("\n!bash sleep 0.11; cat status", 9), "A")
			s.expectDone(slices.Concat([]string{"work"}, repeated("(tools)", 9), []string{"A"})...)
		},
		"a row has a cap on its requests, and resume grants it again": func(s *session) {
			s.configure(`{"queue": {"requestsPerRow": 3}}`)
			s.stage("work\n!bash echo $RANDOM$RANDOM\n!again", "A")
			s.expectParked(queue.CauseRunaway, "has made 3 requests", "A")
			s.expectTurns("work", "(tools)", "(tools)")
			s.just(queue.OpResume)
			s.awaitTurns(repeated("(tools)", 3)...)
			s.expectParked(queue.CauseRunaway, "has made 3 requests", "A")
			s.expectTurns(repeated("(tools)", 3)...)
		},
	}, serverOnly: scenarios{
		"a message to a queue that the budget parked gets one more budget": func(s *session) {
			const dear = "\n!usage 100000\n!bash echo $RANDOM$RANDOM\n!again" // $0.30 a request
			s.server().patch(client.SessionPatch{Budget: &client.Budget{Cost: 0.5}})
			s.stage("work"+dear, "A")
			s.expectParked(queue.CauseBudget, "$0.5", "A")
			s.server().say("carry on" + dear)
			s.expectParked(queue.CauseBudget, "$0.5", "A")
			s.expectTurns("work", "(tools)", "carry on", "(tools)")
		},
		"a larger budget lets the work go on, and a fork keeps it": func(s *session) {
			h := s.server()
			h.patch(client.SessionPatch{Budget: &client.Budget{Cost: 0.2}})
			s.stage("work\n!usage 100000\n!bash true", "A")
			s.expectParked(queue.CauseBudget, "$0.2", "A")
			h.patch(client.SessionPatch{Budget: &client.Budget{Cost: 5}})
			s.expectDone("work", "(tools)", "A")
			id, err := h.Fork(s.ctx, h.id, "")
			s.check(err)
			if fork, err := h.Session(s.ctx, id); err != nil || fork.Budget.Cost != 5 || fork.Stats.Cost != 0 {
				s.t.Errorf("the fork is %+v, %v", fork, err)
			}
		},
		"a time budget does not wait for a tool, nor for a check": func(s *session) {
			s.stage("work\n!bash touch began; sleep 600", "/verify touch checking; sleep 600")
			s.awaitFile("began")
			s.server().patch(client.SessionPatch{Budget: &client.Budget{TimeMs: 50}})
			s.expectParked(queue.CauseBudget, "50ms", "/verify touch checking; sleep 600")
			s.server().patch(client.SessionPatch{Budget: &client.Budget{}})
			s.awaitFile("checking")
			s.server().patch(client.SessionPatch{Budget: &client.Budget{TimeMs: 60}})
			s.expectParked(queue.CauseBudget, "60ms", "/verify touch checking; sleep 600")
		},
		"every dollar in pi's files is in the session, and in a row unless a terminal spent it": func(s *session) {
			h := s.server()
			// The first is compacted by command, and the third for its size.
			s.stage("one\n!bash true", "/compact", "two\n!usage 199000", "three", "/new", "four")
			s.expectDone("one", "(tools)", "(summary)", "two", "(summary)", "three", "four")
			files, _ := filepath.Glob(filepath.Join(filepath.Dir(s.file()), "*.jsonl"))
			billed := func() (sum float64) {
				for _, file := range files {
					if text, _ := os.ReadFile(file); strings.Contains(string(text), h.id) {
						gjson.ForEachLine(string(text), func(entry gjson.Result) bool {
							sum += entry.Get("message.usage.cost.total").Float() + entry.Get("usage.cost.total").Float()
							return true
						})
					}
				}
				return sum
			}
			rows, runs := 0.0, h.runs()
			for _, run := range runs {
				rows += run.Cost
			}
			before := billed()
			if got := h.info().Stats.Cost; math.Abs(got-before) > 1e-9 || math.Abs(rows-before) > 1e-9 || runs[1].Cost == 0 {
				s.t.Fatalf("the files hold %g, the session %g and the rows %g: %+v", before, got, rows, runs)
			}
			s.inTerminal("aside")
			for _, then := range []func(){func() {}, func() { s.stage("five"); s.expectDone("aside", "five") }} {
				if then(); math.Abs(h.info().Stats.Cost-billed()) > 1e-9 || billed() <= before {
					s.t.Fatalf("the files hold %g, and the session %g", billed(), h.info().Stats.Cost)
				}
			}
		},
	}}.play(t)
}

func TestTheBudgetSettingHoldsOnBothHosts(t *testing.T) {
	table{restarts: true, settings: `{"budget": {"cost": 0.2}}`, both: scenarios{
		"also across a restart": func(s *session) {
			s.stage("work\n!usage 50000") // $0.15
			s.expectDone("work")
			s.restart()
			s.stage("more\n!usage 50000\n!bash true", "A")
			s.expectParked(queue.CauseBudget, "$0.2", "A")
			s.expectTurns("more")
		},
		"also for a plan's review": func(s *session) {
			s.configure(`{"budget": {"cost": 0.2}, "planReviewer": "scripted/alpha"}`)
			s.stage("work\n!tool enter_plan_mode {}\n"+`!tool exit_plan_mode {"plan": "!usage 100000\n!say VERDICT: sound - fine"}`, "A")
			s.expectParked(queue.CauseBudget, "$0.2", "A")
		},
		"a stopped run is not revived after a restart": func(s *session) {
			s.startHeld()
			s.stage("A")
			s.stop()
			s.restart()
			s.just(queue.OpResume)
			s.expectDone("work", "work+A")
		},
	}}.play(t)
}

func TestWhatTheProviderSays(t *testing.T) {
	table{both: scenarios{
		"a limit that pi does not retry is waited out until its reset": func(s *session) {
			s.configure(`{"deadlines": {"retryFirstMs": 3600000}}`)
			s.stage("work\n!refuse 429 1 You exceeded your current quota, please check your plan and billing details. Please retry in 0.3s.\n!say ok", "A")
			s.expectDone("work", "work", "A")
			if all := s.Model.Requests(); all[len(all)-2].At.Sub(all[len(all)-3].At) < 300*time.Millisecond {
				s.t.Error("pier tried again before the reset")
			}
		},
		"an outage is retried": func(s *session) {
			s.configure(`{"deadlines": {"retryFirstMs": 10}}`)
			s.stage("down\n!fail 503 4\n!say ok", "A")
			s.expectDone(append(repeated("down", 5), "A")...)
		},
		"a request that is too large is not, although pi would": func(s *session) {
			s.configure(`{"deadlines": {"retryFirstMs": 1}}`)
			s.stage("large\n!refuse 429 99 Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 45000.", "A")
			s.expectParked(queue.CauseError, "too large", "A")
			s.expectTurns(repeated("large", 3)...)
		},
		"nor is a 401 that follows a 529": func(s *session) {
			s.configure(`{"deadlines": {"retryFirstMs": 1}}`)
			s.stage("work\n!refuse 529 1 Overloaded\n!refuse 401 99 invalid x-api-key", "A")
			s.expectParked(queue.CauseError, "invalid x-api-key", "A")
			s.expectTurns("work", "work")
		},
		"an empty reply, or one that lacks its call, is continued": func(s *session) {
			s.stage("empty\n!empty 2\n!say ok", "nocall\n!nocall 1\n!say ok", "A")
			s.expectDone("empty", "empty+(note)", "empty+(note)+(note)", "nocall", "nocall+(note)", "A")
		},
		"a reply that is cut every time parks": func(s *session) {
			s.stage("long\n!stream 8200\n!length", "A")
			s.expectParked(queue.CauseError, "empty or cut short", "A")
			s.expectTurns("long", "(note)", "(note)", "(note)")
		},
	}, serverOnly: scenarios{
		"the wait for a reset shows its end": func(s *session) {
			s.stage("work\n!refuse 429 3 You have hit your ChatGPT usage limit (plus plan). Try again in ~30 min.\n!say ok")
			if left := time.Until(s.server().awaitWait(client.ForRetry).Until); left < 28*time.Minute || left > 31*time.Minute {
				s.t.Errorf("the wait ends in %s", left)
			}
			if code := s.server().info().Pause.Code; code != "usage-limit" {
				s.t.Errorf("the pause is %s", code)
			}
		},
		"a failed run's error precedes its finish": func(s *session) {
			var kinds []string
			for frame, err := range s.server().Stream(s.ctx, s.server().id) {
				s.check(err)
				if kinds == nil {
					kinds = []string{"connected"}
					s.stage("work\n!fail 500 1\n!fail 400")
				}
				if c := frame.Chunk; c != nil && !strings.HasPrefix(c.Type, "data-") {
					if kinds = append(kinds, c.Type); c.Type == "finish" {
						break
					}
				}
			}
			if got := strings.Join(kinds, " "); got != "connected start finish-step start error finish" {
				s.t.Errorf("the stream had: %s", got)
			}
		},
	}}.play(t)
}

func TestAProxyInFrontOfALocalModelIsNamed(t *testing.T) {
	t.Parallel()
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) }))
	defer proxy.Close()
	w := pitest.New(t)
	w.Environ = append(w.Environ, "HTTP_PROXY="+proxy.URL)
	scenarios{"and not retried": func(s *session) {
		s.stage("work")
		s.server().rests(client.StatusParked)
		s.expectParked(queue.CauseError, "HTTP_PROXY sends its requests to a proxy")
	}}.play(t, w, func(t *testing.T) host { return openOnServer(t, servertest.Start(t, w)) })
}
