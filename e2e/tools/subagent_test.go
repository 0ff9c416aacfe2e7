package tools

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/config/datadir"
	"github.com/pier/pier/internal/pi/transcript"
	"github.com/pier/pier/internal/standalone/rpctest"
	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/internal/testkit/servertest"
)

const deniesAFile = `"deny": ["write(denied)"]`

func childScript(report string) string {
	return tool("write", object{"path": "denied", "content": ""}) + "\n!bash sh check.sh " + report
}

func TestSubagentsStartUnaskedAndMeetTheGateAndTheSandbox(t *testing.T) {
	w := newWorld(t)
	w.Subagents(t)
	servertest.Configure(t, w.World, `{"highConsequence": ["touch *"], "unattended": {"gateTimeoutMs": 500000}, `+deniesAFile+`}`)
	s := servertest.Start(t, w.World)
	id := s.NewSession(t)
	for name, background := range map[string]bool{"foreground": false, "background": true} {
		if _, err := s.FollowUp(t.Context(), id, client.Prompt{Message: pitest.SubagentCall(background, childScript(name)+"\n!bash touch "+name+".yes")}); err != nil {
			t.Fatal(err)
		}
		var open []client.Dialog
		polltest.Until(t, "the child's question", func() bool {
			open, _ = s.Dialogs(t.Context())
			return len(open) > 0
		})
		if open[0].Preview != "touch "+name+".yes" {
			t.Fatalf("the question is %+v", open[0])
		}
		w.wantReport(name, confined)
		rpctest.WantFile(t, w.World, name+".yes", false)
		if err := s.Answer(t.Context(), id, client.Answer{ID: open[0].ID, Confirmed: new(true)}); err != nil {
			t.Fatal(err)
		}
		w.wantReport(name+".yes", "")
	}
	rpctest.WantFile(t, w.World, "denied", false)
	rpctest.WantText(t, w.told(), "matches a deny rule")
	if session, err := s.Session(t.Context(), id); err != nil || len(session.UnknownTools) > 0 {
		t.Errorf("the unknown tools are %q (%v)", session.UnknownTools, err)
	}
	if _, err := os.Stat(filepath.Join(w.AgentDir, "subagent-runs", "async-subagent-runs")); err != nil {
		t.Errorf("the runs' files are not out of a command's reach: %v", err)
	}
	wantStrangersRefused(t, w)
}

func wantStrangersRefused(t *testing.T, w world) {
	folders, _ := filepath.Glob(filepath.Join(datadir.Bridge(w.DataDir), "parents", "*"))
	if len(folders) == 0 {
		t.Fatal("no pi listens for its children")
	}
	// A socket's name has to be short.
	short, err := os.MkdirTemp("", "")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(short)
	if err := os.Symlink(folders[0], short+"/to"); err != nil {
		t.Fatal(err)
	}
	conn, err := new(net.Dialer).DialContext(t.Context(), "unix", short+"/to/s")
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprint(conn, `{"key": "wrong"}`+"\n"+`{"type": "hook", "hook": 1, "kind": "tool_call", "tool": "ls", "input": {}}`+"\n")
	if answer, _ := io.ReadAll(conn); len(answer) > 0 {
		t.Errorf("a caller without the key got %s", answer)
	}
}

func TestPisExampleSubagentMeetsThemInItsOwnFolder(t *testing.T) {
	w := newWorld(t)
	w.example("subagent/index")
	pitest.WriteFile(t, filepath.Join(w.AgentDir, "agents", "worker.md"), "---\nname: worker\ndescription: Works\n---\nWork.\n")
	pitest.WriteFile(t, filepath.Join(w.Cwd, "part", "check.sh"), check)
	launch := tool("subagent", object{"agent": "worker", "cwd": filepath.Join(w.Cwd, "part"), "task": "Follow this.\n" + childScript("report")})
	rpctest.Configure(t, w.World, `"deny": ["write(part/denied)"], "modes": {"auto": {"allow": ["tool(subagent)"]}}`)
	w.print(launch)
	rpctest.WantText(t, w.told(), "matches a deny rule")
	w.wantReport("part/report", confined)
	rpctest.WantFile(t, w.World, "part/denied", false)
	// The child keeps no file, so its cost has to be in its parent's.
	files, _ := filepath.Glob(filepath.Join(w.AgentDir, "sessions", "*", "*.jsonl"))
	if len(files) != 1 {
		t.Fatalf("pi's files are %q", files)
	}
	text, _ := os.ReadFile(files[0])
	if entries := gjson.GetBytes(text, `..#(type=="usage")#`).Array(); len(entries) != 1 || transcript.UsageOf([]byte(entries[0].Raw)).Cost <= 0 {
		t.Errorf("the child's cost is in %s", entries)
	}
	if left, _ := filepath.Glob(filepath.Join(datadir.Bridge(w.DataDir), "parents", "*")); len(left) > 0 {
		t.Errorf("pi left %s", left)
	}

	// This child's parent is gone.
	orphan := exec.CommandContext(pitest.Context(t), w.Runtime.Pi, "-e", filepath.Join(datadir.Bridge(w.DataDir), "child.mjs"), "--print")
	orphan.Dir, orphan.Env, orphan.Stdin = w.Cwd, append(slices.Clip(w.Environ), "PIER_PARENT="+t.TempDir()), strings.NewReader("!bash touch orphan\n!again")
	before := len(w.Model.Requests())
	output, _ := orphan.CombinedOutput() // it ends as aborted
	if requests := len(w.Model.Requests()) - before; requests != 1 {
		t.Errorf("an orphan made %d requests: %s", requests, output)
	}
	rpctest.WantFile(t, w.World, "orphan", false)
}
