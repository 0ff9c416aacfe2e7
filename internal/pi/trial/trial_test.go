package trial_test

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pier/pier/internal/pi/install"
	"github.com/pier/pier/internal/pi/trial"
	"github.com/pier/pier/internal/pi/worker"
	"github.com/pier/pier/internal/standalone/rpctest"
	"github.com/pier/pier/internal/testkit/pitest"
)

func TestTheTestedVersionIsNotTried(t *testing.T) {
	m := newMachine(t)
	choice, said := m.choose(m.Runtime.Pi)
	if _, err := os.Stat(m.CacheDir + "/trials"); err == nil || choice.Pinned || said != "" {
		t.Errorf("chose %+v, saying %q", choice.Runtime, said)
	}
}

func TestANewerPiIsTriedOnceAndApartFromTheUser(t *testing.T) {
	m := newMachine(t)
	temporary := t.TempDir()
	m.Environ = append(m.Environ, "OPENAI_API_KEY=secret", "TMPDIR="+temporary)
	m.Extension(t, "users", `process.exit(3)`)
	program := m.release("pi", newer, `if (process.env.OPENAI_API_KEY || process.env.HOME === "`+m.Home+`") process.exit(3);`)
	var piers sync.WaitGroup
	said := make([]string, 3)
	for i := range said {
		piers.Go(func() {
			choice, text := m.choose(program)
			if said[i] = text; choice.Pi != program {
				t.Errorf("passed over: %s", choice.Note)
			}
		})
	}
	piers.Wait()
	_, later := m.choose(program)
	if all := strings.Join(said, ""); strings.Count(all, trying) != 1 || later != "" {
		t.Errorf("the piers said %q, and a later one %q", all, later)
	}
	if left, _ := os.ReadDir(temporary); len(left) > 0 || len(m.Model.Requests()) > 0 {
		t.Errorf("the trial left %v, and sent the user's model %d requests", left, len(m.Model.Requests()))
	}
}

func TestAPiThatMisbehavesGivesWayAndIsNotTriedAgain(t *testing.T) {
	t.Parallel()
	for claim, fault := range map[string]string{
		"a prompt is stamped and sent":   dropsStamps,
		"a steer joins the next request": `const a = this.agent, on = a.subscribe.bind(a); a.subscribe = (f) => on((...e) => void f(...e));`,
		"a batch reaches one request":    `Object.defineProperty(this.agent, "followUpMode", { get: () => "one-at-a-time", set() {} });`,
		"a blocked call does not run":    bypassesGate,
		"an allowed call runs with its pinned input": `this.agent.beforeToolCall = (c) =>
			this._beforeToolCall({ ...c, args: { ...c.args } });`,
		"paths are read as the gate reads them": `this.agent.beforeToolCall = (c) => {
			if (c.args.path?.startsWith("@")) c.args.path = c.args.path.slice(1);
			return this._beforeToolCall(c);
		};`,
		"a rewritten call is judged as rewritten": `this._extensionRunner.emitToolCall = async () => undefined;`,
		"a call ends at its time limit":           `this.agent.beforeToolCall = (c) => this._beforeToolCall(c, "nested");`,
		"a shell call with a ticket is left to pier": `const find = this.getToolDefinition.bind(this);
			this.getToolDefinition = (name) => ({ ...find(name) });`,
		"a halted run sends nothing more": `this.agent.abort = () => {}; this.abort = async () => {};`,
		"an extension's run waits for pier": `const r = this._extensionRunner, emit = r.emit.bind(r);
			r.emit = async (e) => (e.type === "agent_start" ? void emit(e) : emit(e));`,
		"the gate and the sandbox hold in a new session": `if (globalThis.hadSession) { ` + bypassesGate + ` } globalThis.hadSession = true;`,
	} {
		t.Run(claim, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t)
			program := m.release("pi", newer, fault)
			choice, said := m.choose(program)
			rpctest.WantText(t, said, trying, program+" ("+newer+") failed the check that "+claim, fallsBack)
			if again, said := m.choose(program); !choice.Pinned || !again.Pinned || said != "pier: "+choice.Note+"\n" {
				t.Errorf("chose %+v, and then %+v, saying %q", choice.Runtime, again.Runtime, said)
			}
		})
	}
}

func TestATrialThatIsCutShortIsNotRemembered(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	program := m.release("pi", newer, `this.agent.subscribe(() =>
		process.env.HANG ? new Promise(() => {}) : process.kill(process.pid, "SIGKILL"));`)
	// On a loaded machine it may be the start that runs out of time.
	choice, err := trial.Choose(t.Context(), trial.Options{
		Setup: install.Setup{Pi: program, CacheDir: m.CacheDir, Environ: append(m.Environ, "HANG=1")}, Patience: 3 * time.Second,
	})
	rpctest.WantText(t, fmt.Sprint(choice.Note, err), "within 3s")
	for range 2 {
		_, said := m.choose(program)
		rpctest.WantText(t, said, trying, "could not finish its trial", fallsBack)
	}
}

func TestPierPiPassesOverAnOldPiWithItsInputIntact(t *testing.T) {
	t.Parallel()
	m, old := newMachine(t), pitest.NewOld(t).Runtime.Pi
	if said := m.print(old); said != "pier: "+old+" ("+pitest.OldVersion+") is too old, "+fallsBack+"\n" {
		t.Errorf("pier said %q", said)
	}
}

func TestPierPiFollowsThePiBehindAWrapper(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	wrapper, point := m.wrapper()
	point(m.Runtime.Pi)
	if said := m.print(wrapper) + m.print(wrapper); said != "" {
		t.Errorf("pier said %q", said)
	}
	m.wantStarts(3) // one of them to learn the version

	// No file that pier knows of changes.
	point(m.release("pi", newer, bypassesGate))
	rpctest.WantText(t, m.print(wrapper), "a blocked call does not run", fallsBack)
	m.wantStarts(5)
	if choice, _ := m.choose(wrapper); !choice.Pinned {
		t.Error("the failure was forgotten")
	}
	m.wantStarts(5)

	m.release("pi", "1.99.1", "")
	if choice, said := m.choose(wrapper); choice.Pi != wrapper || !strings.Contains(said, trying) {
		t.Errorf("after a repair, pier said %q", said)
	}
}

func TestAWrapperThatPicksPiByFolderGivesWay(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	wrapper := m.Home + "/wrapper"
	pitest.WriteFile(t, wrapper, fmt.Sprintf("#!/bin/sh\n[ \"$(pwd -P)\" = %q ] && exec %q \"$@\"\nexec %q \"$@\"\n", m.Cwd, m.release("pi", newer, ""), m.Runtime.Pi))
	rpctest.WantText(t, m.print(wrapper), "does not always run the same version", fallsBack)
}

func TestAPoolNoticesAnUpgrade(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"in place", "behind a wrapper"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t)
			program := m.release("pi", install.PinnedVersion, "")
			upgrade := func() { m.release("pi", newer, dropsStamps) }
			if name == "behind a wrapper" {
				wrapper, point := m.wrapper()
				point(program)
				program, upgrade = wrapper, func() { point(m.release("next", newer, dropsStamps)) }
			}
			users := *m.World
			users.Runtime.Pi = program
			pool := users.Pool(t)
			start := func() (note string) {
				w, err := pool.Acquire(pitest.Context(t), worker.Want{Cwd: m.Cwd})
				must(t, err)
				defer w.Discard()
				choice, err := pool.Runtime(t.Context())
				must(t, err)
				if version := w.Info().Version; version != install.PinnedVersion {
					t.Errorf("the pool lent pi %s", version)
				}
				return choice.Note
			}
			if note := start(); note != "" {
				t.Errorf("before the upgrade: %s", note)
			}
			upgrade()
			rpctest.WantText(t, start(), "a prompt is stamped", fallsBack)
		})
	}
}
