package session

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/pier/pier/client"
	"github.com/pier/pier/internal/testkit/pitest"
)

func TestAPiWithAnAbandonedCallServesNoMore(t *testing.T) {
	f := newFixture(t, "")
	pitest.WriteFile(t, f.Config.Path(), `{"modes": {"auto": {"allow": ["read(fifo)"]}}, "deadlines": {"toolMs": 300, "patienceMs": 60000}}`)
	fifo := filepath.Join(f.world.Cwd, "fifo")
	f.check(syscall.Mkfifo(fifo, 0o600))
	s, release := f.create()
	defer release()
	f.send(s, Message, `!tool read {"path": "fifo"}`)
	f.awaitStatus(s, client.StatusDone)
	if writer, err := os.OpenFile(fifo, os.O_WRONLY|syscall.O_NONBLOCK, 0); err == nil {
		f.check(writer.Close())
		t.Error("the pi that reads the FIFO is still there")
	}
}

func TestARestingPiFollowsAChangeOfTrust(t *testing.T) {
	f := newFixture(t, "")
	f.world.Extension(t, "any", `export default () => {}`)
	pitest.WriteFile(t, filepath.Join(f.world.Cwd, ".pi", "prompts", "tides.md"), "Name the tides.")
	s, release := f.create()
	defer release()
	for _, trusted := range []bool{false, true, false} {
		must(s.Update(f.ctx, client.SessionPatch{Trusted: &trusted}))
		offered := slices.ContainsFunc(must(s.Catalog(f.ctx)).Commands, func(c client.Command) bool { return c.Name == "tides" })
		if offered != trusted {
			t.Errorf("trusted is %v, and the folder's template is offered: %v", trusted, offered)
		}
	}
}

func TestAMoveCountsWhatATerminalSpent(t *testing.T) {
	f := newFixture(t, "")
	s, release := f.create()
	defer release()
	f.send(s, Message, "a")
	before := f.awaitStatus(s, client.StatusDone)
	terminal := f.world.Runtime.Command(f.world.Environ)
	terminal.Dir, terminal.Args = f.world.Cwd, append(terminal.Args, "--session", before.SessionFile, "--print", "!usage 100000")
	f.check(terminal.Run())
	if after := must(s.Update(f.ctx, client.SessionPatch{Cwd: new(t.TempDir())})); after.Stats.Tokens < before.Stats.Tokens+100000 {
		t.Errorf("the session has used %+v", after.Stats)
	}
}
