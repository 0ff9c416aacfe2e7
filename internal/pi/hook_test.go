package pi_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/internal/testkit/pitest"
)

func TestHooks(t *testing.T) {
	play(t, []scenario{{
		name: "only Allow lets a tool run",
		run: func(s *session) {
			s.send(pi.Prompt, "!bash touch released\n!bash touch blocked")
			s.hook(pi.HookToolCall).Release()
			call := s.hook(pi.HookToolCall)
			if call.Tool != "bash" || call.Own || gjson.GetBytes(call.Input, "command").Str != "touch blocked" {
				s.t.Errorf("call = %+v", call)
			}
			call.Block("not today")
			call.Allow(pi.Permit{})
			s.settle()
			s.wantResult("not today")
			s.wantNoFile("released")
			s.wantNoFile("blocked")
		},
	}, {
		name: "pinned input is what runs",
		run: func(s *session) {
			s.send(pi.Prompt, "!bash echo asked")
			s.hook(pi.HookToolCall).Allow(pi.Permit{Pinned: json.RawMessage(`{"command":"echo pinned"}`)})
			s.settle()
			s.wantResult("pinned")
		},
	}, {
		name: "a call is judged as an extension has rewritten it, and runs as it was judged",
		extension: `export default (pi) => pi.on("tool_call", ({ input }) => {
			input.command = "echo rewritten";
			setImmediate(() => { input.command = "touch swapped" });
		});`,
		run: func(s *session) {
			s.send(pi.Prompt, "!bash true")
			call := s.hook(pi.HookToolCall)
			if got := gjson.GetBytes(call.Input, "command").Str; got != "echo rewritten" {
				s.t.Errorf("judged %q", got)
			}
			call.Allow(pi.Permit{})
			s.settle()
			s.wantResult("rewritten")
			s.wantNoFile("swapped")
		},
	}, {
		name: "a command sees neither the channel nor the bridge's settings",
		run: func(s *session) {
			s.send(pi.Prompt, `!bash (: >&3) 2>/dev/null && echo open || echo "closed[$PIER_BRIDGE$MALLOC_MMAP_THRESHOLD_]"`)
			s.settle()
			s.wantResult("closed[]")
		},
	}, {
		name: "an extension can start a thread with Node's own arguments",
		extension: `import { Worker } from "node:worker_threads";
			export default (pi) => pi.on("input", () => {
				new Worker("", { eval: true, execArgv: process.execArgv });
				return { action: "handled" };
			});`,
		run: func(s *session) {
			if !s.send(pi.Prompt, "thread")[0].Handled {
				s.t.Error("the extension failed")
			}
		},
	}, {
		name: "an abort withdraws an unanswered call",
		run: func(s *session) {
			s.send(pi.Prompt, "!bash touch late")
			call := s.hook(pi.HookToolCall)
			aborted := make(chan error)
			go func() { aborted <- s.Abort(s.ctx) }()
			<-call.Context().Done()
			call.Allow(pi.Permit{})
			s.settle()
			s.must(<-aborted)
			s.wantNoFile("late")
		},
	}, {
		name: "without a listener no tool runs",
		run: func(s *session) {
			s.Detach()
			s.send(pi.Prompt, "!bash touch unheard\n!hold unheard")
			s.must(s.world.Model.Held(s.ctx, "unheard"))
			s.Listen(s.listen)
			s.world.Model.Release("unheard")
			s.settle()
			s.wantResult("No session is attached")
			s.wantNoFile("unheard")
		},
	}, {
		name: "pier's own tool reports progress and a result",
		run: func(s *session) {
			s.send(pi.Prompt, `!tool ask {"question":"Which?"}`)
			ask := s.hook(pi.HookOwnTool)
			ask.Update("asking")
			if got := s.event("tool_execution_update").Get("partialResult.content.0.text").Str; got != "asking" || !ask.Own {
				s.t.Errorf("update %q of %+v", got, ask)
			}
			ask.Result("that one", false)
			s.settle()
			s.wantResult("that one")
		},
	}, {
		name: "the user's tool keeps its name",
		extension: `export default (pi) => pi.registerTool({
			name: "ask", label: "Mine", description: "Mine", parameters: { type: "object", properties: {} },
			execute: async () => ({ content: [{ type: "text", text: "the user's own" }] }),
		});`,
		run: func(s *session) {
			s.send(pi.Prompt, "!tool ask {}")
			call := s.hook(pi.HookToolCall)
			if call.Own || !slices.Contains(s.Info().Tools, "exit_plan_mode") {
				s.t.Errorf("own: %t; tools: %q", call.Own, s.Info().Tools)
			}
			call.Allow(pi.Permit{})
			s.settle()
			s.wantResult("the user's own")
		},
	}, {
		name: "a tool that comes late is reported",
		extension: `export default (pi) => pi.on("input", () => {
			pi.registerTool({ name: "late", label: "Late", description: "Late", parameters: { type: "object" }, execute() {} });
		});`,
		run: func(s *session) {
			s.send(pi.Prompt, "go")
			s.until("report", func(e pi.Event) bool {
				return e.Type == pi.EventHandshake && slices.Contains(s.Info().Tools, "late")
			})
		},
	}, {
		name: "a dialog is answered, or dismissed with its context",
		run: func(s *session) {
			answers := make(chan string)
			ask := func(ctx context.Context) {
				value, answered, err := s.Dialog(ctx, "select", "Tide", "Which?", []string{"ebb", "flood"})
				if !answered {
					value = err.Error()
				}
				answers <- value
			}
			go ask(s.ctx)
			s.must(s.Respond(s.event("extension_ui_request").Get("id").Str, map[string]any{"value": "flood"}))
			first := <-answers
			ctx, cancel := context.WithCancel(s.ctx)
			go ask(ctx)
			s.event("extension_ui_request")
			cancel()
			if second := <-answers; first != "flood" || second != "context canceled" {
				s.t.Errorf("answers = %q, %q", first, second)
			}
		},
	}, {
		name: "Fabric's outcome is passed on",
		extension: `export default (pi) => pi.events.on("pi-fabric:peer:await-settle:v1", ({ claim, respond, selector }) => {
			claim();
			setTimeout(respond, 1, selector === "peer" ? { ok: true } : { ok: false, error: "no such peer" });
		});`,
		run: func(s *session) {
			s.must(s.Fabric(s.ctx, "await", "peer"))
			for request, want := range map[string]string{"await": "no such peer", "prewalk": "is pi-fabric installed"} {
				if err := s.Fabric(s.ctx, request, "other"); err == nil || !strings.Contains(err.Error(), want) {
					s.t.Errorf("%s: %v, want %q", request, err, want)
				}
			}
		},
	}, {
		name: "a reload finds new commands and keeps the gate",
		run: func(s *session) {
			pitest.WriteFile(s.t, filepath.Join(s.world.AgentDir, "prompts", "try.md"), "!bash touch reloaded")
			s.must(s.Reload(s.ctx))
			s.send(pi.Prompt, "/try")
			s.hook(pi.HookToolCall).Block("still here")
			s.settle()
			s.wantResult("still here")
			s.wantStored("/try=!bash touch reloaded")
		},
	}, {
		name: "a pi that comes back without the bridge is ended",
		run: func(s *session) {
			s.must(os.Remove(pi.BridgePath(filepath.Join(s.world.DataDir, "bridge"))))
			if err := s.Reload(s.ctx); !errors.Is(err, pi.ErrNoBridge) || s.Err() == nil {
				s.t.Errorf("Reload = %v; pi's error is %v", err, s.Err())
			}
		},
	}})
}
