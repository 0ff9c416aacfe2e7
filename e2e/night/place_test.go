package night

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/pier/pier/internal/testkit/pitest"
	"github.com/pier/pier/internal/testkit/polltest"
	"github.com/pier/pier/internal/testkit/servertest"
)

const (
	secret = "only-the-caller-knows"
	// look notes what a command sees. It writes only the secret's end, as a row's diff is stored.
	look    = `echo "$STAGE/$SERVERS/${SECRET##*-}" >> seen`
	callers = "test//knows"
	servers = "prod/yes/"
	lost    = "This session had the environment of the shell"
)

func (s shell) prod() *servertest.Server {
	return servertest.Spawn(s.t, s.with("STAGE=prod", "SERVERS=yes").World, "serve")
}

func (s shell) caller() shell { return s.with("STAGE=test", "SECRET="+secret) }

func (s shell) wantSeen(want ...string) {
	s.t.Helper()
	if got, err := os.ReadFile(filepath.Join(s.Cwd, "seen")); !slices.Equal(strings.Fields(string(got)), want) {
		s.t.Fatalf("the commands saw %q (%v), want %q", got, err, want)
	}
}

func TestALocalRunHasItsCallersEnvironment(t *testing.T) {
	s := newShell(t, `{"mode": "open"}`)
	server := s.prod()
	looks := []string{"!bash " + look, "/verify " + look}
	plan := s.plan(slices.Concat(looks, []string{"/verify test -f one"}, looks, []string{"/verify test -f two"}, looks)...)
	output := s.caller().pier(3, "run", "--json", plan)
	id := summary(t, output).Get("sessionId").Str
	s.wantSeen(callers, callers)

	told := map[string]string{"the output": output}
	for _, path := range []string{"", "/queue", "/messages", "/runs", "/trace"} {
		reply := server.Raw(t, "GET /api/sessions/"+id+path, "")
		if told["the reply to "+path] = reply.Body; reply.Status != 200 {
			t.Errorf("%s: %s", path, reply)
		}
	}
	server.Kill(t) // which leaves the database's log as it is
	told["the log"] = server.Log()

	s.prod()
	pitest.WriteFile(t, filepath.Join(s.Cwd, "one"), "")
	shows(t, s.pier(0, "queue", "resume"), `^Warning: `+lost)
	shows(t, s.pier(0, "status"), `^warning +`+lost)
	if output := s.pier(3, "watch", "--wait"); strings.Count(output, "Warning: "+lost) != 1 {
		t.Error("watch does not warn once")
	}
	s.wantSeen(callers, callers, servers, servers)

	pitest.WriteFile(t, filepath.Join(s.Cwd, "two"), "")
	if output := s.caller().pier(0, "run", "--session", id) + s.pier(0, "status"); strings.Contains(output, lost) {
		t.Error("the warning outlasts its cause")
	}
	s.wantSeen(callers, callers, servers, servers, callers, callers)

	// The home holds the data folder and pi's own.
	eachFile(t, s.Home, func(path, content string) { told[path] = content })
	for where, text := range told {
		if strings.Contains(text, secret) {
			t.Errorf("%s has the caller's variable", where)
		}
	}
}

func TestANamedServerIsNotSentTheEnvironment(t *testing.T) {
	s := newShell(t, `{"mode": "open"}`)
	caller := s.caller().with("PIER_URL="+s.prod().URL, "PIER_TOKEN="+servertest.Token)
	id := summary(t, caller.pier(0, "run", "--json", s.plan("!bash "+look))).Get("sessionId").Str
	caller.pier(0, "run", "--session", id, s.plan("/verify "+look))
	s.wantSeen(servers, servers)
}

func TestARunThatOutlivesItsServerGivesTheEnvironmentAgain(t *testing.T) {
	s := newShell(t, `{"mode": "open"}`)
	server := s.prod()
	run := s.caller().start("run", s.plan("!hold cut", "!bash "+look))
	must(t, s.Model.Held(pitest.Context(t), "cut"))
	// Suspended, it cannot take the data folder before the next server does.
	must(t, run.cmd.Process.Signal(syscall.SIGSTOP))
	server.Kill(t)
	s.prod()
	must(t, run.cmd.Process.Signal(syscall.SIGCONT))
	run.exits(3)

	if strings.Contains(s.pier(0, "queue", "skip"), lost) {
		t.Error("the session has lost its environment")
	}
	s.pier(0, "watch", "--wait")
	s.wantSeen(callers)
}

// born notes each pi that starts, and tells a command which pi it runs under.
const born = `import { appendFileSync } from "node:fs";
export default () => { process.env.PI_PID = process.pid; appendFileSync(process.env.HOME + "/born", process.pid + "\n"); }`

func TestACallerWithTheServersEnvironmentGetsTheWarmPi(t *testing.T) {
	s := newShell(t, `{"mode": "open"}`)
	s.Extension(t, "born", born)
	servertest.Spawn(t, s.World, "serve")
	s.pier(0, "new")
	var warm []byte
	polltest.Until(t, "a warm pi", func() bool {
		warm, _ = os.ReadFile(filepath.Join(s.Home, "born")) // missing until then
		return len(warm) > 0
	})
	// These are what Spawn adds, and what a shell changes by itself.
	same := s.with("PIER_LISTEN=127.0.0.1:0", "PIER_LOG_LEVEL=debug", "PIER_CONFIG="+filepath.Join(s.Home, ".config", "pier", "config.json"), "SHLVL=7")
	same.pier(0, "run", s.plan("!bash echo $PI_PID >> seen"))
	s.wantSeen(strings.Fields(string(warm))[0])
}

func TestARenamedFolderParksAndTheSessionFollowsIt(t *testing.T) {
	for name, move := range map[string]func(s shell, id, to string){
		"run": func(s shell, id, to string) { s.pier(0, "run", "--session", id, "--cwd", to) },
		"set": func(s shell, id, to string) {
			elsewhere := *s.World
			elsewhere.Cwd = s.Home
			servertest.Spawn(s.t, &elsewhere, "serve")
			shows(s.t, s.pier(1, "set", "-s", id, "--cwd", to+"-mistyped"), `-mistyped`)
			s.pier(0, "set", "-s", id, "--cwd", to)
			s.pier(0, "run", "--session", id) // from another folder, which must not become the session's
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShell(t, `{}`)
			cut := "!bash echo before >> seen\n!hold rename\n" + `!tool write {"path": "sub/file", "content": "x"}` + "\n!bash echo after >> seen"
			run := s.start("run", "--json", s.plan("!say remember me", cut, "/verify echo verified >> seen"))
			must(t, s.Model.Held(pitest.Context(t), "rename"))
			old, renamed := s.Cwd, s.Cwd+"-renamed"
			must(t, os.Rename(old, renamed))
			s.Model.Release("rename")
			end := summary(t, run.exits(3))
			shows(t, end.Raw, `"code":"folder-gone"`)

			move(s, end.Get("sessionId").Str, renamed)
			if _, err := os.Stat(old); !os.IsNotExist(err) {
				t.Errorf("the old folder is back (%v)", err)
			}
			s.Cwd = renamed
			s.wantSeen("before", "after", "verified")
			requests := s.Model.Requests()
			if last := requests[len(requests)-1]; !slices.Equal(last.Texts("user"), []string{"!say remember me", cut}) || len(last.Texts("tool")) != 3 {
				t.Errorf("the model last saw %q and the results %q", last.Texts("user"), last.Texts("tool"))
			}
		})
	}
}
