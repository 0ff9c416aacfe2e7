package pi_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/internal/pi"
	"github.com/pier/pier/queue"
)

func TestDelivery(t *testing.T) {
	const call = "!bash true"
	play(t, []scenario{{
		name:      "a steer at a held turn reaches the next request, even through a slow extension",
		extension: `export default (pi) => pi.on("input", () => new Promise((go) => setTimeout(go, 30)));`,
		run: func(s *session) {
			s.send(pi.Prompt, call)
			turn := s.hook(pi.HookTurnEnd)
			if turn.StopReason != "toolUse" || turn.ToolResults != 1 {
				s.t.Errorf("turn = %+v", turn)
			}
			s.send(pi.Steer, "left")
			turn.Release()
			s.settle()
			s.wantRequests(call, call+"|left")
			s.wantStored(call+"="+call, "left=left")
		},
	}, {
		name: "a batch reaches one request and changes no setting",
		run: func(s *session) {
			path := filepath.Join(s.world.AgentDir, "settings.json")
			before, _ := os.ReadFile(path)
			s.send(pi.Prompt, "a", "b")
			s.until("stamp on standard output", func(e pi.Event) bool {
				return e.Type == "message_end" && gjson.GetBytes(e.Raw, "message.pierRow").Str == "a"
			})
			turn := s.hook(pi.HookTurnEnd)
			s.send(pi.Steer, "c", "d")
			turn.Release()
			end := s.hook(pi.HookAgentEnd)
			s.send(pi.FollowUp, "e", "f")
			end.Release()
			s.settle()
			s.wantRequests("a|b", "a|b|c|d", "a|b|c|d|e|f")
			s.wantStored("a=a", "b=b", "c=c", "d=d", "e=e", "f=f")
			state, err := s.Call(s.ctx, "get_state", nil)
			s.must(err)
			after, _ := os.ReadFile(path)
			if mode := gjson.GetBytes(state, "steeringMode").Str; mode != "one-at-a-time" || string(after) != string(before) {
				s.t.Errorf("mode %s, settings %s", mode, after)
			}
		},
	}, {
		name: "a stamp stays on its own message whatever extensions do",
		extension: `export default (pi) => {
			pi.on("input", ({ text }) => {
				if (text === "eaten") return { action: "handled" };
				if (text !== "mine") return;
				pi.sendUserMessage("theirs", { deliverAs: "steer" });
				return new Promise((go) => setTimeout(go, 20, { action: "transform", text: "changed" }));
			});
			pi.on("message_end", ({ message: { role, content, timestamp } }) =>
				role === "user" ? { message: { role, content, timestamp } } : undefined);
		};`,
		run: func(s *session) {
			s.send(pi.Prompt, "first")
			turn := s.hook(pi.HookTurnEnd)
			if got := s.send(pi.Steer, "eaten", "mine"); !got[0].Handled || got[1] != (pi.Disposition{}) {
				s.t.Errorf("dispositions = %+v", got)
			}
			turn.Release()
			s.settle()
			s.wantStored("first=first", "=theirs", "mine=changed")
		},
	}, {
		name:      "pi leaves a boundary as it takes a batch, and only if it takes all",
		extension: `export default (pi) => pi.on("input", ({ text }) => (text === "eaten" ? { action: "handled" } : undefined));`,
		run: func(s *session) {
			deliver := func(at *pi.Hook, how pi.How, texts ...string) (held bool) {
				_, err := at.Deliver(s.ctx, how, stamped(texts))
				s.must(err)
				return at.Context().Err() == nil
			}
			s.send(pi.Prompt, "a")
			turn := s.hook(pi.HookTurnEnd)
			if !deliver(turn, pi.Steer, "eaten") || deliver(turn, pi.Steer, "b", "c") {
				s.t.Fatal("the turn was not held until pi took a message")
			}
			if deliver(s.hook(pi.HookAgentEnd), pi.FollowUp, "d") {
				s.t.Fatal("the run's end is still held")
			}
			turn = s.hook(pi.HookTurnEnd)
			if !deliver(turn, pi.Steer, "eaten", "e") {
				s.t.Fatal("pi went on with half a batch")
			}
			turn.Release()
			s.settle()
			s.wantRequests("a", "a|b|c", "a|b|c|d", "a|b|c|d|e")
		},
	}, {
		name: "an extension's subagent is not taken for the session",
		extension: `import { createAgentSession, DefaultResourceLoader, SessionManager } from "@earendil-works/pi-coding-agent";
			export default (pi) => pi.registerCommand("subagent", { handler: async (_, { cwd }) => {
				const resourceLoader = new DefaultResourceLoader({ cwd, agentDir: cwd });
				await resourceLoader.reload();
				const { session } = await createAgentSession({ cwd, resourceLoader, sessionManager: SessionManager.inMemory() });
				await session.bindExtensions({});
				await session.prompt("aside");
			} });`,
		run: func(s *session) {
			s.send(pi.Prompt, "/subagent")
			s.send(pi.Prompt, "main")
			s.settle()
			s.wantRequests("aside", "main")
			s.wantStored("main=main")
		},
	}, {
		name: "a halted run sends nothing more, and continues without a word",
		run: func(s *session) {
			const script = "!usage 199000\n" + call // near the threshold of compaction
			s.send(pi.Prompt, script)
			s.hook(pi.HookTurnEnd).Halt()
			s.settle()
			s.wantRequests(script)
			_, err := s.Call(s.ctx, "set_auto_compaction", map[string]any{"enabled": false})
			s.must(err)
			s.must(s.Bind(s.ctx, s.file))
			s.must(s.Continue(s.ctx, ""))
			s.settle()
			s.wantRequests(script, script)
		},
	}, {
		name: "an abort runs nothing that was queued",
		run: func(s *session) {
			s.send(pi.Prompt, "!hold abort")
			s.must(s.world.Model.Held(s.ctx, "abort"))
			s.send(pi.FollowUp, "never")
			aborted := make(chan error)
			go func() { aborted <- s.Abort(s.ctx) }()
			s.settle()
			s.must(<-aborted)
			if state, err := s.State(s.ctx); err != nil || state.IsStreaming || state.Model != "scripted/alpha" || state.SessionFile != s.file {
				s.t.Errorf("state = %+v, %v", state, err)
			}
			s.wantRequests("!hold abort")
		},
	}, {
		name: "preloading sends and stores nothing",
		run: func(s *session) {
			s.must(s.Preload(s.ctx))
			s.send(pi.Prompt, "only this")
			s.settle()
			s.wantRequests("only this")
			s.wantStored("only this=only this")
		},
	}, {
		name: "a failed turn says why",
		run: func(s *session) {
			s.send(pi.Prompt, "!fail 400")
			turn := s.hook(pi.HookTurnEnd)
			if turn.StopReason != "error" || !strings.Contains(turn.ErrorMessage, "scripted failure (400)") {
				s.t.Errorf("turn = %+v", turn)
			}
			turn.Release()
			s.settle()
		},
	}, {
		name: "text and images arrive as they were sent",
		run: func(s *session) {
			const text = "a\u2028b\r\n\"é\" 🌊 <&> \\n"
			const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
			image := queue.Image{Type: "image", Data: pixel, MimeType: "image/png"}
			_, err := s.Deliver(s.ctx, pi.Prompt, []pi.Message{{Stamp: "row", Text: text, Images: []queue.Image{image}}})
			s.must(err)
			s.settle()
			s.wantStored("row=" + text)
			if got := s.requests()[0].Messages[1]; got.Text != text || len(got.Images) != 1 || !strings.HasSuffix(got.Images[0], pixel) {
				s.t.Errorf("the model got %+v", got)
			}
		},
	}, {
		name: "pi decodes an extension's image, and not pier's again",
		extension: `export default (pi) => pi.on("input", ({ text, images }) =>
			text === "swap" ? { action: "transform", text, images: [{ ...images[0], data: "BBBB" }] } : { action: "continue" });`,
		run: func(s *session) {
			// pi leaves out an image that it cannot decode.
			broken := []queue.Image{{Type: "image", Data: "AAAA", MimeType: "image/png"}}
			for i, text := range []string{"swap", "keep"} {
				_, err := s.Deliver(s.ctx, pi.Prompt, []pi.Message{{Stamp: text, Text: text, Images: broken}})
				s.must(err)
				s.settle()
				if messages := s.requests()[i].Messages; len(messages[len(messages)-1].Images) != i {
					s.t.Errorf("the model got %+v", messages[len(messages)-1])
				}
			}
		},
	}, {
		name: "a line of 20 MB passes each way",
		extension: `export default (pi) => pi.on("input", ({ text }, { ui }) => {
			ui.notify(text);
			return { action: "handled" };
		});`,
		run: func(s *session) {
			text := strings.Repeat("nineteen bytes é, ", 1100_000)
			_, err := s.Deliver(s.ctx, pi.Prompt, []pi.Message{{Text: text}})
			s.must(err)
			if got := s.event("extension_ui_request").Get("message").Str; got != text {
				s.t.Errorf("%d bytes came back of %d", len(got), len(text))
			}
		},
	}})
}
